"""Every page, as a reader's browser shows it."""

import gzip
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urldefrag

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

DOCS = Path(__file__).parents[2] / "docs"
PATHS = sorted(
    re.sub(r"(/?index)?\.md$", "/", p.relative_to(DOCS).as_posix()).lstrip("/")
    for p in DOCS.rglob("*.md")
)
UNFOLD = """async () => {
  document.querySelectorAll("details").forEach(details => details.open = true);
  const images = [...document.images].filter(image => image.checkVisibility());
  await Promise.all(images.map(image => (image.loading = "eager", image.decode())));
  await document.fonts.ready;
  dispatchEvent(new Event("resize"));
}"""
# Contrast is slow to judge, and highlighted code repeats a few colours thousands of times.
UNWRAP_REPEATED_TOKENS = """() => {
  const seen = new Set();
  for (const token of document.querySelectorAll("pre code span:not(:has(*))")) {
    const panel = token.closest(".hll, .output, details, .admonition");
    const look = `${token.className} on ${panel?.className}`;
    if (seen.has(look)) token.replaceWith(token.textContent);
    else if (token.textContent.trim().length > 1) seen.add(look);
  }
  document.body.normalize();
}"""
PROSE = """() => {
  const article = document.querySelector("article").cloneNode(true);
  article.querySelectorAll("pre, code, math, script, textarea").forEach(part => part.remove());
  return article.textContent;
}"""
RAW_MARKUP = (
    r"\*\*|`|\]\(|!!! |\?\?\? |<!--|\\[a-z(\[]|\$\$|\$[a-zA-Z]\S*\$|\{ *[.#]\w|\| ---|^#+ |WHEEL_"
)


def serious_violations(page):
    page.evaluate(UNWRAP_REPEATED_TOKENS)
    found = Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
    serious = [violation for violation in found if violation["impact"] in ("serious", "critical")]
    return [
        (v["id"], node["html"][:150], node["failureSummary"])
        for v in serious
        for node in v["nodes"][:3]
    ]


@pytest.mark.parametrize("path", PATHS)
def test_page(path, visit, site, site_url):
    page = visit(path, viewport={"width": 1280, "height": 900}, color_scheme="light")
    page.evaluate(UNFOLD)
    assert not re.findall(RAW_MARKUP, page.evaluate(PROSE), re.M)
    assert not serious_violations(page)

    def file_at(url):
        target = site / unquote(url.removeprefix(site_url).partition("?")[0])
        return target / "index.html" if target.is_dir() else target

    for link in set(page.eval_on_selector_all("a[href]", "links => links.map(link => link.href)")):
        url, anchor = urldefrag(link)
        if url.startswith("http://127.0.0.1"):
            assert file_at(url).exists(), link
            assert not anchor or f'id="{unquote(anchor)}"' in file_at(url).read_text("utf-8"), link

    loaded = page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
    assert any("/widgets/" in url for url in loaded) == path.startswith("play/")
    if path.startswith(("lessons/", "labs/")):
        files = {file_at(url) for url in [page.url, *loaded]}
        # The search worker and its index load in the background, so count them in any case.
        files |= {site / "search/search_index.json", *site.glob("assets/javascripts/workers/*.js")}
        assert sum(len(gzip.compress(file.read_bytes())) for file in files) <= 400_000

    page = visit(path, viewport={"width": 375, "height": 700}, color_scheme="dark")
    page.evaluate(UNFOLD)
    assert page.evaluate("document.body.dataset.mdColorScheme") == "slate"
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert not serious_violations(page)


def test_the_copy_button_gives_code_that_runs(visit, tmp_path):
    page, copied = visit("lessons/04-one-neuron/"), []
    for button in page.locator(".language-python [data-clipboard-target]").all()[:3]:
        button.click()
        copied.append(page.evaluate("navigator.clipboard.readText()"))
    printed = subprocess.check_output(
        [sys.executable, "-c", "\n".join(copied)], cwd=tmp_path, text=True
    )
    assert printed.split() == " ".join(page.locator(".output code").all_inner_texts()[:3]).split()


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("NaN", "troubleshooting/loss-is-nan/"),
        ("ridge", "lessons/08-"),
        ("standard error", "lessons/09-"),
    ],
)
def test_search_finds_the_right_page_first(query, path, visit):
    page = visit("")
    box = page.get_by_role("textbox", name="Search")
    box.fill(query)  # all at once, so that no result is for a part of the query
    box.press("End")
    first = page.locator(".md-search-result__link").first
    expect(first).to_have_attribute("href", re.compile(path), timeout=30_000)


def test_a_self_check_answers_by_keyboard_without_javascript(visit):
    question = visit("lessons/04-one-neuron/", java_script_enabled=False).locator(".question").first
    wrong = question.locator(".wrong").first
    expect(wrong.locator("p")).to_be_hidden()
    wrong.locator("summary").press("Enter")
    expect(wrong.locator("p")).to_be_visible()
    expect(question.locator(".right p")).to_be_hidden()
