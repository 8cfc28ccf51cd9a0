import os
import subprocess
import sys

import pytest

from labelquorum_backend.cli import main
from tests.support.commands import variables


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs a command in this process, which saves the imports. Keywords are environment variables."""

    def run(*arguments, **env):
        with monkeypatch.context() as patch:
            for name in os.environ.keys() - variables().keys():
                patch.delenv(name)
            for name, value in ({"LABELQUORUM_DATA_DIR": tmp_path / "data", "COLUMNS": 200} | env).items():
                patch.setenv(name, str(value))
            patch.setattr(sys, "argv", ["labelquorum", *map(str, arguments)])
            with pytest.raises(SystemExit) as stopped:
                main()
        return subprocess.CompletedProcess(arguments, stopped.value.code, *capsys.readouterr())

    return run
