"""Score every mask method against the truth of crowd data, as the table in docs/masks.md.

    python -m benchmarks.mask_accuracy DATA_FOLDER

accuracy_sets.py describes the folder. Each cell has the IoU, and then the share of masks with the truth's pieces and
holes or, for the scenes of many objects, the F1 of the objects.
"""

import argparse
import gzip
import json
import tempfile
from pathlib import Path
from typing import get_args

import msgspec

from benchmarks.accuracy_measures import MEASURES
from benchmarks.accuracy_sets import sets_in, truth_of
from labelquorum.api import analyze_files
from labelquorum.settings import MaskMethod, Settings


def merged_with_truth(folder: Path, method: MaskMethod) -> list[tuple[list[dict], list[dict]]]:
    with tempfile.TemporaryDirectory() as scratch:
        export = Path(scratch, "export.json")
        export.write_bytes(gzip.decompress((folder / "export.json.gz").read_bytes()))
        merged = analyze_files([export], folder / "config.xml", Settings(mask_method=method)).merged
    return [(json.loads(msgspec.json.encode(merged[task].result)), true) for task, true in truth_of(folder).items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    root, methods = parser.parse_args().folder, get_args(MaskMethod)
    print("| data |", " | ".join(methods), "|\n|" + "---|" * (len(methods) + 1))
    for kind in ("masks", "structures", "scenes"):
        for folder in sets_in(root, f"{kind}-*"):
            cells = (MEASURES[kind](merged_with_truth(folder, method)).values() for method in methods)
            print(f"| {folder.name} |", " | ".join("{:.1f} / {:.1f}".format(*cell) for cell in cells), "|", flush=True)


if __name__ == "__main__":
    main()
