"""The voter forecast: a `Crowd` fitted to how often two, three and four votes are alike."""

import numpy as np
from msgspec.structs import replace

from labelquorum.stats.arrays import Floats, Ints
from labelquorum.stats.figures import Forecast, ForecastPoint
from labelquorum.stats.grouping import median, sums
from labelquorum.stats.intervals import NO_OVERLAP, ROUNDING
from labelquorum.stats.tally import Tally
from labelquorum.stats.verdicts import plain_vote
from labelquorum.stats.voting import MAX_RIVALS, MAX_VOTERS, Crowd

GUESSWORK = 0.4
"""The part of all disagreement that is put down to half-blind units where too few votes hide them.

Real annotators err on the same units, and 0 promises far too much. `benchmarks/forecast.py` chose the value.
"""

_MIN_UNITS = 10  # fewer say nothing of a share
_CURVE_VOTERS = 15  # the curve is flat by then; it goes further if the project or the target does
_HALF_BLIND_GRID = np.linspace(0, 0.9, 91)
_GUESSWORK_STEPS = 41
_RIVAL_STEPS = 45
_ASSUMED = "This assumes that a typical share of the items is guesswork."


def forecast(
    tally: Tally,
    gold: Ints | None,
    target: float,
    blind: float | None,
    half_blind: float | None,
    *,
    unmarked: int | None = None,
    options: float | None = None,
    guesswork: float = GUESSWORK,
) -> Forecast:
    """`blind` and `half_blind` are the lead's assumptions; None asks for an estimate where the data allows one.

    `unmarked` is the class for "did not give this object or label". Units that everyone left so are not counted, unless
    gold has them: their number is arbitrary, and on a long list of labels they would meet any target by themselves.
    `options` is the typical number of classes on offer, where they differ between tasks.
    """
    seen, missed = tally, 0.0
    if unmarked is not None:
        marked = tally.per_unit(tally.code != unmarked) > 0
        seen = tally.only(marked)
        missed = _miss_rate(seen, unmarked)
        if gold is not None:
            gold = np.where(marked | (gold != unmarked), gold, -1)
    units = int(seen.pairable.sum())
    if units < _MIN_UNITS:
        reason = f"It takes {_MIN_UNITS} items with two votes or more, and there are {units}."
        return Forecast(target=target, reason=reason if tally.pairable.any() else NO_OVERLAP)
    if (blind or 0) + (half_blind or 0) > 1:
        return Forecast(target=target, reason="blind_share and half_blind_share add up to more than 1. Lower one.")
    depth = min(4, int(median(seen.size[seen.pairable])))
    fitted = _fit(seen, missed, depth, half_blind, blind or 0.0, guesswork, options)
    crowds = [replace(crowd, blind=blind or 0.0) for crowd in fitted]
    known = 0 if gold is None else int((gold >= 0).sum())
    crowd, by_gold = crowds[0], ""
    if gold is not None and known >= _MIN_UNITS:
        crowd, by_gold = _match_gold(crowds, tally, gold, blind), f"judging by {known:,} with gold"
    if blind is not None:
        on_blind = f"Everyone is wrong on {blind:.1%} of the items, as the settings say."
    elif by_gold:
        on_blind = f"The crowd is wrong together on {crowd.blind:.1%} of the items, {by_gold}."
    else:
        on_blind = "No item is taken to fool everyone. Only gold can show those, and they would lower the curve."
    if half_blind is not None:
        source = "as the settings say"
    elif crowd.half_blind < crowds[0].half_blind:
        source = by_gold
    elif depth == 4:
        source = "judging by those with four votes or more"
    else:
        source = (
            f"assuming that such items cause {guesswork:.0%} of the disagreement, which is typical of public crowd "
            "data. Measuring it takes four votes per item; half_blind_share sets it"
        )
    notes = [
        "Voters are alike and independent, and the class with the most votes wins.",
        on_blind,
        f"Everyone guesses on {crowd.half_blind:.1%} of the items, {source}.",
    ]
    if round(crowd.rivals, 1) > 1:
        notes.append(f"Wrong votes spread as if over {crowd.rivals:.1f} other classes.")
    if unmarked is not None:
        notes.append("An item is an object or label that somebody gave, or that everyone may have missed by chance.")
    outlook = project(crowd, target, float(tally.size[tally.size > 0].mean()), tuple(notes))
    if half_blind is None and depth < 4 and crowd.half_blind and not by_gold:  # the sentence is also shown alone
        return replace(outlook, sentence=f"{outlook.sentence} {_ASSUMED}")
    return outlook


def project(crowd: Crowd, target: float, voters_now: float | None = None, notes: tuple[str, ...] = ()) -> Forecast:
    """The curve of a known crowd, its ceiling, and the voters that the target takes."""
    exact = [crowd.overall(learnt) for learnt in crowd.learnt().tolist()]
    needed = next((n for n in range(1, MAX_VOTERS + 1) if exact[n] >= target - ROUNDING), None)
    if target >= crowd.ceiling > exact[1] + ROUNDING:  # a limit is approached, never reached
        needed = None
    if needed is not None:
        voters = "1 annotator per task is" if needed == 1 else f"{needed} annotators per task are"
        sentence = f"{voters} forecast to reach {target:.1%} accuracy by plain vote."
    elif crowd.ceiling > target:
        sentence = f"It would take more than {MAX_VOTERS} annotators per task to reach {target:.1%} accuracy."
    else:
        sentence = (
            f"No number of annotators reaches {target:.1%} accuracy: a plain vote levels off at {crowd.ceiling:.1%}."
        )
    last = min(MAX_VOTERS, max(_CURVE_VOTERS, needed or 0, int(voters_now or 0) + 1))
    return Forecast(
        curve=tuple(ForecastPoint(n, exact[n], crowd.normal(n)) for n in range(1, last + 1)),
        voters_now=voters_now,
        ceiling=crowd.ceiling,
        target=target,
        voters_needed=needed,
        voter_accuracy=crowd.accuracy,
        blind_share=crowd.blind,
        half_blind_share=crowd.half_blind,
        assumptions=notes,
        sentence=sentence,
    )


