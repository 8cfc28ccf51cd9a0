import numpy as np
import pytest

from labelquorum.stats.number_model import fit_numbers, merge_numbers


def measure(noises, units=300):
    rng = np.random.default_rng(0)
    truth = rng.uniform(20, 120, units)
    return truth[:, None] + rng.normal(size=(units, len(noises))) * noises, truth


def merged(table, **options):
    unit, annotator = (index.ravel() for index in np.indices(table.shape))
    model = fit_numbers(unit, annotator, table.ravel(), table.shape[1], **options)
    return merge_numbers(unit, annotator, table.ravel(), model)


def error(found, truth):
    return np.abs(found - truth).mean()


def test_precise_annotators_count_for_more():
    table, truth = measure([1, 1, 2, 6, 6])
    assert error(merged(table)[0], truth) < 0.6 * error(table.mean(axis=1), truth)


def test_weights_cost_little_when_all_are_alike():
    table, truth = measure([3, 3, 3])
    assert error(merged(table)[0], truth) < 1.02 * error(table.mean(axis=1), truth)


@pytest.mark.parametrize(
    ("votes", "consensus"),
    [((10, 11, 1000), 10.5), ((12.5, 12.5, 125), 12.5), ((125, 126, 12.5), 125.5), ((10, 20, 36), 22), ((0, 0, 6), 2)],
)
def test_a_single_task_loses_a_slip_and_keeps_mere_disagreement(votes, consensus):
    assert merged(np.array([votes], float))[0][0] == pytest.approx(consensus)


def test_small_projects_lose_no_honest_vote():
    for seed in range(300):
        rng = np.random.default_rng(seed)
        table = rng.uniform(20, 50, (1 + seed % 5, 1)) + rng.normal(0, 2, (1 + seed % 5, 3))
        assert merged(table)[0] == pytest.approx(table.mean(axis=1))


def test_votes_that_all_lie_far_apart_leave_doubt():
    table, _ = measure([1, 1, 1])
    table[0] = -400, 50, 500
    consensus, doubt = merged(table)[:2]
    assert (consensus[0], doubt[0] > 100) == (50, True)


def test_a_misplaced_point_does_not_move_the_consensus():
    table, truth = measure([1, 1, 1])
    table[0, 0] *= 100
    assert merged(table)[0][0] == pytest.approx(truth[0], abs=3)


@pytest.mark.parametrize(
    ("noises", "units", "weighted"), [([1, 9], 300, True), ([1, 2, 9], 10, True), ([1, 2, 9], 300, False)]
)
def test_tiny_projects_and_majority_get_the_plain_mean(noises, units, weighted):
    table, _ = measure(noises, units)
    assert merged(table, weighted=weighted)[0] == pytest.approx(table.mean(axis=1))


def test_the_standard_error_is_the_size_of_the_real_errors():
    table, truth = measure([2, 2, 2, 2])
    found, spread, _ = merged(table)
    assert np.sqrt((spread**2).mean()) == pytest.approx((found - truth).std(), rel=0.15)
