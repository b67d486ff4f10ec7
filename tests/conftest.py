import os
import subprocess
import sys
from pathlib import Path

import pytest

from pagecheck.data import NO_MNIST, has_mnist

ROOT = Path(__file__).parent.parent
os.environ.setdefault("MPLBACKEND", "agg")


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The built site: the one in SITE_DIR, or a new build."""
    if folder := os.environ.get("SITE_DIR"):
        return Path(folder).resolve()
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--quiet", "--site-dir", folder]
    subprocess.run(command, cwd=ROOT, env={**os.environ, "RUN_LABS": "false"}, check=True)
    return folder


@pytest.fixture(scope="session")
def digit_sample():
    from keras_tutor import mnist

    return mnist.load_sample()


@pytest.fixture(scope="session")
def all_digits():
    if not has_mnist():
        pytest.skip(NO_MNIST)
    from keras_tutor import mnist

    return mnist.load()
