import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import sync_playwright

SUB_PATH = "/some/sub-path/"


class SubPathHandler(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        inside = path.startswith(SUB_PATH)
        return super().translate_path(path.removeprefix(SUB_PATH[:-1]) if inside else "/missing")

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def site_url(site):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SubPathHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{SUB_PATH}"
        server.shutdown()


# Playwright keeps an event loop running, which would block Jupyter's client in later modules.
@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, site_url):
    """Open a page. A console error, a failed request or another host fails the test."""
    faults, contexts = [], []

    def stay_on_site(route):
        faults.append(f"request to {route.request.url}")
        route.abort()

    def open_page(path, **options):
        permissions = ["clipboard-read", "clipboard-write"]
        contexts.append(browser.new_context(permissions=permissions, **options))
        page = contexts[-1].new_page()
        page.route(lambda url: not url.startswith(site_url), stay_on_site)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))
        page.goto(site_url + path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
