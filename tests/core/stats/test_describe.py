import math
import tracemalloc

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from labelquorum.stats import pairing, pairs
from labelquorum.stats.describe import describe, headline
from labelquorum.stats.evidence import Evidence, Ratio
from labelquorum.stats.figures import ControlFigures, Statistic
from tests.support.votes import as_classes, as_numbers, as_pairs, rows_of, simulate

NAN = np.nan


def leaves(value):
    """Every statistic and plain value inside the figures."""
    if isinstance(value, msgspec.Struct) and not isinstance(value, Statistic):
        value = msgspec.structs.astuple(value)
    return [leaf for part in value for leaf in leaves(part)] if isinstance(value, tuple) else [value]


def flat(value):
    nested = (msgspec.structs.astuple(leaf) if isinstance(leaf, Statistic) else [leaf] for leaf in leaves(value))
    return [part for leaf in nested for part in leaf]


def every_form(table, rng):
    units = int((~np.isnan(table)).any(axis=0).sum())
    chances = rng.dirichlet(np.ones(3), units)
    modelled = {
        "others": rng.dirichlet(np.ones(3), (~np.isnan(table)).sum()),
        "posterior": chances,
        "decision": chances.argmax(axis=1),
        "held_out": chances.argmax(axis=1),
        "gold": rng.integers(-1, 3, units),
        "costs": np.array([1, 1e15, 1e-9]),
    }
    decisions = as_classes(np.minimum(table, 1), 2, 2, group=rows_of(table)[0]["unit"] % 2, group_names=("a", "b", "c"))
    yield from (as_classes(table, 3), as_classes(table, 3, level="ordinal", **modelled), decisions)
    yield from (as_pairs(table, chance_distance=rng.choice([0, 0.5])), as_numbers(table, level="ratio"))
    yield as_numbers((table - 1) * 1.7e308)
    yield replace(as_classes(table, 3, absent=0), pairs=as_pairs(table).pairs, chance_distance=0.4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(60))
def test_every_figure_has_a_finite_value_inside_its_interval_or_a_reason(seed):
    rng = np.random.default_rng(seed)
    accuracies = [rng.choice([0.3, 0.8, 1])] * rng.integers(1, 6)
    shares = [1, 0, 0] if seed % 4 == 0 else None
    table = simulate(accuracies, rng.choice([0, 1, 2, 5, 30]), 3, seed, rng.choice([0, 0.3, 0.7]), shares)[0]
    for evidence in every_form(table, rng):
        figures = describe(evidence)
        assert msgspec.json.decode(msgspec.json.encode(figures), type=ControlFigures) == figures
        assert headline(evidence) == (figures.agreement, figures.error_bounds)
        assert all(math.isfinite(leaf) for leaf in flat(figures) if isinstance(leaf, float))
        for leaf in leaves(figures):
            if isinstance(leaf, Statistic):
                assert leaf.reason if leaf.value is None else leaf.n and leaf.low <= leaf.value <= leaf.high


@pytest.mark.parametrize("form", [as_classes, as_numbers, as_pairs])
@pytest.mark.parametrize("seed", range(3))
def test_the_order_and_names_of_annotators_change_nothing(form, seed):
    table = simulate([0.5, 0.7, 0.8, 0.9, 0.9], 60, 3, seed, 0.3)[0]
    order = np.random.default_rng(seed).permutation(5)
    before = describe(form(table))
    after = describe(replace(form(table[order]), annotators=tuple(f"annotator {a}" for a in order)))

    def tidy(figures):
        named = (replace(p, first=min(p.first, p.second), second=max(p.first, p.second)) for p in figures.pairs)
        annotators = tuple(sorted(figures.annotators, key=lambda annotator: annotator.name))
        return flat(
            replace(figures, annotators=annotators, pairs=tuple(sorted(named, key=lambda p: (p.first, p.second))))
        )

    assert tidy(after) == pytest.approx(tidy(before))


def test_the_order_of_tasks_changes_no_value():
    table = simulate([0.6, 0.7, 0.8, 0.9], 600, 3, missing=0.3)[0]
    before, after = (
        [leaf.value for leaf in leaves(describe(as_classes(t))) if isinstance(leaf, Statistic)]
        for t in (table, np.random.default_rng(0).permutation(table, axis=1))
    )
    assert after == pytest.approx(before)


def test_one_class_throughout_leaves_alpha_and_kappa_undefined_but_not_ac1():
    figures = describe(as_classes(np.zeros((3, 20))))
    found = figures.agreement
    for undefined in (found.krippendorff_alpha, found.fleiss_kappa, figures.pairs[0].cohen_kappa):
        assert (undefined.value, undefined.n) == (None, 20)
        assert "same answer" in undefined.reason
    assert (found.pairwise.value, found.gwet_ac.value) == (1, 1)


