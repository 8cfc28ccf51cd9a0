"""The standard normal distribution. The `statistics` module has it too, but is slow to import."""

import math

# No float is small enough for the tail beyond this many standard deviations.
_FAR = 40.0


def normal_cdf(z: float) -> float:
    return math.erfc(-z / math.sqrt(2)) / 2


def normal_point(tail: float) -> float:
    """The z that is exceeded with the chance `tail`, by bisection down to neighbouring floats."""
    low, high = -_FAR, _FAR
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if normal_cdf(-middle) > tail else (low, middle)
    return middle
