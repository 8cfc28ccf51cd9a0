import random

import pytest

from labelquorum.answers.protocol import MALFORMED
from tests.support.pipeline import analysis_of, as_json, task_with
from tests.support.regions import Vote, span
from tests.support.simulated import CASES, LABELS, NAMES, result

TEXT = CASES["text spans"].config


def ends(vote):
    return [(value["start"], value["end"]) for value in vote.values]


def test_agreement_is_the_overlap_of_the_spans():
    assert Vote(TEXT, [span(0, 14)], [span(4, 14)]).verdict.agreement == pytest.approx(10 / 14)


def test_the_consensus_is_the_span_whose_ends_have_most_votes():
    vote = Vote(TEXT, [span(0, 10)], [span(4, 10)], [span(4, 20)])
    assert (ends(vote), vote.verdict.tie) == ([(4, 10)], False)


def test_two_different_spans_are_a_tie_that_goes_to_the_longer():
    vote = Vote(TEXT, [span(0, 14)], [span(0, 9)])
    assert (ends(vote), vote.verdict.tie) == ([(0, 14)], True)


@pytest.mark.parametrize("text", ["😀😀 é Alice met Bob", "a\r\nb Alice met Bob"])
@pytest.mark.parametrize("saved", [True, False])
def test_offsets_are_trusted_and_a_stray_space_is_no_disagreement(text, saved):
    votes = [[span(a, b, **{"text": text[a:b]} if saved else {})] for a, b in ((4, 10), (5, 10), (5, 11))]
    vote = Vote(TEXT, *votes, data={"text": text})
    assert (vote.values, vote.verdict.agreement, vote.verdict.tie) == ([votes[1][0]["value"]], 1, False)


def test_one_stretch_with_two_labels_and_nested_spans_stay():
    nested = [span(0, 20), span(0, 20, "Dog"), span(5, 9, "Bird")]
    vote = Vote(TEXT, nested, nested[::-1], nested[1:])
    assert [value["labels"] for value in vote.values] == [["Cat"], ["Dog"], ["Bird"]]
    assert ["3 of 3" in one["meta"]["text"][0] for one in vote.results] == [False, True, True]


def test_spans_do_not_overlap_unless_an_annotators_did():
    found = ends(Vote(TEXT, [span(0, 20)], [span(0, 8), span(10, 20)]))
    assert found in ([(0, 20)], [(0, 8), (10, 20)])


@pytest.mark.parametrize("bad", [span(9, 2), span(-3, 2), span("a", "b"), result("labels", {"labels": ["Cat"]})])
def test_a_bad_span_is_named_and_the_rest_kept(bad):
    vote = Vote(TEXT, [span(0, 4), bad], [span(0, 4)])
    assert (ends(vote), vote.reasons) == ([(0, 4)], [MALFORMED])


def test_a_relation_joins_the_matched_spans():
    def linked(left, right, start):
        link = {"type": "relation", "from_id": right, "to_id": left, "direction": "right", "labels": ["near"]}
        return [span(start, 9, region=left), span(20, 25, region=right), link]

    first, second, link = Vote(CASES["relations"].config, linked("a", "b", 0), linked("b", "a", 2)).results
    assert (link["from_id"], link["to_id"], link["labels"]) == (second["id"], first["id"], ["near"])


def test_sound_takes_the_median_ends_within_a_channel():
    def heard(start, end, channel=0):
        return span(start, end, channel=channel) | {"original_length": 5}

    vote = Vote(CASES["audio spans"].config, [heard(1, 2.5)], [heard(1.2, 2.7), heard(1, 2.5, 1)])
    assert ends(vote) == [pytest.approx((1.1, 2.6)), (1, 2.5)]
    assert [(one["value"]["channel"], one["original_length"]) for one in vote.results] == [(0, 5), (1, 5)]


@pytest.mark.parametrize(
    ("time_format", "day"), [('timeFormat="%d/%m/%Y %H:%M"', "{:02}/03/2026 00:00"), ("", "2026-03-{:02}")]
)
def test_a_series_is_read_by_its_time_format(time_format, day):
    series = f'<TimeSeries name="o" value="$series" {time_format}/>'
    config = f'<View>{series}<TimeSeriesLabels name="c" toName="o">{LABELS}</TimeSeriesLabels></View>'
    one, other = (span(day.format(1), day.format(last), tag="timeserieslabels", instant=False) for last in (5, 9))
    vote = Vote(config, [one], [other, span("soon", "later", tag="timeserieslabels")])
    assert (vote.verdict.agreement, vote.values, vote.reasons) == (0.5, [other["value"]], [MALFORMED])


