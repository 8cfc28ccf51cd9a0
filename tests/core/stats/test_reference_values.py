"""Published worked examples. Where more digits are given than were printed, they were recomputed independently."""

import doctest

import numpy as np
import pytest

from labelquorum.stats import tables
from labelquorum.stats.bounds import lower_bound_from_detections
from labelquorum.stats.describe import describe
from tests.support.votes import as_classes, as_pairs


def digits(*rows):
    return np.array([[np.nan if digit == "." else int(digit) for digit in row] for row in rows])


def two_raters(counts):
    counts = np.array(counts)
    return np.repeat(np.indices(counts.shape).reshape(2, -1), counts.ravel(), axis=1)


# Krippendorff 2011, "Computing Krippendorff's alpha-reliability": four observers, twelve units.
KRIPPENDORFF = digits("123321412...", "1233224125.3", ".3332342251.", "12332441251.")
# Fleiss 1971, as in the tests of statsmodels: 30 patients, six diagnoses each.
FLEISS = digits(
    *"""444444 222555 233335 555555 222444 113333 333355 113334 114444 555555 144444 124444 222333 144444 224445
    333335 111455 111112 224444 133555 555555 244444 224555 114444 144445 222224 111155 224444 133333 555555""".split()  # noqa: SIM905
).T
GWET = two_raters([[13, 0, 0], [0, 20, 7], [0, 4, 56]])  # Gwet 2014, as in the tests of irrCAC


@pytest.mark.parametrize(
    ("level", "expected"),
    [("nominal", 904 / 1216), ("ordinal", 0.815387503755), ("interval", 0.849107142857), ("ratio", 0.797402774712)],
)
def test_krippendorffs_example_at_every_level(level, expected):
    found = tables.krippendorff_alpha(KRIPPENDORFF, level)
    assert (found.value, found.n) == (pytest.approx(expected, abs=1e-11), 11)


@pytest.mark.parametrize(
    ("rows", "expected"), [(("0100000010", "1110010000"), 0.095238), (("112243335441", "212223335444"), 0.691964)]
)
def test_krippendorffs_two_observer_examples(rows, expected):
    assert tables.krippendorff_alpha(digits(*rows), "nominal").value == pytest.approx(expected, abs=1e-6)


def test_missing_ratings_follow_gwets_conventions():
    agreement = describe(as_classes(KRIPPENDORFF - 1)).agreement
    assert agreement.pairwise.value == pytest.approx(9 / 11)
    assert agreement.gwet_ac.value == pytest.approx(0.775444, abs=1e-6)
    assert agreement.fleiss_kappa.value == pytest.approx(0.761169, abs=1e-6)


@pytest.mark.parametrize(
    ("table", "kappa", "pi", "ac1"),
    [
        (GWET, 0.796409, 0.796240, 0.849331),
        (two_raters([[88, 14, 18], [10, 40, 10], [2, 6, 12]]), 0.491525, 0.487179, 0.575972),  # Cohen 1960
        (two_raters([[8, 1], [0, 1]]), 0.615385, 0.607843, 0.865772),
        (two_raters([[118, 5], [2, 0]]), -0.023392, -0.028807, 0.940776),
    ],
)
def test_two_rater_tables(table, kappa, pi, ac1):
    found = tables.cohen_kappa(*table), tables.fleiss_kappa(table), tables.gwet_ac(table)
    assert [statistic.value for statistic in found] == pytest.approx([kappa, pi, ac1], abs=1e-6)


@pytest.mark.parametrize(("weights", "kappa", "ac2"), [("linear", 0.843, 0.900), ("quadratic", 0.892, 0.940)])
def test_weighted_coefficients(weights, kappa, ac2):
    assert tables.cohen_kappa(*GWET, weights).value == pytest.approx(kappa, abs=5e-4)
    assert tables.gwet_ac(GWET, weights).value == pytest.approx(ac2, abs=5e-4)


def test_intervals_are_as_wide_as_gwets_symmetric_ones():
    kappa, ac1 = tables.cohen_kappa(*GWET), tables.gwet_ac(GWET)
    assert kappa.high - kappa.low == pytest.approx(0.913 - 0.680, abs=0.015)
    assert (ac1.low, ac1.high) == pytest.approx((0.764, 0.935), abs=0.015)


