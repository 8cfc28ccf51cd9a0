"""What masks add to the evidence on objects: figures on pixels and on structure."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from labelquorum.answers.chance import REGION_PAIRS, chance_distance
from labelquorum.answers.masks.drawing import Drawing
from labelquorum.answers.masks.overlay import levels
from labelquorum.answers.masks.summary import Summary, Survey, summarise
from labelquorum.answers.masks.survey import objects_of, pieces_of
from labelquorum.answers.objects.marks import name_of
from labelquorum.answers.objects.reading import Labels
from labelquorum.answers.protocol import Item
from labelquorum.answers.rows import tasks_of
from labelquorum.stats.evidence import Evidence, Ratio

_MEANINGS = {
    "pixel_error_floor": "Smyth's lower bound on the mean annotator's error, over the pixels that anyone marked.",
    "iou": "Mean intersection over union of two annotators' masks, where either marked something.",
    "dice": "Mean Dice coefficient of two annotators' masks, where either marked something.",
    "pieces_disagreement": "Share of pairs of annotators who used a label on a task in unequal numbers of pieces.",
    "holes_disagreement": "Share of pairs of outlines of one object with unequal numbers of holes.",
    "split_merge_disagreement": "Share of pairs of votes in which one has as one piece what the other has as several.",
    "splits": "Share of comparisons with a colleague in which this annotator drew as several what they drew as one.",
    "merges": "Share of comparisons with a colleague in which this annotator drew as one what they drew as several.",
}

_Row = tuple[str, str | None, int | None, float, float]
"""A figure's name, its label and its annotator's seat if it has them, its numerator and its denominator."""


def with_pixels(objects: Evidence, items: Sequence[Item[Drawing, Summary]]) -> Evidence:
    """The items have surveys, and their voters are the seats. Two votes now agree as far as their layers overlap."""
    number = {name: index for index, name in enumerate(objects.annotators)}
    # Flat, since a tuple for each row would take as much memory as the masks themselves.
    rows: dict[tuple[str, str | None, bool], array[float]] = defaultdict(lambda: array("d"))
    for index, item in enumerate(items):
        who, survey = [number[name] for name in item.voters], item.summary.survey
        if len(who) < 2 or survey is None:
            continue
        for name, label, seat, part, whole in (*_overlap(item.summary), *_structure(item.summary, survey)):
            if whole:
                rows[name, label, seat is not None].extend((index, who[seat or 0], part, whole))

    ratios, tasks = [], tasks_of(items)
    for name, label, each in sorted(rows, key=lambda key: (list(_MEANINGS).index(key[0]), key[1] or "")):
        place, annotator, numerator, denominator = np.frombuffer(rows.pop((name, label, each))).reshape(-1, 4).T
        ratios.append(
            Ratio(
                name=name,
                meaning=_MEANINGS[name],
                task=tasks[place.astype(np.int64)],
                numerator=numerator.copy(),
                denominator=denominator.copy(),
                label=label,
                annotator=annotator.astype(np.int64) if each else None,
            )
        )
    assert objects.pairs is not None
    similarity = np.fromiter((value for item in items for value in item.summary.similarities), float)
    return replace(
        objects,
        pairs=replace(objects.pairs, similarity=similarity),
        chance_distance=_chance_distance([item.summary for item in items if len(item.voters) > 1]),
        ratios=(*ratios, *objects.ratios),
    )


def _overlap(summary: Summary) -> Iterator[_Row]:
    voters = len(summary.seats)
    for labels, table in zip(summary.labels, summary.shared.tolist(), strict=True):
        position, votes = levels(summary.layer(labels), np.ones(voters, np.int64))
        pixels, votes = np.diff(position), votes[:-1]
        minority, marked = pixels @ np.minimum(votes, voters - votes), pixels @ (votes > 0)
        yield "pixel_error_floor", None, None, float(minority), float(voters * marked)
        pairs = [(table[i][j], table[i][i] + table[j][j]) for i, j in combinations(range(len(table)), 2)]
        pairs = [(common, summed) for common, summed in pairs if summed]
        iou = sum([common / (summed - common) for common, summed in pairs])
        dice = sum([2 * common / summed for common, summed in pairs])
        for label in (None, name_of(labels)):
            yield "iou", label, None, iou, len(pairs)
            yield "dice", label, None, dice, len(pairs)


def _structure(summary: Summary, survey: Survey) -> Iterator[_Row]:
    found, regions, seats = pieces_of(survey), summary.regions, len(summary.seats)
    counts: dict[Labels, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for piece in found:
        counts[regions[piece.region].labels][piece.seat] += piece.parts
    unequal = [one != other for by_seat in counts.values() for one, other in combinations(by_seat.values(), 2)]
    yield "pieces_disagreement", None, None, sum(unequal), len(unequal)
    unequal = [found[i].holes != found[j].holes for own in objects_of(found) for i, j in combinations(own, 2)]
    yield "holes_disagreement", None, None, sum(unequal), len(unequal)

    # A piece stands against several if it covers two of a colleague's, or one besides the one that it is matched with.
    against: dict[tuple[int, int], int] = defaultdict(int)
    matched = {(piece.object, piece.seat) for piece in found}
    for covered, cover in survey.covers.tolist():
        against[cover, found[covered].seat] += 1
    splits = {
        (seat, found[cover].seat)
        for (cover, seat), count in against.items()
        if count + ((found[cover].object, seat) in matched) > 1
    }
    yield "split_merge_disagreement", None, None, len(set(map(frozenset, splits))), seats * (seats - 1) // 2
    for side, name in enumerate(("splits", "merges")):
        for seat in range(seats):
            yield name, None, seat, sum([pair[side] == seat for pair in splits]), seats - 1


def _chance_distance(summaries: Sequence[Summary]) -> float | None:
    """Of two answers to different tasks, one is stretched to the other's size."""

    def drawings(summary: Summary) -> list[Drawing]:
        return [Drawing(regions, summary.size if regions else None, stated=False) for regions in summary.drawings]

    votes = [len(summary.seats) for summary in summaries]
    return chance_distance(summaries, votes, drawings, lambda *pair: 1 - summarise(pair).similarities[0], REGION_PAIRS)
