"""Real servers and a real browser. Each starts when a test first asks for it, so the fast tests pay for none."""

import os

import pytest


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    """A Label Studio that all tests share, so each test makes a project of its own. Mark the test `live`."""
    from labelquorum_backend.demo.label_studio import launch
    from tests.support.label_studio import Studio

    if description := os.environ.get("LABELQUORUM_TEST_LABEL_STUDIO"):
        yield Studio.described_in(description)
    else:
        with launch(tmp_path_factory.mktemp("label-studio")) as (label_studio, server):
            yield Studio(label_studio, server)


@pytest.fixture
def redis_server(tmp_path_factory):
    """An empty Redis, with `.url`, `.kill()` and `.start()`. Mark the test `live`."""
    from tests.support.servers import RedisServer

    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    """Per module, because Playwright holds an event loop in the main thread for as long as it runs."""
    from playwright.sync_api import expect, sync_playwright

    from tests.support.browser import ARGUMENTS, WAIT_MILLISECONDS
    from tests.support.servers import program

    expect.set_options(timeout=WAIT_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=ARGUMENTS)


@pytest.fixture
def page(browser):
    """A Playwright page that reaches only loopback and local files. Mark the test `browser`."""
    from tests.support.browser import new_page

    page = new_page(browser)
    yield page
    page.context.close()
