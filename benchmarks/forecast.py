"""Check the voter forecast: predict from few votes what more votes deliver.

    python benchmarks/forecast.py DATA_FOLDER

The folder holds `labels-*` folders, each with `export.json.gz` and `truth.json.gz`. Sets whose tasks seldom have five
votes are skipped. The forecast sees a few random votes of each task; a plain vote of more is scored against the truth.
"""

import gzip
import json
import sys
from pathlib import Path

import numpy as np

from labelquorum.stats.forecast import forecast
from labelquorum.stats.tally import tally
from labelquorum.stats.verdicts import plain_vote

SEEN = (2, 3, 4)
FEWEST, MOST = 5, 9  # voters to forecast for
MIN_TASKS = 100
DRAWS = 10
GOLD_SHARE = 0.3


def read(folder):
    """Each task's votes and its truth, as class codes, for the tasks that have a truth."""
    truth = json.loads(gzip.decompress((folder / "truth.json.gz").read_bytes()))["tasks"]
    codes = {}

    def code(result):
        return codes.setdefault(json.dumps(result[0]["value"]), len(codes))

    tasks = [t for t in json.loads(gzip.decompress((folder / "export.json.gz").read_bytes())) if str(t["id"]) in truth]
    votes = [[code(annotation["result"]) for annotation in task["annotations"]] for task in tasks]
    return votes, np.array([code(truth[str(task["id"])]) for task in tasks]), len(codes)


def counted(table, classes):
    unit = np.repeat(np.arange(len(table)), table.shape[1])
    return tally(unit, unit, table.ravel(), classes)[0]


def check(votes, truth, classes, voters, rng):
    """What `voters` votes deliver, and the forecasts of it without and with gold, for one draw of the votes."""
    table = np.array([rng.permutation(task)[:voters] for task in votes])
    unit, said, share = plain_vote(counted(table, classes))
    right = np.bincount(unit, share * (said == truth[unit]))
    known = rng.random(len(truth)) < GOLD_SHARE
    forecasts = [
        forecast(counted(table[:, :seen], classes), gold, 0.95, None, None).curve[voters - 1].exact
        for gold in (None, np.where(known, truth, -1))
        for seen in SEEN
    ]
    return [right[~known].mean(), *forecasts]  # scored on the tasks whose truth no forecast saw


def main(data):
    heads = [f"from {seen}{gold}" for gold in ("", " + gold") for seen in SEEN]
    print("| set | voters | delivered | " + " | ".join(heads) + " |\n" + "|---" * (3 + len(heads)) + "|")
    errors = []
    for folder in sorted(data.glob("labels-*")):
        votes, truth, classes = read(folder)
        sizes = np.array([len(task) for task in votes])
        voters = min(MOST, int(np.median(sizes)))
        kept = np.flatnonzero(sizes >= voters)
        if voters < FEWEST or len(kept) < MIN_TASKS:
            continue
        rng = np.random.default_rng(0)
        runs = 100 * np.array(
            [check([votes[i] for i in kept], truth[kept], classes, voters, rng) for _ in range(DRAWS)]
        )
        errors.append(runs[:, 1:] - runs[:, :1])
        print(f"| {folder.name} | {voters} | " + " | ".join(f"{mean:.1f}" for mean in runs.mean(axis=0)) + " |")
    if not errors:
        sys.exit(f"{data} holds no labels-* set with {MIN_TASKS} tasks that have {FEWEST} votes and a truth.")
    errors = np.concatenate(errors)
    print("| mean error | | | " + " | ".join(f"{error:+.1f}" for error in errors.mean(axis=0)) + " |")
    print("| mean absolute error | | | " + " | ".join(f"{error:.1f}" for error in np.abs(errors).mean(axis=0)) + " |")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
