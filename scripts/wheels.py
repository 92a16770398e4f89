"""Checks that every dependency has a wheel on each supported platform and Python. It installs nothing."""

import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement
from uv import find_uv_bin

UV = find_uv_bin()
PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
RUNTIME = {"faiss-cpu", "onnxruntime"}


class Platform(NamedTuple):
    name: str
    target: str  # as uv names it
    system: str
    machine: str
    release: str  # of the kernel
    last_with_runtime: str  # the newest Python that must search by meaning
    macos: str = ""


PLATFORMS = (
    Platform("macOS 13, Apple silicon", "aarch64-apple-darwin", "darwin", "arm64", "22.6.0", "3.13", "13.0"),
    Platform("macOS 14, Apple silicon", "aarch64-apple-darwin", "darwin", "arm64", "23.6.0", "3.14", "14.0"),
    Platform("macOS 13, Intel", "x86_64-apple-darwin", "darwin", "x86_64", "22.6.0", "3.13", "13.0"),
    Platform("Windows x64", "x86_64-pc-windows-msvc", "win32", "AMD64", "10", "3.14"),
    Platform("Linux x64", "x86_64-manylinux_2_28", "linux", "x86_64", "6.8.0-22-generic", "3.14"),
    Platform("Linux arm64", "aarch64-manylinux_2_28", "linux", "aarch64", "6.8.0-22-generic", "3.14"),
)


def requirements(platform: Platform, python: str) -> list[Requirement]:
    """The dependencies that apply there. Their markers are settled here, as uv knows no kernel release for a target."""
    project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
    facts = {
        "python_version": python,
        "python_full_version": f"{python}.0",
        "sys_platform": platform.system,
        "platform_machine": platform.machine,
        "platform_release": platform.release,
    }
    return [
        each for each in map(Requirement, project["dependencies"]) if not each.marker or each.marker.evaluate(facts)
    ]


def problem(platform: Platform, python: str) -> str:
    """Why the package cannot be installed there as promised, or "" if it can."""
    wanted = requirements(platform, python)
    if python <= platform.last_with_runtime and (missing := RUNTIME - {each.name for each in wanted}):
        return f"The markers leave out {', '.join(sorted(missing))}."
    options = ["--python-platform", platform.target, "--python-version", python, "--python", sys.executable]
    resolved = subprocess.run(
        [UV, "pip", "compile", "-", "--quiet", "--system-certs", "--only-binary", ":all:", *options],
        input="\n".join(str(each).partition(";")[0] for each in wanted),
        env=os.environ | ({"MACOSX_DEPLOYMENT_TARGET": platform.macos} if platform.macos else {}),
        capture_output=True,
        text=True,
        check=False,
    )
    return f"uv exited with {resolved.returncode}:\n{resolved.stderr}" if resolved.returncode else ""


def main() -> int:
    targets = list(product(PLATFORMS, PYTHONS))
    with ThreadPoolExecutor(10) as pool:
        problems = list(pool.map(lambda target: problem(*target), targets))
    for (platform, python), found in zip(targets, problems, strict=True):
        if found:
            print(f"{platform.name}, Python {python}: {found}")
    print(f"Wheels resolve for {problems.count('')} of {len(targets)} pairs of a platform and a Python.")
    return int(any(problems))


if __name__ == "__main__":
    sys.exit(main())
