from types import SimpleNamespace

import pytest

from labelquorum_worker.description import line, with_line


def ours(*shares, url="http://host/projects/7"):
    figures = [SimpleNamespace(value=share) for share in shares]
    return line([SimpleNamespace(agreement=figure, error_floor=figure) for figure in figures], url)


@pytest.mark.parametrize("text", ["", "Mine", "Mine\r\n\nand [labelquorum] more", "[labelquorum] is our checker."])
@pytest.mark.parametrize("first", [ours(), ours(0.004, url=None), ours(0.5, 1), ours(0, url="http://a b/projects/7")])
def test_our_line_comes_and_goes_without_a_trace(text, first):
    before = with_line(text, first)
    assert before == f"{text}\n{first}".lstrip()
    after = with_line(before, ours(0.9))
    assert after == before.replace(first, ours(0.9))
    assert with_line(after, None) == text


@pytest.mark.parametrize("text", ["{} Ask before you skip.", "Pets. {}", "Pets\r\n{}, and more\r\nEnd"])
def test_what_the_user_types_beside_our_line_stays(text):
    assert with_line(text.format(ours(0.5)), ours(0.9)) == text.format(ours(0.9))
    assert with_line(text.format(ours(0.5)), None) == text.format("")
