"""A page as a Jupyter notebook or a Python script."""

import posixpath
import re
import textwrap
from collections.abc import Iterator
from urllib.parse import urljoin

import nbformat
from nbformat import v4

from pagecheck.page import RUNNABLE, Block, Page, apply_edits

CALLOUT = re.compile(r'(?:!!!|\?\?\?\+?) (\w+)(?: "(.*)")?')
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def parts(page: Page, source: str, site_url: str | None) -> Iterator[str | Block]:
    """Plain Markdown and blocks, in order. With a `site_url`, links point at the site."""
    blocks = {block.code.line: block for block in page.blocks}
    position = 0
    for fence in page.fences:
        if fence.language in (*RUNNABLE, "output"):
            yield _plain(page.text[position : fence.span[0]], source, site_url)
            if fence.line in blocks:
                yield blocks[fence.line]
            position = fence.span[1]
    yield _plain(page.text[position:], source, site_url)


def cell(part: str | Block) -> nbformat.NotebookNode:
    if isinstance(part, str):
        return v4.new_markdown_cell(part)
    magic = "" if part.code.language == "python" else "%%bash\n"
    return v4.new_code_cell(magic + part.code.body.rstrip())


def to_json(cells: list[nbformat.NotebookNode]) -> str:
    for number, each in enumerate(cells):
        each.id = f"cell-{number}"  # random by default, which would make every build differ
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    return nbformat.writes(v4.new_notebook(cells=cells, metadata=metadata))


def notebook(page: Page, source: str, site_url: str, wheel_url: str) -> str:
    install = (
        "# Installs keras-tutor unless it is here. pip keeps a supported TensorFlow.\n"
        "import importlib.util\n\n"
        'if importlib.util.find_spec("keras_tutor") is None:\n'
        f"    %pip install --quiet {wheel_url}"
    )
    return to_json(
        [v4.new_code_cell(install), *map(cell, filter(None, parts(page, source, site_url)))]
    )


def script(page: Page, source: str, site_url: str, wheel_url: str) -> str:
    sections = [f"# Needs: python -m pip install {wheel_url}"]
    for part in filter(None, parts(page, source, site_url)):
        if isinstance(part, Block) and part.code.language == "python":
            sections.append("# %%\n" + part.code.body.rstrip())
        else:
            lines = (part if isinstance(part, str) else part.code.body).splitlines()
            sections.append("\n".join(f"# {line}".rstrip() for line in ["%% [markdown]", *lines]))
    return "\n\n".join(sections) + "\n"


def _plain(markdown: str, source: str, site_url: str | None) -> str:
    piece = Page(markdown)
    edits = [(directive.span, directive.number) for directive in piece.directives]
    text = apply_edits(markdown, edits + [(figure.span, "") for figure in piece.figures])
    text = re.sub(r"\A---\n.*?\n---\n|\{ *[#.][^}\n]*\}", "", text, flags=re.S)

    def on_site(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(source), link[1]))
        target = re.sub(r"(/?index)?\.md$", "/", target).lstrip("/")
        return f"]({urljoin(site_url, target) if site_url else '../../' + target}"

    text = re.sub(r"\]\(([\w./-]+\.md)", on_site, text)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(_without_callouts(text.splitlines()))).strip()


def _without_callouts(lines: list[str]) -> Iterator[str]:
    """Callouts become quotes and choices become <details>, both of which Jupyter draws."""
    # A piece that follows a block inside a callout starts indented.
    heading: re.Match[str] | None = CALLOUT.match("!!! solution")
    body: list[str] = []
    for line in [*lines, "."]:
        if heading and (line.startswith("    ") or not line.strip()):
            body.append(line)
            continue
        if heading:
            inner = (
                list(_without_callouts(textwrap.dedent("\n".join(body)).splitlines()))
                if body
                else []
            )
            yield from _callout(heading[1], heading[2] or "", inner)
        heading, body = CALLOUT.match(line), []
        if not heading and line != ".":
            yield line


def _callout(kind: str, title: str, body: list[str]) -> list[str]:
    if kind in ("right", "wrong"):
        summary = re.sub(r"`([^`]*)`", r"<code>\1</code>", title)
        verdict = "**Right.**" if kind == "right" else "**Not quite.**"
        return [f"<details><summary>{summary}</summary>", "", verdict, *body, "", "</details>", ""]
    lines = "\n".join([f"**{title}**" if title else "", *body]).strip().splitlines()
    quote = "" if kind in ("question", "solution") else "> "
    return [*(f"{quote}{line}".rstrip() for line in lines), ""]
