"""The default label model on thinned-out copies of the label sets, on simulated teams, and with one set left out.

    python benchmarks/accuracy_labels.py DATA_FOLDER

In the first table each cell is accuracy / Brier score, in percent, averaged over the sets or the draws, and the peers
are crowd-kit's. "worst" is the default's greatest loss to plain vote on any one of them. The second table is on
simulated careful teams. The last line chooses the model's main constants without the set that it scores.
"""

import sys
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from unittest.mock import patch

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

CAREFUL_DRAWS = 100
CAREFUL_TEAMS = {
    "overlook rare classes": {},
    "the same, two people": {"people": 2},
    "the same, 30 to 300 tasks": {"tasks": (30, 300)},
    "the same, one is careless": {"careless": True},
    "the same, some tasks are hard": {"hard": 0.25},
    "even errors": {"even": True},
    "even errors, 30 classes": {"even": True, "classes": 30},
    "five-star ratings": {"stars": True, "classes": 5},
}
CONSTANTS = {
    "fit._CROWD_HEAD_START": (0, 0.15, 0.3, 0.6),
    "fit._HALF_LEAN": (0.07, 0.09, 0.12),
    "shrunk._ROUNDS": (6, 10, 20),
    "chances._AMBIGUOUS": (0.6, 0.8, 1),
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


def careful_team(rng, people=0, tasks=(1_000, 3_000), classes=0, careless=False, hard=0.0, even=False, stars=False):
    """Two to five votes a task, and class 0 on 60% to 98% of the tasks.

    A `hard` share of the rare tasks, and as many common ones, split the votes almost evenly with another class.
    """
    classes, each = classes or rng.choice([2, 2, 3, 10]), people or rng.choice([2, 3, 3, 5])
    people, units, rare = people or each + rng.integers(4), rng.integers(*tasks), rng.choice([0.02, 0.05, 0.15, 0.4])
    right, code = np.eye(classes), np.arange(classes)
    recall, alarm, error = (rng.uniform(*ends, (people, 1, 1)) for ends in ((0.65, 0.95), (0.002, 0.03), (0.02, 0.12)))
    if stars:
        bias, spread = rng.normal(0, 0.15, (people, 1, 1)), rng.uniform(0.4, 0.65, (people, 1, 1))
        matrices = np.exp(-(((code - code[:, None] - bias) / spread) ** 2) / 2)
    elif even:
        matrices = right * (1 - error) + (1 - right) * error / (classes - 1)
    else:
        matrices = right * recall + right[0] * (1 - recall)
        matrices[:, :1] = right[0] * (1 - alarm) + (1 - right[0]) * alarm / (classes - 1)
    if careless:
        matrices[0] = 0.4 * matrices[0] + 0.6 / classes
    truth = np.where(rng.random(units) < rare, rng.integers(1, classes, units), 0)
    unit, annotator = np.repeat(np.arange(units), each), rng.random((units, people)).argsort(axis=1)[:, :each].ravel()
    is_hard = rng.random(units) < np.where(truth, hard, hard * rare / (1 - rare))
    split = 0.55 * right[truth] + 0.45 * right[np.where(truth, 0, rng.integers(1, classes, units))]
    summed = np.where(is_hard[unit, None], split[unit], matrices[annotator, truth[unit]]).cumsum(axis=1)
    given = (summed < rng.random((len(unit), 1)) * summed[:, -1:]).sum(axis=1)
    return Votes(unit, annotator, given, people, classes), truth


def careful_figures(votes, truth):
    """Accuracy, and rare tasks found where the votes do not tie, for the default and a plain vote; the mean score."""
    found, counts = decide(votes, fit_labels(votes, "auto")), np.zeros((votes.units, votes.classes))
    np.add.at(counts, (votes.unit, votes.code), 1)
    leads = counts == counts.max(axis=1, keepdims=True)
    right = np.stack([found.code == truth, leads[np.arange(len(truth)), truth] / leads.sum(axis=1)])
    rare = (truth > 0) & (leads.sum(axis=1) == 1)
    return *right.mean(axis=1), *right[:, rare].sum(axis=1), rare.sum(), found.chance.mean()


def show_careful(name, projects):
    ours, plain, found, found_plainly, rare, score = np.array([careful_figures(*project) for project in projects]).T
    recall = (100 * count.sum() / rare.sum() for count in (found, found_plainly))
    print(
        f"| {name} | {100 * ours.mean():.1f} | {100 * plain.mean():.1f} | {100 * max(0, *(plain - ours)):.1f} |",
        " | ".join(f"{share:.1f}" for share in recall),
        f"| {100 * score.mean():.1f} |",
    )


def leave_one_out(names, sets):
    """The mean accuracy if each set gets the constants that are best on the others. Its thinned copy is no other."""
    scores = []
    for values in product(*CONSTANTS.values()):
        with ExitStack() as changes:
            for name, value in zip(CONSTANTS, values, strict=True):
                changes.enter_context(patch(f"labelquorum.stats.label_model.{name}", value))
            codes = [decide(votes, fit_labels(votes, "auto")).code for votes, _ in sets]
        scores.append([(code == truth)[truth >= 0].mean() for code, (_, truth) in zip(codes, sets, strict=True)])
    table, source = np.array(scores), np.array([name.rstrip("-0123456789") for name in names])
    return 100 * np.mean([table[table[:, source != own].mean(axis=1).argmax(), at] for at, own in enumerate(source)])


def main(folder):
    rng = np.random.default_rng(SEED)
    whole, sets = {path.name: label_votes(path) for path in sets_in(folder, "labels-*")}, []
    for votes, truth in whole.values():
        kept = np.lexsort((rng.random(len(truth)), truth < 0))[:MOST_TASKS]
        sets.append(subset(votes, truth, np.isin(votes.unit, kept)))
    print("| | labelquorum |", " | ".join(PEERS), "| worst |\n|" + "---|" * (len(PEERS) + 3))
    for name, thin in THINNINGS.items():
        show(name, (subset(votes, truth, thin(votes, truth, rng)) for votes, truth in sets))
    for name, traits in TEAMS.items():
        show(f"simulated: {name}", (simulate(rng, **traits) for _ in range(DRAWS)))
    print(
        "\n| simulated team | accuracy | plain vote | worst | rare recall | plain vote | mean score |\n|" + "---|" * 7
    )
    for name, traits in CAREFUL_TEAMS.items():
        show_careful(name, (careful_team(rng, **traits) for _ in range(CAREFUL_DRAWS)))
    print(f"\nLeaving one set out: {leave_one_out(list(whole), list(whole.values())):.2f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
