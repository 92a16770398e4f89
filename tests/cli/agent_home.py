"""A home with a crontab of its own, where the real commands run in this process and see no agent of the developer's."""

import shutil
import stat

import pytest

CRONTAB = """\
#!/bin/sh
table=$HOME/crontab
if [ -e "$HOME/crontab-fails" ]; then echo "you are not allowed to use this program" >&2; exit 1; fi
if [ "$1" = - ]; then exec cat > "$table"; fi
if [ ! -e "$table" ]; then echo "no crontab for you" >&2; exit 1; fi
cat "$table"
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    home, programs = tmp_path / "laptop", tmp_path / "bin"
    home.mkdir(exist_ok=True)
    programs.mkdir()
    for name in ("git", "cat"):
        (programs / name).symlink_to(shutil.which(name))
    put(programs / "crontab", CRONTAB).chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setattr("hippo_cli.install.launchd.IS_HERE", False)
    monkeypatch.setenv("HOME", str(home))
    return home


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def snapshot(folder):
    """Every file, folder and link, but for hippo's own and git's."""

    def describe(path):
        if path.is_symlink():
            return path.readlink()
        return stat.S_IMODE(path.stat().st_mode), path.is_file() and path.read_bytes()

    paths = (path for path in folder.rglob("*") if not {".hippo", ".git"} & set(path.relative_to(folder).parts))
    return {str(path.relative_to(folder)): describe(path) for path in paths}