def test_a_timestamp_in_a_string_has_the_limit_of_any_number():
    series = '<TimeSeries name="o" value="$series" timeFormat="%s"/>'
    config = f'<View>{series}<TimeSeriesLabels name="c" toName="o">{LABELS}</TimeSeriesLabels></View>'
    usual, endless = (span(*times, tag="timeserieslabels") for times in (("1", "5"), ("-" + "9" * 308, "9" * 308)))
    vote = Vote(config, [usual, endless], [usual, endless])
    assert (vote.verdict.agreement, vote.values, set(vote.reasons)) == (1, [usual["value"]], {MALFORMED})


def test_instants_of_a_series_match():
    instants = [span(time, time, tag="timeserieslabels", instant=True) for time in (1.7e12, 1.7e12 + 60)]
    vote = Vote(CASES["series spans"].config, instants, instants)
    assert (vote.verdict.agreement, vote.values) == (1, [one["value"] for one in instants])


def test_a_timeline_includes_its_last_frame():
    def frames(start, end):
        return [result("timelinelabels", {"ranges": [{"start": start, "end": end}], "timelinelabels": ["Cat"]})]

    assert Vote(CASES["timeline spans"].config, frames(3, 3), frames(3, 4)).verdict.agreement == 0.5


def test_spans_of_different_paragraphs_do_not_match():
    one, other = (span(n, n, tag="paragraphlabels", startOffset=0, endOffset=4) for n in "01")
    assert Vote(CASES["paragraph spans"].config, [one], [other]).verdict.agreement == 0


def test_html_is_compared_by_global_offsets_if_all_have_them():
    def marked(node, first, last, **more):
        return [span(node, node, tag="hypertextlabels", startOffset=first, endOffset=last, **more)]

    config, page = CASES["hypertext spans"].config, {"globalOffsets": {"start": 10, "end": 14}}
    drawn = marked("/p[1]/b[1]/text()[1]", 0, 4, **page)
    assert Vote(config, drawn, marked("/p[1]", 10, 14, **page)).verdict.agreement == 1
    assert Vote(config, drawn, marked("/p[1]/b[1]/text()[1]", 0, 2)).verdict.agreement == 0.5


def labelled(vote):
    return {(value["start"], value["end"], *value["labels"]) for value in vote.values}


def test_a_span_and_its_label_come_from_one_vote():
    text = {"text": "The Bank of England said so."}
    vote = Vote(TEXT, [span(4, 19)], [span(4, 8), span(12, 19, "Dog")], [], data=text)
    assert labelled(vote) in ({(4, 19, "Cat")}, {(4, 8, "Cat"), (12, 19, "Dog")})


def test_the_label_decides_among_spans_of_different_lengths():
    vote = Vote(TEXT, [span(0, 10, "Dog")], [span(0, 10, "Bird")], [span(0, 9)], [span(1, 10)])
    assert labelled(vote) in ({(0, 9, "Cat")}, {(1, 10, "Cat")})


def test_nesting_in_one_place_allows_none_in_another():
    nested = [span(50, 70), span(55, 60, "Dog")]
    vote = Vote(TEXT, [span(0, 20), *nested], [span(0, 8), span(10, 20), *nested])
    assert ends(vote) in ([(0, 20), (50, 70), (55, 60)], [(0, 8), (10, 20), (50, 70), (55, 60)])


def test_a_span_that_most_gave_stands_against_a_far_better_annotator_and_is_doubted():
    rng = random.Random(0)

    def task(number):
        true = [rng.choice(NAMES) for _ in range(8)]
        given = [
            [name if rng.random() < skill else rng.choice(NAMES) for name in true] for skill in (1, 1, 1, 0.2, 0.2)
        ]
        return task_with(*[[span(10 * n, 10 * n + 5, name) for n, name in enumerate(own)] for own in given]) | {
            "id": number
        }

    project = analysis_of(TEXT, [task(number) for number in range(60)])
    votes = [{"completed_by": who, "result": [span(0, 5, name)]} for who, name in ((1, "Dog"), (4, "Cat"), (5, "Cat"))]
    (merged,) = project.pipeline.merge(analysis_of(TEXT, [{"id": 1, "annotations": votes}]).summaries, project.fit)
    assert as_json(merged.result)[0]["value"]["labels"] == ["Cat"]
    assert (merged.verdict.doubted, merged.verdict.differs_from_majority) == (True, False)
