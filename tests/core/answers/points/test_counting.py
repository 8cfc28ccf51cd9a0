"""Points that count things which lie close together."""

from tests.support.regions import Vote, point
from tests.support.simulated import CASES


def count(*votes):
    vote = Vote(CASES["points"].config, *[[point(x, 10, size=(1000, 1000)) for x in own] for own in votes])
    return [round(value["x"]) for value in vote.values], vote.verdict.doubted


def test_three_neighbours_that_two_of_three_clicked_are_three_points():
    assert count([10, 13], [10.1, 16], [13.1, 16.1]) == ([10, 13, 16], False)


def test_clicks_as_far_apart_as_other_neighbours_are_two_things():
    assert count([10, 50, 53, 80], [14, 50, 53, 80])[0] == [10, 14, 50, 53, 80]


def test_clicks_much_further_apart_than_the_others_give_one_of_them_and_are_doubted():
    assert count([10, 50, 80], [14, 50, 80]) in [([10, 50, 80], True), ([14, 50, 80], True)]


def test_clicks_that_are_all_unsteady_are_averaged():
    assert count([10, 50, 80], [12, 52, 82]) == ([11, 51, 81], False)
