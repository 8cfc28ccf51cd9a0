"""Each annotator, judged by the others' votes and never by a consensus that holds their own."""

import numpy as np

from labelquorum.stats.accuracy import AGAINST_GOLD, ESTIMATED, accuracies
from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.confusion import Matrix, confusions, mistakes
from labelquorum.stats.copying import copying
from labelquorum.stats.figures import Accuracy, AnnotatorFigures, Mistake, Statistic
from labelquorum.stats.flags import Flags, near_random, one_answer
from labelquorum.stats.grouping import examples, sums
from labelquorum.stats.intervals import ROUNDING, Estimates, Strata
from labelquorum.stats.kappa import Weights, cohen_kappa, greatest_kappa, kappa_within
from labelquorum.stats.labels import EXAMPLES
from labelquorum.stats.measures import measures
from labelquorum.stats.reliability import ALONE, bias, correlation, unrankable, weighted_similarity
from labelquorum.stats.survey import Survey
from labelquorum.stats.verdicts import Verdicts, votes_by_gold, votes_by_others

_UNRANKED = "Two annotators alone cannot be ranked: it takes a third, or gold, to say who is right."


def annotator_figures(survey: Survey) -> tuple[tuple[AnnotatorFigures, ...], Matrix]:
    """Also gives the team's confusion matrix."""
    evidence, classes, support = survey.evidence, survey.classes, survey.support
    count = len(evidence.annotators)
    strata = Strata(support.task, support.annotator, count)
    agreement = strata.share(support.agreement)
    judged: tuple[Verdicts, Strata] | None = None
    team: Matrix = ()
    matrices: list[Matrix] = [()] * count
    typical: list[tuple[Mistake, ...]] = [()] * count
    estimated: list[Accuracy] = []
    on_gold: list[Accuracy] = []
    if classes is not None:
        verdicts = votes_by_others(classes, *survey.counted)
        judged = verdicts, Strata(verdicts.task, verdicts.who, count)
        (team, matrices), typical = confusions(verdicts, count), mistakes(verdicts, classes, count)
        estimated = accuracies(*judged, classes.costs, ESTIMATED)
        if classes.gold is not None:
            checked = votes_by_gold(classes, classes.gold)
            on_gold = accuracies(checked, Strata(checked.task, checked.who, count), classes.costs, AGAINST_GOLD)
    if evidence.pairs is not None:
        reliability = strata.share(weighted_similarity(evidence.pairs, survey.couples, support)).statistics()
    else:
        reliability = [accuracy.naive for accuracy in estimated] or agreement.statistics()
    backed = [] if judged is None or evidence.pairs is not None else _backed(*judged)
    unranked = unrankable(support, count).tolist()
    flags = _flags(survey, agreement, judged)
    biases = [] if evidence.numbers is None else bias(evidence.numbers, count)
    particular = [measures(ratio, count) for ratio in evidence.ratios if ratio.annotator is not None]
    tasks, worst = _tasks(survey).tolist(), _worst_tasks(survey, strata)
    figures = []
    for a, (name, agreed) in enumerate(zip(evidence.annotators, agreement.statistics(empty=ALONE), strict=True)):
        accuracy = (*on_gold[a : a + 1], *([] if unranked[a] else estimated[a : a + 1]))
        if unranked[a] or not agreed.n:
            reliability[a] = Statistic(n=agreed.n, reason=_UNRANKED if unranked[a] else ALONE)
        figures.append(
            AnnotatorFigures(
                name=name,
                tasks=tasks[a],
                agreement=agreed,
                reliability=reliability[a],
                backed=backed[a] if backed and not unranked[a] and agreed.n else None,
                accuracy=tuple(found for found in accuracy if found.naive.n),
                confusion=matrices[a],
                mistakes=typical[a],
                worst_tasks=worst[a],
                bias=biases[a] if biases else None,
                measures=tuple(measure[a] for measure in particular if measure[a].statistic.n),
                flags=() if unranked[a] else tuple(found[a] for found in flags if a in found),
            )
        )
    return tuple(figures), team


def _backed(verdicts: Verdicts, strata: Strata) -> list[Statistic]:
    """Unlike accuracy it gives full credit where colleagues split, so their errors add no noise to it."""
    return strata.share((verdicts.said == verdicts.truth).astype(np.float64), verdicts.weight).statistics()


def _tasks(survey: Survey) -> Ints:
    """How many tasks each annotator appears on, anywhere in the evidence."""
    evidence = survey.evidence
    rows = [(votes.task, votes.annotator) for votes in (evidence.classes, evidence.numbers) if votes is not None]
    rows += [(ratio.task, ratio.annotator) for ratio in evidence.ratios if ratio.annotator is not None]
    if evidence.pairs is not None:
        rows.append((survey.support.task, survey.support.annotator))  # each vote once, and not once per pair
    if not rows:
        return np.zeros(len(evidence.annotators), np.int64)
    task, annotator = (np.concatenate(column) for column in zip(*rows, strict=True))
    return Strata(task, annotator, len(evidence.annotators)).tasks


def _worst_tasks(survey: Survey, strata: Strata) -> list[tuple[int, ...]]:
    """Where an annotator falls furthest below the agreement of the unit's votes: alone against a united rest."""
    support, own = survey.support, survey.support.agreement
    unit_mean = sums(support.unit, own)[support.unit] / (support.others + 1)
    rows = np.flatnonzero((own <= unit_mean + ROUNDING) & (own < 1 - ROUNDING))
    keys = (own - unit_mean)[rows].round(9), own[rows].round(9)
    return examples(support.annotator[rows], support.task[rows], strata.groups, EXAMPLES, *keys)


def _flags(survey: Survey, agreement: Estimates, judged: tuple[Verdicts, Strata] | None) -> list[Flags]:
    evidence, classes = survey.evidence, survey.classes
    constant: Flags = {}
    skill: Estimates | None = None
    most = np.ones(len(evidence.annotators))
    chance = None if evidence.chance_distance is None else 1 - evidence.chance_distance
    # Matched objects exist because somebody marked them, so their classes do not show what guessing would give.
    if classes is not None and judged is not None and (classes.absent is None or classes.group is not None):
        verdicts, strata = judged
        if classes.group is None:
            constant = one_answer(verdicts, strata, classes.names)
        if classes.chance is None:
            weights: Weights = "none" if classes.level == "nominal" else "quadratic"
            skill = cohen_kappa(strata, verdicts.said, verdicts.truth, weights, verdicts.weight)
            most = greatest_kappa(strata, verdicts.said, verdicts.truth, verdicts.weight)
        else:
            differ = verdicts.said != verdicts.truth
            skill = kappa_within(strata, differ, classes.chance[verdicts.unit], verdicts.weight)
        if evidence.pairs is None:
            shares = np.bincount(classes.code) / len(classes.code)
            chance = float(shares @ shares if classes.chance is None else classes.chance.mean())
    elif evidence.numbers is not None:
        skill = correlation(evidence.numbers, len(evidence.annotators))
    elif chance is not None and chance < 1 - ROUNDING:
        value, low, high = (_beyond(part, chance) for part in (agreement.value, agreement.low, agreement.high))
        skill = agreement._replace(value=value, low=low, high=high)
    guessing = {} if skill is None else {a: flag for a, flag in near_random(skill, most).items() if a not in constant}
    return [constant, guessing, {} if chance is None else copying(survey, chance, constant)]


def _beyond(agreement: Floats, chance: float) -> Floats:
    return (agreement - chance) / (1 - chance)
