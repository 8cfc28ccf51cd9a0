import pytest

from labelquorum.report.tables import TABLES
from tests.core.report.projects import REMARK, config, connected, review, table, task, team, vote, voted, with_remarks
from tests.support.pipeline import analysis_of
from tests.support.simulated import CASES


def test_tasks_csv_has_every_task_and_flags_single_votes_and_ties():
    analysis = connected(analysis_of(config(), [*voted("Cat Cat Cat", "Cat Dog", "Bird"), task(4)]))
    rows = table(analysis, "tasks.csv")
    assert [(r["task"], r["votes"], r["single_vote"], r["tie"], r["needs_review"]) for r in rows] == [
        ("1", "3", "False", "False", "False"),
        ("2", "2", "False", "True", "True"),
        ("3", "1", "True", "False", "False"),
        ("4", "0", "False", "False", "False"),
    ]
    assert [rows[0]["pet.answer"], rows[2]["pet.answer"], rows[3]["pet.answer"]] == ["Cat", "Bird", ""]
    assert rows[0]["link"] == "http://127.0.0.1:8080/projects/7/data?task=1"


@pytest.mark.parametrize(
    ("case", "column", "pattern"),
    [("taxonomy", "c.answer", {"Pet > Cat", "Pet > Dog", "Bird"}), ("pairwise", "c.answer", {"left", "right"})],
)
def test_the_consensus_is_spelt_out(case, column, pattern):
    rows = table(analysis_of(CASES[case].config, CASES[case].tasks(20, votes=1)), "tasks.csv")
    assert {row[column] for row in rows} == pattern


@pytest.mark.parametrize("name", TABLES)
def test_every_row_fills_its_columns(name):
    tasks = [*with_remarks(team(20), "Odd"), task(98, review("lee", "Cat")), task(99)]
    rows = table(analysis_of(config(more=REMARK), tasks, gold_annotator="bob"), name)
    assert rows
    assert all("extra" not in row and None not in row.values() for row in rows)


def test_annotators_csv_holds_each_person_s_figures():
    tasks = voted("Cat Cat Dog Cat", "Dog Dog Dog Dog")
    rows = {r["annotator"]: r for r in table(analysis_of(config(), tasks, gold_annotator="dee"), "annotators.csv")}
    assert (rows["cy"]["agreement"], rows["cy"]["gold_similarity"], rows["cy"]["votes"]) == ("0.5", "0.5", "2")
    assert (rows["ann"]["agreement"], rows["ann"]["gold_similarity"]) == ("0.75", "1.0")


@pytest.mark.parametrize("formula", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\uff1d1"])
def test_no_cell_is_a_formula(formula):
    tasks = [
        task(n, *(vote(who, formula, formula) for who in (formula, "ann")), vote("bob", "Dog", formula)) for n in (1, 2)
    ]
    analysis = analysis_of(config((formula, "Dog"), formula, REMARK), with_remarks(tasks, formula))
    for name in TABLES:
        cells = [cell for row in table(analysis, name) for cell in (*row, *row.values())]
        assert f"'{formula}" in cells
        assert not any(cell.startswith(formula) for cell in cells)


def test_a_label_that_is_a_signed_number_stays_a_number():
    assert table(analysis_of(config(("-1", "1")), voted("-1 -1")), "tasks.csv")[0]["pet.answer"] == "-1"


def test_a_note_on_a_region_is_a_remark():
    (noted,) = tasks = CASES["ocr"].tasks(1, votes=1, annotators=1)
    for result in noted["annotations"][0]["result"][:3]:
        result["meta"] = {"text": ["Half hidden"]}
    rows = table(analysis_of(CASES["ocr"].config, tasks), "remarks.csv")
    assert [tuple(row.values()) for row in rows] == [("1", "c", "annotator 1", "Half hidden")]
