import doctest
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import labelquorum
from tests.core.results.files.samples import CONFIG, WINNERS, export, save
from tests.support.simulated import CASES

DOCS = Path(__file__).parents[2] / "docs"


def winners(outcome):
    return {task["id"]: task["predictions"][0]["result"][0]["value"]["choices"][0] for task in outcome.consensus}


def test_the_examples_in_the_docs_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(DOCS / "python.md"), module_relative=False, encoding="utf-8")
    assert (failed, attempted > 10) == (0, True)
    assert (tmp_path / "qa" / "report.html").exists()


def test_paths_and_lists_of_tasks_give_the_same_outcome(tmp_path):
    file, config = save(tmp_path / "a.json", export()), save(tmp_path / "config.xml", CONFIG)
    outcome = labelquorum.analyze(export(), config=CONFIG)
    assert winners(outcome) == WINNERS
    for source in (file, str(file), [file], [str(file)]):
        assert labelquorum.analyze(source, config=str(config)).consensus == outcome.consensus
    outcome.write(tmp_path / "out")
    assert json.loads((tmp_path / "out" / "consensus.json").read_bytes()) == outcome.consensus


def test_a_list_for_each_annotator_with_gold_and_settings():
    projects = {name: export([n], project=n, author=1) for n, name in enumerate(["a.b", "c@example.com", "e"], 1)}
    gold = [{"task": np.int64(1), "label": "Dog"}, {"task": np.int64(2), "label": "Dog"}]
    report = labelquorum.analyze(projects, gold=gold, settings={"label_method": "majority"}).report
    assert {annotator.name for annotator in report.annotators} == set(projects)
    assert (report.counts.with_gold, report.settings.label_method) == (2, "majority")


@pytest.mark.parametrize("source", [7, [], [7], ["a.json", 7], [{"task": object()}], {"id": 1}, np.zeros((2, 2))])
def test_other_input_is_refused_in_words(source):
    with pytest.raises(labelquorum.InputError):
        labelquorum.analyze(source)


def test_every_public_name_resolves_and_is_in_the_docs():
    docs = (DOCS / "python.md").read_text(encoding="utf-8")
    assert all(callable(getattr(labelquorum, name)) for name in labelquorum.__all__)
    assert [name for name in labelquorum.__all__ if name not in docs] == []


def test_importing_the_package_loads_nothing_else():
    code = "import sys, labelquorum; print([m for m in sys.modules if m.startswith(('labelq', 'numpy', 'msgspec'))])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "['labelquorum']"


def test_the_cells_of_a_data_frame_are_read():
    pd = pytest.importorskip("pandas")
    times = pd.to_datetime(["2025-01-31", None, None])
    rows = pd.DataFrame({"task": 1, "annotator": list("abc"), "label": "Cat", "time": times}).to_dict("records")
    rows[2]["label"] = pd.NA
    report = labelquorum.analyze(rows).report
    assert (report.counts.votes, report.left_out) == (2, ())


def test_arguments_come_in_the_forms_that_a_notebook_has(tmp_path):
    case = CASES["choice"]
    [task] = case.tasks(1)
    (tmp_path / "a.json").write_text(json.dumps([task]))
    (tmp_path / "settings").write_text('{"review_below": 0.5}', "utf-8-sig")
    first = labelquorum.analyze(task, config=case.config.encode(), settings={"review_below": np.float64(0.5)})
    second = labelquorum.analyze(tmp_path.glob("*.json"), config=case.config, settings=tmp_path / "settings")
    assert first.consensus == second.consensus
    assert first.report.settings.review_below == second.report.settings.review_below == 0.5
    assert repr(first) == "<Outcome: 1 task, 3 votes, 3 annotators>"
