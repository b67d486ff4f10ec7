"""One run of one page: what its blocks do, held against what it says."""

import difflib
import multiprocessing
import os
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from pagecheck import worker
from pagecheck.numerals import Tolerance, print_like, same_number, same_output
from pagecheck.page import Block, Directive, Page, Span, apply_edits

PRELOAD = ["keras", "matplotlib.pyplot", "pandas", "sklearn.linear_model", "statsmodels.api"]


@dataclass
class Mismatch:
    """A disagreement, with the edit or the file that mends it where updating can."""

    line: int
    message: str
    edit: tuple[Span, str] | None = None
    file: tuple[Path, str] | None = None

    @property
    def mendable(self) -> bool:
        return bool(self.edit or self.file)


class Session:
    def __init__(self, path: Path, page: Page, seed_offset: int = 0) -> None:
        self.path, self.page, self.seed_offset = path, page, seed_offset
        self.results: list[list[Mismatch]] = []
        self.raised = False
        # Each page gets its own process; forking a warm one spares it the import of Keras.
        context = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
        context.set_forkserver_preload(PRELOAD)
        self.folder = tempfile.TemporaryDirectory()
        self.process = ProcessPoolExecutor(1, context, worker.start, (self.folder.name,))
        with patch.dict(os.environ, TF_CPP_MIN_LOG_LEVEL="2", TQDM_DISABLE="1"):
            self.process.submit(int).result()  # starts it, without progress bars: they vary

    def close(self) -> None:
        self.process.shutdown()
        self.folder.cleanup()

    def check(self, index: int) -> list[Mismatch]:
        """Check one block, first running any earlier ones that were deselected."""
        while len(self.results) <= index:
            self.results.append(list(self._check(self.page.blocks[len(self.results)])))
        return self.results[index]

    def check_directive(self, directive: Directive) -> Iterator[Mismatch]:
        if directive.kind not in (("check",) if self.seed_offset else ("check", "=", "text")):
            return
        try:
            value = self.process.submit(worker.evaluate, directive.expression).result()
            actual = print_like(directive.number, value) if directive.kind == "=" else value
        except Exception as error:
            yield Mismatch(directive.line, f"cannot evaluate {directive.expression}: {error!r}")
            return
        if directive.kind == "check" and value is not True:
            yield Mismatch(directive.line, f"the claim {directive.expression} is {value}")
        if directive.kind == "=" and not same_number(directive.number, actual, directive.tolerance):
            message = f"the page says {directive.number}, but {directive.expression} is {actual}"
            span = (directive.span[0], directive.span[0] + len(directive.number))
            yield Mismatch(
                directive.line, message, (span, actual) if actual[-1] not in "nf" else None
            )
        if directive.kind == "text":
            span = self.page.generated_span(directive)
            shown = self.page.text[slice(*span)]
            if shown.strip() != value.strip():
                edit = (span, f"\n\n{value.strip()}\n\n")
                yield Mismatch(directive.line, "stale text\n" + _diff(shown, value), edit)

    def update(self) -> None:
        """Mend the page and its figures, but only if every block ran."""
        if self.raised or len(self.results) < len(self.page.blocks):
            return
        mismatches = [mismatch for result in self.results for mismatch in result]
        for path, text in (mismatch.file for mismatch in mismatches if mismatch.file):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        if edits := [mismatch.edit for mismatch in mismatches if mismatch.edit]:
            if self.path.read_text(encoding="utf-8") != self.page.text:
                raise RuntimeError(f"{self.path} was edited while it ran; update it again")
            newline = "\r\n" if b"\r\n" in self.path.read_bytes() else "\n"
            self.path.write_text(apply_edits(self.page.text, edits), "utf-8", newline=newline)

    def _check(self, block: Block) -> Iterator[Mismatch]:
        if self.raised:
            yield Mismatch(block.code.line, "not run, because an earlier block raised")
            return
        self.raised = True  # stays so if the process dies
        run = self.process.submit(worker.run, block.code, str(self.path), self.seed_offset).result()
        if run.error:
            yield Mismatch(run.error[0], f"the block raised\n{run.error[1]}")
            return
        self.raised = False
        if not self.seed_offset:
            yield from self._check_output(block, run.output)
            yield from self._check_figures(block, run)
        for directive in block.directives:
            yield from self.check_directive(directive)

    def _check_output(self, block: Block, printed: str) -> Iterator[Mismatch]:
        code, output = block.code, block.output
        shown, tolerance = (output.body, output.tolerance) if output else ("", Tolerance())
        if same_output(shown, printed, tolerance):
            return
        body = "\n".join(line.rstrip() for line in printed.strip("\n").splitlines())
        fence = f"\n\n```output{output.options if output else ''}\n{body}\n```" if body else ""
        edit = ((code.span[1], (output or code).span[1]), textwrap.indent(fence, code.indent))
        problem = "the output differs" if output else "undeclared output"
        yield Mismatch((output or code).line, f"{problem}\n{_diff(shown, printed)}", edit)

    def _check_figures(self, block: Block, run: worker.Run) -> Iterator[Mismatch]:
        if len(run.drawings) != len(block.figures):
            counts = f"draws {len(run.drawings)} figure(s) and the page shows {len(block.figures)}"
            yield Mismatch(block.code.line, f"the block {counts}")
            return
        for figure, drawing in zip(block.figures, run.drawings, strict=True):
            path = self.path.parent / figure.path
            stored = path.read_text(encoding="utf-8") if path.exists() else ""
            if reason := drawing.staleness(stored, figure.tolerance):
                yield Mismatch(
                    figure.line, f"stale figure: {reason}", file=(path, drawing.file_text())
                )


def _diff(shown: str, actual: str) -> str:
    old, new = (text.strip().splitlines() for text in (shown, actual))
    return "\n".join(difflib.unified_diff(old, new, "page", "code", lineterm=""))
