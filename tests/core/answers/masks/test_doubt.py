"""Real doubt about a mask reaches the review queue, and what the vote settles does not."""

import numpy as np
import pytest

from tests.support.masks import block, brush, disc, merged, painted

ORGAN = disc(45, 60, 40)


def verdict_and_mask(*masks):
    analysis, regions = merged(*[[brush(mask)] for mask in masks])
    return analysis.merged[1].verdict, np.any([painted(region) for region in regions], axis=0)


@pytest.mark.parametrize(
    "other",
    [ORGAN | disc(105, 20, 8), ORGAN | block(45, 45, 118, 75), ORGAN & ~disc(45, 60, 12)],
    ids=["object", "arm", "hole"],
)
@pytest.mark.parametrize("each", [1, 2])
def test_a_sizeable_part_that_half_painted_is_kept_whole_and_doubted(other, each):
    verdict, found = verdict_and_mask(*[ORGAN, other] * each)
    assert verdict.doubted
    assert np.array_equal(found, ORGAN | other)
    assert not verdict_and_mask(ORGAN, ORGAN, other)[0].doubted


def test_a_tie_on_a_speck_or_on_the_course_of_an_outline_is_not_doubted():
    assert not verdict_and_mask(ORGAN, ORGAN | disc(105, 20, 2))[0].doubted
    assert not verdict_and_mask(ORGAN, disc(48, 61, 42))[0].doubted


def test_the_fragments_of_splits_that_the_vote_settles_are_not_doubted():
    tree = block(5, 58, 115, 62) | block(58, 5, 62, 115)
    breaks = [disc(x, y, 4) for x, y in ((30, 59), (59, 30), (90, 59))]
    verdict, found = verdict_and_mask(*[tree & ~gap for gap in breaks])
    assert np.array_equal(found, tree)
    assert not verdict.doubted
