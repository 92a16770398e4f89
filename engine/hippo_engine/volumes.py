"""File systems on which SQLite's write-ahead log is unsafe, because two machines cannot share its memory."""

from pathlib import Path

import psutil

_NETWORK = ("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "ceph", "glusterfs", "lustre", "sshfs", "rclone")
# How a container or a virtual machine reaches its host.
_GUEST = ("9p", "drvfs", "virtiofs", "vboxsf", "vmhgfs-fuse", "prl_fs", "grpcfuse", "osxfs", "fakeowner")


def shared_volume(folder: Path) -> str | None:
    """The kind of file system that the folder is on, if it is such a one."""
    above = {str(path) for path in (folder.resolve(), *folder.resolve().parents)}
    mounts = [mount for mount in psutil.disk_partitions(all=True) if mount.mountpoint in above]
    nearest = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)  # a later mount hides one
    kind = nearest.fstype.lower().removeprefix("fuse.") if nearest else ""
    return kind if kind in _NETWORK + _GUEST else None
