"""Agreement on each label, and the labels that are taken for each other."""

import numpy as np

from labelquorum.stats.alpha import alpha_per_label
from labelquorum.stats.evidence import Classes
from labelquorum.stats.figures import ConfusedPair, LabelFigures
from labelquorum.stats.grouping import cross, divide, examples, first_of_each, pairs_within, sums
from labelquorum.stats.intervals import Strata
from labelquorum.stats.tally import Tally

EXAMPLES = 5
"""Example tasks per finding: enough to see a pattern, few enough to open them all."""
_CONFUSED_PAIRS = 20
_CLASSES_PER_UNIT = 16  # the pairs grow with its square; a unit's rarer classes are stray votes
_UNUSED = "Nobody gave this label on a task with two votes."
_ALWAYS = "Everyone always gave this label, so chance alone would agree as well."


def label_figures(classes: Classes, tally: Tally) -> list[LabelFigures]:
    """A label's agreement is sum(n_ij (n_ij - 1) / (K_i - 1)) / sum(n_ij) over the units with two votes or more."""
    paired_size = tally.size * tally.pairable
    unit_label = classes.unit_groups()
    if unit_label is None:
        names, unit, label, chosen = classes.names, tally.unit, tally.code, tally.count
        offered, pairable = np.full(len(names), tally.size.sum()), np.full(len(names), paired_size.sum())
        if classes.offers is not None:
            offered_on, option = classes.offers
            offered, pairable = (sums(option, size[offered_on], len(names)) for size in (tally.size, paired_size))
    else:
        names, yes = classes.group_names, tally.code != classes.unmarked
        unit, chosen = tally.unit[yes], tally.count[yes]
        label = unit_label[unit]
        offered, pairable = sums(unit_label, tally.size, len(names)), sums(unit_label, paired_size, len(names))
    votes = sums(label, chosen, len(names))
    shares = divide(votes, offered).tolist()
    kept = tally.pairable[unit]
    task, size, label, chosen = tally.task[unit[kept]], tally.size[unit[kept]], label[kept], chosen[kept]
    strata = Strata(task, label, len(names))
    agreement = strata.share(chosen * (chosen - 1) / (size - 1), chosen).statistics(empty=_UNUSED)
    alphas = alpha_per_label(strata, chosen, size, pairable).statistics(_ALWAYS, _UNUSED)
    return [
        LabelFigures(
            label=name, votes=int(votes[j]), share=shares[j], agreement=agreement[j], krippendorff_alpha=alphas[j]
        )
        for j, name in enumerate(names)
        if classes.group is not None or j != classes.absent
    ]


def confused_pairs(classes: Classes, tally: Tally) -> tuple[ConfusedPair, ...]:
    """The pairs of classes that split the most pairs of votes. Yes-or-no decisions are named by their label."""
    cells = np.arange(len(tally.unit))
    if np.bincount(tally.unit).max() > _CLASSES_PER_UNIT:
        cells = np.sort(first_of_each(tally.unit, _CLASSES_PER_UNIT, -tally.count))
    first, second = (cells[side] for side in pairs_within(tally.unit[cells]))
    all_splits = (tally.size @ tally.size - tally.count @ tally.count) / 2
    unit, splits = tally.unit[first], tally.count[first] * tally.count[second]
    codes = [tally.code[first], tally.code[second]]
    if classes.group is not None:
        label = classes.group[np.searchsorted(classes.unit, unit)]
        codes = [label * tally.classes + code for code in codes]
    one, other, pair = cross(*codes)
    counts = sums(pair, splits)
    worst = np.argsort(-counts, kind="stable")[:_CONFUSED_PAIRS]
    place = np.full(len(counts), -1)
    place[worst] = np.arange(len(worst))
    shown = place[pair] >= 0
    tasks = examples(place[pair[shown]], tally.task[unit[shown]], len(worst), EXAMPLES, -splits[shown])
    return tuple(
        ConfusedPair(
            first=answer_name(classes, int(one[j])),
            second=answer_name(classes, int(other[j])),
            count=int(counts[j]),
            share=float(counts[j] / all_splits),
            example_tasks=found,
        )
        for j, found in zip(worst, tasks, strict=True)
    )


def answer_name(classes: Classes, code: int) -> str:
    """Of a class or, for yes-or-no decisions, of label * classes + class."""
    if classes.group is None:
        return classes.names[code]
    label, code = divmod(code, len(classes.names))
    return f"not {classes.group_names[label]}" if code == classes.unmarked else classes.group_names[label]