def test_one_dissent_from_a_dominant_class_is_explained():
    table = np.zeros((3, 100))
    table[0, 0] = 1
    figures = describe(as_classes(table))
    assert figures.agreement.krippendorff_alpha.value == pytest.approx(0, abs=1e-9)
    assert '"class 0" has 99.7% of the votes' in figures.agreement.remark
    assert "AC1 (0.99)" in figures.agreement.remark
    assert [label.share for label in figures.labels] == pytest.approx([299 / 300, 1 / 300])
    assert describe(as_classes(simulate([0.7] * 3, 100)[0])).agreement.remark is None


def test_alpha_on_objects_of_one_label_is_explained():
    table = (np.random.default_rng(0).random((2, 200)) < 0.6).astype(float)
    found = describe(as_classes(table[:, table.any(axis=0)], 4, absent=0)).agreement
    assert found.krippendorff_alpha.value < 0
    assert "With one label" in found.remark
    assert describe(as_classes(simulate([0.8] * 2, 200, 3)[0], absent=0)).agreement.remark is None


def as_decisions(table, labels):
    group = rows_of(table)[0]["unit"] % labels
    return as_classes(table, units_per_task=labels, group=group, group_names=tuple(map(str, range(labels))))


def test_knowing_which_labels_are_common_is_no_agreement():
    guesses = (np.random.default_rng(0).random((3, 4_000)) < np.tile([0.95, 0.05], 2_000)).astype(float)
    figures = describe(as_decisions(guesses, 2))
    for kappa in (figures.agreement.fleiss_kappa, figures.pairs[0].cohen_kappa):
        assert -0.1 < kappa.low < 0 < kappa.high < 0.1


def test_unused_labels_change_no_kappa_and_dominate_nothing():
    table = simulate([0.8] * 3, 100)[0]
    wide = np.zeros((3, 2_000))
    wide[:, ::20] = table
    pairs = as_pairs(table).pairs
    found = describe(replace(as_decisions(wide, 20), pairs=pairs, chance_distance=0.5))
    alone = describe(as_classes(table))
    assert found.agreement.fleiss_kappa.value == pytest.approx(alone.agreement.fleiss_kappa.value)
    assert found.pairs[0].cohen_kappa.value == pytest.approx(alone.pairs[0].cohen_kappa.value)
    assert found.agreement.remark is None


def test_estimated_balanced_accuracy_leaves_out_classes_that_do_not_occur():
    table = np.tile([0.0, 1.0], (3, 100))
    table[0, 0] = 2  # a stray vote; nobody gives class 3
    posterior = np.tile([[0.9, 0.089, 0.001, 0.01], [0.089, 0.9, 0.001, 0.01]], (100, 1))
    (found,) = describe(as_classes(table, 4, posterior=posterior)).consensus_accuracy
    assert (found.naive.value, found.balanced.value) == pytest.approx((0.9, 0.9 / 0.989))


def test_a_negative_alpha_is_not_clamped():
    assert describe(as_classes([[0, 1] * 5, [1, 0] * 5])).agreement.krippendorff_alpha.value == pytest.approx(-0.9)


def test_missing_is_not_a_label():
    figures = describe(as_classes([[0, 1, NAN, 1], [0, NAN, 1, NAN], [NAN, 1, 1, NAN]]))
    assert (figures.agreement.krippendorff_alpha.value, figures.error_bounds.lower) == (1, 0)
    assert (figures.agreement.pairwise.n, [annotator.tasks for annotator in figures.annotators]) == (3, [3, 2, 2])


def test_a_pair_with_one_shared_task_shows_its_count_and_a_wide_interval():
    (pair,) = describe(as_classes([[0, 1, NAN], [0, NAN, 1]])).pairs
    assert (pair.shared_tasks, pair.agreement.value, pair.agreement.low) == pytest.approx((1, 1, 0.025))


def test_cohens_kappa_ignores_the_tasks_that_are_not_shared():
    shared = np.array([[0, 0, 1, 1], [0, 1, 1, 1]])
    extra = np.array([[0] * 50, [NAN] * 50])
    assert describe(as_classes(np.hstack([shared, extra]))).pairs[0].cohen_kappa.value == pytest.approx(0.5)


@pytest.mark.parametrize("level", ["ordinal", "interval", "ratio"])
def test_memory_is_linear_in_distinct_numbers(level):
    rng = np.random.default_rng(0)
    evidence = as_numbers(rng.uniform(10, 100, 5_000) + rng.normal(0, 1, (3, 5_000)), level=level)
    tracemalloc.start()
    found = describe(evidence).agreement
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert min(found.krippendorff_alpha.value, found.icc.value) > 0.98
    assert peak < 15_000 * 1_000  # a values x values table would take 120,000 bytes per value


