"""Several files, repeated tasks, gold files, and the ways in which real exports hold votes."""

import json
from itertools import permutations

import pytest

from labelquorum.answers.protocol import UNKNOWN_LABEL
from labelquorum.errors import InputError
from labelquorum.results.ballots import SKIPPED, SUPERSEDED
from labelquorum.results.files.gold import NO_SUCH_TASK
from tests.core.results.files.samples import (
    CONFIG,
    VOTES,
    WINNERS,
    analyzed,
    annotation,
    as_csv,
    as_rows,
    choice,
    export,
    image,
    plain_table,
    reasons,
    save,
    voters,
    winners,
)

PEOPLE = ["ann", "bob", "cy"]
IDS = ["annotator 1", "annotator 2", "annotator 3"]
FORMS = {"json": list, "json-min": as_rows, "csv": lambda tasks: as_csv(as_rows(tasks))}


@pytest.fixture(params=FORMS)
def form(request):
    return FORMS[request.param]


def everywhere(names):
    return dict.fromkeys(WINNERS, names)


def own_project(person):
    return export([person], project=person, first_id=100 * person - 99, author=1)


@pytest.mark.parametrize("config", [CONFIG, None], ids=["config", "inferred"])
def test_a_project_for_each_annotator_is_joined_on_the_data_and_named_by_the_file(tmp_path, form, config):
    files = [save(tmp_path / f"{name}.txt", form(own_project(person)[::-1])) for person, name in enumerate(PEOPLE, 1)]
    for order in permutations(files):
        analysis = analyzed(*order, config=config)
        assert (winners(analysis), voters(analysis), reasons(analysis)) == (WINNERS, everywhere(PEOPLE), [])
    assert "joined on image: 4 of 4 tasks" in analysis.source.notices[-1]


def test_files_in_different_forms_are_joined(tmp_path):
    files = [
        save(tmp_path / name, form(own_project(n)))
        for n, name, form in zip((1, 2, 3), PEOPLE, FORMS.values(), strict=True)
    ]
    analysis = analyzed(*files, config=None)
    assert (winners(analysis), voters(analysis)) == (WINNERS, everywhere(PEOPLE))


def test_an_instance_for_each_annotator_has_the_same_ids_and_file_names(tmp_path, form):
    files = [save(tmp_path / name / "export.json", form(export([n], author=1))) for n, name in enumerate(PEOPLE, 1)]
    analysis = analyzed(*files)
    assert (winners(analysis), voters(analysis)) == (WINNERS, everywhere([f"{name}/export" for name in PEOPLE]))


def test_equal_ids_on_different_data_are_different_tasks(tmp_path, form):
    first, second = export([1])[:2], export([1], first_id=-1)[2:]
    analysis = analyzed(save(tmp_path / "a", form(first)), save(tmp_path / "b", form(second)))
    assert winners(analysis) == WINNERS
    assert "0 of 4 tasks" in analysis.source.notices[0]


def test_users_who_differ_between_projects_keep_their_names(tmp_path, form):
    files = [
        save(tmp_path / name, form(export([n], project=n, first_id=100 * n - 99))) for n, name in enumerate(PEOPLE, 1)
    ]
    assert voters(analyzed(*files)) == everywhere(IDS)


def test_teams_with_the_same_user_ids_stay_apart(tmp_path):
    files = [save(tmp_path / name, export([1, 2], project=n)) for n, name in enumerate("ab", 1)]
    assert voters(analyzed(*files))[1] == [f"{team}: annotator {n}" for team in "ab" for n in (1, 2)]


def test_pages_of_one_export_are_not_annotators_even_if_a_text_repeats(tmp_path, form):
    tasks = [export()[0] | {"id": n, "data": {"image": image(n % 59)}} for n in range(1, 61)]
    analysis = analyzed(*(save(tmp_path / f"page{n}", form(tasks[n : n + 20])) for n in (0, 20, 40)))
    assert voters(analysis) == dict.fromkeys(range(1, 61), IDS)
    assert "parts of one project" in analysis.source.notices[0]


def test_an_export_cut_at_any_row_is_one_project(tmp_path):
    rows = as_rows(export())
    for cut in range(1, len(rows)):
        analysis = analyzed(save(tmp_path / "a.json", rows[:cut]), save(tmp_path / "b.json", rows[cut:]))
        assert voters(analysis) == everywhere(IDS)


def test_two_exports_of_one_project_count_each_annotation_once(tmp_path, form):
    analysis = analyzed(save(tmp_path / "monday", export([1, 2])), save(tmp_path / "friday", form(export())))
    assert (voters(analysis), reasons(analysis)) == (everywhere(IDS), [])


def test_a_named_key_joins_tasks_whose_other_data_differ(tmp_path, form):
    def keyed(person):
        return [
            t | {"data": {"image": f"s3://{person}/{n}", "ref": f"r{n}"}} for n, t in enumerate(own_project(person))
        ]

    files = [save(tmp_path / name, form(keyed(person))) for person, name in enumerate(PEOPLE, 1)]
    assert "--join-key" in analyzed(*files).source.notices[0]
    assert voters(analyzed(*files, join_key="ref")) == everywhere(PEOPLE)
    with pytest.raises(InputError, match="Use one of: id, image, ref"):
        analyzed(*files, join_key="reference")


