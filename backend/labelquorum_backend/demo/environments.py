"""Python environments of their own, for programs whose pins clash with ours."""

import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from labelquorum.errors import LabelquorumError

SCRIPTS = "Scripts" if os.name == "nt" else "bin"
# The end of an installer's output holds its reason.
SHOWN_OUTPUT_CHARACTERS = 1500


def cached(name: str, build: Callable[[Path], None]) -> Path:
    """A folder in the user's cache, which `build` fills once. A build that was interrupted starts again."""
    folder = user_cache_path("labelquorum", ensure_exists=True) / name
    finished = folder / ".finished"
    with FileLock(f"{folder}.lock"):
        if not finished.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            finished.touch()
    return folder


def environment(name: str, requirements: Sequence[str], say: Callable[[str], None]) -> Path:
    """The folder of programs of an environment that holds `requirements`."""

    def install(folder: Path) -> None:
        say(f"Installing {requirements[0]} in {folder} (once)")
        uv = shutil.which("uv") or shutil.which("uv", path=Path(sys.executable).parent)
        venv.create(folder, with_pip=uv is None, symlinks=os.name != "nt")
        python = str(folder / SCRIPTS / "python")
        installer = [uv, "pip", "install", "--python", python] if uv else [python, "-m", "pip", "install"]
        run([*installer, "--quiet", *requirements], f"Installing {requirements[0]}", folder)

    return cached(f"{name}-python{sys.version_info.major}.{sys.version_info.minor}", install) / SCRIPTS


def run(command: Sequence[str], purpose: str, folder: Path, variables: dict[str, str] | None = None) -> None:
    done = subprocess.run(
        command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        raise LabelquorumError(f"{purpose} failed:\n{(done.stdout + done.stderr)[-SHOWN_OUTPUT_CHARACTERS:]}")