def test_a_class_that_nobody_used_is_listed_with_a_reason():
    unused = describe(as_classes([[0, 1], [0, 1]], 3)).labels[2]
    assert (unused.votes, unused.agreement.value) == (0, None)
    assert "Nobody" in unused.krippendorff_alpha.reason


def test_the_consensus_is_scored_on_gold_that_it_did_not_see():
    sure = np.eye(2)[[0, 1, 1]]
    fields = {"gold": np.array([0, 1, -1]), "posterior": sure, "decision": np.array([0, 1, 1])}
    held_out = np.array([1, 1, 0])
    table = [[0, 0, 1], [0, 0, 1]]
    on_gold, estimated = describe(as_classes(table, **fields, held_out=held_out)).consensus_accuracy
    assert (on_gold.basis, on_gold.naive.value, on_gold.naive.n) == ("against gold", 0.5, 2)
    assert (estimated.basis, estimated.naive.value) == ("estimated", 1)
    assert describe(as_classes(table, **fields)).consensus_accuracy[0].naive.value == 0.5
    right = describe(as_classes(table, **fields, held_out=np.array([0, 1, 0])))
    assert right.consensus_accuracy[0].naive.value == 1


def test_costs_change_neither_agreement_nor_the_bounds():
    table = simulate([0.7] * 3, 50)[0]
    assert headline(as_classes(table, costs=np.array([1.0, 99.0]))) == headline(as_classes(table))


def test_yes_or_no_decisions_are_reported_by_label():
    table = np.array([[1, 1, 1, 0, 0, 1], [1, 0, 1, 0, 0, 1], [1, 0, 1, 0, 0, 1]])
    evidence = as_classes(table, units_per_task=2, group=rows_of(table)[0]["unit"] % 2, group_names=("cat", "dog"))
    figures = describe(evidence)
    cat, dog = figures.labels
    assert (cat.label, cat.votes, cat.agreement.value, cat.krippendorff_alpha.value) == ("cat", 6, 1, 1)
    assert (dog.share, dog.agreement.value, dog.krippendorff_alpha.value) == pytest.approx((4 / 9, 3 / 4, 0.6))
    (mistake,) = figures.annotators[0].mistakes
    assert (mistake.said, mistake.others_said) == ("dog", "not dog")


def test_ratios_go_to_the_team_their_label_or_their_annotator():
    parts = {
        "meaning": "",
        "task": np.array([1, 2]),
        "numerator": np.array([1.0, 2]),
        "denominator": np.array([2.0, 2]),
    }
    ratios = (
        Ratio(name="team", **parts),
        Ratio(name="size", **parts | {"numerator": np.array([10.0, 30])}),
        Ratio(name="label", label="class 1", **parts),
        Ratio(name="own", annotator=np.array([0, 1]), **parts),
    )
    figures = describe(replace(as_classes([[0, 1], [0, 1]]), ratios=ratios))

    def values(holder):
        return {measure.name: measure.statistic.value for measure in holder.measures}

    assert values(figures) == {"team": 0.75, "size": 10}
    assert [values(label) for label in figures.labels] == [{}, {"label": 0.75}]
    assert [values(annotator) for annotator in figures.annotators] == [{"own": 0.5}, {"own": 1}]


def test_without_classes_the_kinds_reason_is_given():
    figures = describe(Evidence(annotators=("a",), no_classes_reason="Free text has no classes."))
    reasons = {figures.error_bounds.reason, figures.forecast.reason, figures.agreement.fleiss_kappa.reason}
    assert reasons == {"Free text has no classes."}


def test_batches_of_pairs_change_nothing(monkeypatch):
    table = simulate([0.8] * 7, 300, 3, missing=0.2)[0]
    table[5] = table[2]
    evidence = as_classes(table, level="ordinal")
    whole = describe(evidence)
    monkeypatch.setattr(pairing, "BATCH", 300)
    assert whole.annotators[5].flags
    assert flat(describe(evidence)) == pytest.approx(flat(whole))


def test_pairs_that_are_left_out_are_counted(monkeypatch):
    table = simulate([0.8] * 6, 100)[0]
    table[0, 10:] = table[1, 50:] = NAN
    whole = describe(as_classes(table))
    monkeypatch.setattr(pairs, "MAX_LISTED", 6)
    monkeypatch.setattr(pairing, "MAX_VOTE_PAIRS", 800)
    figures = describe(as_classes(table))
    assert [pair.shared_tasks for pair in figures.pairs] == [100] * 6
    assert figures.pairs_left_out == 4
    assert "4 pairs" in figures.pairs_remark
    assert "1 least busy" in figures.pairs_remark
    assert (figures.agreement, figures.annotators) == (whole.agreement, whole.annotators)
