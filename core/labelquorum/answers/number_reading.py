"""Whether a project's numbers are typed values, points of a short scale, or measurements. The votes tell."""

import numpy as np

from labelquorum.answers.protocol import Reading
from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.typed_numbers import Repeats, repeats_of

# Fewer votes with company than this cannot show that people measure. A vote among them is safe either way.
_FEWEST_VOTES = 10
# Whole numbers that lie within this width of each other, but for slips, are a rating or a small count.
_SCALE_WIDTH, _SLIPS = 10, 0.025
# Two typed values are equal this often, or this often beyond chance. Two measurements seldom are.
_EQUAL, _BEYOND_CHANCE = 0.75, 0.4
# Long numbers are often mistyped. They show by being equal at least this often, and this many times as often as chance
# or the size of the misses would make them.
_SELDOM, _TIMES_AS_OFTEN = 0.1, 10
# A value that this share of all votes takes is where the input rests, such as 0 for "none that I noticed".
_RESTING = 1 / 3
# More decimals than anyone types.
_MOST_DECIMALS = 9


def reading_of(unit: Ints, value: Floats) -> Reading:
    """One row per vote, sorted by unit."""
    repeats = repeats_of(unit, value)
    if repeats.votes >= _FEWEST_VOTES:
        low, high = np.quantile(value, (_SLIPS, 1 - _SLIPS), method="nearest")
        if high - low <= _SCALE_WIDTH and (value == value.round()).all():
            return Reading("scale", "they are whole numbers in a short range")
    if repeats.commonest_share >= _RESTING:
        # People agree on "nothing there" whether they type or measure.
        unit, value = unit[value != repeats.commonest], value[value != repeats.commonest]
        repeats = repeats_of(unit, value)
    if repeats.votes < _FEWEST_VOTES:
        return Reading("typed", "too few have been compared to show that they are measured")
    if _mostly_equal(repeats) or repeats.equal >= max(_SELDOM, _TIMES_AS_OFTEN * _equal_by_luck(unit, value, repeats)):
        return Reading("typed", "people often give exactly the same number")
    return Reading("measurement", "people's numbers lie near each other, and are seldom the same")


def resting_value(unit: Ints, value: Floats) -> float | None:
    """The value, if any, that is so common that equal votes for it come about largely by chance."""
    repeats = repeats_of(unit, value)
    common = repeats.votes >= _FEWEST_VOTES and repeats.commonest_share >= _RESTING
    return repeats.commonest if common and not _mostly_equal(repeats) else None


def decimals_of(value: Floats) -> Ints:
    """How many each number was typed with. Past nine, more than any float has."""
    decimals = np.full(len(value), 400)
    for places in range(_MOST_DECIMALS, -1, -1):
        decimals[value.round(places) == value] = places
    return decimals


def _mostly_equal(repeats: Repeats) -> bool:
    return repeats.equal >= _EQUAL or repeats.equal - repeats.by_chance >= _BEYOND_CHANCE * (1 - repeats.by_chance)


def _equal_by_luck(unit: Ints, value: Floats, repeats: Repeats) -> float:
    """How often two measurements would be equal, if they spread evenly as far as those that differ usually do."""
    gaps = np.abs(np.diff(value[np.lexsort((value, unit))]))[np.diff(unit) == 0]
    step = 10.0 ** -float(np.median(decimals_of(value)))
    return max(repeats.by_chance, step / (4 * float(np.median(gaps[gaps > 0]))))
