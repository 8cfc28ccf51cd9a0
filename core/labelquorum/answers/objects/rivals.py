"""The vote between readings of one place, such as one box against two."""

from collections import defaultdict

import numpy as np
from msgspec import Struct

from labelquorum.answers.objects.table import Table
from labelquorum.stats.arrays import Bools, Floats


class Readings(Struct, frozen=True):
    """One entry for each object of a table."""

    won: Bools
    """It is kept, and its rivals are not."""
    lost: Bools
    """A rival is kept in its place."""
    level: Bools
    """It won, but as many voters read the place in another way."""


def choose_readings(table: Table, chance: Floats, kept: Bools) -> Readings:
    """Keep the median reading of each disputed place.

    What most voters marked comes first. Then objects are taken from the largest down, and one is passed over if more
    voters divide it than leave it whole. An object that is not `kept` for its own marks still competes if most voters
    marked it or a rival, so that a place is not lost because they divided it differently.
    """
    smaller: dict[int, list[int]] = defaultdict(list)
    larger: dict[int, list[int]] = defaultdict(list)
    for whole, part in table.rivals.tolist():
        smaller[whole].append(part)
        larger[part].append(whole)
    supporters: dict[int, set[int]] = defaultdict(set)
    regions = np.isin(table.object, table.rivals)
    for index, ballot in zip(table.object[regions].tolist(), table.ballot[regions].tolist(), strict=True):
        supporters[index].add(ballot)

    def voters_of(objects: list[int]) -> set[int]:
        return set().union(*[supporters[index] for index in objects])

    queue = []
    for index, own in supporters.items():
        voters, dividing = table.voters[table.item[index]], voters_of(smaller[index])
        leaving = own | voters_of(larger[index])
        if kept[index] or 2 * len(dividing | leaving) > voters:
            lead = len(leaving) - len(dividing)
            likelier = lead == 0 and chance[smaller[index]].max() > chance[index]
            queue.append((2 * len(own) <= voters, lead < 0 or likelier, len(larger[index]), -len(own), index, lead))

    won, lost, level = np.zeros((3, len(chance)), np.bool_)
    leads = {index: lead for *_, index, lead in queue}
    for *_, index, lead in sorted(queue):
        if not lost[index]:
            won[index] = True
            level[index] = lead <= 0 or any(leads.get(whole, -1) >= 0 for whole in larger[index])
            lost[smaller[index] + larger[index]] = True
    return Readings(won, lost, level)