def test_fleiss_patients():
    figures = describe(as_classes(FLEISS - 1))
    found = figures.agreement
    values = [found.pairwise.value, found.fleiss_kappa.value, found.gwet_ac.value, found.krippendorff_alpha.value]
    assert values == pytest.approx([0.555556, 0.430245, 0.447885, 0.433410], abs=1e-6)
    assert [label.votes for label in figures.labels] == [26, 26, 30, 55, 43]
    # Fleiss prints kappa per class, which is alpha without its n / (n - 1).
    kappas = [1 - (1 - label.krippendorff_alpha.value) * 180 / 179 for label in figures.labels]
    assert kappas == pytest.approx([0.245, 0.245, 0.520, 0.471, 0.566], abs=5e-4)


def test_icc_of_shrout_and_fleiss():
    table = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]).T
    assert tables.intraclass_correlation(table).value == pytest.approx(0.17, abs=0.005)


@pytest.mark.parametrize(("table", "lower"), [(FLEISS, 51 / 180), (KRIPPENDORFF, 5 / 40)])
def test_smyths_bounds_on_the_published_tables(table, lower):
    bounds = tables.error_bounds(table)
    assert (bounds.lower, bounds.upper) == (pytest.approx(lower), 1)


@pytest.mark.parametrize(("detections", "percent"), [([0, 80, 44, 40, 105], 19.3), ([0, 247, 265], 24.1)])
def test_smyths_volcanoes(detections, percent):
    """A reconstruction: the paper prints no counts, so these only have the sums that its percentages imply."""
    experts = len(detections) - 1
    table = (np.arange(experts)[:, None] < np.repeat(np.arange(experts + 1), detections)).astype(int)
    bounds = tables.error_bounds(table)
    assert round(100 * lower_bound_from_detections(detections), 1) == percent
    assert bounds.lower == pytest.approx(lower_bound_from_detections(detections))
    assert f"at least one annotator is wrong at least {percent}% of the time" in bounds.sentence


def test_the_herd_of_cows():
    herd, costs = np.repeat(["healthy", "sick"], [9_990, 10]), {"healthy": 1_000, "sick": 10_000_000}
    assert tables.accuracies(herd, ["healthy"] * 10_000, costs).naive.value == pytest.approx(0.999)
    assert tables.accuracies(herd, ["sick"] * 10_000, costs).cost_wise.value == pytest.approx(0.909174, abs=1e-6)
    wary = tables.accuracies(herd, np.repeat(["healthy", "sick"], [4_990, 5_010]), costs)
    assert (wary.cost_wise.value, wary.balanced.value) == pytest.approx((0.954541, 0.749750), abs=1e-6)


@pytest.mark.parametrize(
    ("p", "normal", "exact"),
    [
        (0.7, [0.6687, 0.7315, 0.7752, 0.8354, 0.9048], [0.7, 0.7, 0.784, 0.8369, 0.9012]),
        (0.8, [0.7734, 0.8556, 0.9030, 0.9532, 0.9878], [0.8, 0.8, 0.896, 0.9421, 0.9804]),
        (0.9, [0.9088, 0.9703, 0.9895, 0.9986, 1.0000], [0.9, 0.9, 0.972, 0.9914, 0.9991]),
    ],
)
def test_the_voting_curve(p, normal, exact):
    points = [point for point in tables.voting_curve(p).curve if point.voters in (1, 2, 3, 5, 9)]
    assert [point.normal for point in points] == pytest.approx(normal, abs=5e-5)
    assert [point.exact for point in points] == pytest.approx(exact, abs=5e-5)


@pytest.mark.parametrize("evidence", [as_classes, as_pairs])
@pytest.mark.parametrize(("votes", "pairwise", "consensus"), [("001", 1 / 3, 2 / 3), ("012", 0, 1 / 3)])
def test_raw_agreement_is_label_studio_enterprises(evidence, votes, pairwise, consensus):
    found = describe(evidence(digits(*votes))).agreement
    assert (found.pairwise.value, found.consensus_share.value) == pytest.approx((pairwise, consensus))


def test_the_docstring_example():
    assert tuple(doctest.testmod(tables)) == (0, 1)
