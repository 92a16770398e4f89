"""Generate the gRPC stubs from the .proto files, or with --check fail if the committed ones are stale."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent / "proto"
BIN = Path(sys.executable).parent


def generate(out: Path) -> None:
    sources = sorted(ROOT.rglob("*.proto"))
    services = [source for source in sources if "\nservice " in source.read_text()]
    for files, outputs in ((sources, ("python", "mypy")), (services, ("grpc_python", "mypy_grpc"))):
        subprocess.run(
            [
                *(sys.executable, "-m", "grpc_tools.protoc", f"--proto_path={ROOT}"),
                f"--plugin=protoc-gen-mypy={BIN / 'protoc-gen-mypy'}",
                f"--plugin=protoc-gen-mypy_grpc={BIN / 'protoc-gen-mypy_grpc'}",
                *(f"--{output}_out={'quiet:' if 'mypy' in output else ''}{out}" for output in outputs),
                *map(str, files),
            ],
            check=True,
        )


def stubs(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/v*/*_pb2*.py*")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    if not parser.parse_args().check:
        generate(ROOT)
        return
    with tempfile.TemporaryDirectory() as fresh:
        generate(Path(fresh))
        stale = {str(path) for path, _ in stubs(Path(fresh)).items() ^ stubs(ROOT).items()}
    if stale:
        sys.exit(f"Stale stubs: {', '.join(sorted(stale))}. Run `make stubs` and commit the result.")


if __name__ == "__main__":
    main()
