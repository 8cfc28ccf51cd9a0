"""The default label model beside crowd-kit, on thinned-out copies of the label sets and on simulated teams.

    python benchmarks/accuracy_labels.py DATA_FOLDER

Each cell is accuracy / Brier score, in percent, averaged over the sets or the draws. "worst" is the default's greatest
loss to plain vote on any one of them. Needs crowd-kit.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy_sets import arrival, label_votes, sets_in, subset
from crowdkit.aggregation import DawidSkene, MajorityVote

from labelquorum.stats.label_model.decide import decide
from labelquorum.stats.label_model.fit import fit_labels
from labelquorum.stats.label_model.votes import Votes

SEED, DRAWS, SIMULATED_TASKS = 2024, 5, 1_000
MOST_TASKS = 3_000  # of a set, those with a truth first; the peers take minutes on more
PEERS = {"plain vote": MajorityVote, "Dawid-Skene": DawidSkene}


def few_tasks(count):
    return lambda votes, truth, rng: np.isin(votes.unit, rng.permutation(np.flatnonzero(truth >= 0))[:count])


THINNINGS = {
    "2 votes a task": lambda votes, truth, rng: arrival(votes, rng) < 2,
    "3 votes a task": lambda votes, truth, rng: arrival(votes, rng) < 3,
    "half the annotators": lambda votes, truth, rng: (rng.permutation(votes.annotators) % 2 == 0)[votes.annotator],
    "300 tasks": few_tasks(300),
    "50 tasks": few_tasks(50),
}
TEAMS = {
    "equally good": {"accuracy": (0.8, 0.8)},
    "uneven": {"accuracy": (0.4, 0.95)},
    "a third give one answer": {"stuck": 1 / 3},
    "each favours an answer": {"favour": 0.35},
    "one class is 95% of tasks": {"classes": 2, "commonest": 0.95},
    "a fifth of tasks mislead": {"misleading": 0.2},
    "3 annotators": {"people": 3},
    "20 classes": {"classes": 20, "accuracy": (0.4, 0.95)},
}


def simulate(rng, classes=4, people=15, accuracy=(0.7, 0.9), stuck=0.0, favour=0.0, commonest=0.0, misleading=0.0):
    """Three votes a task. On a misleading task, half of the votes go to one wrong class."""
    truth = rng.integers(classes, size=SIMULATED_TASKS)
    if commonest:
        truth = (rng.random(SIMULATED_TASKS) > commonest).astype(np.int64)
    unit = np.repeat(np.arange(SIMULATED_TASKS), 3)
    annotator = rng.random((SIMULATED_TASKS, people)).argsort(axis=1)[:, :3].ravel()

    def by_chance(share):
        return rng.random(len(unit)) < share

    wrong = (truth[unit] + rng.integers(1, classes, len(unit))) % classes
    code = np.where(by_chance(rng.uniform(*accuracy, people)[annotator]), truth[unit], wrong)
    misled = (rng.random(SIMULATED_TASKS) < misleading)[unit] & by_chance(0.5)
    code = np.where(misled, (truth[unit] + 1) % classes, code)
    code = np.where((annotator < stuck * people) | by_chance(favour), annotator % classes, code)
    return Votes(unit, annotator, code, people, classes), truth


def figures(votes, truth):
    """(methods, 2): accuracy and Brier score of the default, and then of each peer."""
    ours = decide(votes, fit_labels(votes, "auto"))
    answers = [(ours.code, ours.chance)]
    frame = pd.DataFrame({"task": votes.unit, "worker": votes.annotator, "label": votes.code})
    for peer in PEERS.values():
        chances = peer().fit_predict_proba(frame).sort_index().fillna(0)
        answers.append((chances.idxmax(axis=1).to_numpy(), chances.max(axis=1).to_numpy()))
    known = truth >= 0
    return [[100 * np.mean(x[known]) for x in (code == truth, (sure - (code == truth)) ** 2)] for code, sure in answers]


def show(name, projects):
    table = np.array([figures(*project) for project in projects])
    cells = [f"{accuracy:.1f} / {brier:.1f}" for accuracy, brier in table.mean(axis=0)]
    print(f"| {name} |", " | ".join(cells), f"| {max(0, (table[:, 1, 0] - table[:, 0, 0]).max()):.1f} |", flush=True)


def main(folder):
    rng = np.random.default_rng(SEED)
    sets = []
    for votes, truth in map(label_votes, sets_in(folder, "labels-*")):
        kept = np.lexsort((rng.random(len(truth)), truth < 0))[:MOST_TASKS]
        sets.append(subset(votes, truth, np.isin(votes.unit, kept)))
    print("| | labelquorum |", " | ".join(PEERS), "| worst |\n|" + "---|" * (len(PEERS) + 3))
    for name, thin in THINNINGS.items():
        show(name, (subset(votes, truth, thin(votes, truth, rng)) for votes, truth in sets))
    for name, traits in TEAMS.items():
        show(f"simulated: {name}", (simulate(rng, **traits) for _ in range(DRAWS)))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
