"""Labs are written and checked as Markdown, then run and rendered by mkdocs-jupyter."""

import base64
import html
import logging
import posixpath
import re
from pathlib import Path

from bs4 import BeautifulSoup, Tag
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page as SitePage
from nbformat import v4

from pagecheck.figures import METADATA
from pagecheck.page import Block, Page, apply_edits
from sitebuild import notebooks, render

# Run first and left off the page. The kernel starts in the notebook's folder, so leave it.
PREAMBLE = """\
%config InlineBackend.figure_formats = ["svg"]
%config InlineBackend.print_figure_kwargs = {"bbox_inches": None}
%config InteractiveShell.ast_node_interactivity = "none"
import os, tempfile, matplotlib
os.environ.update(TF_CPP_MIN_LOG_LEVEL="3", TQDM_DISABLE="1")
for setting in ["svg.fonttype", "figure.facecolor", "axes.facecolor"]:
    matplotlib.rcParams[setting] = "none"
scratch = tempfile.TemporaryDirectory()
os.chdir(scratch.name)
import keras"""

log = logging.getLogger("mkdocs.labs")


def is_lab(file: File) -> bool:
    return file.src_uri.startswith("labs/") and file.is_documentation_page()


def configure(config: MkDocsConfig, serving: bool) -> None:
    """A preview shows the checked outputs instead of running, so it alone may use the cache."""
    if serving:
        config.plugins["mkdocs-jupyter"].config.update(execute=False, cache=True)
    config.plugins.events["pre_page"].insert(0, _point_at_notebook)


def swap_for_notebooks(files: Files, config: MkDocsConfig) -> None:
    """Write each lab as a notebook that holds its checked outputs. A run replaces them."""
    for file in filter(is_lab, files):
        page = Page(file.content_string)
        _check_links(page, file, files)
        measured = [(d.span, render.for_site(page.text[slice(*d.span)])) for d in page.of_kind("=")]
        page = Page(apply_edits(page.text, measured))
        cells = [v4.new_code_cell(PREAMBLE)]
        for part in filter(None, notebooks.parts(page, file.src_uri, None)):
            cells.append(notebooks.cell(part))
            if isinstance(part, Block):
                cells[-1].outputs = _checked_outputs(part, Path(str(file.abs_src_path)).parent)
        path = _notebook_path(file, config)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(notebooks.to_json(cells), encoding="utf-8")


def restyle(page_html: str, file: File, config: MkDocsConfig) -> str:
    """Give the notebook the lessons' markup, without Jupyter's 600 KB of styles and scripts."""
    page = Page(Path(config.docs_dir, file.src_uri).read_text(encoding="utf-8"))
    # The template nests each code cell in a twin. The first is the preamble: hiding it by a tag
    # would remove it before it ran.
    cells = BeautifulSoup(page_html, "html.parser").select(
        ".jp-MarkdownOutput, .jp-CodeCell > .jp-CodeCell"
    )[1:]
    if not cells or sum("jp-CodeCell" in cell["class"] for cell in cells) != len(page.blocks):
        raise ValueError(f"mkdocs-jupyter did not render every block of {file.src_uri}.")
    blocks = iter(page.blocks)
    return "\n".join(
        _code(cell, next(blocks), page) if "jp-CodeCell" in cell["class"] else _prose(cell)
        for cell in cells
    )


def _notebook_path(file: File, config: MkDocsConfig) -> Path:
    return Path(config.config_file_path).parent / ".cache" / "labs" / f"{file.name}.ipynb"


def _point_at_notebook(page: SitePage, config: MkDocsConfig, files: Files) -> None:
    """The lab keeps its .md address, so links to it stay checked.

    This cannot be done sooner: mkdocs-jupyter wraps any notebook among the files, and its wrapper
    works out the path afresh from that address.
    """
    if is_lab(page.file):
        page.file.abs_src_path = str(_notebook_path(page.file, config))


def _check_links(page: Page, file: File, files: Files) -> None:
    """MkDocs checks no links inside a notebook."""
    for link in re.findall(r"\]\(([\w./-]+\.md)", page.markup):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(file.src_uri), link))
        if files.get_file_from_path(target) is None:
            log.warning("%s links to %s, which does not exist.", file.src_uri, link)


def _prose(cell: Tag) -> str:
    for anchor in cell.select(".anchor-link"):
        anchor["class"], anchor["title"] = "headerlink", "Permanent link"
    return cell.decode_contents()


def _code(cell: Tag, block: Block, page: Page) -> str:
    code = cell.select(".jp-InputArea pre")[0].decode_contents()
    pieces = [f'<div class="language-python highlight"><pre><code>{code}</code></pre></div>']
    if text := "".join(pre.get_text() for pre in cell.select(".jp-OutputArea pre")):
        title = render.output_title(block.output) if block.output else "Output"
        pieces.append(
            f'<div class="highlight output no-copy"><span class="filename">{title}</span>'
            f"<pre><code>{html.escape(text)}</code></pre></div>"
        )
    for figure, image in zip(block.figures, cell.select(".jp-OutputArea img"), strict=True):
        svg = base64.b64decode(str(image["src"]).partition(",")[2]).decode()
        images = _image(svg, "light", figure.alt) + _image(render.darken(svg), "dark", figure.alt)
        as_in_lessons = BeautifulSoup(
            render.for_site(page.text[slice(*figure.span)]), "html.parser"
        )
        pieces.append(f"<p>{images}{as_in_lessons.select_one('.figure-note') or ''}</p>")
    return "\n".join(pieces)


def _checked_outputs(block: Block, folder: Path) -> list[dict]:
    outputs = [v4.new_output("stream", text=block.output.body)] if block.output else []
    for figure in block.figures:
        svg = METADATA.sub("", (folder / figure.path).read_text(encoding="utf-8"))
        outputs.append(v4.new_output("display_data", {"image/svg+xml": svg}))
    return outputs


def _image(svg: str, scheme: str, alt: str) -> str:
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
    return f'<img class="figure {scheme}" alt="{html.escape(alt)}" src="{source}">'
