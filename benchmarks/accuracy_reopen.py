"""How many annotations the reopen rule saves against a fixed overlap, at equal accuracy.

    python benchmarks/accuracy_reopen.py DATA_FOLDER [--below 0.9 ...] [--max-votes 5 ...]

Each task's recorded votes arrive in a random order. Every task gets two. Then, round by round, the model is refitted
and each task whose score is under `below` gets its next vote, up to `max_votes`. The result is set against giving
every task the same number of votes: a fractional overlap gives some tasks one more. Only tasks with at least five
recorded votes take part, in the sets that have enough of them.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
from accuracy_sets import arrival, label_votes, sets_in, subset

from labelquorum.settings import Reopen
from labelquorum.stats.label_model.decide import decide
from labelquorum.stats.label_model.fit import fit_labels

FIRST_VOTES, FEWEST_RECORDED, MOST_VOTES = 2, 5, 10
FEWEST_TASKS, MOST_TASKS = 100, 5_000
SEED, DRAWS = 2024, 10


def outcome(votes, truth, rows, method="auto"):
    """Each task's score, and the votes a task with the accuracy that they buy."""
    seen, _ = subset(votes, truth, rows)
    found = decide(seen, fit_labels(seen, method))
    return found.chance, (rows.sum() / votes.units, 100 * (found.code == truth)[truth >= 0].mean())


def reopened(votes, truth, place, below, max_votes):
    wanted = np.full(votes.units, FIRST_VOTES)
    while True:
        score, point = outcome(votes, truth, place < wanted[votes.unit])
        doubtful = (score < below) & (wanted < np.minimum(votes.size, max_votes))
        if not doubtful.any():
            return point
        wanted += doubtful


def votes_needed(curve, accuracy):
    """On a curve of (votes, accuracy). Its last point stands in where it never gets that far, which understates."""
    return np.interp(accuracy, np.maximum.accumulate(curve[:, 1]), curve[:, 0])


def eligible(folder, rng):
    for path in sets_in(folder, "labels-*"):
        votes, truth = label_votes(path)
        deep = np.flatnonzero(votes.size >= FEWEST_RECORDED)
        if (truth[deep] >= 0).sum() >= FEWEST_TASKS:
            kept = deep[np.lexsort((rng.random(len(deep)), truth[deep] < 0))][:MOST_TASKS]
            yield path.name.partition("-")[2], *subset(votes, truth, np.isin(votes.unit, kept))


def main():
    default = Reopen(budget=0)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--below", type=float, nargs="+", default=[default.below])
    parser.add_argument("--max-votes", type=int, nargs="+", default=[default.max_votes])
    options = parser.parse_args()
    rng = np.random.default_rng(SEED)
    rules = list(product(options.below, options.max_votes))
    tables = {rule: {} for rule in rules}
    for name, votes, truth in eligible(options.folder, rng):
        orders = [arrival(votes, rng) for _ in range(DRAWS)]
        overlaps = range(FIRST_VOTES, MOST_VOTES + 1)
        curves = [
            np.mean([[outcome(votes, truth, place < k, method)[1] for k in overlaps] for place in orders], axis=0)
            for method in ("auto", "majority")
        ]
        for rule in rules:
            used, accuracy = np.mean([reopened(votes, truth, place, *rule) for place in orders], axis=0)
            tables[rule][name] = [accuracy, used, *(votes_needed(curve, accuracy) for curve in curves)]
    for (below, max_votes), rows in tables.items():
        print(f"\nbelow {below}, max_votes {max_votes}")
        print("| set | accuracy | votes a task | fixed overlap, same model | fixed overlap, `majority` |")
        print("|---|---|---|---|---|")
        for name, (accuracy, used, *fixed) in (rows | {"mean": np.mean(list(rows.values()), axis=0)}).items():
            savings = " | ".join(f"{needed:.1f} ({1 - used / needed:.0%} saved)" for needed in fixed)
            print(f"| {name} | {accuracy:.1f} | {used:.1f} | {savings} |")


if __name__ == "__main__":
    main()
