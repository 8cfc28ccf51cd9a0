"""What the form shows, as Label Studio's editor decides it."""

import pytest

from labelquorum.pipeline.anchors import NO_PARENT, NO_REGION, SEVERAL_ANSWERS
from labelquorum.pipeline.items import HIDDEN
from labelquorum.report.build import build_report
from labelquorum.report.omissions import LEFT_EMPTY
from labelquorum.results.config import parse_config
from labelquorum.results.rules import FilledForm
from tests.support.pipeline import analysis_of, as_json, as_results, task_with
from tests.support.simulated import CHOICES, DATA, LABELS, SIZE, TREE, box, result, view

PET = f'<Choices name="pet" toName="o">{CHOICES}<Choice value="Fish" alias="f"/></Choices>'
KIND = f'<Taxonomy name="kind" toName="o">{TREE}</Taxonomy>'
SPANS = f'<Labels name="c" toName="o">{LABELS}</Labels>'
BOXES = f'<RectangleLabels name="c" toName="o">{LABELS}</RectangleLabels>'
IF_CAT = 'visibleWhen="choice-selected" whenTagName="pet" whenChoiceValue="Cat"'


def ask(attributes="", tag="Choices", name="q"):
    return f'<{tag} name="{name}" toName="o" {attributes}><Choice value="yes"/><Choice value="no"/></{tag}>'


def chose(value, name="pet", region="x", **more):
    return result("choices", {"choices": [value]}, region, name, **more)


def span(label, region="r", name="c", start=0):
    return result("labels", {"start": start, "end": start + 4, "labels": [label]}, region, name)


def rectangle(region, x, label="Cat", **more):
    return result("rectanglelabels", box(0, x, 50, 8) | {"rectanglelabels": [label]}, region, **SIZE, **more)


def merged(form, *votes, on="text"):
    analysis = analysis_of(view(on, form), [task_with(*votes, data=DATA)])
    return as_json(analysis.merged[1].result), [entry.reason for entry in analysis.summaries[0].left_out]


KITTEN = result("taxonomy", {"taxonomy": [["Pet", "Cat"]]}, name="kind")


@pytest.mark.parametrize(
    ("form", "answers", "shown"),
    [
        (PET + ask(IF_CAT), [chose("Cat")], True),
        (PET + ask(IF_CAT), [chose("Dog")], False),
        (PET + ask(IF_CAT, "Rating"), [chose("Dog")], True),
        (f"{PET}<View {IF_CAT}>{ask(tag='Rating')}</View>", [chose("Dog")], False),
        (PET + ask(IF_CAT.replace("Cat", "Bird,Fish")), [chose("f")], True),
        (PET + ask('whenChoiceValue="Cat"'), [chose("Dog")], False),
        (f'{PET}<View visibleWhen="choice-selected" whenChoiceValue="Cat">{ask()}</View>', [chose("Dog")], True),
        (KIND + ask(IF_CAT.replace("pet", "kind")), [KITTEN], True),
        (KIND + ask(IF_CAT.replace("pet", "kind").replace("Cat", "Pet")), [KITTEN], False),
        (
            PET + ask(IF_CAT, name="a") + ask('visibleWhen="choice-selected" whenTagName="a"'),
            [chose("Dog"), chose("yes", "a")],
            False,
        ),
        (SPANS + ask('perRegion="true" whenLabelValue="Cat,Dog"', "Rating"), [span("Dog")], True),
        (SPANS + ask('perRegion="true" whenLabelValue="Cat,Dog"', "Rating"), [span("Bird"), span("Cat", "s")], False),
        (
            f"""{SPANS}<View visibleWhen="region-selected" whenTagName="d">{ask('perRegion="true"')}</View>""",
            [span("Cat")],
            False,
        ),
        (
            SPANS + PET.replace('toName="o"', 'toName="o" perRegion="true"') + ask(f'perRegion="true" {IF_CAT}'),
            [span("Cat"), chose("Dog", region="r"), span("Cat", "s"), chose("Cat", region="s")],
            False,
        ),
    ],
)
def test_a_control_is_shown_as_in_the_editor(form, answers, shown):
    controls = {control.name: control for control in parse_config(view("text", form))}
    assert FilledForm(as_results(answers), controls).shows(controls["q"], region="r") == shown


def test_each_image_has_its_own_follow_up():
    form = PET.replace('toName="o"', 'toName="o" perItem="true"') + ask(f'perItem="true" {IF_CAT}')

    def vote(*pets):
        own = [chose(pet, item_index=image) for image, pet in enumerate(pets)]
        return own + [chose("yes", "q", item_index=image) for image, pet in enumerate(pets) if pet == "Cat"]

    results, _ = merged(form, vote("Cat", "Dog"), vote("Cat", "Dog"), vote("Cat", "Cat"), on="images")
    assert [one["item_index"] for one in results if one["from_name"] == "q"] == [0]


def test_only_those_who_were_asked_about_a_region_vote_on_its_tick_box():
    form = f'{SPANS}<Choices name="q" toName="o" perRegion="true" whenLabelValue="Cat"><Choice value="old"/></Choices>'
    ticked = [span("Cat"), chose("old", "q", "r")]
    results, _ = merged(form, ticked, ticked, [span("Cat")], [span("Dog")], [span("Bird")])
    assert [one["from_name"] for one in results] == ["c", "q"]
    results, _ = merged(form, ticked, [span("Cat")], [span("Cat")])
    assert [one["from_name"] for one in results] == ["c"]


