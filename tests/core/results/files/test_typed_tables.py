"""Plain tables as people type them."""

import pytest

import labelquorum
from labelquorum.errors import InputError
from labelquorum.results.files.cells import number_of
from tests.core.results.files.samples import as_rows, export, save
from tests.support.simulated import CASES

ALIASED = (
    '<View><Text name="t" value="$t"/><Choices name="c" toName="t"><Choice value="Cat" alias="c1"/></Choices></View>'
)


def values(outcome):
    return [result["value"] for task in outcome.consensus for result in task["predictions"][0]["result"]]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1.234,5", 1234.5),
        ("1,234.5", 1234.5),
        ("-1\u00a0234,5", -1234.5),
        ("1,234,567", 1234567),
        ("1.234", 1.234),
        ("1.234.5", None),
        ("12.03.2024", None),
    ],
)
def test_grouped_digits_are_read_where_they_mean_one_thing(text, number):
    assert number_of(text, ",") == number


def test_an_id_in_full_width_digits_names_the_same_task(tmp_path):
    outcome = labelquorum.analyze(save(tmp_path / "a.csv", "task,annotator,label\n12,a,Cat\n\uff11\uff12,b,Cat\n"))
    assert [task["id"] for task in outcome.consensus] == [12]


def test_a_point_that_may_separate_thousands_is_refused_beside_a_decimal_comma(tmp_path):
    with pytest.raises(InputError, match=r"line 3.*'1\.250' may separate thousands"):
        labelquorum.analyze(save(tmp_path / "a.csv", "task;annotator;label\n1;a;2,5\n2;a;1.250\n"))


@pytest.mark.parametrize(
    ("config", "cell", "value"),
    [
        (CASES["multiple choice"].config, "dog; Cat", {"choices": ["Cat", "Dog"]}),
        (CASES["taxonomy"].config, "Pet > Dog, Bird", {"taxonomy": [["Bird"], ["Pet", "Dog"]]}),
        (CASES["nested choice"].config, "Dog", {"choices": [["Pet", "Dog"]]}),
        (ALIASED, "cat", {"choices": ["c1"]}),
    ],
)
def test_a_cell_names_choices_as_people_see_them(config, cell, value):
    outcome = labelquorum.analyze([{"task": 1, "annotator": "a", "label": cell}], config=config)
    assert (values(outcome), outcome.report.unknown_labels) == ([value], None)


def test_a_failed_formula_is_neither_a_label_nor_a_task(tmp_path):
    table = "task,annotator,label\n1,a,Cat\n1,b,#REF!\n#N/A,a,Dog\n"
    report = labelquorum.analyze(save(tmp_path / "a.csv", table)).report
    assert (report.counts.tasks, report.counts.votes, sum(left.count for left in report.left_out)) == (1, 1, 2)


def test_a_column_that_is_not_used_is_named(tmp_path):
    table = "task,text,annotator,label,severity\n1,Hi,a,Cat,high\n1,Hi,b,Cat,low\n"
    notices = labelquorum.analyze(save(tmp_path / "a.csv", table)).report.notices
    assert any("were not used: severity." in notice for notice in notices)


def test_an_edit_to_the_data_of_one_row_does_not_make_it_an_answer():
    rows = [{"text": "Hi there", **row} for row in as_rows(export())]
    before = list(labelquorum.analyze(rows).report.controls)
    rows[0]["text"] = "Hi, there"
    assert list(labelquorum.analyze(rows).report.controls) == before


def test_a_word_in_place_of_a_number_is_quoted():
    rows = [{"task": 1, "annotator": "a", "label": "about 3"}]
    [omission] = labelquorum.analyze(rows, config=CASES["number"].config).report.left_out
    assert omission.examples == ('Task 1: a: c: {"number":"about 3"} holds no number',)


def test_a_row_of_units_or_a_footer_is_no_task(tmp_path):
    table = "task,annotator,label,lead_time\n-,,,s\n1,a,Cat,3\n1,b,Cat,4\n2,,,\nx,a,,\nExported on Monday\n"
    report = labelquorum.analyze(save(tmp_path / "a.csv", table)).report
    assert report.counts.tasks == 3
    assert [left.examples for left in report.left_out] == [("a.csv, line 2: -", "a.csv, line 7: Exported on Monday")]
