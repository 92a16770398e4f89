"""File systems on which SQLite's write-ahead log is unsafe, because two machines cannot share its memory."""

from pathlib import Path

import psutil

# Network shares, and the mounts by which a container or a virtual machine reaches its host.
_SHARED = frozenset(
    ["nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "davfs", "ceph", "glusterfs", "lustre", "gpfs", "afs", "sshfs", "rclone", "s3fs", "gcsfuse", "9p", "v9fs", "drvfs", "virtiofs", "vboxsf", "vmhgfs-fuse", "prl_fs", "grpcfuse", "osxfs", "fakeowner"]
)


def shared_volume(folder: Path) -> str | None:
    """The kind of file system that the folder is on, if it is such a one."""
    above = {str(path) for path in (folder.resolve(), *folder.resolve().parents)}
    mounts = [mount for mount in psutil.disk_partitions(all=True) if mount.mountpoint in above]
    nearest = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)  # a later mount hides one
    kind = nearest.fstype.lower().removeprefix("fuse.") if nearest else ""
    return kind if kind in _SHARED else None
