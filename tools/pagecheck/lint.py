"""What can be found wrong with a page without running it."""

import ast
import re
from collections.abc import Iterator
from decimal import Decimal

from pagecheck.numerals import IN_PROSE, value_of
from pagecheck.page import IMAGE, INLINE_CODE, RUNNABLE, Fence, Page, blank

Problem = tuple[int, str]

CANNOT_RUN = ("sh", "bash", "powershell", "markdown")
OPTIONS = {"output": r"( [ar]tol=\d[\d.]*(e-?\d+)?)* *", "": r'( (hl_lines|title)="[^"]*")* *'}
MATHS = re.compile(r"\$\$.+?\$\$|(?<!\\)\$[^$\n]+\$", re.S)
NOT_MEASURED = re.compile(
    r"\A---\n.*?\n---\n"  # front matter
    r"|\]\([^)]*\)|<[a-z/][^>]*>|\{ *[#.t][^}]*\}"  # link targets, HTML tags, attributes
    r"|^[ #]*\[?\d+\. "  # list and heading counters
    r"|\b(?:[Ll]essons?|[Ee]xercises?|Lab|Keras|TensorFlow|Pythons?|scikit-learn)\s+\d[\d.]*"
    r"(?:(?:,| and| to| or)\s+\d[\d.]*)*",
    re.M | re.S,
)


def problems(page: Page) -> list[Problem]:
    found = [*_fences(page), *_directives(page), *_figures(page), *_unbound_numbers(page)]
    return sorted(found)


def _fences(page: Page) -> Iterator[Problem]:
    for stray in re.finditer(r"```|~~~|<pre\b", page.markup):
        yield page.line_at(stray.start()), "this fence would go uncollected; use a plain ```python"
    # Four spaces make a code block, unless they continue a callout, list or definition.
    for code in re.finditer(r"^(?![!?]{3}|[-*:<] ?|\d+\. )\S.*\n\n {4}(?=\S)", page.markup, re.M):
        yield page.line_at(code.end()), "indented code would go uncollected; use a fence"
    outputs = [block.output for block in page.blocks]
    for fence in page.fences:
        if not re.fullmatch(OPTIONS.get(fence.language, OPTIONS[""]), fence.options):
            yield fence.line, f"unknown fence option in {fence.options.strip()!r}"
        if page.reason_not_run(fence):
            if fence.language not in CANNOT_RUN:
                yield fence.line, f"not-run is only for {', '.join(CANNOT_RUN)}"
        elif fence.language == "output":
            if fence not in outputs:
                yield fence.line, "this output stands under no block that runs"
        elif fence.language not in RUNNABLE:
            yield fence.line, f"a {fence.language!r} fence would go uncollected"
        elif fence.language == "python":
            yield from _prompt_traps(fence)


def _prompt_traps(fence: Fence) -> Iterator[Problem]:
    """Before Python 3.13, the prompt ends an indented statement at a blank line, and only there."""
    try:
        statements = ast.parse(fence.body).body
    except SyntaxError:
        return  # running the block reports it
    lines = [*fence.body.splitlines(), ""]
    for statement in statements:
        start, end = statement.lineno, statement.end_lineno or 0
        if hasattr(statement, "body") and (lines[end] or not all(lines[start:end])):
            yield (
                fence.line + start,
                "to paste at a prompt, this needs a blank line after it and none inside it",
            )


def _directives(page: Page) -> Iterator[Problem]:
    for directive in page.directives:
        if directive.kind == "unknown":
            yield directive.line, f"unknown directive <!--{directive.argument}-->"
        elif directive.kind in ("=", "given") and not directive.number:
            yield directive.line, "this directive must directly follow a number"
        elif directive.kind not in ("given", "end") and not directive.argument:
            yield directive.line, f"{directive.kind} needs an argument"
        elif directive.kind == "needs" and directive.argument != "mnist":
            yield directive.line, "a page can only need mnist"
        elif directive.kind == "text" and len(set(page.generated_span(directive))) == 1:
            yield directive.line, "text: needs an <!--end--> on a later line"


def _figures(page: Page) -> Iterator[Problem]:
    for figure in page.figures:
        if not figure.alt:
            yield figure.line, "this figure has no alt text"
        if not page.blocks or not figure.path.endswith(".svg"):
            yield figure.line, "a figure must be an .svg that a block of this page draws"
    for image in re.finditer(r"<img\b|!\[", IMAGE.sub(lambda m: " " * len(m[0]), page.markup)):
        yield page.line_at(image.start()), "write a figure as ![alt text](figures/name.svg)"


def _unbound_numbers(page: Page) -> Iterator[Problem]:
    """Every numeral is bound, marked as given, or a setting that stands in the page's code."""
    code = "\n".join(block.code.body for block in page.blocks)
    literals = re.findall(r"(?<![\w.])\d[\d_]*(?:\.\d+)?(?:e-?\d+)?", code)
    settings = {Decimal(0), Decimal(1), *(Decimal(literal) for literal in literals)}
    accounted = [d.span for d in page.of_kind("=", "given")]
    accounted += [(d.span[0] + len(d.number), d.span[1]) for d in page.directives]
    accounted += [page.generated_span(directive) for directive in page.of_kind("text")]
    prose = blank(page.prose, accounted)
    prose = blank(prose, [match.span() for match in NOT_MEASURED.finditer(prose)])
    formulas = [m.span() for m in (*INLINE_CODE.finditer(prose), *MATHS.finditer(page.markup))]
    for match in re.finditer(IN_PROSE, prose):
        value = abs(value_of(match[0])) / (100 if match[0].endswith("%") else 1)
        in_formula = any(start <= match.start() < end for start, end in formulas)
        if value not in settings and not (in_formula and not re.search(r"\.\d\d", match[0])):
            yield (
                page.line_at(match.start()),
                f"unbound number {match[0]}: follow it with <!--= expression-->, "
                "or with <!--given--> if it was not measured",
            )
