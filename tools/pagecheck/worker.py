"""The process in which one page's blocks run."""

import ast
import contextlib
import io
import logging
import os
import subprocess
import sys
import traceback
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pagecheck.figures import Drawing, capture
from pagecheck.page import Fence

NAMESPACE: dict[str, Any] = {"__name__": "__main__"}


@dataclass
class Run:
    output: str = ""
    drawings: list[Drawing] = field(default_factory=list)
    error: tuple[int, str] | None = None


class ShiftSeeds(ast.NodeTransformer):
    """Add an offset to each seed, except those that define a named scikit-learn data set."""

    def __init__(self, offset: int) -> None:
        self.offset = offset

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        name = ast.unparse(node.func).rpartition(".")[2]
        if name in ("set_random_seed", "default_rng") and node.args:
            node.args[0] = self._shifted(node.args[0])
        for keyword in node.keywords:
            if keyword.arg in ("seed", "random_state") and not name.startswith("make_"):
                keyword.value = self._shifted(keyword.value)
        return node

    def _shifted(self, seed: ast.expr) -> ast.expr:
        return ast.BinOp(seed, ast.Add(), ast.Constant(self.offset))


def start(folder: str) -> None:
    os.chdir(folder)
    os.environ["PATH"] = str(Path(sys.executable).parent) + os.pathsep + os.environ["PATH"]
    warnings.simplefilter("default")
    warnings.simplefilter("ignore", ResourceWarning)
    warnings.showwarning = lambda message, category, *_, **__: print(  # type: ignore[assignment]
        f"{category.__name__}: {message}"
    )


def run(fence: Fence, path: str, seed_offset: int) -> Run:
    return (
        _run_python(fence, path, seed_offset) if fence.language == "python" else _run_shell(fence)
    )


def evaluate(expression: str) -> Any:
    import numpy as np

    value = eval(f"({expression})", {"bench": _benchmark_report, **NAMESPACE})
    return value if isinstance(value, str) else np.asarray(value).item()


def _benchmark_report() -> Any:
    from benchmarks.report import Report

    return Report.recorded()


def _run_shell(fence: Fence) -> Run:
    command = ["bash", "-euo", "pipefail", "-c", fence.body]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        return Run(error=(fence.line, f"exit status {done.returncode}\n{done.stderr}"))
    warned = [line.partition(": ")[2] for line in done.stderr.splitlines() if "Warning: " in line]
    return Run("\n".join([done.stdout.rstrip(), *warned]))


def _run_python(fence: Fence, path: str, seed_offset: int) -> Run:
    import matplotlib.pyplot as plt

    result, printed = Run(), io.StringIO()

    def show() -> None:
        result.drawings += [capture(plt.figure(number)) for number in plt.get_fignums()]
        plt.close("all")

    plt.switch_backend("agg")
    plt.show = show  # type: ignore[assignment]
    logged = logging.StreamHandler(printed)  # TensorFlow logs its retracing warnings
    logged.setLevel(logging.WARNING)
    logging.getLogger("tensorflow").handlers = [logged]
    try:
        # Padding makes Python's line numbers the Markdown file's.
        tree = ast.parse("\n" * fence.line + fence.body, path)
        if seed_offset:
            tree = ast.fix_missing_locations(ShiftSeeds(seed_offset).visit(tree))
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            exec(compile(tree, path, "exec"), NAMESPACE)
    except (Exception, SystemExit) as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == path]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        result.error = (line or fence.line, "".join(traceback.format_exception(error)[2:]))
    if plt.get_fignums() and not result.error:
        result.error = (fence.line, "a figure was drawn but not shown; end with plt.show()")
    result.output = printed.getvalue()
    return result
