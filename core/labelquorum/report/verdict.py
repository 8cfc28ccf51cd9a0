"""A lead's five questions, answered in plain words."""

import math
from collections.abc import Mapping, Sequence

from labelquorum.report.model import Annotator, ControlReport, Counts, Finding, Findings, Grade
from labelquorum.report.wording import counted, decimal, percent, quoted
from labelquorum.settings import Settings

# Krippendorff's thresholds for drawing conclusions, and for drawing tentative ones.
RELIABLE = 0.8
TENTATIVE = 0.667
# With fewer compared tasks, a 95% interval on agreement is still some 20 points to each side.
_FEW_TASKS = 20
# A gain in accuracy that would not pay for a whole further pass over the tasks.
_SMALL_GAIN = 0.01
# A pair of labels stands out from this multiple of an even share of the disagreements.
_STANDS_OUT = 1.25
# From this mean score, merging has made up for most of the annotators' disagreement.
_SOUND_CONSENSUS = 0.9
# A consensus usually matches the truth better than two votes match each other. This far below, mistakes are shared.
_SHARED_MISTAKES = 0.05

_WORST_FIRST: tuple[Grade, ...] = ("poor", "fair", "good", "unknown")
_TRUST: dict[Grade, str] = {
    "good": "Annotators agree well. You can rely on these labels.",
    "fair": "Annotators agree only in part. Use these labels with care.",
    "poor": "Annotators often disagree. Do not rely on a single annotation.",
    "unknown": "Too few tasks have been compared. It is too early to judge these labels.",
}


def grade_of(control: ControlReport) -> Grade:
    grade = _grade_by_agreement(control)
    if (match := _failed_gold(control)) is None:
        return grade
    return "poor" if match < RELIABLE or grade == "poor" else "fair"


def _failed_gold(control: ControlReport) -> float | None:
    """The consensus's match with gold, if that is clearly below the votes' match with each other."""
    match, pairwise = control.gold and control.gold.consensus, control.agreement.pairwise.value
    failed = match and match.high is not None and pairwise and match.high < pairwise - _SHARED_MISTAKES
    return match.value if match and failed else None


def _grade_by_agreement(control: ControlReport) -> Grade:
    agreement = control.agreement
    if agreement.pairwise.value is None or agreement.pairwise.n < _FEW_TASKS:
        return "unknown"
    if _is_skewed(control):
        return "fair"
    alpha = agreement.krippendorff_alpha.value
    value = agreement.pairwise.value if alpha is None else alpha
    if value >= RELIABLE:
        return "good"
    return "fair" if value >= TENTATIVE else "poor"


def _is_skewed(control: ControlReport) -> bool:
    """Whether agreement is high, while one dominant answer leaves alpha low or undefined."""
    alpha, gwet = control.agreement.krippendorff_alpha.value, control.agreement.gwet_ac.value
    dominated = control.agreement.remark is not None or alpha is None
    # On regions Gwet's coefficient sees only which objects were marked, and not how well.
    agreeing = (control.agreement.pairwise.value or 0) >= TENTATIVE
    return dominated and agreeing and (gwet or 0) >= RELIABLE and (alpha or 0) < TENTATIVE


def findings(
    controls: Mapping[str, ControlReport], counts: Counts, people: Sequence[Annotator], settings: Settings
) -> Findings:
    def weakness(name: str) -> tuple[int, bool, float]:
        agreement, rank = controls[name].agreement, _WORST_FIRST.index(grade_of(controls[name]))
        return rank, agreement.pairwise.value is None, agreement.krippendorff_alpha.value or 0

    ranked = {name: controls[name] for name in sorted(controls, key=weakness)}
    weakest = next(iter(ranked), None)
    grade = "unknown" if weakest is None else grade_of(controls[weakest])
    unmeasured = Finding("Agreement cannot be measured yet.", "It takes tasks that two people or more have annotated.")
    return Findings(
        grade=grade,
        control=weakest,
        trust=unmeasured if weakest is None or not controls[weakest].agreement.pairwise.n else _trust(weakest, ranked),
        review=_review(counts, settings),
        coaching=_coaching(people, counts),
        confusion=_confusion(ranked),
        more_votes=_more_votes(ranked),
    )


def _on(name: str, controls: Mapping[str, ControlReport]) -> str:
    return f" on {quoted(name)}" if len(controls) > 1 else ""


def _trust(name: str, controls: Mapping[str, ControlReport]) -> Finding:
    control = controls[name]
    pairwise, answer = control.agreement.pairwise, _TRUST[grade_of(control)]
    where = f" on {quoted(name)}, the weakest control" if len(controls) > 1 else ""
    sentences = [
        f"Votes on the same task agree {percent(pairwise.value)} on average{where}.",
        control.error_bounds.sentence,
    ]
    alpha = control.agreement.krippendorff_alpha.value
    if grade_of(control) == "unknown":
        sentences.insert(0, f"A grade takes {_FEW_TASKS} tasks with two votes; so far it is {pairwise.n:,}.")
    elif _grade_by_agreement(control) != "good" and alpha is not None:
        sentences.insert(1, f"Allowing for chance, alpha is {decimal(alpha)}; the aim is {decimal(RELIABLE)}.")
    if grade_of(control) == "poor" and (control.mean_score or 0) >= _SOUND_CONSENSUS:
        answer = "Annotators often disagree. Use the consensus, not single annotations."
    if grade_of(control) == "fair" and _is_skewed(control):
        answer = "Annotators mostly agree, but one answer dominates. Check the rare ones."
    if _failed_gold(control) is not None:
        answer = "Annotators agree with each other more than with gold. They share mistakes, or the gold has some."
    gold = next((a.naive for a in control.consensus_accuracy if a.basis == "against gold"), None)
    if gold and gold.value is not None:
        sentences.append(f"The consensus is {percent(gold.value)} accurate on {counted(gold.n, 'gold task')}.")
    elif control.gold and control.gold.consensus.value is not None:
        match = control.gold.consensus
        sentences.append(f"The consensus matches gold {percent(match.value)} on {counted(match.n, 'task')}.")
    else:
        whose = "This control's consensus" if len(controls) > 1 else "The consensus"
        sentences.append(f"{whose} scores {percent(control.mean_score)}, an estimate that no gold has checked.")
    return Finding(answer, " ".join(filter(None, sentences)))


