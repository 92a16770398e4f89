"""Speed and memory, as ratios measured in one run. See bench/README.md."""
