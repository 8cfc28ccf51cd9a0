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

import cv2
import msgspec
import numpy as np
from label_studio_sdk.converter.brush import decode_rle

from benchmarks.accuracy_measures import masks
from benchmarks.accuracy_sets import sets_in, truth_of
from labelquorum.api import analyze_files
from labelquorum.settings import MaskMethod, Settings


def scenes(pairs: list[tuple[list[dict], list[dict]]]) -> dict[str, float]:
    """Mean IoU, and mean F1 of the connected pieces, which match above an IoU of a half."""
    rows = []
    for pair in pairs:
        shape = pair[1][0]["original_height"], pair[1][0]["original_width"]
        (found, one), (true, other) = (cv2.connectedComponents(_painted(results, shape)) for results in pair)
        common = np.bincount((one * true + other).ravel(), minlength=found * true).reshape(found, true)
        either = common.sum(axis=1, keepdims=True) + common.sum(axis=0) - common
        matches = np.count_nonzero((2 * common > either)[1:, 1:])
        rows.append((common[1:, 1:].sum() / (one.size - common[0, 0]), 2 * matches / (found + true - 2)))
    return dict(zip(("score", "objects"), 100 * np.mean(rows, axis=0), strict=True))


def _painted(results: list[dict], shape: tuple[int, int]) -> np.ndarray:
    canvas = np.zeros(shape, np.uint8)
    for result in results:
        canvas[decode_rle(result["value"]["rle"])[3::4].reshape(shape) >= 128] = 1
    return canvas


MEASURES = {"masks": masks, "structures": masks, "scenes": scenes}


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
    for kind, measure in MEASURES.items():
        for folder in sets_in(root, f"{kind}-*"):
            cells = (measure(merged_with_truth(folder, method)).values() for method in methods)
            print(f"| {folder.name} |", " | ".join("{:.1f} / {:.1f}".format(*cell) for cell in cells), "|", flush=True)


if __name__ == "__main__":
    main()
