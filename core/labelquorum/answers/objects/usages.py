"""Limits on how many regions of one item may have a label."""

from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from labelquorum.answers.objects.decide import Found, Outcome
from labelquorum.answers.objects.reading import Labels
from labelquorum.results.config import Control


def max_usages(control: Control) -> dict[str, int]:
    """The form's `maxUsages` for each label that has one."""
    return {option.path[-1]: option.max_usages for option in control.options if option.max_usages}


def within_limits(outcome: Outcome, limits: Mapping[str, int], given: Sequence[Labels] | None = None) -> Outcome:
    """The objects with the most votes keep their labels, and the task needs review if another cannot.

    That one takes other labels that its voters gave it, if `given` holds each region's labels, or else is dropped.
    """
    wanted = Counter(label for found in outcome.found for label in found.labels)
    if all(count <= limits.get(label, count) for label, count in wanted.items()):
        return outcome
    room = dict(limits)

    def take(labels: Labels) -> bool:
        if any(room.get(label) == 0 for label in labels):
            return False
        room.update({label: room[label] - 1 for label in labels if label in room})
        return True

    def votes(found: Found) -> int:
        return len(found.regions) if given is None else sum(given[r] == found.labels for r in found.regions)

    ranked = sorted(range(len(outcome.found)), key=lambda at: (-votes(outcome.found[at]), outcome.found[at].rank))
    kept = {at: outcome.found[at] for at in ranked if take(outcome.found[at].labels)}
    for at in ranked:
        if given is not None and at not in kept:
            found = outcome.found[at]
            counts = Counter(sorted(given[region] for region in found.regions))
            other = next((labels for labels, _ in counts.most_common() if take(labels)), None)
            if other is not None:
                kept[at] = replace(found, labels=other)
    return replace(outcome, found=[kept[at] for at in sorted(kept)], doubted=True)
