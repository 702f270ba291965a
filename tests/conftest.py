import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from reportgen.cli import main

# The test processes already fill the cores, and idle BLAS threads would spin on them.
os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]


@pytest.fixture(scope="session")
def public_tables(root):
    folder = root.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public tables are not beside the checkout")
    return folder


@pytest.fixture
def cli():
    """Runs the command line, and lets any error that is not the user's through."""
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
