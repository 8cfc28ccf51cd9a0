"""Every form of file gives the same result, also after a spreadsheet or Windows saved it."""

import gzip
import json
import re

import pytest

from labelquorum.answers.protocol import MALFORMED
from labelquorum.errors import InputError
from labelquorum.results.files.rows import UNREADABLE_ROW
from labelquorum.results.files.sources import UNREADABLE_TASK
from labelquorum.results.files.tables import NO_VALUE
from tests.core.results.files.samples import (
    CONFIG,
    WINNERS,
    analyzed,
    annotation,
    as_csv,
    as_rows,
    choice,
    export,
    plain_table,
    read,
    reasons,
    result,
    save,
    voters,
    winners,
)
from tests.support.pipeline import as_json
from tests.support.simulated import CASES

CSV = as_csv(as_rows(export()))
FORMS = {
    "json": export(),
    "json from windows": "\ufeff" + json.dumps(export(), indent=2).replace("\n", "\r\n"),
    "json lines": "\n".join(map(json.dumps, export())),
    "json-min": as_rows(export()),
    "csv": CSV,
    "tsv": as_csv(as_rows(export()), "\t"),
    "csv from windows": "\ufeff" + CSV.replace("\r\n", "\r\r\n"),
    "csv from a german spreadsheet": "sep=;\r\n" + as_csv(as_rows(export()), ";").replace(".125", ",125"),
    "csv with a title and blank rows": "Pets, January\n\n" + CSV.replace("\r\n", ",,\r\n,,,\r\n"),
    "two csv files pasted together": as_csv(as_rows(export()[:2])) + as_csv(as_rows(export()[2:])),
    "plain": plain_table(),
    "plain with other headings": plain_table().replace("task,annotator,label", " Task ID,Worker,ANSWER"),
    "plain typed with spaces": plain_table().replace(",", ", "),
    "plain with ids as decimals": re.sub(r"(?m)^(\d)", r"\1.0", plain_table()),
}


