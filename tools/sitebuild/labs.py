"""Labs are written and checked as Markdown, then run and rendered by mkdocs-jupyter."""

import base64
import html
from pathlib import Path

from bs4 import BeautifulSoup
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from nbformat import v4

from pagecheck.figures import METADATA
from pagecheck.page import Block, Page
from sitebuild import notebooks, render

# Run first and left off the page. The kernel starts in the notebook's folder, so leave it.
PREAMBLE = """\
%config InlineBackend.figure_formats = ["svg"]
%config InlineBackend.print_figure_kwargs = {"transparent": True}
%config InteractiveShell.ast_node_interactivity = "none"
import os, tempfile, matplotlib
os.environ.update(TF_CPP_MIN_LOG_LEVEL="3", TQDM_DISABLE="1")
matplotlib.rcParams["svg.fonttype"] = "none"
scratch = tempfile.TemporaryDirectory()
os.chdir(scratch.name)
import keras"""


def is_lab(file: File) -> bool:
    return file.src_uri.startswith("labs/") and file.is_documentation_page()


def configure(config: MkDocsConfig, serving: bool) -> None:
    """A preview shows the checked outputs instead of running, so it alone may use the cache."""
    if serving:
        config.plugins["mkdocs-jupyter"].config.update(execute=False, cache=True)


def swap_for_notebooks(files: Files, config: MkDocsConfig) -> None:
    for file in list(filter(is_lab, files)):
        cells = [v4.new_code_cell(PREAMBLE, metadata={"tags": ["hidden"]})]
        for part in filter(None, notebooks.parts(Page(file.content_string), file.src_uri, None)):
            cells.append(notebooks.cell(part))
            if isinstance(part, Block):
                cells[-1].outputs = _checked_outputs(part, Path(str(file.abs_src_path)).parent)
        path = Path(config.config_file_path).parent / ".cache" / "labs" / f"{file.name}.ipynb"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(notebooks.to_json(cells), encoding="utf-8")
        file.abs_src_path = str(path)  # it keeps its .md address, so links to it stay checked


def restyle(page_html: str, file: File, config: MkDocsConfig) -> str:
    """Give the notebook the lessons' markup, without Jupyter's 600 KB of styles and scripts."""
    source = Path(config.docs_dir, file.src_uri).read_text(encoding="utf-8")
    blocks = iter(Page(source).blocks)
    pieces = []
    for cell in BeautifulSoup(page_html, "html.parser").select(".jp-MarkdownOutput, .jp-CodeCell"):
        if "jp-MarkdownOutput" in cell["class"]:
            for anchor in cell.select(".anchor-link"):
                anchor["class"] = "headerlink"
            pieces.append(cell.decode_contents())
        elif not cell.select(".jp-CodeCell"):  # the template nests each code cell in a twin
            block = next(blocks)
            code = cell.select(".jp-InputArea pre")[0].decode_contents()
            pieces.append(f'<div class="highlight"><pre><code>{code}</code></pre></div>')
            if text := "".join(pre.get_text() for pre in cell.select(".jp-OutputArea pre")):
                title = render.output_title(block.output) if block.output else "Output"
                pieces.append(
                    f'<div class="highlight output no-copy"><span class="filename">{title}</span>'
                    f"<pre><code>{html.escape(text)}</code></pre></div>"
                )
            for figure, image in zip(block.figures, cell.select(".jp-OutputArea img"), strict=True):
                svg = base64.b64decode(str(image["src"]).partition(",")[2]).decode()
                pieces += [
                    _image(svg, "light", figure.alt),
                    _image(render.darken(svg), "dark", figure.alt),
                ]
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
