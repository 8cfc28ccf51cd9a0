"""How alike two sets of labels are, and how far apart they would be by chance."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, combinations

import numpy as np

from labelquorum.answers.options import Path
from labelquorum.answers.set_rules import REMEMBERED, Chosen, ends_of, nodes_of
from labelquorum.stats.arrays import Floats

# Pairs drawn for the distance expected by chance. Its standard error is then at most 0.008.
_CHANCE_PAIRS = 4_000


@lru_cache(REMEMBERED)
def jaccard(first: frozenset[Path], second: frozenset[Path]) -> float:
    return 1.0 if first == second else len(first & second) / len(first | second)


def chance_distance(answers: Sequence[Sequence[Chosen]]) -> float | None:
    """Mean distance between any two answers, on a fixed sample if they are many. `answers` holds each item's."""
    given = Counter(chain.from_iterable([own for own in answers if len(own) > 1]))
    if not given:
        return None
    counts = Counter(dict(sorted(given.items())))
    pool = list(counts.elements())
    nodes = {answer: nodes_of(answer) for answer in counts}
    if len(counts) ** 2 <= 2 * _CHANCE_PAIRS:
        apart = sum(counts[a] * counts[b] * (1 - jaccard(nodes[a], nodes[b])) for a, b in combinations(counts, 2))
        return 2 * apart / (len(pool) * (len(pool) - 1))
    drawn = np.random.default_rng(0).integers(len(pool), size=(_CHANCE_PAIRS, 2)).tolist()
    return 1 - sum(jaccard(nodes[pool[a]], nodes[pool[b]]) for a, b in drawn) / _CHANCE_PAIRS


def chance_distance_within(
    answers: Sequence[Sequence[Chosen]], options: Sequence[Sequence[Path]], ticks: Sequence[Floats]
) -> float | None:
    """Mean distance between two guesses at one item's own `options`, on a fixed sample.

    A guess has as many labels as some vote on a list of the same length. `ticks` holds each option's chance.
    """
    shared = [item for item, own in enumerate(answers) if len(own) > 1]
    if not shared:
        return None
    sizes: dict[int, list[int]] = {}
    for item in shared:
        sizes.setdefault(len(options[item]), []).extend(sorted(len(ends_of(answer)) for answer in answers[item]))
    rng, alike = np.random.default_rng(0), 0.0
    for draw in range(_CHANCE_PAIRS):
        item = shared[draw * len(shared) // _CHANCE_PAIRS]
        paths, usual = options[item], sizes[len(options[item])]
        guessable = ends_of(tuple(paths)).union(*map(ends_of, answers[item]))
        # Sorting by chance over an exponential draw samples without replacement, in proportion to the chances.
        orders = np.argsort(-ticks[item] / rng.exponential(size=(2, len(paths)))).tolist()
        guesses = (
            [paths[place] for place in order if paths[place] in guessable][: usual[rng.integers(len(usual))]]
            for order in orders
        )
        alike += jaccard(*(nodes_of(tuple(sorted(guess))) for guess in guesses))
    return 1 - alike / _CHANCE_PAIRS
