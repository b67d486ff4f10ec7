"""What a reader or a contributor waits for."""

import os
import signal
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.timing import race, seconds

LESSON = Path("docs/lessons/04-one-neuron.md")
ADDRESS = "http://127.0.0.1:8000/lessons/04-one-neuron/"


def wait_for(text: str) -> None:
    for _ in range(1200):
        with suppress(OSError), urllib.request.urlopen(ADDRESS) as reply:
            if text in reply.read().decode():
                return
        time.sleep(0.05)
    raise TimeoutError(f"{ADDRESS} never showed {text!r}")


@contextmanager
def serving(root: Path) -> Iterator[subprocess.Popen]:
    """Run `make serve` without opening a browser, and stop it with its children."""
    environment = {**os.environ, "BROWSER": "true"}
    with subprocess.Popen(
        ["make", "serve"], cwd=root, env=environment, start_new_session=True
    ) as server:
        try:
            yield server
        finally:
            os.killpg(server.pid, signal.SIGTERM)


def serve_and_edit() -> tuple[float, float]:
    original = LESSON.read_bytes()
    try:
        with serving(Path.cwd()):
            first = seconds(partial(wait_for, "One neuron"))
            time.sleep(1)  # lets the watcher start
            LESSON.write_bytes(original + b"\nA passing edit.\n")
            return first, seconds(partial(wait_for, "A passing edit."))
    finally:
        LESSON.write_bytes(original)


def measure() -> dict[str, Any]:
    commands = ([sys.executable, "-c", f"import {name}"] for name in ("keras_tutor", "keras"))
    ours, theirs = race(*(partial(subprocess.check_call, command) for command in commands))
    first, rebuild = zip(*(serve_and_edit() for _ in range(3)), strict=True)
    test = seconds(partial(subprocess.check_call, ["make", "test"]))
    times = {"import": ours, "import_keras": theirs, "serve": first, "rebuild": rebuild}
    return {"times": {**times, "test": [test]}}
