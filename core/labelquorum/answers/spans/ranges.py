"""The consensus on ranges of time: sound, a time series or a video's timeline.

The vote is on each moment and on each cut, so it does not matter how differently people divide the time. The matched
objects propose what a plain vote leaves open, and tie each range of the consensus to the regions that it stands for.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter, sub
from statistics import median_low

from msgspec.structs import replace

from labelquorum.answers.objects.average import quantile
from labelquorum.answers.objects.decide import Found, Outcome
from labelquorum.answers.objects.divisions import LEAST_PIECE
from labelquorum.answers.objects.drawings import Drawings
from labelquorum.answers.objects.kind import part_of
from labelquorum.answers.objects.model import Lag
from labelquorum.answers.objects.reading import Labels
from labelquorum.answers.objects.usages import within_limits
from labelquorum.answers.protocol import Consensus
from labelquorum.answers.spans.coverage import Range, cover
from labelquorum.answers.spans.cuts import Run, bridge, cut, cut_between
from labelquorum.answers.spans.reading import Span
from labelquorum.answers.spans.writing import moved, spellings, value_of

# A range of the consensus whose IoU with every submitted one is lower is nobody's reading, and needs review.
_LEAST_LIKENESS = 0.5
# Sums in another order differ by far less than this many digits.
_DIGITS = 9


class RangeVote:
    """One item's ranges."""

    def __init__(self, drawings: Drawings[Span], outcome: Outcome, lags: Sequence[Lag], by_costs: bool) -> None:
        """`lags` has an entry for each voter. With `by_costs`, a region counts for the label of its object."""
        self._lags = lags
        self._spans, self._voters, self._outcome = drawings.shapes, drawings.marks.voters, outcome
        self._voter: list[int] = drawings.marks.voter.tolist()
        self._object: list[int] = drawings.marks.object.tolist()
        self._overlap: list[float] = drawings.marks.overlap.round(_DIGITS).tolist()
        self._objects = {found.index: found for found in (*outcome.found, *outcome.dropped)}
        self._kept = {found.index for found in outcome.found}
        tiling = drawings.marks.tiling
        self._tiled = {*tiling.won, *tiling.lost} if tiling else set()
        self._slip = tiling.slip if tiling else 0.0
        self._labels = [self._objects[index].labels for index in self._object] if by_costs else drawings.marks.labels
        self._joined = set(drawings.joined)
        self._tie = self._doubted = False
        self._chosen: list[tuple[float, float, int, Found]] = []
        """Each range of the consensus: its ends, a region like it, and the object that it stands for."""

    def consensus(self, tag: str, limits: Mapping[str, int]) -> Consensus:
        """`tag` is the key of the labels in a value, and `limits` holds the most ranges that a label may have."""
        lanes, apart = self._sort_out()
        for ranges in lanes.values():
            for group in _unbroken(self._add_events(ranges) if self._joined else ranges):
                self._vote(group)
        self._add_whole(apart)
        if self._joined & self._kept - {found.index for *_, found in self._chosen}:
            self._doubted = True
        self._chosen.sort(key=lambda one: (self._spans[one[2]].lane, *one[:3]))
        outcome = replace(self._outcome, found=[found for *_, found in self._chosen])
        if limits:
            outcome = within_limits(outcome, limits)
        allowed, used, parts = set(map(id, outcome.found)), set(), []
        spelled = spellings(self._spans)
        for start, end, region, found in self._chosen:
            if id(found) in allowed:
                span = self._spans[region]
                part = part_of(found, value_of(span, tag) | moved(span, start, end, spelled), None, span.length or None)
                # What was said about an object is written once, so a reviewer must see to its other ranges.
                self._doubted = self._doubted or found.index in used
                parts.append(replace(part, index=None) if found.index in used else part)
                used.add(found.index)
        return outcome.consensus(parts, tie=self._tie, doubted=self._doubted)

    def _sort_out(self) -> tuple[dict[str, list[Range]], set[int]]:
        """Each lane's ranges, and the regions that add no time: instants, and those within their voter's like one."""
        lanes: dict[str, list[Range]] = defaultdict(list)
        apart: set[int] = set()
        reached: dict[object, float] = {}
        spans = self._spans
        for region in sorted(range(len(spans)), key=lambda region: (spans[region].start, -spans[region].end)):
            span, voter, labels = spans[region], self._voter[region], self._labels[region]
            track = span.lane, voter, labels
            if span.end <= max(span.start, reached.get(track, span.start)):
                apart.add(region)
            else:
                reached[track] = span.end
                lanes[span.lane].append(Range(span.start, span.end, labels, voter, region, self._object[region]))
        return lanes, apart

    def _add_events(self, ranges: Sequence[Range]) -> list[Range]:
        """Gives the objects whose short ranges lie side by side their median ends, and returns the other ranges.

        One that takes time from another object, where its own voter has no second range, is left to the vote.
        """
        events = [one for one in ranges if one.object in self._joined]
        over: list[set[int]] = [set() for _ in events]
        for at, one in _meeting(events, ranges):
            if one.object != events[at].object:
                over[at].add(one.voter)
        by_object: dict[int, list[Range]] = defaultdict(list)
        for one, voters in zip(events, over, strict=True):
            if (not voters or one.voter in voters) and one.labels == self._objects[one.object].labels:
                by_object[one.object].append(one)
        whole = {index for index in by_object if len(by_object[index]) == len(self._objects[index].regions)}
        for index in whole & self._kept:
            starts, ends, *_ = zip(*by_object[index], strict=True)
            self._chosen.append(
                (median_low(starts), median_low(ends), by_object[index][0].region, self._objects[index])
            )
        return [one for one in ranges if one.object not in whole]

    def _vote(self, group: Sequence[Range]) -> None:
        by_object: dict[int, list[Range]] = defaultdict(list)
        for one in group:
            by_object[one.object].append(one)
        kept = [self._objects[index] for index in by_object if index in self._kept]
        kept = [found for found in kept if 2 * len(by_object[found.index]) > len(found.regions)]
        proposed = [self._propose(found, by_object[found.index]) for found in sorted(kept, key=attrgetter("rank"))]
        if len(by_object) == len(kept) == 1 and self._add_plain(kept[0], proposed[0], group):
            return
        runs = _with_votes(cover(group, proposed, self._voters), group)
        bridges, pieces = _bridges(runs), []
        self._tie = self._tie or 0 in bridges.values()
        for run, given in _with_votes(cover(group, [*proposed, *bridges], self._voters), group) if bridges else runs:
            own, level = cut(run, given)
            if level:
                self._tie = self._doubted = True
            if any(one.object in self._tiled for one in given) and (misfit := self._misfit(own, given)):
                tiled = self._as_tiled(run, runs)
                own = tiled if self._misfit(tiled, given) < misfit else own
            pieces += own
        self._attach(pieces, group)

    def _as_tiled(self, whole: Range, runs: Sequence[Run]) -> list[Range]:
        """The pieces of a run by the reading that was chosen for its place. `runs` have all pauses still open."""
        return [
            piece
            for run, given in runs
            if run.labels == whole.labels and whole.start <= run.start < whole.end
            for piece in cut_between(run, [one for one in given if one.object in self._kept])
        ]

    def _misfit(self, pieces: Sequence[Range], given: Sequence[Range]) -> float:
        """The sum over the pieces of the share by which each differs from the nearest given range."""
        least = [piece.length for piece in pieces]
        for at, one in _meeting(pieces, given):
            least[at] = min(least[at], self._beyond_a_slip(pieces[at], one.start, one.end))
        return sum(off / piece.length for off, piece in zip(least, pieces, strict=True))

    def _beyond_a_slip(self, piece: Range, start: float, end: float) -> float:
        """By how much more than a slip of the hand one of the piece's ends misses that of a given range."""
        slip = max(self._slip, LEAST_PIECE * (end - start))
        return max(0.0, abs(piece.start - start) - slip, abs(piece.end - end) - slip)

    def _propose(self, found: Found, ranges: Sequence[Range]) -> Range:
        """The object's own range, from those of its voters."""
        if len(ranges) == 1:
            return Range(*ranges[0][:2], found.labels)
        weights = [self._outcome.weights[one.voter] for one in ranges]
        starts, ends = [one.start for one in ranges], [one.end for one in ranges]
        early, late = zip(*[self._lags[one.voter] for one in ranges], strict=True)
        between = self._spans[ranges[0].region].axis == "sound"
        start = _middle(starts, early, weights, between, outwards=-1)
        end = _middle(ends, late, weights, between, outwards=1)
        return Range(start, end, found.labels) if start < end else Range(min(starts), max(ends), found.labels)

    def _add_plain(self, found: Found, proposed: Range, group: Sequence[Range]) -> bool:
        """A short cut for a group that is one object, with a moment that all its ranges share. Says if it applied."""
        own = [one for one in group if one.labels == found.labels]
        if not own or group[-1].start >= min([one.end for one in group]):
            return False
        most, ends = self._voters // 2, sorted([one.end for one in own], reverse=True)
        start, end = max(proposed.start, own[0].start), min(proposed.end, ends[0])
        if len(own) > most:
            start, end = min(start, own[most].start), max(end, ends[most])
        self._chosen.append((start, end, own[0].region, found))
        return True

    def _attach(self, pieces: Sequence[Range], group: Sequence[Range]) -> None:
        """Gives each piece the object whose regions are most like it, and no object to two while another is free."""
        likeness: dict[tuple[int, int], list[tuple[float, int]]] = defaultdict(list)
        for at, one in _meeting(pieces, group):
            piece = pieces[at]
            iou = (min(piece.end, one.end) - max(piece.start, one.start)) / (
                max(piece.end, one.end) - min(piece.start, one.start)
            )
            likeness[at, one.object].append((iou if one.labels == piece.labels else iou / 2, one.region))

        def fit(pair: tuple[int, int]) -> float:
            """Where readings differ, the piece must hold the same as the object, however few drew that."""
            squares = [iou**2 for iou, _ in likeness[pair]]
            return round(max(squares) if pair[1] in self._tiled else sum(squares), _DIGITS)

        ranked = sorted(likeness, key=lambda pair: (-fit(pair), pair))
        attached: dict[int, int] = {}
        taken: set[int] = set()
        for at, index in ranked:
            if at not in attached and index not in taken:
                attached[at] = index
                taken.add(index)
        for at, index in ranked:
            attached.setdefault(at, index)
        for at, index in attached.items():
            (iou, region), (start, end, labels, *_) = max(likeness[at, index]), pieces[at]
            self._doubted = self._doubted or iou < _LEAST_LIKENESS
            given = self._spans[region]
            if index in self._tiled and self._beyond_a_slip(pieces[at], given.start, given.end):
                self._doubted = True
            self._chosen.append((start, end, region, replace(self._objects[index], labels=labels)))

    def _add_whole(self, apart: set[int]) -> None:
        """Objects that are mostly made of regions that add no time are kept as one voter gave them."""
        written = {found.index for *_, found in self._chosen}
        for found in self._outcome.found if apart else ():
            own = [region for region in found.regions if region in apart]
            if 2 * len(own) >= len(found.regions) and found.index not in written:
                middle = median_low(own)
                *_, region = max((self._labels[r] == found.labels, self._overlap[r], r == middle, r) for r in own)
                span = self._spans[region]
                self._chosen.append((span.start, span.end, region, replace(found, labels=self._labels[region])))


