"""Masks as evidence for the statistics: objects first, then pixels and structure."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from labelquorum.answers.masks.drawing import Drawing, Labels
from labelquorum.answers.masks.summary import Summary, Survey, summarise
from labelquorum.answers.masks.survey import objects_of, pieces_of
from labelquorum.answers.masks.vote import Model
from labelquorum.answers.protocol import Item
from labelquorum.stats.evidence import Classes, Evidence, Pairs, Ratio

# Pairs of answers to different tasks that are compared for alpha. Their mean distance is then known to about 0.01.
_CHANCE_PAIRS = 200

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


def label_name(labels: Labels) -> str:
    return " + ".join(labels) or "region"


def evidence(
    items: Sequence[Item[Drawing, Summary]], surveys: Sequence[Survey], configured: Sequence[str], model: Model
) -> Evidence:
    annotators = sorted({name for item in items for name in item.voters})
    number = {name: index for index, name in enumerate(annotators)}
    pairs: list[tuple[int, int, int, int]] = []
    rows: dict[tuple[str, str | None, bool], list[tuple[int, int, float, float]]] = defaultdict(list)
    for unit, (item, survey) in enumerate(zip(items, surveys, strict=True)):
        who = [number[item.voters[position]] for position in item.summary.seats]
        if len(who) < 2:
            continue
        pairs += [(item.task, unit, first, second) for first, second in combinations(who, 2)]
        for name, label, seat, part, whole in (*_overlap(item.summary, survey), *_structure(item.summary, survey)):
            if whole:
                rows[name, label, seat is not None].append((item.task, who[seat or 0], part, whole))

    ratios = []
    for name, label, each in sorted(rows, key=lambda key: (list(_MEANINGS).index(key[0]), key[1] or "")):
        task, annotator, numerator, denominator = map(np.array, zip(*rows[name, label, each], strict=True))
        ratios.append(
            Ratio(
                name=name,
                meaning=_MEANINGS[name],
                task=task,
                numerator=numerator.astype(float),
                denominator=denominator.astype(float),
                label=label,
                annotator=annotator if each else None,
            )
        )
    task, units, first, second = np.array(pairs, np.int64).reshape(-1, 4).T
    similarity = np.array([value for item in items for value in item.summary.similarities], float)
    return Evidence(
        annotators=tuple(annotators),
        classes=_classes(items, surveys, configured, number),
        no_classes_reason="Nobody marked any object.",
        pairs=Pairs(task=task, unit=units, first=first, second=second, similarity=similarity),
        chance_distance=_chance_distance([item.summary for item in items if len(item.summary.seats) > 1]),
        ratios=tuple(ratios),
    )


def _classes(
    items: Sequence[Item[Drawing, Summary]],
    surveys: Sequence[Survey],
    configured: Sequence[str],
    number: dict[str, int],
) -> Classes | None:
    used = {label_name(labels) for item in items for labels in item.summary.labels}
    names = ["absent", *configured, *sorted(used - set(configured))]
    codes = {name: code for code, name in enumerate(names)}
    rows, unit = [], 0
    for item, survey in zip(items, surveys, strict=True):
        found, regions = pieces_of(survey), item.summary.regions
        for members in objects_of(found):
            marks = {found[p].seat: codes[label_name(regions[found[p].region].labels)] for p in members}
            rows += [
                (item.task, unit, number[item.voters[p]], marks.get(s, 0)) for s, p in enumerate(item.summary.seats)
            ]
            unit += 1
    if not rows:
        return None
    task, units, annotator, code = np.array(rows).T.copy()
    return Classes(
        task=task, unit=units, annotator=annotator, code=code, names=tuple(names), unit_name="matched object", absent=0
    )


def _overlap(summary: Summary, survey: Survey) -> Iterator[_Row]:
    yield "pixel_error_floor", None, None, survey.dissent, survey.marked * len(summary.seats)
    for labels, table in zip(summary.labels, summary.shared.tolist(), strict=True):
        pairs = [(table[i][j], table[i][i] + table[j][j]) for i, j in combinations(range(len(table)), 2)]
        pairs = [(common, summed) for common, summed in pairs if summed]
        iou = sum([common / (summed - common) for common, summed in pairs])
        dice = sum([2 * common / summed for common, summed in pairs])
        for label in (None, label_name(labels)):
            yield "iou", label, None, iou, len(pairs)
            yield "dice", label, None, dice, len(pairs)


def _structure(summary: Summary, survey: Survey) -> Iterator[_Row]:
    found, regions, seats = pieces_of(survey), summary.regions, len(summary.seats)
    counts: dict[Labels, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for piece in found:
        counts[regions[piece.region].labels][piece.seat] += piece.parts
    unequal = [one != other for by_seat in counts.values() for one, other in combinations(by_seat.values(), 2)]
    yield "pieces_disagreement", None, None, sum(unequal), len(unequal)
    unequal = [found[int(i)].holes != found[int(j)].holes for i, j, _ in survey.pairs.tolist()]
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
    """The mean distance between answers to different tasks, one stretched to the other's size."""
    count = len(summaries)
    if count < 2:
        return None
    rng, distances = np.random.default_rng(0), []
    for first in rng.integers(count, size=min(_CHANCE_PAIRS, 10 * count * count)).tolist():
        both = summaries[first], summaries[(first + int(rng.integers(1, count))) % count]
        drawn = [(summary.drawings[rng.integers(len(summary.seats))], summary.size) for summary in both]
        pair = summarise([Drawing(regions, size if regions else None, stated=False) for regions, size in drawn])
        distances.append(1 - pair.similarities[0])
    return sum(distances) / len(distances)
