"""Check the voter forecast: predict from few votes what more votes deliver.

    python benchmarks/forecast.py DATA_FOLDER

The folder holds `labels-*` folders, each with `export.json.gz` and `truth.json.gz`. Sets whose tasks seldom have five
votes are skipped. The forecast sees a few random votes of each task; a plain vote of more is scored against the truth.
The forecast's one constant was chosen on such sets, so each set is also scored with the value that suits the others.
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
GUESSWORK = np.linspace(0, 0.8, 9)  # the values to choose from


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
    """For one draw of the votes: what `voters` of them deliver, its forecasts, and those for each GUESSWORK."""
    table = np.array([rng.permutation(task)[:voters] for task in votes])
    unit, said, share = plain_vote(counted(table, classes))
    right = np.bincount(unit, share * (said == truth[unit]))
    known = rng.random(len(truth)) < GOLD_SHARE
    tallies = {seen: counted(table[:, :seen], classes) for seen in SEEN}

    def foretold(seen, gold=None, **assumed):
        return forecast(tallies[seen], gold, 0.95, None, None, **assumed).curve[voters - 1].exact

    delivered = right[~known].mean()  # scored on the tasks whose truth no forecast saw
    forecasts = [foretold(seen, gold) for gold in (None, np.where(known, truth, -1)) for seen in SEEN]
    return [delivered, *forecasts], [[foretold(seen, guesswork=g) - delivered for seen in (2, 3)] for g in GUESSWORK]


def print_choice(errors):
    """`errors` is (sets, draws, GUESSWORK, 2 or 3 votes seen)."""
    loss = np.abs(errors).mean(axis=(1, 3))
    chosen = (loss.sum(axis=0) - loss).argmin(axis=1)
    rows = {f"{value:.1f}": errors[:, :, i] for i, value in enumerate(GUESSWORK)}
    if len(errors) > 1:
        values = ", ".join(f"{value:.1f}" for value in GUESSWORK[np.unique(chosen)])
        rows[f"chosen on the other sets ({values})"] = errors[np.arange(len(errors)), :, chosen]
    print("\n| guesswork | mean error from 2 | from 3 | mean absolute error from 2 | from 3 |\n" + "|---" * 5 + "|")
    for name, found in rows.items():
        cells = [f"{e:+.1f}" for e in found.mean(axis=(0, 1))] + [f"{e:.1f}" for e in np.abs(found).mean(axis=(0, 1))]
        print(f"| {name} | " + " | ".join(cells) + " |")


def main(data):
    heads = [f"from {seen}{gold}" for gold in ("", " + gold") for seen in SEEN]
    print("| set | voters | delivered | " + " | ".join(heads) + " |\n" + "|---" * (3 + len(heads)) + "|")
    errors, by_guesswork = [], []
    for folder in sorted(data.glob("labels-*")):
        votes, truth, classes = read(folder)
        sizes = np.array([len(task) for task in votes])
        voters = min(MOST, int(np.median(sizes)))
        kept = np.flatnonzero(sizes >= voters)
        if voters < FEWEST or len(kept) < MIN_TASKS:
            continue
        rng = np.random.default_rng(0)
        draws = [check([votes[i] for i in kept], truth[kept], classes, voters, rng) for _ in range(DRAWS)]
        runs, tried = (100 * np.array(part) for part in zip(*draws, strict=True))
        by_guesswork.append(tried)
        errors.append(runs[:, 1:] - runs[:, :1])
        print(f"| {folder.name} | {voters} | " + " | ".join(f"{mean:.1f}" for mean in runs.mean(axis=0)) + " |")
    if not errors:
        sys.exit(f"{data} holds no labels-* set with {MIN_TASKS} tasks that have {FEWEST} votes and a truth.")
    errors = np.concatenate(errors)
    print("| mean error | | | " + " | ".join(f"{error:+.1f}" for error in errors.mean(axis=0)) + " |")
    print("| mean absolute error | | | " + " | ".join(f"{error:.1f}" for error in np.abs(errors).mean(axis=0)) + " |")
    print_choice(np.array(by_guesswork))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
