"""The ground rules for choices, ratings, dates and sets, on seeded random projects with very uneven teams."""

from collections import Counter

import numpy as np
import pytest

from tests.support.pipeline import analysis_of, as_json
from tests.support.simulated import result, view

METHODS = ("auto", "majority", "dawid-skene")
TASKS, PEOPLE = 150, 6


def choices(*names):
    return "".join(f'<Choice value="{name}"/>' for name in names)


TREE = (
    f'<Choice value="A">{choices("a", "b", "c")}</Choice><Choice value="B">{choices("d", "e")}</Choice>{choices("C")}'
)
LEAVES = [("A", "a"), ("A", "b"), ("A", "c"), ("B", "d"), ("B", "e"), ("C",)]
SINGLE = {
    "choices": ("Choices", choices(*"abcd"), "choices", [[name] for name in "abcd"]),
    "rating": ("Rating", "", "rating", [3, 1, 2, 4, 5]),
    "pairwise": ("Pairwise", "", "selected", ["left", "right"]),
    "datetime": ("DateTime", "", "datetime", [f"2026-03-0{day}T10:00" for day in range(1, 5)]),
}


def form(tag, children="", attributes=""):
    return view("text", f'<{tag} name="c" toName="o" {attributes}>{children}</{tag}>')


def project(rng, answer):
    """Each task's {annotator: answer}, with one to four votes. `answer` draws a truth, or a wrong vote."""
    accuracy = rng.permutation([0.98, 0.95, 0.8, 0.5, 0.3, 0.1])
    tasks = []
    for _ in range(TASKS):
        truth, crew = answer(True), rng.choice(PEOPLE, rng.integers(1, 5), replace=False).tolist()
        tasks.append({who + 1: truth if rng.random() < accuracy[who] else answer(False) for who in crew})
    return tasks


def merge(config, kind, key, given, **settings):
    """Each task's consensus value or None, and its verdict."""
    tasks = [
        {
            "id": number,
            "data": {"text": "text"},
            "annotations": [
                {"completed_by": who, "result": [result(kind, {key: value})] if value else []}
                for who, value in votes.items()
            ],
        }
        for number, votes in enumerate(given, 1)
    ]
    merged = analysis_of(config, tasks, **settings).merged
    found = (merged[task["id"]] for task in tasks)
    return [(next((part["value"][key] for part in as_json(one.result)), None), one.verdict) for one in found]


def nodes(paths):
    return {tuple(path[:depth]) for path in paths for depth in range(1, len(path) + 1)}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", SINGLE)
def test_a_single_answer_was_given_by_someone_and_an_overruled_majority_is_doubted(kind, method, seed):
    tag, children, key, values = SINGLE[kind]
    rng = np.random.default_rng(seed)
    given = project(rng, lambda true: values[0 if true and rng.random() < 0.85 else rng.integers(len(values))])
    found = merge(form(tag, children), kind, key, given, label_method=method)
    for votes, (value, verdict) in zip(given, found, strict=True):
        counts = Counter(map(str, votes.values()))
        assert str(value) in counts
        assert counts[str(value)] == max(counts.values()) or (verdict.doubted and method != "majority")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("fewest", "most"), [(0, 6), (1, 1), (1, 2), (2, 3)])
def test_a_set_keeps_to_its_votes_and_to_the_form(fewest, most, method, seed):
    rng = np.random.default_rng(seed)
    config = form("Taxonomy", TREE, f'leafsOnly="true" maxUsages="{most}"')
    given = project(rng, lambda _: [LEAVES[leaf] for leaf in rng.permutation(6)[: rng.integers(fewest, most + 1)]])
    found = merge(config, "taxonomy", "taxonomy", given, label_method=method)
    for votes, (value, verdict) in zip(given, found, strict=True):
        chosen, answers = set(map(tuple, value or ())), list(votes.values())
        counts = Counter(node for answer in answers for node in nodes(answer))
        assert chosen <= set().union(*answers)
        assert {node for node, count in counts.items() if count == len(answers)} <= nodes(chosen)
        assert min(1, *map(len, answers)) <= len(chosen) <= most
        leads = {node: 2 * count - len(answers) for node, count in counts.items()}
        assert verdict.doubted or all(lead >= 0 if node in nodes(chosen) else lead <= 0 for node, lead in leads.items())


def one_task(config, key, *answers, **settings):
    return merge(config, key, key, [dict(enumerate(answers, 1))], **settings)[0]


def test_a_limit_on_the_labels_cuts_three_majorities_to_two():
    answers = [LEAVES[0], LEAVES[3]], [LEAVES[3], LEAVES[5]], [LEAVES[0], LEAVES[5]]
    assert len(one_task(form("Taxonomy", TREE), "taxonomy", *answers)[0]) == 3
    value, verdict = one_task(form("Taxonomy", TREE, 'maxUsages="2"'), "taxonomy", *answers)
    assert (len(value), verdict.tie, verdict.doubted) == (2, True, True)


def test_votes_of_one_label_each_give_one_label_whatever_the_costs():
    config = form("Choices", choices("a", "b"), 'choice="multiple"')
    assert one_task(config, "choices", ["a"], ["a"], ["b"], costs={"c": {"b": 20}})[0] == ["b"]


def test_nothing_is_no_vote_on_a_required_set():
    config = form("Choices", choices("a", "b"), 'choice="multiple" required="true"')
    assert one_task(config, "choices", ["a"], [], [])[0] == ["a"]


def test_an_optional_tick_box_is_voted_on_as_yes_or_no():
    config = form("Choices", choices("Broken"))
    given = [{1: ["Broken"], 2: [], 3: []}, {1: ["Broken"], 2: ["Broken"], 3: []}, {2: ["Broken"]}]
    found = merge(config, "choices", "choices", given + [{1: [], 2: [], 3: []}] * 40)
    assert [value for value, _ in found[:4]] == [None, ["Broken"], ["Broken"], None]
    assert found[3][1].score > 0.95


def test_two_people_who_split_on_a_label_are_judged_by_that_label():
    """Simulated: "often" is there half the time and is overlooked; "never" is ticked only by mistake."""
    rng = np.random.default_rng(0)

    def answer(there):
        return ["often"] * (there and rng.random() < 0.75) + ["never"] * (rng.random() < 0.03)

    given = [{who: answer(task % 5 < 2) for who in (1, 2)} for task in range(600)]
    config = form("Choices", choices("often", "never"), 'choice="multiple"')
    found = merge(config, "choices", "choices", [{1: ["often", "never"], 2: []}, *given])
    assert found[0][0] == ["often"]
