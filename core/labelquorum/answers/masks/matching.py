"""Pieces matched into objects, and the decision on which objects exist."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import exp, log

from msgspec import Struct

from labelquorum.answers.masks.drawing import Labels
from labelquorum.stats.arrays import Floats, Ints


def match(voter: Sequence[int], first: Ints, second: Ints, similarity: Floats) -> list[int]:
    """Each piece's object. The most similar pairs join first, and no object takes two pieces of one voter."""
    group = [[piece] for piece in range(len(voter))]
    for _, i, j in sorted(zip((-similarity).tolist(), first.tolist(), second.tolist(), strict=True)):
        one, other = group[i], group[j]
        if one is not other and {voter[p] for p in one}.isdisjoint(voter[p] for p in other):
            one += other
            for piece in other:
                group[piece] = one
    numbers: dict[int, int] = {}
    return [numbers.setdefault(members[0], len(numbers)) for members in group]


class Detection(Struct, frozen=True):
    odds: dict[str, tuple[float, float]] = {}
    """The log odds that an annotator's marking, and not marking, adds to an object's existence."""


class Decision(Struct, frozen=True):
    chance: float
    labels: Labels
    tie: bool


def fit(objects: Iterable[tuple[Sequence[str], Sequence[int]]]) -> Detection:
    counts: dict[str, list[float]] = {}
    for voters, markers in objects:
        if len(voters) > 1:
            for seat, name in enumerate(voters):
                marked = seat in markers
                others = (len(markers) - marked) / (len(voters) - 1)
                real = 0.5 if len(voters) == 2 and not others else float(others > 0.5 or (others == 0.5 and marked))
                row = counts.setdefault(name, [8.0, 2.0, 1.0, 4.0])
                row[1 - marked] += real
                row[3 - marked] += 1 - real
    return Detection(
        {n: (log(a / (a + b) / (c / (c + d))), log(b / (a + b) / (d / (c + d)))) for n, (a, b, c, d) in counts.items()}
    )


def decide(model: Detection, voters: Sequence[str], marks: dict[int, Labels]) -> Decision:
    odds = sum(model.odds.get(name, (1.4, -1.4))[seat not in marks] for seat, name in enumerate(voters))
    (labels, most), *rest = Counter(marks.values()).most_common()
    tie = 2 * len(marks) == len(voters) or (bool(rest) and rest[0][1] == most)
    return Decision(1 / (1 + exp(-max(odds, -50))), labels, tie)
