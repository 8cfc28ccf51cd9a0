from statistics import NormalDist

import pytest

from labelquorum.stats.normal import normal_cdf, normal_point


@pytest.mark.parametrize("tail", [1e-9, 1e-4, 0.025, 0.5, 0.9])
def test_the_normal_distribution_matches_the_standard_library(tail: float) -> None:
    assert normal_point(tail) == pytest.approx(-NormalDist().inv_cdf(tail), abs=1e-12)
    assert normal_cdf(-normal_point(tail)) == pytest.approx(tail)
