"""A Label Studio with its default guards, which lets itself call no local address."""

import pytest

from labelquorum_backend.demo.label_studio import launch
from labelquorum_backend.demo.processes import LOOPBACK, free_port
from labelquorum_worker.connection import connect
from labelquorum_worker.environment import Environment
from labelquorum_worker.service import Service
from tests.support.convergence import answers
from tests.support.label_studio import Studio, choice, eventually

pytestmark = [pytest.mark.live, pytest.mark.slow]


def test_where_label_studio_may_not_call_us_polling_does_the_job(tmp_path):
    with launch(tmp_path / "studio", settings={"USE_DEFAULT_BANNED_SUBNETS": "true"}) as (label_studio, _):
        studio = Studio(label_studio)
        project = studio.create_project()
        (task,) = studio.add_choices(project, "Cat Cat")
        env = Environment(
            label_studio_url=studio.url, api_key=studio.legacy_token, data_dir=tmp_path / "data", poll_seconds=0.5
        )
        with Service(env) as service:
            connection = connect(env, project, backend_url=f"http://{LOOPBACK}:{free_port()}")
            assert connection.mode == "polling"
            assert "ML_BLOCK_LOCAL_IP=false" in connection.notices[0]
            eventually(lambda: (status := service.status(project)) and status.syncs)
            studio.annotate(task, "ann3", choice("Dog"))
            eventually(lambda: answers(studio, project)[task] == ["Cat"])
        assert service.history(project)[-1].tasks == 1
