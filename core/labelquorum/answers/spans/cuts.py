"""Where an unbroken stretch of one label is cut into ranges."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple

import numpy as np

from labelquorum.answers.objects.match import Links, match
from labelquorum.answers.objects.overlaps import overlaps
from labelquorum.answers.protocol import Scene
from labelquorum.answers.spans.coverage import Range

# A break may be off to either side by this share of the shorter range beside it.
_SLACK = 0.05
# A gap under this share of the shorter range beside it is how people cut by hand, and not a pause.
_HAIRLINE = 0.01


class _Break(NamedTuple):
    """Where one voter's range ends, or starts, or ends and the next starts."""

    low: float
    high: float
    """Others' breaks between `low` and `high` can be the same cut."""
    ends: tuple[float, ...]
    starts: tuple[float, ...]
    """One time each, or none."""
    voter: int
    between: tuple[int, ...] = ()
    """The objects on its two sides, if it has both."""

    @property
    def overlaps(self) -> bool:
        return bool(self.starts) and self.ends > self.starts


def bridge(before: Range, after: Range, given: Sequence[Range]) -> int | None:
    """By how many the voters who carry on over the gap between two runs outnumber those who break off and resume.

    None if the gap stays. A plain vote on each moment also leaves a gap where some merely stop early and others start
    late, though nobody has one. A hairline that somebody covers is closed too, and left to the vote on cuts. `given`
    holds the voters' ranges that have the runs' label and meet either.
    """
    carrying = {one.voter for one in given if one.start < before.end and after.start < one.end}
    early = {one.voter for one in given if one.start < before.end}
    breaking = {one.voter for one in given if after.start < one.end} & (early - carrying)
    lead = len(carrying) - len(breaking)
    gap, lengths = after.start - before.end, (before.end - before.start, after.end - after.start)
    meant = gap >= max(lengths) or (lead < 0 and gap > _HAIRLINE * min(lengths))
    return lead if carrying and not meant else None


def cut(run: Range, given: Sequence[Range]) -> tuple[list[Range], bool]:
    """The pieces of the run, and whether the vote on some cut was level.

    `given` holds the voters' ranges that have its label and meet it, sorted; none lies in another of its voter. A cut
    is made where more voters have a break than carry on.
    """
    by_voter: dict[int, list[Range]] = defaultdict(list)
    for one in given:
        by_voter[one.voter].append(one)
    # A break at an end of the run is that end, and no cut.
    every = (one for own in by_voter.values() for one in _breaks(own))
    breaks = sorted(one for one in every if one.overlaps or (run.start < one.low and one.high < run.end))
    if not any(one.ends for one in breaks) or not any(one.starts for one in breaks):
        return [run], False
    cuts, level = [], False
    for group in _same_cuts(breaks):
        ends, starts = [time for one in group for time in one.ends], [time for one in group for time in one.starts]
        if not ends or not starts:
            continue
        time, cutting = median_low(ends + starts), {one.voter for one in group}
        others = (own for voter, own in by_voter.items() if voter not in cutting)
        lead = len(cutting) - sum(any(one.start < time < one.end for one in own) for own in others)
        level = level or lead == 0
        if lead > 0:
            overlapping = sorted((b.ends[0], b.starts[0]) for b in group if b.overlaps)
            # The pieces overlap only if most voters' do, and then just as one voter's.
            cuts.append(overlapping[len(overlapping) // 2] if 2 * len(overlapping) > len(by_voter) else (time, time))
    pieces, start, reached = [], run.start, run.start
    for end, following in sorted(cuts):
        if reached < end < run.end and start < following:
            pieces.append(Range(start, end, run.labels))
            start, reached = following, end
    return [*pieces, Range(start, run.end, run.labels)], level


def _breaks(own: Sequence[Range]) -> list[_Break]:
    breaks: list[_Break] = []
    before, last_object = 0.0, -1
    for start, end, _, voter, _, index in own:
        slack = _SLACK * (end - start)
        if breaks and start - breaks[-1].ends[0] <= slack + before:
            (last,), least = breaks[-1].ends, min(slack, before)
            low, high = min(last, start) - least, max(last, start) + least
            breaks[-1] = _Break(low, high, (last,), (start,), voter, (last_object, index))
        else:
            breaks.append(_Break(start - slack, start + slack, (), (start,), voter))
        breaks.append(_Break(end - slack, end + slack, (end,), (), voter))
        before, last_object = slack, index
    return breaks


def _same_cuts(breaks: Sequence[_Break]) -> list[list[_Break]]:
    """Breaks are one cut if they lie between the same two objects, or else close together."""
    voter = np.array([one.voter for one in breaks], np.int64)
    close = overlaps(np.array([(one.low, 0.0, one.high, 1.0) for one in breaks]), voter, Scene())
    first_between: dict[tuple[int, ...], int] = {}
    alike = [(first_between.setdefault(one.between, at), at) for at, one in enumerate(breaks) if one.between]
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
