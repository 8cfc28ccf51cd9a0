"""All the figures of one control, from its evidence."""

import numpy as np
from msgspec.structs import replace

from labelquorum.stats.accuracy import AGAINST_GOLD, ESTIMATED, accuracies
from labelquorum.stats.alpha import alpha, alpha_by_distance, beyond_own_chance
from labelquorum.stats.annotators import annotator_figures
from labelquorum.stats.bounds import error_bounds
from labelquorum.stats.evidence import Classes, Evidence
from labelquorum.stats.figures import (
    Accuracy,
    Agreement,
    ControlFigures,
    ErrorBounds,
    Forecast,
    LabelFigures,
    Measure,
    Statistic,
)
from labelquorum.stats.forecast import forecast
from labelquorum.stats.grouping import sums
from labelquorum.stats.gwet import gwet_ac, gwet_chance
from labelquorum.stats.icc import icc
from labelquorum.stats.intervals import NO_OVERLAP, Strata
from labelquorum.stats.kappa import fleiss_kappa
from labelquorum.stats.labels import confused_pairs, label_figures
from labelquorum.stats.measures import measures
from labelquorum.stats.pairs import pair_figures
from labelquorum.stats.raw import raw_agreement
from labelquorum.stats.survey import Survey
from labelquorum.stats.tally import Tally
from labelquorum.stats.verdicts import consensus_by_gold, consensus_by_posterior

# A class dominates from this share of the votes, and alpha looks low from this far below AC1.
_DOMINANT, _GAP = 0.75, 0.2
_SET_GAP = 0.4  # from raw agreement, which is above alpha even where no answer dominates
_OCCURS = 0.5  # a class occurs if its expected number of units rounds to one or more
_ONE_LABEL = (
    "With one label, {} can only compare marking an object with missing it, and the many places that nobody marked "
    "are not seen. That can pull the value to 0 or below even for a good team. Read the pairwise agreement."
)


def describe(
    evidence: Evidence,
    *,
    target_accuracy: float = 0.95,
    blind_share: float | None = None,
    half_blind_share: float | None = None,
) -> ControlFigures:
    survey = Survey(evidence)
    classes = survey.classes
    annotators, confusion = annotator_figures(survey)
    pairs, left_out = pair_figures(survey)
    particular = [measures(ratio, 1)[0] for ratio in evidence.ratios if ratio.annotator is None]
    figures = ControlFigures(
        error_bounds=_bounds(survey),
        agreement=_agreement(survey),
        labels=_labels(survey, particular),
        pairs=pairs,
        pairs_left_out=left_out,
        pairs_remark=_pairs_remark(left_out, survey.pairing.annotators_left_out),
        annotators=annotators,
        forecast=Forecast(target=target_accuracy, reason=survey.no_classes),
        measures=tuple(measure for measure in particular if measure.label is None),
    )
    if classes is None:
        return figures
    return replace(
        figures,
        classes=classes.names,
        confusion=confusion,
        confused_pairs=confused_pairs(classes, survey.tally),
        consensus_accuracy=_consensus_accuracy(classes, survey.tally),
        forecast=forecast(
            survey.tally,
            classes.gold,
            target_accuracy,
            blind_share,
            half_blind_share,
            unmarked=classes.unmarked,
            options=None if classes.offers is None else 1 / float((1 / np.bincount(classes.offers[0])).mean()),
        ),
    )


def headline(evidence: Evidence) -> tuple[Agreement, ErrorBounds]:
    """The team's figures alone, at a fraction of the cost of `describe`."""
    survey = Survey(evidence)
    return _agreement(survey), _bounds(survey)


def _bounds(survey: Survey) -> ErrorBounds:
    if survey.classes is None:
        return ErrorBounds(reason=survey.no_classes)
    return error_bounds(survey.tally, survey.classes.unit_name)


def _agreement(survey: Survey) -> Agreement:
    evidence, classes, numbers = survey.evidence, survey.classes, survey.number_tally
    pairwise, consensus_share = raw_agreement(survey.support)
    level: str
    if evidence.pairs is not None and evidence.chance_distance is not None:
        level, krippendorff = "distance", alpha_by_distance(evidence.pairs, evidence.chance_distance)
    elif evidence.numbers is not None and numbers is not None:
        level, krippendorff = evidence.numbers.level, alpha(numbers, evidence.numbers.level, survey.values)
    elif classes is not None and classes.chance is not None:
        level, krippendorff = classes.level, beyond_own_chance(survey.tally, classes.chance, survey.tally.size)
    elif classes is not None:
        level, krippendorff = classes.level, alpha(survey.tally, classes.level)
    else:
        level, krippendorff = "distance", Statistic(reason=survey.no_classes if pairwise.n else NO_OVERLAP)
    fleiss = gwet = Statistic(reason=survey.no_classes)
    remark = None
    if classes is not None:
        fleiss, gwet = _kappas(classes, survey.tally)
        if classes.group is None:
            remark = _remark(classes, survey.tally, fleiss if level == "distance" else krippendorff, gwet, level)
        else:
            remark = _remark_on_sets(pairwise, krippendorff)
    ordered = classes is not None and classes.level != "nominal"
    no_icc = "These answers are ordered classes. Read alpha or AC2." if ordered else "These answers are not numbers."
    return Agreement(
        pairwise=pairwise,
        consensus_share=consensus_share,
        krippendorff_alpha=krippendorff,
        level=level,
        fleiss_kappa=fleiss,
        gwet_ac=gwet,
        icc=Statistic(reason=no_icc) if numbers is None else icc(numbers, survey.values),
        remark=remark,
    )


