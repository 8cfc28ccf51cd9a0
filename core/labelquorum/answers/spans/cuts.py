"""Where the time of one label is cut into ranges."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

import numpy as np

from labelquorum.answers.objects.match import Links, match
from labelquorum.answers.objects.overlaps import overlaps
from labelquorum.answers.protocol import Scene
from labelquorum.answers.spans.coverage import SLIVER, Range

# A break may be off to either side by this share of the shorter range beside it.
_SLACK = 0.05
# A gap under this share of the shorter range beside it is how people cut by hand, and not a pause.
_HAIRLINE = 0.01

Run = tuple[Range, Sequence[Range]]
"""An unbroken stretch of one label, and the voters' ranges that have the label and overlap it, sorted by their starts.

None of them lies in another of its voter.
"""


class _Break(NamedTuple):
    """Where one voter's range ends, or starts, or ends and the next starts."""

    low: float
    high: float
    """Others' breaks between `low` and `high` can be the same cut."""
    voter: int
    before: Range | None
    after: Range | None


def bridge(first: Run, second: Run) -> int | None:
    """By how many the voters who carry on over the gap between two runs outnumber those who break off and resume.

    None if the gap stays. A plain vote on each moment also leaves a gap where some merely stop early and others start
    late, though nobody has one. If somebody covers it, a hairline or the gap to a sliver is closed whatever the count,
    and left to the vote on cuts.
    """
    (before, earlier), (after, later) = first, second
    carrying = {one.voter for one in earlier if after.start < one.end}
    gap, lengths = after.start - before.end, (before.length, after.length)
    if not carrying or gap >= max(lengths):
        return None
    slivers = (run.length < SLIVER * min(one.length for one in given) for run, given in (first, second))
    if gap <= _HAIRLINE * min(lengths) or any(slivers):
        return len(carrying)
    breaking = {one.voter for one in earlier} & {one.voter for one in later}
    lead = len(carrying) - len(breaking - carrying)
    return lead if lead >= 0 else None


def cut(run: Range, given: Sequence[Range]) -> tuple[list[Range], bool]:
    """The pieces of a `Run`, and whether the vote on some cut was level.

    A cut is made where more voters have a break than carry on, unless it would leave only a sliver of the run.
    """
    by_voter: dict[int, list[Range]] = defaultdict(list)
    for one in given:
        by_voter[one.voter].append(one)
    if len({one.object for one in given}) == 1:
        return [run], False
    cuts, level = [], False
    for group in _same_cuts([one for own in by_voter.values() for one in _breaks(own)]):
        before, after = [one.before for one in group if one.before], [one.after for one in group if one.after]
        if not before or not after:
            continue
        time = median_low([one.end for one in before] + [one.start for one in after])
        pairs = [(one.before.end, one.after.start) for one in group if one.before and one.after]
        overlapping = sorted((end - start, end, start) for end, start in pairs if end > start)
        # The pieces overlap only if most voters' do, and then just as one voter's.
        end, start = median_low(overlapping)[1:] if 2 * len(overlapping) > len(by_voter) else (time, time)
        shortest = (min(one.length for one in side) for side in (before, after))
        if all(
            left >= SLIVER * length for left, length in zip((end - run.start, run.end - start), shortest, strict=True)
        ):
            cutting = {one.voter for one in group if not _runs_over(one, before, after)}
            lead = len(cutting) - sum(_holds(own, time) for voter, own in by_voter.items() if voter not in cutting)
            level = level or lead == 0
            cuts += [(end, start)] if lead > 0 else []
    return _pieces(run, cuts), level


def cut_between(run: Range, given: Sequence[Range]) -> list[Range]:
    """The pieces of a run whose objects are already chosen. `given` holds the ranges of those objects only."""
    by_object: dict[int, list[Range]] = defaultdict(list)
    for one in given:
        by_object[one.object].append(one)
    inside = [own for own in by_object.values() if run.start < _centre(own) < run.end]
    times = [
        median_low([one.end for one in before] + [one.start for one in after])
        for before, after in pairwise(sorted(inside, key=_centre))
    ]
    return _pieces(run, [(time, time) for time in times])


def _centre(ranges: Sequence[Range]) -> float:
    return median_low([(one.start + one.end) / 2 for one in ranges])


def _pieces(run: Range, cuts: Sequence[tuple[float, float]]) -> list[Range]:
    """A cut is the end of one piece and the start of the next."""
    pieces, start, reached = [], run.start, run.start
    for end, following in sorted(cuts):
        if reached < end < run.end and start < following:
            pieces.append(Range(start, end, run.labels))
            start, reached = following, end
    return [*pieces, Range(start, run.end, run.labels)]


def _runs_over(one: _Break, before: Sequence[Range], after: Sequence[Range]) -> bool:
    """Whether a range that merely ends or starts near a cut holds most of a range on the other side of it."""
    if one.before and not one.after:
        return any(one.before.end > _centre([other]) for other in after)
    if one.after and not one.before:
        return any(one.after.start < _centre([other]) for other in before)
    return False


def _holds(own: Sequence[Range], time: float) -> bool:
    """Whether the time lies inside one voter's ranges, whose ends are in order as their starts are."""
    started = bisect_left(own, time, key=lambda one: one.start)
    return started > 0 and time < own[started - 1].end


def _breaks(own: Sequence[Range]) -> list[_Break]:
    breaks: list[_Break] = []
    last: Range | None = None
    for one in own:
        slack = _SLACK * one.length
        if last and one.start - last.end <= slack + _SLACK * last.length:
            (low, high), least = sorted((last.end, one.start)), min(slack, _SLACK * last.length)
            breaks[-1] = _Break(low - least, high + least, one.voter, last, one)
        else:
            breaks.append(_Break(one.start - slack, one.start + slack, one.voter, None, one))
        breaks.append(_Break(one.end - slack, one.end + slack, one.voter, one, None))
        last = one
    return breaks


def _same_cuts(breaks: list[_Break]) -> list[list[_Break]]:
    """Breaks are one cut if they lie between the same two objects, or else close together."""
    breaks.sort(key=lambda one: (one.low, one.high, [side.region for side in (one.before, one.after) if side]))
    voter = np.array([one.voter for one in breaks], np.int64)
    close = overlaps(np.array([(one.low, 0.0, one.high, 1.0) for one in breaks]), voter, Scene())
    first_at: dict[tuple[int, int], int] = {}
    alike = [
        (first_at.setdefault((one.before.object, one.after.object), at), at)
        for at, one in enumerate(breaks)
        if one.before and one.after
    ]
    first, second = np.array(alike, np.int64).reshape(-1, 2).T
    links = Links(
        np.concatenate([close.first, first]),
        np.concatenate([close.second, second]),
        np.concatenate([close.similarity, np.full(len(alike), np.inf)]),
    )
    groups: dict[int, list[_Break]] = defaultdict(list)
    for index, one in zip(match(voter, links).tolist(), breaks, strict=True):
        groups[index].append(one)
    return list(groups.values())
