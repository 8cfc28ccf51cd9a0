import pytest

from labelquorum_backend.web import bodies


@pytest.mark.parametrize("extra", [None, {"prelabel_after": 2}, '{"prelabel_after": 2}'])
def test_setup_answers_the_services_version_and_asks_for_no_sync(client, service, extra):
    body = {"project": "7.1798898618", "schema": "<View/>", "access_token": "token", "extra_params": extra}
    assert client.post("/setup", json=body).json() == {"model_version": f"7 {extra}"}
    assert service.hints == []


@pytest.mark.parametrize("count", [0, 2, 20_000])
def test_predict_answers_nothing_for_each_task_and_asks_for_a_sync(client, service, count):
    tasks = [{"id": number, "data": {"text": "A"}} for number in range(count)]
    assert client.post("/predict", json={"project": "7.1", "tasks": tasks}).json() == {"results": [[]] * count}
    assert service.hints == [(7, False)]


@pytest.mark.parametrize(
    ("body", "hints"),
    [
        ({"action": "ANNOTATION_CREATED", "project": {"id": 7, "title": "A"}, "annotation": {}}, [(7, False)]),
        ({"action": "START_TRAINING", "project": {"id": 7}}, [(7, True)]),
        ({"action": "ANNOTATIONS_DELETED"}, [(1, False), (2, False)]),
    ],
)
def test_a_webhook_asks_for_a_sync(client, service, body, hints):
    assert client.post("/webhook", json=body).status_code == 200
    assert service.hints == hints


@pytest.mark.parametrize("route", ["/setup", "/predict", "/webhook"])
@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b"null", b'{"project": "\xff"}', b'{"project": "x", "tasks": []}', b'{"project": {"id": -1}}'],
)
def test_a_malformed_body_is_refused_with_a_reason(client, service, route, body):
    reply = client.post(route, content=body)
    assert reply.status_code in (400, 422)
    assert reply.json()["detail"]
    assert service.hints == []


@pytest.mark.parametrize(("depth", "status"), [(99, 200), (100, 400), (500_000, 400)])
def test_nesting_is_limited(client, depth, status):
    body = b'{"action": "[[[", "task": ' + b"[" * depth + b"]" * depth + b"}"
    assert client.post("/webhook", content=body).status_code == status


@pytest.mark.parametrize("chunked", [False, True])
def test_size_is_limited(client, monkeypatch, chunked):
    monkeypatch.setattr(bodies, "MAX_REQUEST_BYTES", 1000)
    reply = client.post("/webhook", content=iter([b" " * 600] * 2) if chunked else b" " * 1001)
    assert (reply.status_code, reply.json()["detail"]) == (413, "The request is over the limit of 1,000 bytes.")
