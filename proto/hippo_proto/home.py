"""Where a machine keeps its keys, settings and global store."""

from pathlib import Path

from hippo_proto.places import home_folder


def find_home() -> Path:
    return Path(home_folder())
