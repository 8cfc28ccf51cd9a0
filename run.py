#!/usr/bin/env python3
"""Install labelquorum into .venv, with all that the chosen command needs, and run that command.

python3 run.py demo     start a real Label Studio with sample projects
python3 run.py test     run every test; further arguments go to pytest
python3 run.py quick    run the tests that need no server
python3 run.py lint     run ruff, mypy and import-linter
python3 run.py bench    time labelquorum beside its peers; further arguments go to benchmarks/speed
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
BIN = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PINS = str(ROOT / "constraints.txt")


def call(*command: str) -> None:
    if status := subprocess.call(command, cwd=ROOT):
        sys.exit(status)


def tool(name: str) -> str:
    return str(BIN / name)


def install(extras: str = "") -> None:
    if not shutil.which("uv", path=BIN):
        print("Creating .venv ...", flush=True)
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        call(tool("python"), "-m", "pip", "install", "--quiet", "--constraint", PINS, "uv")
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    call(tool("uv"), "pip", "install", "--python", tool("python"), "--constraint", PINS, "--editable", f".{extras}")


def install_programs(*programs: str) -> None:
    """Each program has a Debian package of the same name."""
    missing = [program for program in programs if not shutil.which(program)]
    if not missing:
        return
    if not shutil.which("apt-get"):
        sys.exit(f"Install {' and '.join(missing)} with your system's package manager, then run this again.")
    as_root = ([] if os.geteuid() == 0 else ["sudo"]) + ["env", "DEBIAN_FRONTEND=noninteractive"]
    call(*as_root, "apt-get", "update", "-qq")
    call(*as_root, "apt-get", "install", "-y", "-qq", "--no-install-recommends", *missing)


def become(*command: str) -> None:
    """Replace this process, so that Ctrl-C reaches the command alone and it can stop what it started."""
    os.chdir(ROOT)
    os.execv(command[0], command)


def main(command: str = "", *arguments: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file runs before anything has checked the version
        sys.exit("labelquorum needs Python 3.11 or later.")
    if command == "demo":
        install()
        become(tool("labelquorum"), "demo", *arguments)
    elif command == "test":
        install("[dev]")
        install_programs("redis-server", "chromium")
        become(tool("pytest"), *arguments)
    elif command == "quick":
        install("[dev]")
        become(tool("pytest"), "-m", "not live and not browser and not slow", *arguments)
    elif command == "lint":
        install("[dev]")
        call(tool("ruff"), "check")
        call(tool("ruff"), "format", "--check")
        call(tool("mypy"))
        call(tool("lint-imports"))
    elif command == "bench":
        install("[dev,bench]")
        install_programs("redis-server")
        become(tool("python"), "-m", "benchmarks.speed", *arguments)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
