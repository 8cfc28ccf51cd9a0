import numpy as np
import pytest
from scipy import stats

from labelquorum.stats import tables
from labelquorum.stats.describe import describe, headline
from labelquorum.stats.intervals import Strata, Z, mean_of, student
from tests.support.votes import as_classes, simulate


def team_figures(evidence):
    agreement, bounds = headline(evidence)
    found = [agreement.pairwise, agreement.krippendorff_alpha, agreement.fleiss_kappa, agreement.gwet_ac]
    return np.array([(s.value, s.low, s.high) for s in found] + [(bounds.lower, bounds.low, bounds.high)]).T


@pytest.mark.parametrize("tasks", [20, 400])
def test_intervals_hold_the_true_value_about_95_times_in_100(tasks):
    def project(size, seed):
        return as_classes(simulate([0.8] * 3, size, 3, seed, shares=[0.6, 0.3, 0.1])[0], 3)

    true = team_figures(project(100_000, 0))[0]
    runs = [team_figures(project(tasks, seed)) for seed in range(1, 201)]
    coverage = np.mean([(low <= true) & (true <= high) for _, low, high in runs], axis=0)
    assert ((coverage > 0.9) & (coverage < 0.995)).all()


def test_more_objects_on_the_same_tasks_do_not_narrow_an_interval():
    table = simulate([0.8] * 3, 50)[0]
    once, repeated = team_figures(as_classes(table)), team_figures(as_classes(table.repeat(30, 1), units_per_task=30))
    assert repeated[2] - repeated[1] == pytest.approx(once[2] - once[1], rel=0.02)


def test_the_closed_form_variance_is_that_of_resampling_tasks():
    rng = np.random.default_rng(0)
    size = rng.integers(1, 20, 300)
    hits = rng.binomial(size, rng.beta(4, 2, 300))
    drawn = rng.integers(300, size=(3_000, 300))
    found = Strata(np.arange(300)).share(hits.astype(float), size.astype(float))
    spread = (hits[drawn].sum(axis=1) / size[drawn].sum(axis=1)).std()
    assert (found.high - found.low)[0] == pytest.approx(2 * Z * spread, rel=0.04)


def test_no_disagreement_gives_the_exact_interval():
    figures = describe(as_classes([np.arange(30) % 2] * 2))
    exact = stats.binomtest(30, 30).proportion_ci().low
    assert (figures.agreement.pairwise.low, figures.pairs[0].agreement.low) == pytest.approx((exact, exact))
    for found in (figures.agreement.fleiss_kappa, figures.agreement.gwet_ac, figures.pairs[0].cohen_kappa):
        assert (found.value, found.low, found.high) == pytest.approx((1, 1 - 2 * (1 - exact), 1))


def test_one_task_gives_a_wide_interval():
    found = tables.krippendorff_alpha([[0], [0], [1]], "nominal")
    assert found.high - found.low > 1.5


def test_students_point_is_close():
    tasks = np.array([4, 6, 10, 30, 1_000])
    assert student(tasks) == pytest.approx(stats.t.ppf(0.975, tasks - 1), rel=0.002)


def test_grouped_means_take_rows_in_any_order():
    found = mean_of(np.array([9, -2, 9, 5]), np.array([1, 0.5, 0, 0.25]), np.array([0, 0, 0, 2]), 3)
    assert [(statistic.value, statistic.n) for statistic in found] == [(0.5, 2), (None, 0), (0.25, 1)]