def _kappas(classes: Classes, tally: Tally) -> tuple[Statistic, Statistic]:
    """Fleiss' kappa, and Gwet's AC1 or AC2."""
    equal = np.ones(len(tally.size))
    if classes.chance is None:
        fleiss = fleiss_kappa(tally, classes.unit_groups())
    else:
        fleiss = beyond_own_chance(tally, classes.chance, equal)
    if classes.chance is None or classes.offers is None:
        return fleiss, gwet_ac(tally, "none" if classes.level == "nominal" else "quadratic")
    return fleiss, beyond_own_chance(tally, gwet_chance(classes.chance, np.bincount(classes.offers[0])), equal)


def _remark(classes: Classes, tally: Tally, corrected: Statistic, gwet: Statistic, level: str) -> str | None:
    """Explains the kappa paradox where it shows."""
    shares = sums(tally.code, tally.count) / tally.count.sum()
    top, lowered = int(shares.argmax()), "kappa" if level == "distance" else "alpha and kappa"
    if (
        classes.absent is not None
        and corrected.value is not None
        and np.count_nonzero(shares) == 2
        and classes.absent in tally.code
    ):
        return _ONE_LABEL.format(lowered)
    if gwet.value is None or shares[top] < _DOMINANT or (corrected.value or 0) > gwet.value - _GAP:
        return None
    effect = "makes" if corrected.value is None else "pulls"
    outcome = "undefined" if corrected.value is None else "down"
    return (
        f'"{classes.names[top]}" has {shares[top]:.1%} of the votes, so much agreement is expected by chance, which '
        f"{effect} {lowered} {outcome}. Gwet's {'AC1' if classes.level == 'nominal' else 'AC2'} ({gwet.value:.2f}) "
        "does not have this effect. The agreement per label shows how the rare labels fare."
    )


def _remark_on_sets(pairwise: Statistic, krippendorff: Statistic) -> str | None:
    """Most decisions on a long list are "no" whatever the team does, so only whole answers can show a dominant one."""
    if pairwise.value is None or pairwise.value < _DOMINANT or (krippendorff.value or 0) > pairwise.value - _SET_GAP:
        return None
    return (
        "Most tasks get much the same labels, so much agreement is expected by chance, which leaves alpha and kappa "
        "low or undefined. The agreement per label shows how the rare labels fare."
    )


def _labels(survey: Survey, particular: list[Measure]) -> tuple[LabelFigures, ...]:
    found = [] if survey.classes is None else label_figures(survey.classes, survey.tally)
    by_label: dict[str, list[Measure]] = {}
    for measure in particular:
        if measure.label is not None:
            by_label.setdefault(measure.label, []).append(measure)
    unknown = Statistic(reason="No vote names this label as a class.")
    for label in sorted(by_label.keys() - {figures.label for figures in found}):
        found.append(LabelFigures(label=label, votes=0, share=0.0, agreement=unknown, krippendorff_alpha=unknown))
    return tuple(replace(figures, measures=tuple(by_label.get(figures.label, ()))) for figures in found)


def _consensus_accuracy(classes: Classes, tally: Tally) -> tuple[Accuracy, ...]:
    likely = consensus_by_posterior(classes, tally)
    # The model leaves every class some chance. One that never occurs would count as a class that is always missed.
    expected = sums(likely.truth, likely.weight, tally.classes) * (np.bincount(tally.code, minlength=tally.classes) > 0)
    occurring = expected >= min(_OCCURS, expected.max())
    estimated = accuracies(likely, Strata(likely.task), classes.costs, ESTIMATED, occurring)
    if classes.gold is None or not np.any(classes.gold >= 0):
        return tuple(estimated)
    checked = consensus_by_gold(classes, tally, classes.gold)
    return (*accuracies(checked, Strata(checked.task), classes.costs, AGAINST_GOLD), *estimated)


def _pairs_remark(left_out: int, unpaired: int) -> str | None:
    notes = [f"{left_out:,} pairs with fewer shared tasks are not listed."] if left_out else []
    if unpaired:
        notes.append(f"There are too many pairs of votes, so the {unpaired:,} least busy annotators were not paired.")
    return " ".join(notes) or None
