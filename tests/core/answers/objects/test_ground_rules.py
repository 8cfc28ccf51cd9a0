"""The ground rules on simulated messy votes, for boxes, points, spans of text and ranges of time."""

import random
from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest

from tests.support.pipeline import analysis_of, as_json
from tests.support.regions import BOXES, box, point, span
from tests.support.simulated import CASES, NAMES, result

pytestmark = pytest.mark.parametrize("seed", range(3))


def project(config, seed, scene, tasks=60):
    """Each task's votes, consensus and verdict. `scene` makes up a task, and returns what draws one vote on it."""
    rng, given = random.Random(seed), []
    for _ in range(tasks):
        draw = scene(rng)
        team = rng.sample(range(1, 7), rng.choice([1, 2, 2, 3, 3, 3, 4, 5]))
        given.append({who: [one | {"id": f"r{n}"} for n, one in enumerate(draw())] for who in team})

    def merged(arrange):
        export = [
            {
                "id": n,
                "annotations": arrange([{"completed_by": who, "result": arrange(own)} for who, own in votes.items()]),
            }
            for n, votes in enumerate(given)
        ]
        return analysis_of(config, export).merged

    forwards, backwards = merged(list), merged(lambda entries: entries[::-1])
    for number, votes in enumerate(given):
        values, again = ([one["value"] for one in as_json(run[number].result)] for run in (forwards, backwards))
        assert values == again
        yield [[one["value"] for one in own] for own in votes.values()], values, forwards[number].verdict


def label(rng, true):
    return true if rng.random() < 0.8 else rng.choice(NAMES)


def boxes_in_cells(rng):
    """One thing in each cell of a row, which a voter may miss, draw whole, or draw in two to four strips."""
    things = [(cell, rng.choice(NAMES), rng.random(), rng.choice([0, 0.3])) for cell in range(4)]

    def draw():
        for cell, true, dividing, missing in things:
            if rng.random() >= missing:
                count = rng.randint(2, 4) if rng.random() < dividing else 1
                edges = [
                    25 * cell + 1 + 22 * (step + rng.uniform(-0.1, 0.1) * (0 < step < count)) / count
                    for step in range(count + 1)
                ]
                for left, right in pairwise(edges):
                    yield box(left, 40 + rng.gauss(0, 0.2), right - left, 20, labels=[label(rng, true)])

    return draw


def test_boxes_hold_one_reading_of_a_place_and_lose_none(seed):
    def cover(values):
        across = np.arange(0.05, 100, 0.1).reshape(4, -1)
        return sum(((v["x"] <= across) & (across < v["x"] + v["width"]) for v in values), np.zeros(across.shape))

    lost = []
    for votes, values, verdict in project(BOXES, seed, boxes_in_cells):
        ours, theirs = cover(values), np.array([cover(vote) for vote in votes])
        for cell in np.flatnonzero(2 * theirs.any(axis=2).sum(axis=0) > len(votes)):
            if np.mean(ours[cell, theirs[:, cell].any(axis=0)] == 0) > 0.02:
                lost.append(verdict.doubted)
        for one, other in combinations(values, 2):
            common = min(v["x"] + v["width"] for v in (one, other)) - max(one["x"], other["x"])
            assert common <= 0.1 * min(one["width"], other["width"])
    assert lost in ([], [True])


def test_turned_boxes_stay_in_the_image_if_all_votes_do(seed):
    def corners(value):
        turn = np.exp(1j * np.radians(value["rotation"]))
        sides = np.array([0, value["width"], 1j * value["height"], value["width"] + 1j * value["height"]])
        at = value["x"] + 1j * value["y"] + turn * sides
        return np.r_[at.real, at.imag]

    def against_the_edge(rng):
        def draw():
            one = box(0, 40, rng.uniform(20, 30), rng.uniform(20, 30), rng.uniform(-20, 20) % 360, size=(100, 100))
            one["value"]["x"] -= float(corners(one["value"])[:4].min())
            return [one]

        return draw

    for _, values, _ in project(BOXES, seed, against_the_edge):
        assert min(corners(value).min() for value in values) > -1e-6


def test_no_label_is_used_more_often_than_the_form_allows(seed):
    def two_of_each(rng):
        return lambda: [
            box(20 * slot, 5, labels=[name]) for slot, name in zip(rng.sample(range(5), 4), NAMES[:2] * 2, strict=True)
        ]

    for _, values, _ in project(BOXES.replace('name="c"', 'name="c" maxUsages="2"'), seed, two_of_each):
        assert max(Counter(value["rectanglelabels"][0] for value in values).values()) <= 2


def poses(rng):
    joints = {f"joint {n}": (rng.uniform(20, 80), rng.uniform(20, 80)) for n in range(6)}

    def draw():
        names = list(joints)
        if rng.random() < 0.2:
            names[:2] = names[1::-1]
        for name, (x, y) in zip(names, joints.values(), strict=True):
            spread = 10 if rng.random() < 0.15 else 0.5
            if rng.random() < 0.9:
                yield point(
                    *np.clip([rng.gauss(x, spread), rng.gauss(y, spread)], 0, 100).tolist(), name, size=(500, 500)
                )

    return draw


