"""Ranges of time that people divide and label in different ways."""

import random
from itertools import accumulate, pairwise

import pytest

from tests.support.pipeline import analysis_of, as_json, task_with
from tests.support.regions import Vote, span
from tests.support.simulated import CASES, LABELS, result, view

AUDIO = CASES["audio spans"].config


def segments(*ends, label="Cat", channel=0):
    return [span(start, end, label, channel=channel) for start, end in pairwise(ends)]


def ranges(vote):
    return [(value["start"], value["end"], *value["labels"]) for value in vote.values if "labels" in value]


def ends(vote):
    return [one[:2] for one in ranges(vote)]


def test_a_minute_in_one_two_and_six_segments_is_covered_once():
    two = segments(0, 29.8) + segments(30, 60)
    six = [one for start in range(0, 60, 10) for one in segments(start, start + 9.8)]
    assert ends(Vote(AUDIO, segments(0, 60), two, six)) == [(0, 29.8), (29.8, 60)]


@pytest.mark.parametrize(
    ("cuts", "expected"),
    [
        ([[30], [], []], []),
        ([[], [30], [8, 17, 24, 41, 52]], []),
        ([[30], [30.4], []], [30]),
        ([[20], [30], [40]], [30]),
        ([[20], [20, 40], [40]], [20, 40]),
        ([[30], [10, 30, 45], []], [30]),
    ],
)
def test_a_cut_is_made_where_most_voters_make_it(cuts, expected):
    vote = Vote(AUDIO, *[segments(0, *own, 60) for own in cuts])
    assert ends(vote) == list(pairwise([0, *expected, 60]))


def test_a_cut_that_one_of_two_made_is_a_doubted_tie():
    vote = Vote(AUDIO, segments(0, 60), segments(0, 30, 60))
    assert (ends(vote), vote.verdict.tie, vote.verdict.doubted) == ([(0, 60)], True, True)


def test_a_pause_stays_if_most_left_it_but_not_if_one_stops_early_and_another_starts_late():
    paused = segments(0, 28) + segments(32, 60)
    assert ends(Vote(AUDIO, paused, paused, segments(0, 60))) == [(0, 28), (32, 60)]
    assert ends(Vote(AUDIO, segments(0, 28), segments(32, 60), segments(0, 60))) == [(0, 60)]


@pytest.mark.parametrize("turns", [(10, 11), (9, 10, 12), (9, 10, 12, 14)])
def test_speakers_who_take_turns_meet_without_gap_or_overlap(turns):
    (_, end, first), (start, _, second) = ranges(
        Vote(AUDIO, *[segments(0, turn) + segments(turn, 20, label="Dog") for turn in turns])
    )
    assert (first, second, start) == ("Cat", "Dog", end)
    assert turns[0] < end < turns[-1]


@pytest.mark.parametrize("second", ["Dog", "Cat"])
def test_speakers_overlap_if_most_heard_that(second):
    overlapping, in_turn = (segments(0, end) + segments(start, 20, label=second) for end, start in ((12, 8), (10, 10)))
    assert ends(Vote(AUDIO, overlapping, overlapping, in_turn)) == [(0, 12), (8, 20)]
    assert ends(Vote(AUDIO, overlapping, in_turn, in_turn)) == [(0, 10), (10, 20)]


def test_an_interjection_that_most_heard_divides_the_turn_around_it():
    heard = segments(0, 10) + segments(10, 12, label="Dog") + segments(12, 20)
    assert ranges(Vote(AUDIO, heard, heard, segments(0, 20))) == [(0, 10, "Cat"), (10, 12, "Dog"), (12, 20, "Cat")]


def test_time_that_all_marked_with_different_labels_stands_and_is_doubted():
    vote = Vote(AUDIO, *[segments(0, 10, label=label) for label in ("Cat", "Dog", "Bird")])
    assert (ends(vote), vote.verdict.doubted) == ([(0, 10)], True)


