"""Who needs coaching, and on what."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress

import numpy as np
from msgspec.structs import replace

from labelquorum.pipeline.panel import PANEL
from labelquorum.report.model import Annotator, ControlReport
from labelquorum.report.wording import percent, quoted
from labelquorum.results.ballots import MODEL, UNNAMED
from labelquorum.stats.figures import AnnotatorFigures, Mistake
from labelquorum.stats.flags import surprising, trail
from labelquorum.stats.grouping import median

# Gaps that are worth a conversation: in reliability, and in how often one label is given for another.
_BEHIND = 0.05
_HABIT = 0.2
# With fewer tasks, one bad afternoon looks like a habit.
_ENOUGH_TASKS = 10


def coached(people: Sequence[Annotator], controls: Mapping[str, ControlReport]) -> tuple[Annotator, ...]:
    """Those who need coaching come first, the one who spoils the most votes at the top; then the busiest."""
    advice: dict[str, tuple[float, str]] = {}
    for name, control in controls.items():
        where = f"On {quoted(name)}: " if len(controls) > 1 else ""
        for who, harm, words in _advice(control):
            advice[who] = max(advice.get(who, (0.0, "")), (harm, where + words))
    ranked = []
    for person in people:
        harm, words = advice.get(person.name, (0.0, ""))
        words = " ".join([*(f"{flag.name.capitalize()}." for flag in person.flags), words]).strip()
        # A model cannot be coached, and an unnamed author is not one person.
        if words and not person.name.startswith((MODEL, PANEL, UNNAMED)):
            ranked.append(((0, -harm, -person.votes), replace(person, coaching=words)))
        else:
            ranked.append(((1, 0.0, -person.votes), person))
    return tuple(person for _, person in sorted(ranked, key=lambda entry: entry[0]))


def _advice(control: ControlReport) -> Iterator[tuple[str, float, str]]:
    """Who, how many more of their votes are wrong than a typical colleague's would be, and what to tell them."""
    rated = {a.name: a.reliability.value for a in control.annotators if a.reliability.value is not None}
    tested = [a for a in control.annotators if a.name in rated and a.tasks >= _ENOUGH_TASKS]
    trailing = {a.name for a in compress(tested, trail([a.backed or a.reliability for a in tested]))}
    typical = median(np.array([rated[a.name] for a in tested])) if tested else 0.0
    for own, habit in zip(control.annotators, _habits(control), strict=True):
        gap = max(0.0, typical - rated.get(own.name, typical))
        behind = gap >= _BEHIND and own.name in trailing
        if own.flags:
            yield own.name, gap * own.tasks, f"{own.flags[0].name.capitalize()}. {own.flags[0].evidence}"
        elif behind:
            standing = f"Reliability {percent(rated[own.name])}, against a typical {percent(typical)}."
            yield own.name, gap * own.tasks, f"{standing} {habit or _main_mistake(own, control)}".strip()
        elif habit and own.name in rated:
            yield own.name, gap * own.tasks, habit


def _habits(control: ControlReport) -> list[str]:
    """For each annotator: their main mistake in words if colleagues make it far less often, else nothing."""
    codes = {name: code for code, name in enumerate(control.classes)}
    team = {(row, column): count for row, column, count in control.confusion}
    team_rows: Counter[int] = Counter()
    for row, _, count in control.confusion:
        team_rows[row] += round(count)
    chances, shares, usual = np.zeros((3, len(control.annotators)))
    for place, own in enumerate(control.annotators):
        if own.mistakes and own.mistakes[0].others_said in codes and own.mistakes[0].said in codes:
            cell = codes[own.mistakes[0].others_said], codes[own.mistakes[0].said]
            given = {column: count for row, column, count in own.confusion if row == cell[0]}
            total, made = sum(given.values()), given.get(cell[1], 0.0)
            # Objects that nobody marked are not seen, so a rate of extra objects would mean nothing.
            if (
                own.mistakes[0].others_said != control.absent
                and min(total, team_rows[cell[0]] - total) >= _ENOUGH_TASKS
            ):
                chances[place], shares[place] = total, made / total
                usual[place] = (team.get(cell, made) - made) / (team_rows[cell[0]] - total)
    habitual = (shares - usual >= _HABIT) & surprising(chances.astype(np.int64), shares, usual.clip(0, 1))
    return [
        f"{_deed(own.mistakes[0], control)} {percent(shares[place])} of the time; colleagues {percent(usual[place])}."
        if habitual[place]
        else ""
        for place, own in enumerate(control.annotators)
    ]


def _deed(mistake: Mistake, control: ControlReport) -> str:
    if mistake.said == control.absent:
        return f"Missed {quoted(mistake.others_said)}"
    if mistake.others_said == control.absent:
        return f"Marked {quoted(mistake.said)} where the others saw nothing"
    return f"Said {quoted(mistake.said)} where the others said {quoted(mistake.others_said)}"


def _main_mistake(own: AnnotatorFigures, control: ControlReport) -> str:
    if own.mistakes and own.mistakes[0].count > 1:
        return f"{_deed(own.mistakes[0], control)} {own.mistakes[0].count:,} times."
    bias = own.bias
    if bias and bias.value and (bias.low or 0) * (bias.high or 0) > 0:
        return f"Answers {abs(bias.value):.3g} {'higher' if bias.value > 0 else 'lower'} than the others."
    return ""
