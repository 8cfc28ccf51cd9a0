from labelquorum_worker.follower import Follower


def test_a_project_that_is_connected_again_repeats_no_revision_of_its_report():
    first, second = (Follower(None, None, None, 1, None).status.revision for _ in range(2))
    assert second > first