def _bridges(runs: Sequence[Run]) -> dict[Range, int]:
    """The gaps between runs of one label that the voters do not mean, each with its lead in the vote."""
    bridges: dict[Range, int] = {}
    last: dict[Labels, Run] = {}
    for run, given in runs:
        if run.labels in last and (lead := bridge(last[run.labels], (run, given))) is not None:
            bridges[Range(last[run.labels][0].end, run.start, run.labels)] = lead
        last[run.labels] = run, given
    return bridges


def _middle(times: list[float], lags: Sequence[float], weights: Sequence[float], between: bool, outwards: int) -> float:
    """The time that most gave, or else their weighted median less their lags.

    Unless it may lie `between` them, it is the nearest of the given times, since only those are known to be times of
    the series. From halfway it goes in the direction `outwards`.
    """
    ordered = sorted(times)
    if 2 * times.count(middle := ordered[len(times) // 2]) > len(times):
        return middle
    median = quantile(map(sub, times, lags), weights)
    if between:
        return min(max(median, ordered[0]), ordered[-1])
    nearest = min([abs(time - median) for time in times]) * (1 + 10.0**-_DIGITS)
    return next(time for time in ordered[::-outwards] if abs(time - median) <= nearest)


def _unbroken(ranges: Sequence[Range]) -> Iterator[Sequence[Range]]:
    """Ranges in the order of their starts, in groups between which nobody marked anything."""
    if not ranges:
        return
    first, reached = 0, ranges[0].end
    for at, one in enumerate(ranges):
        if one.start > reached:
            yield ranges[first:at]
            first = at
        reached = max(reached, one.end)
    yield ranges[first:]


def _with_votes(runs: Sequence[Range], ranges: Sequence[Range]) -> list[tuple[Range, list[Range]]]:
    """Each run with the ranges that have its label and overlap it."""
    paired: list[tuple[Range, list[Range]]] = [(run, []) for run in runs]
    for at, one in _meeting(runs, ranges):
        if one.labels == runs[at].labels:
            paired[at][1].append(one)
    return paired


def _meeting(pieces: Sequence[Range], ranges: Sequence[Range]) -> Iterator[tuple[int, Range]]:
    """Each piece's position with each range that overlaps it. The ranges are in the order of their starts."""
    active: list[Range] = []
    following = 0
    for at in sorted(range(len(pieces)), key=pieces.__getitem__):
        start, end = pieces[at][:2]
        while following < len(ranges) and ranges[following].start < end:
            active.append(ranges[following])
            following += 1
        active = [one for one in active if one.end > start]
        yield from ((at, one) for one in active if one.start < end)
