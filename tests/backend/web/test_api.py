import json
import re

import pytest
from msgspec.structs import replace
from prometheus_client.parser import text_string_to_metric_families

from labelquorum.report.outputs import write_outputs
from labelquorum_backend.web.reports import FILES


def test_the_api_gives_each_projects_state_and_report(client, service):
    assert [project["error"] for project in client.get("/api/projects").json()] == [None, service.known[2].error]
    assert client.get("/api/projects/1").json()["headlines"][0]["control"] == "animal"
    bounds = client.get("/api/projects/1/report").json()["controls"]["animal"]["error_bounds"]
    assert bounds["lower"] == pytest.approx(1 / 3)
    assert client.post("/api/projects/1/recompute").status_code == 202
    assert service.hints == [(1, True)]


def test_the_downloads_are_the_files_of_an_output_folder(client, service, tmp_path):
    write_outputs(service.analysis(1), tmp_path)
    downloads = {name: client.get(f"/api/projects/1/files/{name}").content for name in FILES}
    assert downloads == {file.name: file.read_bytes() for file in tmp_path.iterdir()}


def test_a_report_is_built_once_for_each_revision(client, service):
    for route in ("/projects/1", "/api/projects/1/report", "/api/projects/1/files/tasks.csv"):
        client.get(route)
    assert service.analyses == 1
    service.known[1] = replace(service.known[1], revision=service.known[1].revision + 1)
    client.get("/projects/1")
    assert service.analyses == 2


@pytest.mark.parametrize(
    ("route", "status", "words"),
    [
        ("/api/projects/9", 404, "labelquorum connect 9"),
        ("/api/projects/9/history", 404, "labelquorum connect 9"),
        ("/api/projects/1/files/secret", 404, "report.html"),
        ("/api/projects/2/report", 409, "not been synced"),
        ("/projects/2", 409, "not been synced"),
    ],
)
@pytest.mark.parametrize("accept", ["application/json", "text/html"])
def test_what_is_not_there_is_explained(client, route, status, words, accept):
    reply = client.get(route, headers={"Accept": accept})
    assert reply.status_code == status
    assert words in reply.text


def test_the_list_puts_failures_first_and_keeps_text_as_text(client):
    html = client.get("/").text
    assert html.index("refused the &lt;token&gt;") < html.index("&lt;script&gt;alert(1)")
    assert "<script" not in html


def test_every_reference_in_the_openapi_document_resolves(client):
    document = client.get("/openapi.json").json()
    referenced = set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document)))
    assert {"Report", "Status"} <= referenced <= document["components"]["schemas"].keys()


def scrape(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {(s.name.removeprefix("labelquorum_"), *s.labels.values()): s.value for f in families for s in f.samples}


def test_metrics_cover_the_queue_syncs_writes_and_agreement(client):
    found = scrape(client)
    assert (found["queue_depth",], found["queue_up",], found["sync_lag_seconds", "1"]) == (3, 1, 0)
    assert (found["syncs_total", "1"], found["failures_total", "2"], found["writes_total", "created", "1"]) == (4, 2, 1)
    assert found["agreement", "animal", "1"] == pytest.approx(1 / 3)


def test_metrics_outlive_redis(client, service):
    service.depth = None
    found = scrape(client)
    assert (found["queue_up",], found["tasks", "1"]) == (0, 1)
    assert ("queue_depth",) not in found
