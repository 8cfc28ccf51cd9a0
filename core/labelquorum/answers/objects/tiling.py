"""The choice of objects that cover a divided place once."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from labelquorum.answers.objects.divisions import Divisions, components
from labelquorum.answers.objects.marks import Marks, Tiling
from labelquorum.stats.arrays import Floats

# Sums in another order differ by far less than this many digits.
_DIGITS = 9


def choose_tiling(divisions: Divisions, marks: Marks, area: Floats) -> Tiling:
    """What most voters drew stands. Each part that is left takes the reading of its most central voter.

    Objects that most voters left bare are not chosen, and are left to the model unless a chosen one is in their way.
    """
    places = _Places(divisions, marks, area)
    rivals, most = places.rivals, marks.voters // 2
    disputed = [index for index in sorted(places.regions) if rivals[index]]
    support = np.bincount(marks.object)
    won = {index for index in disputed if support[index] > most}
    free = {i for i in disputed if i not in won and won.isdisjoint(rivals[i]) and len(places.covering(i)) > most}
    chosen: set[int] = set()
    for part in components(sorted(free), {index: rivals[index] & free for index in free}):
        chosen |= places.central_reading(part, won)
    won |= chosen
    lost = {rival for index in won for rival in rivals[index]} - won
    level = {index for index in chosen if 2 * places.opposition(index, won) >= marks.voters}
    level.update(rival for index in lost if places.left_bare(index, won) > most for rival in rivals[index] & won)
    return Tiling(tuple(sorted(won)), tuple(sorted(lost)), tuple(sorted(level)), divisions.slip)


class _Places:
    """The objects of an item's divided places."""

    def __init__(self, divisions: Divisions, marks: Marks, area: Floats) -> None:
        self._graph, self._area = divisions.graph, area.tolist()
        self._voter: list[int] = marks.voter.tolist()
        self._object: list[int] = marks.object.tolist()
        self.regions: dict[int, list[int]] = defaultdict(list)
        for place in divisions.places:
            for region in place:
                self.regions[self._object[region]].append(region)
        self._met = {index: {b for a in own for b in self._graph[a]} - set(own) for index, own in self.regions.items()}
        """The regions of other objects that share a piece with each."""
        self.rivals = {index: {self._object[region] for region in met} for index, met in self._met.items()}

    def covering(self, index: int) -> set[int]:
        """The voters who marked the object or a rival."""
        return self._voters(self.regions[index]) | self._voters(self._met[index])

    def central_reading(self, part: list[int], standing: set[int]) -> set[int]:
        """One voter's objects of the `part`, with those of others where that voter has none.

        A voter with a region that reaches from here into a `standing` object has no whole reading, and comes last.
        """
        around = {region for index in part for region in self._met[index]}
        cut_off = Counter(self._voter[r] for r in around if not standing.isdisjoint(self.rivals[self._object[r]]))
        distance = {index: self._distance(index) for index in part}
        ranked = sorted(part, key=lambda index: (-len(self.regions[index]), distance[index], index))
        readings = []
        for voter in self._voters(region for index in part for region in self.regions[index]):
            reading: set[int] = set()
            for index in [i for i in ranked if voter in self._voters(self.regions[i])] + ranked:
                if reading.isdisjoint(self.rivals[index]):
                    reading.add(index)
            own = sorted(reading)
            likeness = round(sum(map(self._likeness, own)) / len(own), _DIGITS)
            readings.append((cut_off[voter], sum(distance[index] for index in own), len(own), -likeness, own))
        return set(min(readings)[-1])

    def opposition(self, index: int, won: set[int]) -> int:
        """How many voters divide the object, or join it to the neighbour to which most do."""
        met = self._met[index]
        dividing = {voter for voter, count in Counter(self._voter[region] for region in met).items() if count > 1}
        beside = {other for region in met for other in self.rivals[self._object[region]] & won} - {index}
        return max([len(dividing | self._voters(met & self._met[other])) for other in beside], default=len(dividing))

    def left_bare(self, index: int, won: set[int]) -> int:
        """How many voters cover a piece of a lost object that no won object holds, as far as their regions tell."""
        beaten_by = self.rivals[index] & won
        sharing = [rival for rival in self.rivals[index] - won if beaten_by.isdisjoint(self.rivals[rival])]
        return len(self._voters(region for other in (index, *sharing) for region in self.regions[other]))

    def _voters(self, regions: Iterable[int]) -> set[int]:
        return {self._voter[region] for region in regions}

    def _distance(self, index: int) -> int:
        """The object's share in the number of cuts and joins that turn a reading into each voter's, less a constant.

        Two readings with m and n regions that make p pieces together are (p - m) + (p - n) such steps apart.
        """
        return 2 * (len(self.regions[index]) + len(self._met[index])) - len(self.covering(index))

    def _likeness(self, index: int) -> float:
        """The sum of the squared IoU of one of its regions with the others' regions, on average."""
        own, area = self.regions[index], self._area
        ious = [common / (area[a] + area[b] - common) for a in own for b, common in self._graph[a].items()]
        return float(sum(iou**2 for iou in ious) / len(own))
