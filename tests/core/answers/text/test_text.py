import json
import random

import pytest

from labelquorum.answers.protocol import MALFORMED
from labelquorum.limits import MAX_TEXT_WORDS
from tests.support.pipeline import analysis_of, task_with

CONFIG = '<View><Audio name="a" value="$audio"/><TextArea name="t" toName="a"/></View>'
LONG = "please pay within two weeks of the date of our invoice"


def task(*votes, number=1):
    entries = ([vote] if isinstance(vote, str) else vote for vote in votes)
    results = ([{"from_name": "t", "to_name": "a", "type": "textarea", "value": {"text": text}}] for text in entries)
    return task_with(*results) | {"id": number}


def text_of(merged):
    return json.loads(bytes(merged.result[0].value))["text"]


def merge(*votes):
    return analysis_of(CONFIG, [task(*votes)]).merged[1]


@pytest.mark.parametrize(
    ("votes", "expected"),
    [
        (("The bat sat, I think.", "The cat sad, I think.", "The cat sat, I thing."), "The cat sat, I think."),
        (("Hello, World!", "Hello, World!", "hello world"), "Hello, World!"),
        (("It sat down.", "It sat.", "It sat."), "It sat."),
        (("um, we go home", "we go back home", "we go back home now"), "we go back home"),
        (("Pay -3.50 now", "Pay 3.50 now", "Pay -3.50 know", "Pay -350 now"), "Pay -3.50 now"),
        (("今天天汽很好。", "今天天气很号。", "金天天气很好。"), "今天天气很好。"),
        (("ねこがすきだす", "ねこはすきです", "ねごがすきです"), "ねこがすきです"),
        (("मुझे किताब दो", "मुझे कीताब दो", "मुझ किताब दो"), "मुझे किताब दो"),
    ],
)
def test_each_word_goes_by_vote_and_keeps_its_case_and_punctuation(votes, expected):
    assert text_of(merge(*votes)) == [expected]


def test_unanimous_votes_come_back_unchanged_whatever_they_hold():
    rng = random.Random(0)
    pieces = [*"aB7 \n\t.,'-?\"猫ก😀\u0301\u00a8\u2028ß", "word", "  "]
    votes = [["".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(rng.randint(1, 3))] for _ in range(500)]
    votes = [vote for vote in votes if "".join(vote).strip()]
    analysis = analysis_of(CONFIG, [task(vote, vote, vote, number=number) for number, vote in enumerate(votes)])
    assert [text_of(merged) for merged in analysis.merged.values()] == votes


def test_entries_are_matched_whatever_their_order():
    merged = merge(["red car", "blue sky", "tree"], ["tree", "red cat", "blue sky"], ["blue sly", "tree", "red car"])
    assert sorted(text_of(merged)) == ["blue sky", "red car", "tree"]
    assert merge(["a b", "c"], ["c", "a b"]).verdict.agreement == 1


def test_case_punctuation_and_unicode_form_are_no_disagreement():
    assert merge("Caf\u00e9, it\u2019s open!", "cafe\u0301 it's  open").verdict.agreement == 1


def test_two_who_disagree_are_a_flagged_tie_with_a_low_score_in_either_order():
    first, second = merge("north", "south"), merge("south", "north")
    assert text_of(first) == text_of(second)
    assert first.verdict.tie
    assert first.verdict.score <= 0.5


def test_votes_with_nothing_in_common_still_give_one_of_the_answers_words():
    assert set(text_of(merge("a", "b c", "d e f"))[0].split()) <= set("abcdef")


@pytest.mark.parametrize("careful", [0, 1])
def test_a_careful_annotator_wins_against_a_careless_one(careful):
    def votes(right, wrong):
        return [right, wrong] if careful == 0 else [wrong, right]

    history = [task(*votes("one two three", "one too tree"), "one two three", number=n) for n in range(2, 20)]
    merged = analysis_of(CONFIG, [task(*votes("go south", "go north")), *history]).merged[1]
    assert text_of(merged) == ["go south"]


def test_blank_text_is_no_vote_and_text_past_the_limit_is_named():
    (summary,) = analysis_of(CONFIG, [task("yes", " ", [], "a " * (MAX_TEXT_WORDS + 1))]).summaries
    assert summary.items["t"][0].voters == ("annotator 1",)
    assert [note.reason for note in summary.left_out] == [MALFORMED]


def test_evidence_has_pairs_and_a_chance_distance_and_says_why_it_has_no_classes():
    analysis = analysis_of(CONFIG, [task("a b", "a c"), task("a d", "a d", number=2)])
    items = [summary.items["t"][0] for summary in analysis.summaries]
    evidence = analysis.pipeline.form.questions["t"].kind.evidence(items, analysis.fit["t"])
    assert (evidence.pairs.similarity.tolist(), evidence.chance_distance) == ([0.5, 1], 0.5)
    assert evidence.classes is None
    assert "no fixed set of classes" in evidence.no_classes_reason


def test_two_spellings_of_one_phrase_are_not_strung_together():
    votes = "we really can not go home today", "we really cannot go home today"
    assert text_of(merge(*votes))[0] in votes


@pytest.mark.parametrize(
    "votes", [("(629) 689-7584", "629-689-7584", "629 689 7584"), ("Chee Wei", "Chen Wei", "CHEN WEI")]
)
def test_a_short_field_is_spelt_as_somebody_typed_it(votes):
    assert text_of(analysis_of(CONFIG, [task(*votes)], read_as={"t": "transcript"}).merged[1])[0] in votes


@pytest.mark.parametrize("reading", ["transcript", "free-text"])
@pytest.mark.parametrize(
    ("votes", "doubted"),
    [
        (("y = 3 * x + 4", "y = 3 * x - 4"), True),
        ((f"{LONG} No. 4471", f"{LONG} No. 4477"), True),
        ((f"{LONG} No. 4471", f"{LONG} No. 4477", f"{LONG} Nr. 4471"), False),
        ((f"{LONG} today", f"{LONG} to day"), False),
    ],
)
def test_a_tie_in_a_short_field_or_on_a_number_is_in_doubt(votes, doubted, reading):
    assert analysis_of(CONFIG, [task(*votes)], read_as={"t": reading}).merged[1].verdict.doubted == doubted
