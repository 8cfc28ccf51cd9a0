"""The weighted vote on aligned transcripts: first on the words, then on their case and the punctuation between them."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from labelquorum.answers.text.words import ENTRY_BREAK, Entries, Text

# People leave a word out far more often than they make one up, so silence is the weaker evidence.
_SILENCE = 0.7
# What it costs, in average votes, to put two words side by side as nobody did. It is more than a word of two votes
# gains over silence.
_NEW_NEIGHBOURS = 0.35
# Sums of the same weights in another order differ by rounding.
_DIGITS = 9

_Step = tuple[int, str]
"""A column of the alignment, and one reading of it."""
_START: _Step = (-1, "")
_Use = tuple[int, int, _Step]
"""A voter who gave a reading, its position in their text, and their reading before it."""
_Column = dict[str, list[_Use]]


class Transcript(Struct, frozen=True, gc=False):
    entries: Entries
    keys: list[str]
    score: float
    """The expected share of right words."""
    tie: bool
    """On some word, the two leading readings had equally many votes."""
    differs_from_majority: bool


def vote(texts: Sequence[Text], places: Sequence[Sequence[int]], weights: Sequence[float], doubt: float) -> Transcript:
    """`places` comes from `align`. `doubt` is the weight of a reading that nobody gave."""
    columns: list[_Column] = [{} for _ in range(max(own[-1] for own in places) + 1)]
    paths = [list(zip(own, text.keys, strict=True)) for text, own in zip(texts, places, strict=True)]
    for voter, path in enumerate(paths):
        for position, ((place, key), before) in enumerate(zip(path, [_START, *path], strict=False)):
            columns[place].setdefault(key, []).append((voter, position, before))
    total, supports = sum(weights), []
    for column in columns:
        support = {key: sum([weights[use[0]] for use in uses]) for key, uses in column.items()}
        support[""] = _SILENCE * (total - sum(support.values()))
        supports.append(support)

    common = max(paths, key=paths.count)
    cost = _NEW_NEIGHBOURS * total / len(texts)
    chosen = common if 2 * paths.count(common) > len(paths) else _best_path(columns, supports, paths, cost)
    errors, tie, differs, keys = 0.0, False, False, dict(chosen)
    for place, (column, support) in enumerate(zip(columns, supports, strict=True)):
        key = keys.get(place, "")
        # Squared shares lie between plain shares and a posterior that takes errors for independent.
        errors += 1 - support[key] ** 2 / (sum([weight**2 for weight in support.values()]) + doubt**2)
        if len(column.get(key, ())) < len(texts):
            counts = {reading: len(uses) for reading, uses in column.items()}
            counts[""] = len(texts) - sum(counts.values())
            *_, second, first = sorted(counts.values())
            tie |= first == second
            differs |= counts[key] < first
    entries = _spelt(chosen, columns, texts, weights)
    return Transcript(entries, list(keys.values()), max(0.0, 1 - errors / len(keys)), tie, differs)


def _best_path(
    columns: Sequence[_Column], supports: Sequence[dict[str, float]], paths: Sequence[Sequence[_Step]], cost: float
) -> list[_Step]:
    """The readings with the most weight, by Viterbi's method. Neighbours that no vote has side by side have a `cost`.

    A vote on each column alone would make "can cannot" of "can not" and "cannot". Of equal paths the longer is taken.
    """
    best: dict[_Step, tuple[float, int, _Step]] = {_START: (0.0, 0, _START)}

    def rank(step: _Step) -> tuple[float, int, _Step]:
        return round(best[step][0], _DIGITS), best[step][1], step

    def follow(neighbours: set[_Step], leader: _Step) -> tuple[float, int, _Step]:
        """The best way to go on from one of the neighbours, or else from the best reading so far."""
        before = leader if leader in neighbours else max(neighbours, key=rank)
        if before != leader and round(best[leader][0] - cost - best[before][0], _DIGITS) > 0:
            return best[leader][0] - cost, best[leader][1], leader
        return *best[before][:2], before

    leader = _START
    for place, (column, support) in enumerate(zip(columns, supports, strict=True)):
        for key, uses in column.items():
            weight, letters, before = follow({use[2] for use in uses}, leader)
            best[place, key] = weight + support[key] - support[""], letters + len(key), before
        leader = max([leader, *((place, key) for key in column)], key=rank)
    ends = {path[-1] for path in paths}
    chosen = [max(ends, key=rank) if leader == _START else follow(ends, leader)[2]]
    while (before := best[chosen[-1]][2]) != _START:
        chosen.append(before)
    return chosen[::-1]


def _spelt(
    chosen: Sequence[_Step], columns: Sequence[_Column], texts: Sequence[Text], weights: Sequence[float]
) -> Entries:
    """Each word as its voters spelt it, after what those who gave both words put between it and the one before."""
    pieces: list[str] = []
    for (place, key), last in zip(chosen, [_START, *chosen], strict=False):
        uses = columns[place][key]
        beside = [use for use in uses if use[2] == last] or [use for use in uses if use[1] and last != _START]
        pieces.append(
            _winner([(texts[v].gaps[at], v) for v, at, _ in beside], weights) if beside else " " * bool(pieces)
        )
        pieces.append(_winner([(texts[v].words[at], v) for v, at, _ in uses], weights))
    if endings := [(texts[v].gaps[-1], v) for v, at, _ in uses if at == len(texts[v].keys) - 1]:
        pieces.append(_winner(endings, weights))
    return tuple("".join(pieces).split(ENTRY_BREAK))


def _winner(given: Iterable[tuple[str, int]], weights: Sequence[float]) -> str:
    """Of forms with their voters. Between equals, the longer and then capitals: whoever typed them took more care."""
    support: dict[str, float] = {}
    for form, voter in given:
        support[form] = support.get(form, 0.0) + weights[voter]
    if len(support) == 1:
        return form
    return min(support, key=lambda form: (-round(support[form], _DIGITS), -len(form), form))
