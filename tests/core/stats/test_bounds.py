import itertools

import numpy as np
import pytest

from labelquorum.stats import tables
from labelquorum.stats.describe import describe
from tests.support.votes import as_classes, simulate


@pytest.mark.parametrize("seed", range(40))
def test_the_bounds_are_the_least_and_greatest_mean_error_over_every_truth(seed):
    classes = 2 + seed % 2
    table = simulate([0.6] * (3 + seed % 4), 5, classes, seed, missing=0.25 * (seed % 3 > 0))[0]
    offered = classes + (seed % 5 == 0)
    bounds = describe(as_classes(table, offered)).error_bounds
    table = table[:, (~np.isnan(table)).sum(axis=0) > 1]
    voted = ~np.isnan(table)
    wrong = [voted & (table != truth) for truth in itertools.product(range(offered), repeat=table.shape[1])]
    means = [errors.sum() / voted.sum() for errors in wrong]
    assert (bounds.lower, bounds.upper, bounds.n) == pytest.approx((min(means), max(means), table.shape[1]))
    assert bounds.upper >= 1 - 1 / offered - 1e-12
    active = voted.any(axis=1)
    worst_annotator = [(errors.sum(axis=1)[active] / voted.sum(axis=1)[active]).max() for errors in wrong]
    assert min(worst_annotator) >= bounds.lower - 1e-12


def test_two_annotators_err_at_least_half_as_often_as_they_disagree():
    assert tables.error_bounds([[0, 0, 1, 1], [0, 1, 0, 0]]).lower == pytest.approx(3 / 8)


@pytest.mark.parametrize(("split", "units", "claim"), [(1, 3, "16.6%"), (1, 3_000, "0.01%"), (29, 50, "29.0%")])
def test_the_sentence_never_rounds_up(split, units, claim):
    table = [np.zeros(units), np.arange(units) < split]
    assert f"at least {claim} of the time" in tables.error_bounds(table).sentence


def test_full_agreement_proves_nothing():
    bounds = tables.error_bounds([[0, 1, 1], [0, 1, 1]])
    assert (bounds.lower, bounds.upper, bounds.low) == (0, 1, 0)
    assert bounds.high > 0.3
    assert "may still be wrong together" in bounds.sentence
