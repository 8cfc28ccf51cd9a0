"""Headless Chromium that can reach nothing but loopback and local files."""

from pathlib import Path
from urllib.parse import urlsplit

from labelquorum_backend.demo.label_studio import session

SCREENSHOTS = Path(__file__).parents[2] / "screenshots"
ARGUMENTS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
# Label Studio's pages are slow to load on a busy machine.
WAIT_MILLISECONDS = 90_000


def is_blocked(url):
    address = urlsplit(url)
    outside = address.scheme in ("http", "https") and address.hostname not in ("127.0.0.1", "localhost")
    # This route makes Label Studio's server fetch a page from GitHub.
    return outside or address.path.startswith("/heidi-tips")


def new_page(browser, **options):
    """A page with cookies of its own. `page.blocked` lists the addresses refused, `page.errors` uncaught errors."""
    context = browser.new_context(**{"viewport": {"width": 1400, "height": 900}} | options)
    context.set_default_timeout(WAIT_MILLISECONDS)
    page = context.new_page()
    page.blocked, page.errors = [], []

    def refuse(route):
        page.blocked.append(route.request.url)
        route.abort()

    context.route(is_blocked, refuse)
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    return page


def log_in(page, studio, account=None):
    """Log the page in to Label Studio, as its owner unless an account from `studio.sign_up` is given."""
    with session(studio.url, account or studio.owner) as client:
        cookies = [{"name": name, "value": value, "url": studio.url} for name, value in client.cookies.items()]
    page.context.add_cookies(cookies)


def screenshot(page, name, **options):
    page.screenshot(path=SCREENSHOTS / f"{name}.png", **options)
