"""Making real tools fail, offline and in temporary folders."""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path
from string import Template

from tests.machines import GIT_IDENTITY
from tests.postgres import running_postgres

TEACHING = {"FOLDER": "ana/code/billing", "NAME": "invoices", "OTHER": "ledger", "VERSION": "1.4.2", "NUMBER": "3"}
ASKING = {"FOLDER": "ci/build-77/web.app", "NAME": "crawler", "OTHER": "frontier", "VERSION": "2.10.0", "NUMBER": "41"}
_OFFLINE = {"PIP_NO_INDEX": "1", "npm_config_offline": "true", "CARGO_NET_OFFLINE": "true", "RUSTUP_AUTO_INSTALL": "0"}
_QUIET = {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "npm_config_update_notifier": "false", "npm_config_audit": "false"}
_COLOURED = {"CARGO_TERM_COLOR": "always", "npm_config_color": "always", "CLICOLOR_FORCE": "1"}
# For use in a kind's `setup`. `crate` takes main.rs on its input.
_SHORTHANDS = r"""
repository() { git init -q -b main . && git commit -q --allow-empty -m start; }
remote() { git init -q --bare -b main $OTHER.git && git remote add origin $PWD/$OTHER.git; }
crate() {
    mkdir src && cat > src/main.rs
    printf '[package]\nname = "%s"\nversion = "%s"\nedition = "2021"\n' $NAME $VERSION > Cargo.toml
}
"""


@dataclass(frozen=True)
class Kind:
    """A table in `kinds/`. `setup` and `run` are for bash; `fix` is reported as having worked, and never run."""

    name: str
    part: str  # tune or report
    run: str
    fix: str
    quoted: str
    described: str
    setup: str = ""


@dataclass(frozen=True)
class Failure:
    command: str
    output: str
    exit_code: int


def load_kinds() -> list[Kind]:
    return [
        Kind(name, path.parent.name, **fields)
        for path in sorted(Path(__file__).with_name("kinds").glob("*/*.toml"))
        for name, fields in tomllib.loads(path.read_text()).items()
    ]


def provoke(kinds: list[Kind]) -> dict[str, tuple[Failure, Failure]]:
    """Each kind's failure where it is learned, and where it is met again. One that cannot be made is left out."""
    failures = {}
    with running_postgres() as server:
        database = {"DATABASE": server.new_database()}
        for kind in kinds:
            first, second = _fail(kind, TEACHING | database), _fail(kind, ASKING | _COLOURED | database)
            if first and second:
                failures[kind.name] = first, second
            else:
                print(f"{kind.name} is left out: its tool is missing, or does not fail here.", file=sys.stderr)
    return failures


def _fail(kind: Kind, variant: dict[str, str]) -> Failure | None:
    with tempfile.TemporaryDirectory() as home:
        folder = Path(home, variant["FOLDER"])
        folder.mkdir(parents=True)
        environment = {
            "HOME": home,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
            "LANG": "C.UTF-8",
            **GIT_IDENTITY | _OFFLINE | _QUIET | variant,
        }
        program = next(word for word in kind.run.split() if "=" not in word)
        if "$" not in program and not shutil.which(program):
            return None
        if _bash(f"set -e\n{_SHORTHANDS}{kind.setup}", folder, environment).returncode:
            return None
        done = _bash(f"ulimit -c 0\n{kind.run}", folder, environment)
    command = Template(kind.run).safe_substitute(variant, PWD=folder)
    return Failure(command, done.stdout, done.returncode) if done.returncode else None


def _bash(script: str, folder: Path, environment: dict[str, str]) -> "subprocess.CompletedProcess[str]":
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(
        ["bash", "-c", f"{script}\nexit $?"], cwd=folder, env=environment, errors="replace", check=False, **streams
    )