def _miss_rate(tally: Tally, unmarked: int) -> float:
    """The chance that a second annotator leaves out what a first one gave. Past a half, it was hardly there to miss."""
    paired = tally.without_lone_votes()
    given = paired.per_unit(paired.count * (paired.code != unmarked))
    return min(0.5, float(given @ ((paired.size - given) / (paired.size - 1)) / max(given.sum(), 1)))


def _alike(tally: Tally, missed: float, votes: int, least: int) -> float:
    """How often so many votes are equal, on units with `least` votes, counting those that all missed by chance."""
    deep = tally.size >= least
    unseen = float((1 / (1 - missed ** tally.size[deep]) - 1).sum())
    return float((tally.alike(votes)[deep].sum() + unseen) / (deep.sum() + unseen))


def _fit(
    tally: Tally,
    missed: float,
    depth: int,
    half_blind: float | None,
    blind: float,
    guesswork: float,
    options: float | None,
) -> list[Crowd]:
    """The crowd that fits best, then the best for each smaller half-blind share that is open to choice.

    Pairs of votes give the accuracy, triples the rivals, and fours the half-blind share:
    k votes are alike with chance (1 - h) (p^k + q^k / r^(k-1)) + h / (r + 1)^(k-1).
    Without fours, h is such that half-blind units cause the part `guesswork` of the disagreement.
    """
    shares = sums(tally.code, tally.count) / tally.count.sum()
    most_rivals = np.clip(np.minimum(np.count_nonzero(shares), options or np.inf) - 1, 1, MAX_RIVALS)
    if depth > 2:
        rivals = 1 / np.linspace(1, 1 / most_rivals, _RIVAL_STEPS)
    else:  # pairs cannot show how wrong votes spread, so the effective number of classes stands in
        rivals = np.clip([1 / (shares @ shares) - 1], 1, most_rivals)
    agreement = _alike(tally, missed, 2, 2)
    if half_blind is not None:
        h, r = np.meshgrid([half_blind], rivals.round(9), indexing="ij")
    elif depth == 4:
        h, r = np.meshgrid(_HALF_BLIND_GRID[1 - blind >= _HALF_BLIND_GRID], rivals.round(9), indexing="ij")
    else:  # two guesses differ with chance r / (r + 1)
        part, r = np.meshgrid(np.linspace(0, guesswork, _GUESSWORK_STEPS), rivals.round(9), indexing="ij")
        h = np.minimum(part * np.minimum((1 - agreement) * (r + 1) / r, 1), 1 - blind)
    p = _accuracy(_alike(tally, missed, 2, depth), h, r)
    misfit = np.zeros(h.shape)
    for k in range(2, depth + 1):
        alike = (1 - h) * (p**k + (1 - p) ** k / r ** (k - 1)) + h / (r + 1) ** (k - 1)
        misfit += (alike - _alike(tally, missed, k, depth)) ** 2
    misfit = misfit.round(14)
    p, best = _accuracy(agreement, h, r), misfit.argmin(axis=1)
    first = int(misfit.min(axis=1).argmin()) if depth == 4 else len(h) - 1
    return [
        Crowd(accuracy=float(p[i, j]), rivals=float(r[i, j]), half_blind=float(h[i, j]))
        for i, j in zip(range(first, -1, -1), best[first::-1], strict=True)
    ]


def _accuracy(agreement: float, h: Floats, r: Floats) -> Floats:
    """The root above chance of agreement = (1 - h) (p^2 + q^2 / r) + h / (r + 1)."""
    chance = 1 / (r + 1)
    skill = np.clip((agreement - chance) / (1 - chance) / np.maximum(1 - h, ROUNDING), 0, 1)
    return np.minimum(chance + (1 - chance) * np.sqrt(skill), 1.0)


def _match_gold(crowds: list[Crowd], tally: Tally, gold: Ints, blind: float | None) -> Crowd:
    """The first crowd that would score on the gold units what a plain vote did, with any excess put down as blind.

    Units that are merely hard look half-blind, so a vote that beats the best-fitting crowd calls for a later one.
    A `blind` share that the lead gave stays.
    """
    known = gold >= 0
    unit, said, weight = plain_vote(tally)
    scored = weight[said == gold[unit]].sum() / known.sum()
    voters = np.bincount(np.clip(tally.size[known].astype(np.int64), 1, MAX_VOTERS), minlength=MAX_VOTERS + 1)
    for crowd in crowds:
        learnt = float(crowd.learnt() @ voters / voters.sum())
        if crowd.overall(learnt) >= scored:
            break
    if blind is not None:
        return crowd
    return replace(crowd, blind=float(np.clip((crowd.overall(learnt) - scored) / learnt, 0, 1 - crowd.half_blind)))
