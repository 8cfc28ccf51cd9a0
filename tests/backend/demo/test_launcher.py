import sys

import pytest

from labelquorum.errors import LabelquorumError
from labelquorum_backend.demo import environments
from labelquorum_backend.demo.label_studio import import_tasks
from labelquorum_backend.demo.processes import Server


def test_a_cached_folder_is_built_once_and_again_after_an_interruption(monkeypatch, tmp_path):
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    monkeypatch.setattr(environments, "user_cache_path", lambda *_, **__: tmp_path)
    with pytest.raises(KeyboardInterrupt):
        environments.cached("thing", interrupted)
    environments.cached("thing", lambda folder: (folder / "whole").touch())
    assert [file.name for file in environments.cached("thing", interrupted).glob("[!.]*")] == ["whole"]


def test_a_server_that_fails_to_start_shows_its_log(tmp_path):
    server = Server([sys.executable, "-c", "raise SystemExit('no luck')"], tmp_path / "log", ready=lambda: False)
    with pytest.raises(LabelquorumError, match=r"stopped with status 1\. Its log ends:\nno luck"):
        server.start()


@pytest.mark.live
def test_an_import_that_lacks_its_annotations_is_taken_back(studio, project):
    before = studio.tasks(project).keys()
    with pytest.raises(LabelquorumError, match="lost the annotations"):
        import_tasks(studio.api, project, [{"data": {"text": "No annotation"}}], annotations=1)
    assert studio.tasks(project).keys() == before