def _review(counts: Counts, settings: Settings) -> Finding:
    single = f" {counted(counts.single_vote, 'task')} with a single vote cannot be checked." * bool(counts.single_vote)
    if not counts.compared and not counts.need_review:
        return Finding("None yet", "A task can be checked once it has two votes.")
    threshold = percent(settings.review_below)
    if not counts.need_review:
        ties = f" A tie was broken on {counted(counts.ties, 'task')}." * bool(counts.ties)
        return Finding("None urgently", f"No task that awaits a review scores below {threshold}.{ties}{single}")
    voted = counts.compared + counts.single_vote
    return Finding(
        counted(counts.need_review, "task"),
        f"{percent(counts.need_review / voted)} of the {voted:,} tasks with votes score below {threshold}, "
        "or hold an answer that is in doubt or goes against the majority.",
    )


def _coaching(people: Sequence[Annotator], counts: Counts) -> Finding:
    if coached := [person for person in people if person.coaching]:
        first = coached[0]
        if len(coached) == 1:
            return Finding(first.name, first.coaching or "")
        return Finding(counted(len(coached), "annotator"), f"Start with {first.name}. {first.coaching}")
    if counts.annotators < 3 or not counts.compared:
        return Finding("Cannot tell", "It takes three annotators with shared tasks to see who is off.")
    return Finding("Nobody stands out", "No annotator is flagged or clearly behind the team.")


def _confusion(controls: Mapping[str, ControlReport]) -> Finding:
    for name, control in controls.items():
        if control.confused_pairs:
            pair = control.confused_pairs[0]
            share = f"{percent(pair.share)} of all disagreements{_on(name, controls)}"
            names = f"{quoted(pair.first)} and {quoted(pair.second)}"
            if control.absent in (pair.first, pair.second):
                label = pair.second if pair.first == control.absent else pair.first
                names = f"{quoted(label)}: marked or not"
            used = len({given for _, given, _ in control.confusion})
            if used > 2 and pair.share * math.comb(used, 2) < _STANDS_OUT:
                return Finding("No pair stands out", f"The top one, {names}, makes up only {share}.")
            extent = (
                f"No other choice of label splits the votes{_on(name, controls)}"
                if pair.share == 1
                else f"This makes up {share}"
            )
            return Finding(names, f"{extent}. A rule in the instructions may settle it.")
    if any(control.error_bounds.lower is not None for control in controls.values()):
        return Finding("None", "No two annotators gave the same thing different labels.")
    if all(not control.classes and control.agreement.pairwise.n for control in controls.values()):
        return Finding("Does not apply", "These answers are not a choice among labels.")
    return Finding("Cannot tell", "It takes labels that two annotators or more gave to the same thing.")


def _more_votes(controls: Mapping[str, ControlReport]) -> Finding:
    forecasts = {name: c.forecast for name, c in controls.items() if c.forecast.curve}
    if not forecasts:
        return Finding("No forecast", next((c.forecast.reason or "" for c in controls.values()), ""))
    name = max(forecasts, key=lambda name: forecasts[name].voters_needed or float("inf"))
    forecast = forecasts[name]
    accuracy = {point.voters: point.exact for point in forecast.curve}
    now = min(accuracy, key=lambda voters: abs(voters - (forecast.voters_now or 1)))
    # An even number of voters can tie, so the gain is looked for up to two votes ahead.
    more = next((now + n for n in (1, 2) if accuracy.get(now + n, 0) - accuracy[now] >= n * _SMALL_GAIN), None)
    sentence = forecast.sentence
    where = f"On {quoted(name)}: " if len(controls) > 1 else ""
    if controls[name].absent is not None:
        sentence += " This counts objects and labels, not how exact their edges are."
    if accuracy[now] >= (forecast.target or 1):
        if controls[name].absent is not None and grade_of(controls[name]) == "poor":
            return Finding("Cannot tell", f"{where}People mark the same objects, but their outlines differ widely.")
        return Finding("No, the target is met", where + sentence)
    if more is None:
        return Finding("No, it adds under a point", where + sentence)
    gain = counted(round(100 * (accuracy[more] - accuracy[now])), "point")
    step = f"From {now} to {more} votes, accuracy{_on(name, controls)} goes"
    step += f" from {accuracy[now]:.1%} to {accuracy[more]:.1%}."
    return Finding(f"Yes, for about {gain}", f"{step} {sentence}")
