"""Print each group's figures as a Markdown table."""

import argparse
import os
from importlib import import_module
from pathlib import Path

GROUPS = ("masks", "shapes", "labels", "kinds", "synced", "files", "scale", "memory", "service")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; all by default")
    parser.add_argument("--data", type=Path, help="a folder of crowd sets; without it, all input is simulated")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(sorted(unknown))}")
    # One core for everyone. It must be set before NumPy loads.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"):
        os.environ[variable] = "1"
    # Otherwise every command, ours or a peer's, would compile its libraries anew, as no user's does.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for group in options.groups or GROUPS:
        module = import_module(f"benchmarks.speed.{group}")
        print(f"\n## {group}\n\n| {' | '.join(module.COLUMNS)} |\n|{'---|' * len(module.COLUMNS)}")
        for row in module.rows(options.data):
            print(f"| {' | '.join(row)} |", flush=True)


main()
