"""The distance between answers that is expected by chance, for Krippendorff's alpha on the answers' own distance."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations
from typing import TypeVar

import numpy as np

Unit = TypeVar("Unit")
Answer = TypeVar("Answer")

# Answers on regions to different tasks rarely coincide, so this many pairs give their mean distance to about 0.01.
REGION_PAIRS = 200


def chance_distance(
    units: Sequence[Unit],
    votes: Sequence[int],
    answers_of: Callable[[Unit], Sequence[Answer]],
    distance: Callable[[Answer, Answer], float],
    pairs: int,
) -> float | None:
    """The mean over pairs of answers to different units, or over a fixed sample of that many if there are more.

    `votes` counts each unit's answers, which `answers_of` gives in an order that depends on their content alone.
    """
    if len(units) < 2:
        return None
    unit = np.repeat(np.arange(len(units)), votes)
    place = np.arange(len(unit)) - np.repeat(np.cumsum(votes) - votes, votes)
    if len(unit) ** 2 <= 2 * pairs:
        drawn = list(combinations(range(len(unit)), 2))
    else:
        drawn = np.random.default_rng(0).integers(len(unit), size=(pairs, 2)).tolist()
    given = cache(lambda index: answers_of(units[index]))
    found = [
        distance(given(unit[first])[place[first]], given(unit[second])[place[second]])
        for first, second in drawn
        if unit[first] != unit[second]
    ]
    return math.fsum(found) / len(found) if found else None