def test_an_answer_that_its_own_form_hides_is_reported():
    assert merged(PET + ask(IF_CAT), [chose("Dog"), chose("yes", "q")])[1] == [HIDDEN]


def test_an_answer_about_a_region_that_is_not_merged_is_reported():
    form = f'{PET}<VideoRectangle name="track" toName="o"/>' + ask('perRegion="true"')
    assert NO_REGION in merged(form, [chose("Cat"), chose("yes", "q", "r")], on="video")[1]


def test_two_different_answers_about_one_region_are_no_vote_and_are_reported():
    vote = [span("Cat"), chose("yes", "q", "r"), chose("no", "q", "r")]
    results, left_out = merged(SPANS + ask('perRegion="true"'), vote)
    assert (len(results), left_out) == (1, [SEVERAL_ANSWERS])


@pytest.mark.parametrize(("parents", "expected"), [("aab", 0), ("bba", 1), ("a  ", None), ("ab ", 0)])
def test_a_regions_parent_goes_by_vote(parents, expected):
    votes = [[rectangle("a", 10), rectangle("b", 40), rectangle("c", 70, parentID=p.strip() or None)] for p in parents]
    (*others, child), _ = merged(BOXES, *votes, on="image")
    assert child.get("parentID") == (None if expected is None else others[expected]["id"])


def test_opposite_nestings_make_no_circle_and_a_missing_parent_is_reported():
    votes = (
        [rectangle("a", 10, parentID="b"), rectangle("b", 40)],
        [rectangle("a", 10), rectangle("b", 40, parentID="a")],
    )
    assert sum("parentID" in one for one in merged(BOXES, *votes, on="image")[0]) == 1
    assert merged(BOXES, [rectangle("a", 10, parentID="gone")], on="image")[1] == [NO_PARENT]


def test_two_controls_share_a_region_only_where_the_votes_do():
    form = f'{SPANS}<Labels name="d" toName="o">{LABELS}</Labels>' + ask('perRegion="true"')
    vote = [
        span("Cat"),
        span("Dog", name="d"),
        chose("yes", "q", "r"),
        span("Cat", "s", start=9),
        span("Dog", "t", "d", 9),
    ]
    regions = {}
    for one in merged(form, vote, vote, vote)[0]:
        regions.setdefault(one["id"], []).append(one["from_name"])
    assert sorted(regions.values()) == [["c"], ["c", "d", "q"], ["d"]]


@pytest.mark.parametrize("split", [False, True])
def test_a_second_label_on_a_box_is_voted_on_apart_from_the_first(split):
    colours = '<Labels name="colour" toName="o"><Label value="red"/><Label value="tan"/><Label value="grey"/></Labels>'
    tool = f'<Rectangle name="c" toName="o"/><Labels name="pet" toName="o">{LABELS}</Labels>' if split else BOXES

    def vote(pet, colour):
        shape = box(0, 50, 50, 8)
        named = [
            result("labels", shape | {"labels": [x]}, name=n, **SIZE) for n, x in (("colour", colour), ("pet", pet))
        ]
        return [result("rectangle", shape, **SIZE), *named] if split else [rectangle("r", 50, pet), named[0]]

    votes = vote("Cat", "red"), vote("Cat", "tan"), vote("Cat", "grey"), vote("Dog", "red"), vote("Dog", "red")
    results, left_out = merged(tool + colours, *votes, on="image")
    labels = [label for one in results for label in one["value"].get(one["type"], ())]
    assert (labels, len({one["id"] for one in results}), left_out) == (["Cat", "red"], 1, [])


def test_a_consensus_that_leads_where_nobody_went_is_in_doubt():
    several = f'<Choices name="pet" toName="o" choice="multiple">{CHOICES}</Choices>'
    rule = 'visibleWhen="choice-{}" whenTagName="pet" whenChoiceValue="Cat,Dog"'
    votes = [[result("choices", {"choices": [pet, "Bird"]}, name="pet")] for pet in ("Cat", "Dog")]

    def doubted(form, *votes):
        return analysis_of(view("text", form), [task_with(*votes)]).merged[1].verdict.doubted

    assert not doubted(several, *votes, [chose("Bird")])
    assert doubted(several + ask(rule.format("selected")), *([*v, chose("yes", "q")] for v in votes), [chose("Bird")])
    assert doubted(several + ask(f'required="true" {rule.format("unselected")}'), *votes)


def test_an_answer_that_most_left_empty_is_in_doubt_and_the_blanks_are_counted():
    plain, spam = [chose("Cat")], [chose("Cat"), chose("yes", "q")]
    tasks = [task_with(spam, plain, plain), task_with(spam, spam, plain) | {"id": 2}]
    analysis = analysis_of(view("text", PET + ask()), tasks)
    assert list(map(analysis.needs_review, analysis.summaries)) == [True, False]
    assert [(entry.reason, entry.count) for entry in build_report(analysis).left_out] == [(LEFT_EMPTY, 3)]