def test_a_named_key_also_joins_copies_of_a_task_within_a_file(tmp_path):
    copies = save(tmp_path / "a.json", export([1]) + export([2, 3], first_id=11))
    assert len(voters(analyzed(copies))) == 8
    assert voters(analyzed(copies, join_key="image")) == everywhere(IDS)


def test_plain_tables_without_an_annotator_column_are_named_by_the_file(tmp_path):
    for person, name in enumerate(PEOPLE):
        rows = "".join(f"t{task},{votes[person]},{name}'s note\n" for task, votes in enumerate(VOTES))
        save(tmp_path / "sheets" / f"{name}.csv", "item,label,comment\n" + rows)
    analysis = analyzed(tmp_path / "sheets")
    assert (winners(analysis), voters(analysis)) == (WINNERS, everywhere(PEOPLE))


@pytest.mark.parametrize("order", [1, -1])
def test_a_repeated_task_keeps_all_its_annotations_and_the_latest_of_each_person_counts(tmp_path, form, order):
    again = export()[0] | {"annotations": [annotation(1, choice("Dog"), id=99, updated_at="2025-02-01T00:00:00Z")]}
    analysis = analyzed(save(tmp_path / "a", form([*export(), again][::order])))
    assert (winners(analysis), voters(analysis)) == (WINNERS | {1: "Dog"}, everywhere(IDS))
    assert reasons(analysis) == [SUPERSEDED]


def test_an_id_that_comes_again_with_other_data_is_pointed_out(tmp_path):
    analysis = analyzed(save(tmp_path / "a.json", [export()[0], export()[1] | {"id": 1}]))
    assert "come again with other data" in analysis.source.notices[0]


def test_a_skipped_annotation_is_no_vote_even_with_a_result(tmp_path):
    tasks = export()
    tasks[0]["annotations"][2]["was_cancelled"] = True
    analysis = analyzed(save(tmp_path / "a.json", tasks))
    assert (voters(analysis)[1], reasons(analysis)) == (IDS[:2], [SKIPPED])


def test_an_empty_row_is_nothing_here_for_regions_and_no_vote_on_a_choice(tmp_path, form):
    config = CONFIG.replace(
        "</View>", '<RectangleLabels name="box" toName="image"><Label value="A"/></RectangleLabels></View>'
    )
    tasks = export()
    tasks[0]["annotations"][2]["result"] = []
    items = analyzed(save(tmp_path / "a", form(tasks)), config=config).summaries[0].items
    assert (len(items["box"][0].voters), len(items["pet"][0].voters)) == (3, 2)


def with_every_annotation(**fields):
    return [task | {"annotations": [a | fields for a in task["annotations"]]} for task in export()]


def test_annotations_with_no_author_all_vote(tmp_path, form):
    analysis = analyzed(save(tmp_path / "a", form(with_every_annotation(completed_by=None))))
    assert (winners(analysis), voters(analysis)) == (WINNERS, everywhere(["unnamed 1", "unnamed 2", "unnamed 3"]))


def test_annotations_that_all_have_one_author_are_not_collapsed_silently(tmp_path, form):
    assert reasons(analyzed(save(tmp_path / "a", form(with_every_annotation(completed_by=1))))) == [SUPERSEDED] * 8


def test_the_ground_truth_flag_alone_makes_no_gold(tmp_path):
    assert voters(analyzed(save(tmp_path / "a", with_every_annotation(ground_truth=True)))) == everywhere(IDS)


def test_a_label_that_left_the_config_keeps_its_vote(tmp_path, form):
    analysis = analyzed(save(tmp_path / "a", form(export())), config=CONFIG.replace("Émeu", "Yak"))
    assert (winners(analysis), set(reasons(analysis))) == (WINNERS, {UNKNOWN_LABEL})


GOLD_EXPORT = export([3], project=9, first_id=500, author=1)[:2]
GOLD_FILES = {
    **{name: form(GOLD_EXPORT) for name, form in FORMS.items()},
    "plain, by id": "task,label\n1,Dog\n2,Dog\n",
    "plain, by a field": "image,pet\nimg0.jpg,Dog\nimg1.jpg,Dog\n",
    "plain, by a field that is not named": "task,label\nimg0.jpg,Dog\nimg1.jpg,Dog\n",
}


def gold_of(analysis):
    found = {summary.id: next(iter(summary.items.values()))[0].gold for summary in analysis.summaries}
    return {task: answer for task, answer in found.items() if answer is not None}


@pytest.mark.parametrize("config", [CONFIG, None], ids=["config", "inferred"])
@pytest.mark.parametrize("name", GOLD_FILES)
def test_a_gold_file_in_any_form_is_gold_and_does_not_vote(tmp_path, name, config):
    analysis = analyzed(save(tmp_path / "a", export()), gold=save(tmp_path / "gold", GOLD_FILES[name]), config=config)
    assert voters(analysis) == everywhere(IDS)
    assert list(gold_of(analysis)) == [1, 2]
    assert json.dumps(list(gold_of(analysis).values())).count("Dog") == 2


def test_gold_for_no_task_is_named_and_a_file_that_matches_nothing_is_refused(tmp_path):
    votes = save(tmp_path / "a", plain_table())
    assert reasons(analyzed(votes, gold=save(tmp_path / "gold", "task,label\n1,Dog\n77,Cat\n"))) == [NO_SUCH_TASK]
    with pytest.raises(InputError, match="No task of the gold file"):
        analyzed(votes, gold=save(tmp_path / "gold", "task,label\n77,Cat\n"))
