"""A Markdown page, parsed into blocks, outputs, figures and directives."""

import re
from dataclasses import dataclass, field

from pagecheck.numerals import IN_PROSE, Tolerance

RUNNABLE = ("python", "sh", "bash")
FENCE = re.compile(
    r"^(?P<indent> *)(?P<ticks>`{3,})(?P<language>[^\s`]*)(?P<options>[^\n`]*)\n"
    r"(?P<body>.*?)^ *(?P=ticks) *$",
    re.M | re.S,
)
INLINE_CODE = re.compile(r"(?<!`)(`{1,2})(?!`)(?:[^\n]|\n(?!\s*\n))+?(?<!`)\1(?!`)")
COMMENT = re.compile(rf"(?P<number>{IN_PROSE})?<!--(?P<body>.*?)-->", re.S)
DIRECTIVE = re.compile(r"\s*(=|given\b:?|check:|text:|end\b|not-run:|needs:)\s*(.*?)\s*", re.S)
IMAGE = re.compile(
    r"!\[(?P<alt>[^\]]*)\]\((?P<path>[^)]*)\)(?:\{ *tolerance=(?P<tolerance>\d*\.?\d+) *\})?"
)

Span = tuple[int, int]


@dataclass
class Fence:
    span: Span
    line: int
    indent: str
    language: str
    options: str
    body: str

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance(**{k: float(v) for k, v in re.findall(r"(\w+)=(\S+)", self.options)})


@dataclass
class Figure:
    span: Span
    line: int
    alt: str
    path: str
    tolerance: float | None


@dataclass
class Directive:
    span: Span  # includes the number before it
    line: int
    kind: str
    argument: str
    number: str

    @property
    def expression(self) -> str:
        return self.argument.partition("±")[0].strip()

    @property
    def tolerance(self) -> Tolerance:
        return Tolerance(atol=float(self.argument.partition("±")[2] or 0))


@dataclass
class Block:
    """A fence that runs, with everything that it has to answer for."""

    code: Fence
    output: Fence | None = None
    figures: list[Figure] = field(default_factory=list)
    directives: list[Directive] = field(default_factory=list)


def blank(text: str, spans: list[Span]) -> str:
    """Replace spans with spaces, so that offsets and line numbers stay valid."""
    for start, end in spans:
        text = text[:start] + re.sub(r"[^\n]", " ", text[start:end]) + text[end:]
    return text


def apply_edits(text: str, edits: list[tuple[Span, str]]) -> str:
    for (start, end), replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


class Page:
    def __init__(self, text: str) -> None:
        self.text = text
        self.fences = [self._fence(match) for match in FENCE.finditer(text)]
        self.prose = blank(text, [fence.span for fence in self.fences])
        self.markup = blank(
            self.prose, [match.span() for match in INLINE_CODE.finditer(self.prose)]
        )
        self.directives = [self._directive(match) for match in COMMENT.finditer(self.markup)]
        self.figures = [self._figure(match) for match in IMAGE.finditer(self.markup)]
        self.blocks = [
            Block(fence, self._output_of(fence))
            for fence in self.fences
            if fence.language in RUNNABLE and not self.reason_not_run(fence)
        ]
        if not self.blocks:
            return
        for figure in self.figures:
            self._block_above(figure.line).figures.append(figure)
        for directive in self.directives:
            self._block_above(directive.line).directives.append(directive)

    def line_at(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def reason_not_run(self, fence: Fence) -> str | None:
        for directive in self.of_kind("not-run"):
            if self._adjacent(directive.span, fence.span):
                return directive.argument
        return None

    def of_kind(self, *kinds: str) -> list[Directive]:
        return [directive for directive in self.directives if directive.kind in kinds]

    def generated_span(self, opening: Directive) -> Span:
        """The text between a `text:` directive and its `end`."""
        ends = [end.span[0] for end in self.of_kind("end") if end.span > opening.span]
        return opening.span[1], min(ends, default=opening.span[1])

    def _adjacent(self, first: Span, second: Span) -> bool:
        return first[1] <= second[0] and not self.text[first[1] : second[0]].strip()

    def _block_above(self, line: int) -> Block:
        """An introduction has no block above it, and may speak of the finished page."""
        return ([block for block in self.blocks if block.code.line < line] or self.blocks)[-1]

    def _output_of(self, code: Fence) -> Fence | None:
        outputs = (fence for fence in self.fences if fence.language == "output")
        return next((fence for fence in outputs if self._adjacent(code.span, fence.span)), None)

    def _fence(self, match: re.Match[str]) -> Fence:
        indent, language, options, body = match.group("indent", "language", "options", "body")
        body = re.sub(rf"(?m)^ {{0,{len(indent)}}}", "", body)
        return Fence(match.span(), self.line_at(match.start()), indent, language, options, body)

    def _figure(self, match: re.Match[str]) -> Figure:
        alt = " ".join(self.text[slice(*match.span("alt"))].split())
        tolerance = float(match["tolerance"]) if match["tolerance"] else None
        return Figure(match.span(), self.line_at(match.start()), alt, match["path"], tolerance)

    def _directive(self, match: re.Match[str]) -> Directive:
        known = DIRECTIVE.fullmatch(match["body"])
        kind, argument = (known[1].rstrip(":"), known[2]) if known else ("unknown", match["body"])
        line = self.line_at(match.start())
        return Directive(match.span(), line, kind, argument, match["number"] or "")
