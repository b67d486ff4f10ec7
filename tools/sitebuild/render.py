"""The checker's markup, as the reader sees it."""

import html
import re
import textwrap

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from pagecheck.figures import METADATA
from pagecheck.page import Directive, Fence, Figure, Page, apply_edits

INK, DARK_INK, DARK_PAPER = "#000000", "#e3e7ee", "#131923"


def for_site(markdown: str) -> str:
    page = Page(markdown)
    edits = [(fence.span, _output(fence)) for fence in page.fences if fence.language == "output"]
    edits += [(figure.span, _figure(figure)) for figure in page.figures]
    edits += [(directive.span, _directive(directive)) for directive in page.directives]
    return apply_edits(markdown, edits)


def add_dark_figures(files: Files, config: MkDocsConfig) -> None:
    for file in [f for f in files if re.search(r"(^|/)figures/.*\.svg$", f.src_uri)]:
        file.content_string = METADATA.sub("", file.content_string)
        files.append(
            File.generated(config, _dark(file.src_uri), content=darken(file.content_string))
        )


def darken(svg: str) -> str:
    """Swap ink and paper. The palette's own colours read well on both."""
    svg = svg.replace(INK, DARK_INK).replace("#ffffff", DARK_PAPER)
    return svg.replace("<svg ", f'<svg fill="{DARK_INK}" ', 1)


def output_title(fence: Fence) -> str:
    tolerance = fence.tolerance.describe()
    return f"Output · on your processor, within {tolerance}" if tolerance else "Output"


def _dark(path: str) -> str:
    return path.removesuffix(".svg") + "-dark.svg"


def _output(fence: Fence) -> str:
    opening = f'```{{ .text .output .no-copy title="{output_title(fence)}" }}'
    return textwrap.indent(f"{opening}\n{fence.body}```", fence.indent)


def _figure(figure: Figure) -> str:
    markup = "".join(
        f"![{figure.alt}]({path}){{ .figure .{scheme} loading=lazy }}"
        for scheme, path in [("light", figure.path), ("dark", _dark(figure.path))]
    )
    if figure.tolerance is None:
        return markup
    share = (
        f"by up to {figure.tolerance * 100:g}% of an axis" if figure.tolerance < 1 else "in detail"
    )
    return f'{markup}<span class="small-print figure-note">Yours may differ {share}.</span>'


def _directive(directive: Directive) -> str:
    if directive.kind == "=":
        within = directive.tolerance.describe()
        title = "Checked by running this page" + (f", to within {within}" if within else "")
        return f"<span class='measured' title='{title}'>{directive.number}</span>"
    if directive.kind == "not-run":
        reason = html.escape(directive.argument)
        return f"Not run with this page: {reason}\n{{ .small-print .not-run }}\n"
    return directive.number
