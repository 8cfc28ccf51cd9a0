import pytest

from labelquorum.errors import InputError
from labelquorum.settings import Settings, parse_settings


def test_json_and_a_mapping_give_the_same_settings():
    expected = Settings(mask_method="staple", voting_models=("m",))
    assert parse_settings('{"mask_method": "staple", "voting_models": ["m"]}') == expected
    assert parse_settings({"mask_method": "staple", "voting_models": ["m"]}) == expected


@pytest.mark.parametrize(
    ("source", "cause"),
    [('{"mask_metod": "staple"}', "mask_metod"), ('{"review_below": 2}', "review_below"), ("{", "truncated")],
)
def test_a_wrong_setting_is_named(source, cause):
    with pytest.raises(InputError, match=cause):
        parse_settings(source)
