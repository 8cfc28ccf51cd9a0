"""The most central of several texts, for answers that people word freely."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from labelquorum.answers.text.words import Text, letter_distance

# Sums in another order differ by far less than this many digits.
_DIGITS = 9


def by_centrality(texts: Sequence[Text], distances: Sequence[float], weights: Sequence[float]) -> list[int]:
    """The texts' positions, the most central first. A wording that most gave comes before any other.

    `distances` holds the pairs' distances in words, in the order of `itertools.combinations`.
    """
    apart, equal = [0.0] * len(texts), [1] * len(texts)
    for (first, second), words in zip(combinations(range(len(texts)), 2), distances, strict=True):
        # Letters give credit for another form of the same word.
        both = words + letter_distance(texts[first], texts[second]) if words else 0
        for own, other in ((first, second), (second, first)):
            apart[own] += both * weights[other]
            equal[own] += not words
    spellings = Counter(text.entries for text in texts)

    def rank(voter: int) -> tuple[object, ...]:
        entries = texts[voter].entries
        length = sum(map(len, entries))
        return 2 * equal[voter] <= len(texts), round(apart[voter], _DIGITS), -spellings[entries], -length, entries

    return sorted(range(len(texts)), key=rank)
