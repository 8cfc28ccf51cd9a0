"""Figures for each pair of annotators, on the units that the two share."""

import numpy as np

from labelquorum.stats.alpha import ONE_CLASS
from labelquorum.stats.bounds import pair_floors
from labelquorum.stats.figures import PairFigures
from labelquorum.stats.intervals import Estimates, Strata
from labelquorum.stats.kappa import cohen_kappa, kappa_within
from labelquorum.stats.survey import Survey

# Every pair of a team of 63. In a larger crowd most pairs share a task or two, and nobody reads them.
MAX_LISTED = 2_000
_NOTHING_SHARED = "The two share no item that has a class."


def pair_figures(survey: Survey) -> tuple[tuple[PairFigures, ...], int]:
    """For the couples who share the most, and the number of the other couples."""
    met, names = survey.couples, survey.evidence.annotators
    met = met.take(np.flatnonzero(met.first != met.second))
    if not len(met.units):
        return (), 0
    listed = met.take(np.lexsort((met.agreement.round(12), -met.units))[:MAX_LISTED])
    agreement, kappas, weighted, floors = (Estimates.undefined(len(listed.units)) for _ in range(4))
    classes = survey.classes
    # Where agreement is equality of classes, it shares one pass over the pairs of votes with kappa.
    by_class = classes is not None and survey.evidence.pairs is None
    if not by_class:
        for pairs in survey.pair_batches():
            rows, group = listed.find(pairs.first, pairs.second)
            agreement.fill(Strata(pairs.task[rows], group, len(listed.units)).share(pairs.similarity[rows]))
    ordered = classes is not None and classes.level != "nominal"
    if classes is not None:
        for first, second in survey.pairing:
            rows, group = listed.find(classes.annotator[first], classes.annotator[second])
            row = first[rows]
            strata = Strata(classes.task[row], group, len(listed.units))
            one, other = classes.code[row], classes.code[second[rows]]
            label = None if classes.group is None else classes.group[row]
            if by_class:
                agreement.fill(strata.share(one == other))
            if classes.chance is None:
                kappas.fill(cohen_kappa(strata, one, other, label=label))
            else:
                kappas.fill(kappa_within(strata, one != other, classes.chance[classes.unit[row]]))
            floors.fill(pair_floors(strata, one != other))
            if ordered:
                weighted.fill(cohen_kappa(strata, one, other, "quadratic"))
    empty = survey.no_classes if classes is None else _NOTHING_SHARED
    columns = (part.statistics(ONE_CLASS, empty) for part in (agreement, kappas, weighted, floors))
    figures = (
        PairFigures(
            first=names[a],
            second=names[b],
            shared_tasks=agreed.n,
            agreement=agreed,
            cohen_kappa=kappa,
            weighted_kappa=by_weights if ordered else None,
            error_floor=None if classes is None else floor,
        )
        for a, b, agreed, kappa, by_weights, floor in zip(listed.first, listed.second, *columns, strict=True)
    )
    return tuple(sorted(figures, key=lambda pair: -pair.shared_tasks)), len(met.units) - len(listed.units)
