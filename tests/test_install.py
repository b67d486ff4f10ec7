"""The commands that pages cannot run, and installs unlike our own."""

import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from benchmarks.workflow import serving, wait_for
from pagecheck.page import Page

ROOT = Path(__file__).parent.parent
UV = [sys.executable, "-m", "uv"]
LIBRARY_TESTS = ["ols", "neuron", "estimators", "compare", "diagnose", "mnist", "landscape"]


def not_run(path):
    page = Page(path.read_text("utf-8"))
    return [f.body for f in page.fences if f.language in ("sh", "bash") and page.reason_not_run(f)]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert not done.returncode, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


def install(folder, version, *requirements):
    found = subprocess.run(
        [*UV, "python", "find", "--system", version], capture_output=True, text=True
    )
    if found.returncode:
        pytest.skip(f"Python {version} is not on PATH")
    run(*UV, "venv", "--python", found.stdout.strip(), folder / "env")
    run(*UV, "pip", "install", "--python", folder / "env", *requirements, cwd=ROOT)
    return folder / "env/bin/python"


def assert_it_works(python, folder):
    printed = run(python, "-m", "keras_tutor", cwd=folder)
    assert "They agree" in printed and "-21.7703" in printed and "tensorflow 2." in printed


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)  # each environment takes gigabytes


def test_every_command_that_pages_do_not_run_is_run_here():
    """Or by `.ci/run`, in the case of `make test`."""
    paths = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
    counts = {path.name: len(blocks) for path in paths if (blocks := not_run(path))}
    assert counts == {"README.md": 1, "setup.md": 2, "writing-pages.md": 1}
    commands = [
        line.partition("#")[0].strip() for line in not_run(ROOT / "README.md")[0].splitlines()
    ]
    assert commands == ["make serve", "make test"]


@pytest.mark.slow
def test_the_set_up_pages_install_from_the_sites_wheel(site, folder):
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/downloads/{next(site.glob('downloads/*.whl')).name}"
        run("bash", "-ec", not_run(ROOT / "docs/setup.md")[0].replace("WHEEL_URL", url), cwd=folder)
        server.shutdown()
    python = folder / "keras-course/bin/python"
    assert_it_works(python, folder)
    lessons = "\n".join(path.read_text("utf-8") for path in site.glob("downloads/*.py"))
    imports = {line for line in lessons.splitlines() if line.startswith(("import ", "from "))}
    run(python, "-c", "\n".join(line for line in imports if "(" not in line), cwd=folder)
    # With the rest in place, the page's other route reinstalls the library from a clone.
    run("git", "clone", ROOT, folder / "clone")
    script = f"source keras-course/bin/activate; cd clone; {not_run(ROOT / 'docs/setup.md')[1]}"
    assert "Successfully installed keras-tutor" in run("bash", "-ec", script, cwd=folder).replace(
        "_", "-"
    )


@pytest.mark.slow
def test_the_page_writers_commands(folder):
    shutil.copytree(ROOT / "docs", folder / "docs")
    options = {"PYTHONPATH": str(ROOT / "tools"), "PYTEST_ADDOPTS": "-p pagecheck.plugin"}
    environment = {
        **os.environ,
        **options,
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }
    printed = run(
        "bash", "-ec", not_run(ROOT / "docs/writing-pages.md")[0], cwd=folder, env=environment
    )
    assert printed.count(" passed") == 3


@pytest.mark.slow
def test_make_serve():
    with serving(ROOT) as server:
        wait_for("One neuron is a linear model")
        assert server.poll() is None


@pytest.mark.slow
@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13"])
def test_an_install_from_a_git_url(version, folder):
    assert_it_works(install(folder, version, f"git+{ROOT.as_uri()}"), folder)


@pytest.mark.slow
def test_the_lowest_declared_versions(folder):
    python = install(
        folder,
        "3.11",
        "--resolution=lowest-direct",
        ".",
        "pytest>=9",
        "hypothesis>=6.100",
        "pytest-codeblocks==0.18.0",
    )
    assert_it_works(python, folder)
    run(python, "-m", "pytest", *(f"tests/test_{name}.py" for name in LIBRARY_TESTS), cwd=ROOT)


UNDER_JAX = """
import numpy as np, keras_tutor as kt
X, y = kt.load_houses()
assert abs(kt.OLSRegressor().fit(X, y).intercept_ + 21.7703081) < 1e-6
diagnose = lambda *data: kt.diagnose(None, *data)
for call in (kt.compare, kt.NeuronRegressor().fit, kt.mnist.train, diagnose):
    try:
        call(X, y)
    except RuntimeError as error:
        print(error)
"""


@pytest.mark.slow
def test_under_jax_it_is_right_or_refuses(folder):
    python = install(folder, "3.11", ".", "jax")
    printed = run(python, "-c", UNDER_JAX, cwd=folder, env={**os.environ, "KERAS_BACKEND": "jax"})
    assert printed.count("KERAS_BACKEND=tensorflow") == 4