def test_each_joint_is_placed_once_and_near_a_vote(seed):
    for votes, values, verdict in project(CASES["points"].config, seed, poses):
        given = [value for vote in votes for value in vote]
        ours = Counter(value["keypointlabels"][0] for value in values)
        assert set(ours.values()) <= {1}
        for name, count in Counter(value["keypointlabels"][0] for value in given).items():
            assert 2 * count <= len(votes) or name in ours or verdict.doubted
        for value in values:
            assert min(np.hypot(value["x"] - one["x"], value["y"] - one["y"]) for one in given) < 4


def stretches(rng, length, overlapping):
    """Makes votes of (start, end, label) that shift, join, divide, relabel and miss the true ones."""
    edges = sorted(rng.sample(range(length), 7))
    true = [(a, b, rng.choice(NAMES[:2])) for a, b in pairwise(edges) if rng.random() < 0.8]
    extra = [(a, min(length, a + rng.randint(1, 30)), rng.choice(NAMES)) for a in rng.sample(range(length), 2)]
    shift = rng.choice([0, 1, 4])

    def draw():
        moved = {edge: min(length, max(0, edge + rng.randint(-shift, shift))) for edge in edges}
        own = []
        for a, b, name in true:
            start, end, chance = max([moved[a], *[one[1] for one in own]]), moved[b], rng.random()
            if start >= end or chance < 0.1:
                continue
            if chance < 0.25 and own:
                own[-1] = (own[-1][0], end, own[-1][2])
            elif chance < 0.4 and end - start > 1:
                middle = rng.randrange(start + 1, end)
                own += [(start, middle, name), (middle, end, label(rng, name))]
            else:
                own.append((start, end, label(rng, name)))
        return own + [one for one in extra if overlapping and rng.random() < 0.5 and one not in own]

    return draw


def depth(given, length, name=None):
    """How many of the (start, end, label) cover each eighth of a step."""
    moments = np.arange(1 / 16 + 1e-4, length, 1 / 8)
    return sum(((a <= moments) & (moments < b) for a, b, own in given if name in (None, own)), np.zeros(len(moments)))


PARAGRAPH = 20
TEXTS = {
    "text spans": (lambda a, b, name: span(a, b, name), lambda v: (v["start"], v["end"], *v["labels"])),
    "paragraph spans": (
        lambda a, b, name: span(
            str(a // PARAGRAPH),
            str((b - 1) // PARAGRAPH),
            name,
            "paragraphlabels",
            startOffset=a % PARAGRAPH,
            endOffset=(b - 1) % PARAGRAPH + 1,
        ),
        lambda v: (
            int(v["start"]) * PARAGRAPH + v["startOffset"],
            int(v["end"]) * PARAGRAPH + v["endOffset"],
            *v["paragraphlabels"],
        ),
    ),
    "hypertext spans": (
        lambda a, b, name: span(
            "/p[1]", "/p[1]", name, "hypertextlabels", startOffset=a, endOffset=b, globalOffsets={"start": a, "end": b}
        ),
        lambda v: (v["startOffset"], v["endOffset"], *v["hypertextlabels"]),
    ),
}
TIMES = {
    "audio spans": (lambda a, b, name: span(a, b, name, channel=0), TEXTS["text spans"][1]),
    "series spans": (
        lambda a, b, name: span(a, b, name, "timeserieslabels", instant=False),
        lambda v: (v["start"], v["end"], *v["timeserieslabels"]),
    ),
    "timeline spans": (
        lambda a, b, name: result("timelinelabels", {"ranges": [{"start": a, "end": b - 1}], "timelinelabels": [name]}),
        lambda v: (v["ranges"][0]["start"], v["ranges"][0]["end"] + 1, *v["timelinelabels"]),
    ),
}


def span_project(form, seed, overlapping):
    write, read = (TEXTS | TIMES)[form]

    def scene(rng):
        draw = stretches(rng, 100, overlapping)
        return lambda: [write(*one) for one in draw()]

    for votes, values, _ in project(CASES[form].config, seed, scene):
        yield [list(map(read, vote)) for vote in votes], list(map(read, values))


@pytest.mark.parametrize("overlapping", [False, True])
@pytest.mark.parametrize("form", TEXTS)
def test_spans_of_text_are_submitted_ones_that_overlap_only_where_a_vote_does(seed, form, overlapping):
    for votes, ours in span_project(form, seed, overlapping):
        counts = Counter(one for vote in votes for one in vote)
        assert {one for one, count in counts.items() if 2 * count > len(votes)} <= set(ours) <= set(counts)
        assert len(set(ours)) == len(ours)
        assert not np.any((depth(ours, 100) > 1) & (np.max([depth(vote, 100) for vote in votes], axis=0) < 2))


@pytest.mark.parametrize("overlapping", [False, True])
@pytest.mark.parametrize("form", TIMES)
def test_ranges_keep_the_time_that_most_marked_and_overlap_only_where_a_vote_does(seed, form, overlapping):
    for votes, ours in span_project(form, seed, overlapping):
        covered, theirs = depth(ours, 100), np.array([depth(vote, 100) for vote in votes])
        assert np.all(covered[theirs.all(axis=0)])
        assert not np.any((covered > 1) & (theirs.max(axis=0) < 2))
        for name in NAMES:
            named, given = depth(ours, 100, name), np.sum([depth(vote, 100, name) > 0 for vote in votes], axis=0)
            assert np.all(named[2 * given > len(votes)])
            assert not np.any(named[given == 0])
        if len(votes) == 1:
            assert sorted(ours) == sorted(votes[0])
        if form != "audio spans":
            assert {time for one in ours for time in one[:2]} <= {t for vote in votes for one in vote for t in one[:2]}
