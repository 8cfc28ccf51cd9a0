"""Score the consensus against the truth on every kind of crowd data, beside the peers.

    python benchmarks/accuracy.py DATA_FOLDER [--sets 'labels-*'] [--settings FILE]

accuracy_sets.py describes the folder. The peers' figures are the ones recorded in it; accuracy_labels.py runs the label
peers anew. A second figure is the Brier score of `score` (labels; lower is better), the topology (masks) or
the F1 of objects (scenes).
"""

import argparse
import gzip
import json
import tempfile
from itertools import groupby
from pathlib import Path

import msgspec
import numpy as np
from accuracy_measures import MEASURES, right_labels
from accuracy_sets import sets_in, truth_of

from labelquorum.api import analyze_files
from labelquorum.settings import Settings, parse_settings


def kind_of(folder: Path) -> str:
    return folder.name.partition("-")[0]


def measure(folder: Path, settings: Settings) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        export = Path(scratch, "export.json")
        export.write_bytes(gzip.decompress((folder / "export.json.gz").read_bytes()))
        merged = analyze_files([export], folder / "config.xml", settings).merged
    truth = truth_of(folder)
    found = [json.loads(msgspec.json.encode(merged[task].result)) if task in merged else [] for task in truth]
    pairs = list(zip(found, truth.values(), strict=True))
    figures = MEASURES[kind_of(folder)](pairs)
    if kind_of(folder) == "labels":
        chance = np.array([merged[task].verdict.score if task in merged else 1 for task in truth])
        figures["brier"] = 100 * np.mean((chance - right_labels(pairs)) ** 2)
    return figures


def show(name: str, cells) -> None:
    print(f"| {name} |", " | ".join(" / ".join(f"{figure:.1f}" for figure in cell) for cell in cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", default="*", help="a pattern for the sets' names")
    parser.add_argument("--settings", type=Path, help="project settings, as JSON")
    options = parser.parse_args()
    settings = parse_settings(options.settings.read_bytes()) if options.settings else Settings()
    measurable = (folder for folder in sets_in(options.folder, options.sets) if kind_of(folder) in MEASURES)
    for kind, folders in groupby(measurable, kind_of):
        peers = {folder: json.loads((folder / "peers.json").read_bytes()) for folder in folders}
        methods = list(next(iter(peers.values())))
        print(f"\n| {kind} | labelquorum |", " | ".join(methods), "|\n|" + "---|" * (len(methods) + 2))
        table = []
        for folder, recorded in peers.items():
            ours = measure(folder, settings)
            table.append([list(ours.values()), *([recorded[method][key] for key in ours] for method in methods)])
            show(folder.name.partition("-")[2], table[-1])
        show("mean", np.mean(table, axis=0))


if __name__ == "__main__":
    main()
