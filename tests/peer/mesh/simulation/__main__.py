"""A seeded fault simulation. The stores, the sync loop, the client and the service are the real ones; the network,
the clocks and the disks are not.

    python -m tests.peer.mesh.simulation [FIRST_SEED] END_SEED
"""

import sys

from tests.peer.mesh.simulation.verdict import disagreements

seeds, failures = range(*map(int, sys.argv[1:])), 0
for seed, reason in disagreements(seeds):
    failures += 1
    print(f"seed {seed}: {reason}", flush=True)
print(f"{len(seeds) - failures:,} of {len(seeds):,} runs agree.")
sys.exit(bool(failures))
