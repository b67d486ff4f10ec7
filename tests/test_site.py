"""The built site and its downloads, without a browser."""

import ast
import json
import re
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbclient import NotebookClient

from keras_tutor.diagnosis.checks import CHECKS
from pagecheck.data import NO_MNIST, has_mnist
from pagecheck.numerals import Tolerance, same_output
from pagecheck.page import Page

ROOT = Path(__file__).parent.parent
PAGES = {
    path.relative_to(ROOT / "docs").with_suffix("").as_posix(): Page(path.read_text("utf-8"))
    for path in sorted((ROOT / "docs").rglob("*.md"))
}
LESSONS = [name for name in PAGES if name.startswith("lessons/")]
LABS = [name for name in PAGES if name.startswith("labs/")]


def built(site, name):
    return BeautifulSoup(
        (site / name.removesuffix("index") / "index.html").read_text("utf-8"), "html.parser"
    )


def python_blocks(name):
    return [block for block in PAGES[name].blocks if block.code.language == "python"]


def assert_outputs(name, printed):
    for block, text in zip(python_blocks(name), printed, strict=True):
        shown, tolerance = (
            (block.output.body, block.output.tolerance) if block.output else ("", Tolerance())
        )
        assert same_output(shown, text, tolerance), f"{name}.md:{block.code.line}\n{text}"


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_has_all_its_parts(name, site):
    page = built(site, name)
    assert PAGES[name].figures and PAGES[name].of_kind("check")
    assert len(page.select("details.solution:has(.language-python)")) >= 2
    assert len(questions := page.select(".question")) >= 2
    for question in questions:
        assert len(question.select(".right p:first-of-type")) == 1 and question.select(".wrong p")
    assert f"Keras {version('keras')}" in page.select(".small-print")[-1].text


@pytest.mark.parametrize("name", LESSONS + LABS)
def test_downloads_are_valid_and_hold_the_pages_code(name, site):
    stem = site / "downloads" / name.partition("/")[2]
    notebook, script = nbformat.read(f"{stem}.ipynb", 4), Path(f"{stem}.py").read_text("utf-8")
    nbformat.validate(notebook)
    install, *code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    bodies = [block.code.body.rstrip() for block in python_blocks(name)]
    assert code == bodies and ast.dump(ast.parse(script)) == ast.dump(ast.parse("\n".join(bodies)))
    assert next((site / "downloads").glob("*.whl")).name in install
    for text in (script, "\n".join(cell.source for cell in notebook.cells)):
        assert not re.findall(
            r"<!--|!!! |\?\?\? |```output|hl_lines|\.md[)#]|\.svg\)|\{ *[.#]\w", text
        )


@pytest.mark.parametrize(
    "name", ["lessons/04-one-neuron", pytest.param("lessons/05-two-routes", marks=pytest.mark.slow)]
)
def test_a_downloaded_notebook_runs_in_a_kernel(name, site, tmp_path):
    notebook = nbformat.read(site / "downloads" / f"{name.partition('/')[2]}.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"][1:]
    assert_outputs(
        name, ["".join(o.text for o in c.outputs if o.get("name") == "stdout") for c in cells]
    )


def test_the_published_wheel_holds_the_library_alone(site):
    names = zipfile.ZipFile(next((site / "downloads").glob("*.whl"))).namelist()
    assert "keras_tutor/tutor.mplstyle" in names and all(n.startswith("keras_tutor") for n in names)


@pytest.mark.parametrize("code", CHECKS)
def test_each_finding_points_to_its_explanation(code, site):
    name = f"troubleshooting/{CHECKS[code][0]}"
    assert built(site, name).find(id=code)
    assert any(f"[{code}]" in block.output.body for block in PAGES[name].blocks if block.output)


def test_no_page_installs_by_bare_name():
    assert not [
        name
        for name, page in PAGES.items()
        if re.search(r"install( -\S+)* keras.tutor\s", page.text)
    ]


def test_importing_the_package_loads_nothing_heavy():
    heavy = "{'tensorflow', 'keras', 'sklearn'} & set(sys.modules)"
    script = f"import sys, keras_tutor; keras_tutor.landscape(); assert not {heavy}"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("path", "text", "report"),
    [
        ("index.md", r"$\frac{1}$", "bad TeX"),
        ("labs/lab.md", "# Lab\n\n```python\n1 / 0\n```\n", "ZeroDivisionError"),
    ],
)
@pytest.mark.slow
def test_the_build_fails_on(path, text, report, tmp_path):
    for name in ("tools", "src", "pyproject.toml", "README.md", "LICENSE"):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, tmp_path / name)
    (tmp_path / "mkdocs.yml").write_text((ROOT / "mkdocs.yml").read_text().partition("\nnav:")[0])
    (tmp_path / "docs" / path).parent.mkdir(parents=True)
    (tmp_path / "docs" / path).write_text(text)
    command = [sys.executable, "-m", "mkdocs", "build", "--strict"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode and report in done.stderr


def test_the_workflows_pass_actionlint():
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on PATH")
    subprocess.run(["actionlint"], cwd=ROOT, check=True)


PROMPT = """
import code, contextlib, io, json, sys, warnings
console, printed = code.InteractiveConsole({"__name__": "__main__"}), []
console.showtraceback = console.showsyntaxerror = lambda *_, **__: sys.exit(repr(sys.exception()))
sys.displayhook = lambda value: None
warnings.showwarning = lambda message, kind, *_: print(f"{kind.__name__}: {message}")
warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
for block in json.load(sys.stdin):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        for line in [*block.splitlines(), ""]:
            console.push(line)
    printed.append(output.getvalue())
print(json.dumps(printed))
"""


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in PAGES if python_blocks(name)])
def test_the_sites_blocks_pasted_into_a_fresh_interpreter(name, site, tmp_path):
    if PAGES[name].of_kind("needs") and not has_mnist():
        pytest.skip(NO_MNIST)
    blocks = [code.get_text() for code in built(site, name).select(".language-python code")]
    done = subprocess.run(
        [sys.executable, "-c", PROMPT],
        input=json.dumps(blocks),
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert not done.returncode, done.stderr
    assert "AutoGraph could not" not in done.stderr
    assert_outputs(name, json.loads(done.stdout))