@pytest.mark.parametrize("config", [CONFIG, None], ids=["config", "inferred"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_consensus(tmp_path, form, config):
    analysis = analyzed(save(tmp_path / "votes", FORMS[form]), config=config)
    assert winners(analysis) == WINNERS
    assert [len(names) for names in voters(analysis).values()] == [3] * 4
    assert reasons(analysis) == []
    if not form.startswith("plain"):
        assert [ballot.seconds for ballot in analysis.summaries[0].ballots] == [3.125, 4.125, 5.125]
        assert json.loads(analysis.summaries[0].data) == export()[0]["data"]


# These exports drop relations and the index of an image.
@pytest.mark.parametrize("name", [name for name in CASES if not re.search("relation|image", name)])
@pytest.mark.parametrize("form", [as_rows, lambda tasks: as_csv(as_rows(tasks))], ids=["json-min", "csv"])
def test_a_flat_export_of_any_control_merges_as_the_json_does(tmp_path, name, form):
    case = CASES[name]
    tasks = case.tasks(4)

    def consensus(content):
        merged = analyzed(save(tmp_path / "votes", content), config=case.config).merged
        return {task: [(r["from_name"], r["value"]) for r in as_json(found.result)] for task, found in merged.items()}

    assert consensus(form(tasks)) == consensus(tasks)


def test_a_flat_export_of_several_images_is_refused(tmp_path):
    box = result("rectanglelabels", {"x": 1, "y": 1, "width": 5, "height": 5, "rectanglelabels": ["A"]}, item_index=1)
    tasks = [{"id": 1, "data": {"pages": ["a.png", "b.png"]}, "annotations": [annotation(1, box)]}]
    with pytest.raises(InputError, match="several images"):
        read(save(tmp_path / "a.csv", as_csv(as_rows(tasks))))


def test_a_folder_of_old_completions_is_one_project(tmp_path):
    for task in export():
        done = [{"result": a["result"], "created_at": 1612790712, "id": a["id"]} for a in task["annotations"]]
        skipped = {"result": [choice("Dog")], "skipped": True}
        save(
            tmp_path / "completions" / f"{task['id']}.json",
            {"id": task["id"], "data": task["data"], "completions": [*done, skipped]},
        )
    analysis = analyzed(tmp_path / "completions")
    assert winners(analysis) == WINNERS
    assert [ballot.time for ballot in analysis.summaries[0].ballots] == ["2021-02-08T13:25:12.000000Z"] * 3


def test_tasks_with_no_id_are_numbered_whatever_their_order(tmp_path):
    tasks = [task if task["id"] == 2 else {k: v for k, v in task.items() if k != "id"} for task in export()]
    first, second = (winners(analyzed(save(tmp_path / "a.json", order))) for order in (tasks, tasks[::-1]))
    assert first == second == {2: "Dog", 3: "Cat", 4: "Émeu", 5: "Cat"}


def test_a_plain_table_keeps_its_task_names_and_further_data(tmp_path):
    table = "item,text,worker,label,note\nb7,Hi,ann,Cat,x\nb7,Hi,bob,Cat,y\n007,Yo,ann,Dog,\n"
    _, tasks, _ = read(save(tmp_path / "a.csv", table))
    data = [json.loads(bytes(task.data)) for task in tasks.values()]
    assert data == [{"item": "007", "text": "Yo"}, {"item": "b7", "text": "Hi"}]


def test_a_row_without_an_annotation_is_a_task_without_votes(tmp_path):
    rows = [*as_rows(export()), {"id": 9, "image": "9.jpg", "annotator": None, "annotation_id": None}]
    assert voters(analyzed(save(tmp_path / "a.csv", as_csv(rows))))[9] == []


def test_the_config_restores_labels_that_a_spreadsheet_respelled(tmp_path):
    config = CONFIG.replace("Cat", "true").replace("Dog", "01")
    table = save(tmp_path / "a.csv", "task,annotator,label\n1,a,TRUE\n2,a,1\n")
    assert winners(analyzed(table, config=config)) == {1: "true", 2: "01"}


def test_labels_typed_in_several_ways_are_one_and_na_is_no_label(tmp_path):
    table = plain_table().replace("1,a,Cat", "1,a,CAT").replace("3,a,É", "3,a,E\u0301") + "2,d,NA\n"
    analysis = analyzed(save(tmp_path / "a.csv", table), config=None)
    assert len(analysis.pipeline.form.controls["label"].labels) == 3
    assert "'CAT' as 'Cat'" in analysis.source.notices[1]
    assert reasons(analysis) == [NO_VALUE]


def test_a_word_among_numbers_is_named_and_does_not_turn_them_into_labels(tmp_path):
    table = "task;annotator;label\n1;a;1,5\n1;b;\u22123\n2;a;2,125\n2;b;unsure\n"
    analysis = analyzed(save(tmp_path / "a.csv", table), config=None)
    assert as_json(analysis.merged[2].result)[0]["value"] == {"number": 2.125}
    assert reasons(analysis) == [MALFORMED]


def test_a_cell_that_a_spreadsheet_cut_short_is_no_vote(tmp_path):
    rows = as_rows(export())
    rows[0]["pet"] = '{"choices": ["Cat", "D'
    analysis = analyzed(save(tmp_path / "a.csv", as_csv(rows)))
    assert reasons(analysis) == [MALFORMED]
    assert len(analysis.summaries[0].items["pet"][0].voters) == 2


def test_unreadable_rows_and_tasks_are_named_and_the_rest_runs(tmp_path):
    table = analyzed(save(tmp_path / "a.csv", plain_table() + "5,a,Cat,Dog\n,a,Cat\n"))
    assert [(n.reason, n.detail[:15]) for n in table.source.left_out] == [
        (UNREADABLE_ROW, f"a.csv, line {n}:") for n in (14, 15)
    ]
    text = json.dumps([*export(), {"id": "BAD", "annotations": [annotation(1)]}]).replace('"BAD"', "oops")
    whole = analyzed(save(tmp_path / "a.json", text))
    assert reasons(whole) == [UNREADABLE_TASK]
    assert winners(table) == winners(whole) == WINNERS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CSV.encode("utf-16"), "not UTF-8"),
        (plain_table().encode("cp1252"), "not UTF-8"),
        (json.dumps(export()).encode("utf-16"), "not UTF-8"),
        (json.dumps(export(), ensure_ascii=False).encode("cp1252"), "not UTF-8"),
        (gzip.compress(CSV.encode(), mtime=0), "Unpack it"),
        ("[]", "no task"),
        ("", "it is empty"),
        ("task,ann,bob\n1,Cat,Dog\n", "one row for each vote"),
        ("task,annotator,label,label\n1,a,Cat,Dog\n", "two columns are named 'label'"),
        ('task,annotator,label\n1,a,"Cat\n2,a,Dog\n', "stray quote"),
        ("task,annotator,label\n1.23457E+11,a,Cat\n", "line 2: a spreadsheet has rounded the id"),
        ('task,annotator,label,lead_time\n1,a,Cat,"1,250"\n', "line 2: '1,250' may have a decimal comma"),
        (CSV.replace('"pet"', '"animal"'), r"named after a control \(pet\)"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_file_that_cannot_be_used_gets_a_message_with_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        analyzed(save(tmp_path / "votes", content))


def test_a_missing_file_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.json: No such file"):
        read(tmp_path / "gone.json")
    with pytest.raises(InputError, match="holds no"):
        read(tmp_path)


@pytest.mark.parametrize("name", [name for name in CASES if not re.search("relation|image", name)])
def test_a_flat_export_keeps_which_results_belong_to_one_region(tmp_path, name):
    def regions(content):
        found = []
        for task in read(save(tmp_path / "votes", content), config=CASES[name].config)[1].values():
            for given in task.annotations:
                names = {}
                for entry in given.result:
                    labels = as_json(entry.value).get("text" if entry.type == "textarea" else entry.type)
                    names.setdefault(entry.id, []).append(f"{entry.from_name} {labels}")
                found.append(sorted(map(sorted, names.values())))
        return found

    tasks = CASES[name].tasks(4)
    assert regions(as_csv(as_rows(tasks))) == regions(tasks)
