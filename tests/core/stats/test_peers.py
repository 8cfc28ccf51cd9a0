"""The coefficients against statsmodels, the krippendorff package and the obvious dense formulas."""

import krippendorff
import numpy as np
import pytest
from statsmodels.stats import inter_rater

from labelquorum.stats import tables
from labelquorum.stats.describe import describe
from labelquorum.stats.distances import to_random_vote
from tests.support.votes import as_classes, as_numbers, as_pairs, simulate

SEEDS = range(6)


def random_table(seed, missing):
    rng = np.random.default_rng(seed)
    return simulate(rng.uniform(0.3, 0.9, rng.integers(3, 9)), rng.integers(40, 400), 2 + seed, seed, missing)[0]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
@pytest.mark.parametrize(("missing", "stretch"), [(0, 1), (0.5, 1), (0.3, 1.7), (0.85, 1)])
def test_alpha_is_the_krippendorff_packages(seed, level, missing, stretch):
    table = np.vstack([random_table(seed, missing)] * 2 if missing > 0.8 else random_table(seed, missing)) ** stretch
    expected = pytest.approx(krippendorff.alpha(table, level_of_measurement=level))
    assert tables.krippendorff_alpha(table, level).value == expected
    assert describe(as_numbers(table, level=level)).agreement.krippendorff_alpha.value == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_alpha_by_an_answers_own_distance_is_the_same_alpha(seed):
    table = random_table(seed, 0.3)
    votes = table[:, (~np.isnan(table)).sum(axis=0) > 1]
    votes = votes[~np.isnan(votes)]
    chance = ((np.subtract.outer(votes, votes) / 10) ** 2).sum() / (len(votes) * (len(votes) - 1))
    found = describe(as_pairs(table, lambda a, b: 1 - ((a - b) / 10) ** 2, chance_distance=chance)).agreement
    assert found.level == "distance"
    assert found.krippendorff_alpha.value == pytest.approx(krippendorff.alpha(table, level_of_measurement="interval"))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_labels_alpha_is_that_of_the_label_against_the_rest(seed):
    table = random_table(seed, 0.4)
    for code, label in enumerate(describe(as_classes(table)).labels):
        binary = np.where(np.isnan(table), np.nan, table == code)
        assert label.krippendorff_alpha.value == pytest.approx(krippendorff.alpha(binary))


@pytest.mark.parametrize("seed", SEEDS)
def test_fleiss_kappa_is_statsmodels(seed):
    table = random_table(seed, 0)
    expected = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(table.T)[0])
    assert tables.fleiss_kappa(table).value == pytest.approx(expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_pairs_kappa_is_statsmodels_on_the_tasks_they_share(seed):
    table = random_table(seed, 0.25)
    pairs = describe(as_classes(table, level="ordinal")).pairs
    assert len(pairs) == len(table) * (len(table) - 1) // 2
    for pair in pairs:
        rows = table[[int(name.split()[1]) for name in (pair.first, pair.second)]]
        shared = rows[:, ~np.isnan(rows).any(axis=0)].astype(int)
        counts = np.zeros((2 + seed, 2 + seed))
        np.add.at(counts, tuple(shared), 1)
        assert pair.shared_tasks == shared.shape[1]
        assert pair.cohen_kappa.value == pytest.approx(inter_rater.cohens_kappa(counts).kappa)
        assert pair.weighted_kappa.value == pytest.approx(inter_rater.cohens_kappa(counts, wt="quadratic").kappa)
        assert pair.error_floor.value == pytest.approx((shared[0] != shared[1]).mean() / 2)


@pytest.mark.parametrize("weights", ["none", "linear", "quadratic"])
def test_kappas_interval_is_as_wide_as_statsmodels(weights):
    table = simulate([0.8, 0.7], 3_000, 4, shares=[0.5, 0.3, 0.1, 0.1])[0]
    expected = inter_rater.cohens_kappa(inter_rater.to_table(table.T)[0], wt=None if weights == "none" else weights)
    found = tables.cohen_kappa(*table, weights)
    assert found.value == pytest.approx(expected.kappa)
    assert found.high - found.low == pytest.approx(expected.kappa_upp - expected.kappa_low, rel=0.01)


@pytest.mark.parametrize("seed", SEEDS)
def test_icc_is_that_of_a_one_way_analysis_of_variance(seed):
    table = random_table(seed, 0.3) * 3.5 + 1e6
    units = [column[~np.isnan(column)] for column in table.T if (~np.isnan(column)).sum() > 1]
    sizes, grand = np.array([len(unit) for unit in units]), np.concatenate(units).mean()
    between = sum(len(unit) * (unit.mean() - grand) ** 2 for unit in units) / (len(units) - 1)
    within = sum(len(unit) * unit.var() for unit in units) / (sizes.sum() - len(units))
    k0 = (sizes.sum() - sizes @ sizes / sizes.sum()) / (len(units) - 1)
    assert tables.intraclass_correlation(table).value == pytest.approx(
        (between - within) / (between + (k0 - 1) * within)
    )


@pytest.mark.parametrize("values", [np.geomspace(1e-6, 1e6, 500), np.arange(500.0), 1e6 + np.arange(500.0)])
def test_the_ratio_distance_of_many_values_is_that_of_comparing_each_with_each(values):
    shares = np.random.default_rng(0).dirichlet(np.ones(len(values)))
    dense = (np.subtract.outer(values, values) / np.maximum(np.add.outer(values, values), 1e-300)) ** 2
    assert to_random_vote(shares, "ratio", values) == pytest.approx(dense @ shares, rel=1e-7, abs=0)