def test_channels_are_cut_apart():
    both = segments(0, 30, 60) + segments(0, 60, channel=1)
    vote = Vote(AUDIO, both, both, segments(0, 60) + segments(0, 30, 60, channel=1))
    assert [(v["channel"], v["start"], v["end"]) for v in vote.values] == [(0, 0, 30), (0, 30, 60), (1, 0, 60)]


def test_an_instant_within_a_range_does_not_cut_it():
    marked = segments(0, 60) + segments(30, 30)
    assert ends(Vote(AUDIO, marked, marked, segments(0, 60))) == [(0, 60), (30, 30)]


def test_costs_move_the_label_of_a_range():
    votes = segments(0, 10), segments(0, 10), segments(0, 10, label="Dog")
    assert ranges(Vote(AUDIO, *votes, costs={"c": {"Dog": 1000}})) == [(0, 10, "Dog")]


@pytest.mark.parametrize(("wholes", "expected"), [(2, ["good morning"]), (1, ["good", "morning"])])
def test_a_segment_gets_the_transcripts_of_those_who_drew_it(wholes, expected):
    config = view(
        "audio", f'<Labels name="c" toName="o">{LABELS}</Labels><TextArea name="t" toName="o" perRegion="true"/>'
    )

    def spoken(regions, *lines):
        said = zip(regions, lines, strict=True)
        return regions + [result("textarea", one["value"] | {"text": [line]}, one["id"], "t") for one, line in said]

    whole, halves = spoken(segments(0, 4), "good morning"), spoken(segments(0, 2, 4), "good", "morning")
    vote = Vote(config, *[whole] * wholes, *[halves] * (3 - wholes))
    assert [line for value in vote.values for line in value.get("text", ())] == expected
    assert vote.analysis.merged[1].questions["t"].agreement == 1


def test_a_series_takes_each_end_as_somebody_wrote_it():
    def days(first, last):
        return [span(f"2026-03-{first:02}", f"2026-03-{last:02}", tag="timeserieslabels", instant=False)]

    (value,) = Vote(CASES["series spans"].config, days(1, 20), days(3, 24), days(4, 22)).values
    assert value == days(3, 22)[0]["value"]


def test_a_timeline_region_with_two_ranges_does_not_cover_the_frames_between():
    def frames(*pairs):
        return [
            result("timelinelabels", {"ranges": [{"start": a, "end": b} for a, b in pairs], "timelinelabels": ["Cat"]})
        ]

    vote = Vote(CASES["timeline spans"].config, frames((1, 5), (20, 25)), frames((1, 5), (20, 25)), frames((1, 25)))
    assert [value["ranges"] for value in vote.values] == [[{"start": 1, "end": 5}], [{"start": 20, "end": 25}]]


def test_an_annotator_who_always_starts_early_does_not_pull_the_start():
    rng = random.Random(0)

    def task(number):
        team = rng.sample(range(1, 7), 2)
        votes = [{"completed_by": who, "result": segments(10 - (who == 1) + rng.gauss(0, 0.02), 20)} for who in team]
        return task_with() | {"id": number, "annotations": votes}

    merged = analysis_of(AUDIO, [task(number) for number in range(200)]).merged.values()
    assert min(as_json(one.result)[0]["value"]["start"] for one in merged) > 9.85  # the middle of two votes is 9.5


@pytest.mark.parametrize("voters", [2, 3, 5])
def test_adjacent_segments_whose_ends_were_each_set_by_hand_leave_no_sliver_and_no_doubt(voters):
    rng = random.Random(voters)

    def task(number):
        true = [
            (*pair, rng.choice(["Cat", "Dog"])) for pair in pairwise(accumulate(rng.uniform(1, 8) for _ in range(9)))
        ]
        votes = [[span(rng.gauss(a, 0.1), rng.gauss(b, 0.1), label) for a, b, label in true] for _ in range(voters)]
        return task_with(*votes) | {"id": number}

    merged = analysis_of(AUDIO, [task(number) for number in range(30)]).merged.values()
    assert {(len(one.result), one.verdict.doubted) for one in merged} == {(8, False)}
