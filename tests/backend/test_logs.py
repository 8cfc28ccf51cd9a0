import json
import logging
import sys

import pytest

from labelquorum_backend.logs import Formatter


def record():
    try:
        raise ValueError("refused s3cret-token")
    except ValueError:
        fields = {"name": "sync", "levelname": "ERROR", "exc_info": sys.exc_info(), "project": 7}
    message = {"msg": "At %s: \x1b[2J\nforged", "args": ("redis://:p@ss@127.0.0.1/0",), "note": "s3cret-token"}
    return logging.makeLogRecord(fields | message)


@pytest.mark.parametrize("as_json", [True, False])
def test_secrets_and_control_characters_never_reach_the_log(as_json):
    text = Formatter(["s3cret-token", ""], as_json).format(record())
    assert "ValueError: refused [hidden]" in text
    assert "redis://[hidden]@127.0.0.1/0" in text
    assert not any(unwanted in text for unwanted in ("s3cret", "ss@", "\x1b", "\nforged"))


def test_a_record_is_one_line_of_json_with_its_fields():
    (line,) = Formatter([], as_json=True).format(record()).splitlines()
    fields = json.loads(line)
    assert (fields["level"], fields["logger"], fields["project"]) == ("error", "sync", 7)
