"""Several voting models as one voter.

Models share their mistakes far more than people do. Counted one by one they would outvote a small team, and their
agreement with each other would pass for skill.
"""

from collections.abc import Sequence
from itertools import combinations

from msgspec import Raw
from msgspec.structs import replace

from labelquorum.answers.protocol import Scene
from labelquorum.pipeline.form import Form
from labelquorum.pipeline.items import read_answer
from labelquorum.results.ballots import MODEL, Ballot, Cast, controls_in
from labelquorum.results.model import Result

PANEL = "panel of models"

# Sums in another order differ by far less than this many digits.
_DIGITS = 9


def with_panel(casts: list[Cast], versions: Sequence[str], form: Form, data: Raw) -> list[Cast]:
    """Beside people, the models cast one vote: the prediction most like the others, or the first listed of equals.

    The next in likeness fill in the controls that it does not answer. Each model is then scored against the consensus.
    """
    by_name = {ballot.name: results for ballot, results in casts if ballot.role == "vote"}
    models = {name: by_name[name] for version in versions if (name := MODEL + version) in by_name}
    if not models or len(models) == len(by_name):
        return casts
    answers = {name: _answers(results, form, data) for name, results in models.items()}
    likeness = dict.fromkeys(models, 0.0)
    for first, second in combinations(models, 2):
        for key in sorted(answers[first].keys() & answers[second].keys()):
            similarity = form.direct[key[0]].kind.similarity(answers[first][key], answers[second][key])
            likeness[first] += similarity
            likeness[second] += similarity
    joint: list[Result] = []
    for name in sorted(models, key=lambda name: -round(likeness[name], _DIGITS)):
        if not joint and not models[name]:
            break
        answered = {result.from_name for result in joint}
        joint += [result for result in models[name] if result.from_name not in answered]
    scored = [(replace(b, role="model") if b.name in models else b, results) for b, results in casts]
    return [*scored, (Ballot(PANEL, "vote", covers=controls_in(joint)), tuple(joint))]


def _answers(results: Sequence[Result], form: Form, data: Raw) -> dict[tuple[str, int], object]:
    """By question and image."""
    scene, answers = Scene(data), {}
    routed = form.route(results, scene)
    for name, question in form.direct.items():
        given = routed.get(name, ())
        for image in {result.item_index or 0 for result in given} if results else (0,):
            answers[name, image] = read_answer(question, [r for r in given if (r.item_index or 0) == image], scene)
    return {key: answer for key, answer in answers.items() if answer is not None}
