import base64
import time

import pytest

from labelquorum_backend.web.access import COOKIE, Lock

PAGE = {"Accept": "text/html"}


def test_only_health_and_the_login_form_are_open(stranger, service):
    described = [(method, path) for path, methods in stranger.app.openapi()["paths"].items() for method in methods]
    pages = [
        "/",
        "/projects/1",
        "/docs",
        "/openapi.json",
        "/static-offline-docs/swagger-ui.css",
        "/health/",
        "/nothing",
    ]
    routes = [*described, *(("get", path) for path in pages), ("post", "/projects/1/recompute"), ("get", "/login")]
    statuses = {
        path: stranger.request(method, path.format(project=1, name="tasks.csv")).status_code for method, path in routes
    }
    assert len(statuses) > 15
    assert {path: status for path, status in statuses.items() if status != 401} == {"/health": 200, "/login": 200}
    assert service.hints == []


def test_the_secret_is_a_basic_password_or_a_bearer_token(stranger):
    assert stranger.get("/versions", auth=("anyone", stranger.secret)).status_code == 200
    assert stranger.get("/versions", headers={"Authorization": f"Bearer {stranger.secret}"}).status_code == 200


@pytest.mark.parametrize(
    "header",
    [
        b"",
        b"Bearer",
        b"Bearer correct-horse",
        b"Bearer \xff",
        b"Basic \xff",
        b"Basic a",
        b"Basic " + base64.b64encode(b":"),
    ],
)
def test_any_other_header_is_refused(stranger, header):
    assert stranger.get("/versions", headers={b"Authorization": header}).status_code == 401


def test_a_browser_logs_in_returns_to_its_page_and_logs_out(stranger):
    assert stranger.get("/projects/1", headers=PAGE).headers["location"] == "/login?next=/projects/1"
    assert stranger.post("/login", data={"secret": "wrong \N{SNOWMAN}"}).status_code == 403
    reply = stranger.post("/login", data={"secret": stranger.secret, "next": "/projects/1"})
    assert reply.headers["location"] == "/projects/1"
    assert "HttpOnly" in reply.headers["set-cookie"]
    assert stranger.secret not in reply.headers["set-cookie"]
    assert stranger.get("/projects/1").status_code == 200
    stranger.post("/logout")
    assert stranger.get("/projects/1").status_code == 401


@pytest.mark.parametrize(
    "wanted", ["//example.com", "https://example.com", "/\\example.com", "/.//example.com", "/a\n"]
)
def test_logging_in_never_leads_to_another_site(stranger, wanted):
    assert stranger.post("/login", data={"secret": stranger.secret, "next": wanted}).headers["location"] == "/"


def test_a_session_that_ended_or_was_not_signed_by_this_secret_is_refused(stranger):
    ours, later = Lock(stranger.secret), time.time() + 60
    prolonged = "9" + ours.session(later)
    for cookie in (ours.session(time.time() - 1), Lock("another").session(later), prolonged, "x.y", "."):
        assert stranger.get("/versions", headers={"Cookie": f"{COOKIE}={cookie}"}).status_code == 401
    assert stranger.get("/versions", headers={"Cookie": f"{COOKIE}={ours.session(later)}"}).status_code == 200


@pytest.mark.parametrize(
    ("headers", "allowed"),
    [
        ({"Sec-Fetch-Site": "same-origin"}, True),
        ({"Origin": "http://testserver"}, True),
        ({"Sec-Fetch-Site": "cross-site"}, False),
        ({"Sec-Fetch-Site": "same-site"}, False),
        ({"Origin": "http://testserver:8080"}, False),
        ({"Origin": "null"}, False),
    ],
)
def test_another_sites_page_cannot_recompute(stranger, service, headers, allowed):
    stranger.post("/login", data={"secret": stranger.secret})
    assert stranger.post("/projects/1/recompute", headers=headers).status_code == (303 if allowed else 403)
    assert service.hints == [(1, True)] * allowed


def test_a_stranger_cannot_send_a_large_body(stranger):
    assert stranger.post("/login", content=b"x" * 5000).status_code == 413


def test_links_keep_a_proxys_path_prefix(stranger):
    behind_proxy = type(stranger)(stranger.app, root_path="/qa", follow_redirects=False)
    assert behind_proxy.get("/qa/health").status_code == 200
    assert behind_proxy.get("/qa/projects/1", headers=PAGE).headers["location"] == "/qa/login?next=/projects/1"
    assert 'href="/qa/projects/1"' in behind_proxy.get("/qa/", auth=("", stranger.secret)).text


def test_the_link_to_label_studio_carries_no_login(client):
    page = client.get("/").text
    assert 'href="http://127.0.0.1:8080/projects' in page
    assert "hunter2" not in page
