"""The pytest plugin: pytest-codeblocks' items, run in one session for each page."""

import io
import os
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Any

import pytest
from pytest_codeblocks.main import extract_from_buffer
from pytest_codeblocks.plugin import MarkdownFile, TestBlock

from pagecheck import lint
from pagecheck.data import NO_MNIST, has_mnist
from pagecheck.page import RUNNABLE, Page, blank
from pagecheck.session import Mismatch, Session


class PageError(Exception):
    pass


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pagecheck")
    group.addoption("--update", action="store_true", help="rewrite outputs, numbers and figures")
    group.addoption("--seed-offset", type=int, default=0, help="test claims on other seeds")
    group.addoption(
        "--forbid-skips",
        choices=["pages", "all"],
        default=os.environ.get("FORBID_SKIPS"),
        help="turn skips into failures (default: $FORBID_SKIPS)",
    )


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Generator[None, Any, Any]:
    collectors = yield
    return [
        CheckedPage.from_parent(parent, path=file_path) if type(node) is MarkdownFile else node
        for node in collectors
    ]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, Any]:
    report = yield
    forbidden = item.config.getoption("forbid_skips")
    if report.skipped and (forbidden == "all" or forbidden and isinstance(item, TestBlock)):
        report.outcome, report.longrepr = "failed", f"may not skip here: {report.longrepr}"
    return report


class CheckedPage(MarkdownFile):
    def collect(self) -> Iterator[pytest.Item]:
        self.page = Page(self.path.read_text(encoding="utf-8"))
        yield CheckedProse.from_parent(self, name="prose")
        # The stock collector passes over a fence with options, such as highlighted lines.
        starts = [(f.span[0] + len(f"{f.indent}```{f.language}"), f) for f in self.page.fences]
        options = [(start, start + len(fence.options)) for start, fence in starts]
        plain = blank(self.page.text, options + [d.span for d in self.page.directives])
        stock = {block.lineno: block for block in extract_from_buffer(io.StringIO(plain))}
        for index, block in enumerate(self.page.blocks):
            line = block.code.line
            if line not in stock or stock[line].syntax not in RUNNABLE:
                raise self.CollectError(f"{self.path}:{line}: this fence would go uncollected")
            item = CheckedBlock.from_parent(self, name=f"line {line}", obj=stock[line])
            item.index = index
            if self.page.of_kind("needs") and not has_mnist():
                item.add_marker(pytest.mark.skip(reason=NO_MNIST))
            yield item

    def setup(self) -> None:
        self.run = Session(self.path, self.page, self.config.getoption("seed_offset"))

    def teardown(self) -> None:
        self.run.close()
        if self.config.getoption("update"):
            self.run.update()

    def report(self, mismatches: Iterable[Mismatch]) -> None:
        updating = self.config.getoption("update")
        if left := [m for m in mismatches if not (updating and m.mendable)]:
            raise PageError("\n".join(f"{self.nodeid}:{m.line}: {m.message}" for m in left))


class CheckedBlock(TestBlock):
    index: int
    parent: CheckedPage

    def runtest(self) -> None:
        self.parent.report(self.parent.run.check(self.index))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:
        return str(excinfo.value) if excinfo.errisinstance(PageError) else excinfo.getrepr()

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.obj.lineno - 1 if self.obj else 0, self.nodeid


class CheckedProse(CheckedBlock):
    def runtest(self) -> None:
        page, run = self.parent.page, self.parent.run
        mismatches = [Mismatch(*problem) for problem in lint.problems(page)]
        if not page.blocks:  # no block answers for its directives
            run.results.append([m for d in page.directives for m in run.check_directive(d)])
            mismatches += run.results[0]
        self.parent.report(mismatches)
