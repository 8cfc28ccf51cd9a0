"""Our webhook. Label Studio makes one for each ML backend, but gives it no credentials."""

from urllib.parse import urlsplit

from labelquorum_worker.gateway import Gateway
from labelquorum_worker.remote import Webhook


def is_ours(webhook: Webhook, secret: str) -> bool:
    return webhook.headers.get("Authorization") == f"Bearer {secret}" or urlsplit(webhook.url).password == secret


def find(gateway: Gateway, project: int, backend_url: str | None, secret: str) -> list[Webhook]:
    return [w for w in gateway.webhooks(project) if is_ours(w, secret) or (backend_url and w.url == _url(backend_url))]


def authorize(gateway: Gateway, webhook: Webhook, secret: str) -> None:
    if not is_ours(webhook, secret):
        gateway.update("webhooks", webhook.id, {"headers": webhook.headers | _header(secret)})


def ensure(gateway: Gateway, project: int, backend_url: str, secret: str) -> None:
    """Leave exactly one webhook of ours, at this address."""
    ours = find(gateway, project, backend_url, secret)
    kept = next((webhook for webhook in ours if webhook.url == _url(backend_url)), None)
    fields = {"headers": _header(secret), "is_active": True, "send_for_all_actions": True, "send_payload": True}
    if kept:
        gateway.update("webhooks", kept.id, fields)
    else:
        gateway.create("webhooks", {"project": project, "url": _url(backend_url), **fields})
    for webhook in ours:
        if webhook is not kept:
            gateway.delete("webhooks", webhook.id)


def _url(backend_url: str) -> str:
    return f"{backend_url.rstrip('/')}/webhook"


def _header(secret: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {secret}"}
