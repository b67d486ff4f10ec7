"""What a reader takes away: the wheel, and each lesson as a notebook and a script."""

import platform
import tempfile
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urljoin

from hatchling.builders.wheel import WheelBuilder
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from pagecheck.page import Page
from sitebuild import notebooks

WHEEL = f"keras_tutor-{version('keras-tutor')}-py3-none-any.whl"
CHECKED_WITH = {
    "Keras": "keras",
    "TensorFlow": "tensorflow",
    "scikit-learn": "scikit-learn",
    "NumPy": "numpy",
}
FORMATS = {"ipynb": notebooks.notebook, "py": notebooks.script}


def wheel_url(config: MkDocsConfig) -> str:
    return urljoin(str(config.site_url), f"downloads/{WHEEL}")


def add_files(files: Files, config: MkDocsConfig) -> None:
    with tempfile.TemporaryDirectory() as folder:
        builder = WheelBuilder(str(Path(config.config_file_path).parent))
        wheel = Path(next(builder.build(directory=folder, versions=["standard"])))
        files.append(File.generated(config, f"downloads/{wheel.name}", content=wheel.read_bytes()))
    for file in filter(_is_downloadable, files.documentation_pages()):
        page = Page(file.content_string)
        for suffix, convert in FORMATS.items():
            content = convert(page, file.src_uri, str(config.site_url), wheel_url(config))
            files.append(File.generated(config, f"downloads/{file.name}.{suffix}", content=content))


def footer(file: File, files: Files) -> str:
    if not _is_downloadable(file):
        return ""
    stem = f"../../downloads/{file.name}"
    versions = ", ".join(f"{name} {version(package)}" for name, package in CHECKED_WITH.items())
    return (
        f'<p class="checked-by"><a class="md-button" download href="{stem}.ipynb">Download as a '
        f'notebook</a> <a class="md-button" download href="{stem}.py">Download as a script</a></p>'
        f'<p class="small-print">Checked with Python {platform.python_version()}, {versions}.</p>'
    )


def _is_downloadable(file: File) -> bool:
    return file.src_uri.startswith(("lessons/", "labs/"))
