"""Places that voters cover alike and divide differently: words with their text, and the cells of a table."""

import random
from itertools import product

import pytest

from tests.support.pipeline import analysis_of, as_json, task_with
from tests.support.regions import BOXES, Vote, box, span
from tests.support.simulated import LABELS, result, view

TEXT = '<TextArea name="t" toName="o" perRegion="true"/>'
FORMS = {
    "boxes": (
        view("image", f'<RectangleLabels name="c" toName="o">{LABELS}</RectangleLabels>{TEXT}'),
        lambda start, end: box(start, 10, end - start, 5),
    ),
    "audio": (view("audio", f'<Labels name="c" toName="o">{LABELS}</Labels>{TEXT}'), span),
}
WORDS = {"a": (2, 14), "b": (15, 18), "c": (19, 30), "d": (31, 40), "e": (41, 45), "f": (46, 58)}
in_both_forms = pytest.mark.parametrize("form", FORMS)


def written(form, reading, slip=lambda: 0):
    """One vote, from a reading such as "ab c"."""
    results = []
    for group in reading.split():
        region = FORMS[form][1](WORDS[group[0]][0] + slip(), WORDS[group[-1]][1] + slip())
        results += [region, result("textarea", region["value"] | {"text": [group]}, region["id"], "t")]
    return results


def read(values):
    """The consensus as a reading. Each region must lie on the words of its text."""
    regions = sorted(
        ((v["x"], v["x"] + v["width"]) if "x" in v else (v["start"], v["end"]), *v["text"])
        for v in values
        if "text" in v
    )
    assert 2 * len(regions) == len(values)
    for ends, group in regions:
        assert ends == pytest.approx((WORDS[group[0]][0], WORDS[group[-1]][1]), abs=1.3)
    return " ".join(group for _, group in regions)


def vote_on(form, *readings):
    return Vote(FORMS[form][0], *[written(form, reading) for reading in readings])


@in_both_forms
@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        (["a b c", "ab c", "a b c", "ab c", "a bc"], "a b c"),
        (["ab cd", "ab c d", "a bc d"], "ab c d"),
        (["ab c", "a b c", "a bc"], "a b c"),
    ],
)
def test_words_are_grouped_as_most_voters_group_them(form, readings, expected):
    vote = vote_on(form, *readings)
    assert (read(vote.values), vote.verdict.doubted) == (expected, False)


@in_both_forms
@pytest.mark.parametrize("readings", [["a bc", "ab c"], ["a bcd", "ab cd", "abc d"]])
def test_with_no_majority_for_a_grouping_one_voters_stands_and_is_doubted(form, readings):
    vote = vote_on(form, *readings)
    assert read(vote.values) in readings
    assert vote.verdict.doubted


@in_both_forms
def test_a_word_that_most_hold_only_in_groups_that_lost_is_doubted(form):
    assert vote_on(form, "a c", "ab c", "a bc").verdict.doubted


@in_both_forms
@pytest.mark.parametrize("voters", [2, 3, 4, 5])
def test_each_word_is_written_once_however_people_join_them(form, voters):
    rng = random.Random(voters)

    def vote():
        reading = "".join(word + " " * (rng.random() > 0.25) for word in WORDS)
        return written(form, reading, lambda: rng.uniform(-0.1, 0.1))

    tasks = [task_with(*[vote() for _ in range(voters)]) | {"id": number} for number in range(60)]
    for merged in analysis_of(FORMS[form][0], tasks).merged.values():
        assert read([one["value"] for one in as_json(merged.result)]).replace(" ", "") == "abcdef"


def table(*merged):
    """The column, row, width and height of each cell of a grid of 3 x 3."""
    taken = {(x + i, y + j) for x, y, width, height in merged for i in range(width) for j in range(height)}
    return sorted([*merged, *[(*cell, 1, 1) for cell in product(range(3), repeat=2) if cell not in taken]])


def vote_on_cells(*tables):
    vote = Vote(BOXES, *[[box(*(10 * side for side in cell)) for cell in cells] for cells in tables])
    cells = sorted(tuple(round(value[key] / 10, 6) for key in ("x", "y", "width", "height")) for value in vote.values)
    return cells, vote.verdict.doubted


@pytest.mark.parametrize("other", [(0, 0, 1, 2), (1, 0, 1, 2), (1, 0, 2, 1)])
def test_cells_that_two_voters_merge_differently_are_those_of_one_of_them(other):
    tables = table((0, 0, 2, 1)), table(other)
    assert vote_on_cells(*tables) in [(cells, True) for cells in tables]


def test_the_plain_grid_wins_against_two_different_merges():
    assert vote_on_cells(table((0, 0, 2, 1)), table((0, 0, 1, 2)), table()) == (table(), False)
