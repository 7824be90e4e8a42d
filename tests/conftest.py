import json
import os
import shutil
from pathlib import Path

import cv2
import matplotlib
import pytest
from hypothesis import HealthCheck, settings
from making import DATA, save, some_shelves

from shelfread import Reader
from shelfread.demo import render_shelf

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
cv2.setNumThreads(0)


def pytest_sessionfinish(session):
    """In CI everything is installed, so a skipped test is a fault."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("SHELFREAD_SKIP_NOTHING") and reporter.stats.get("skipped"):
        session.exitstatus = 1


@pytest.fixture(scope="session")
def reader():
    return Reader()


@pytest.fixture(scope="session")
def shelf():
    return render_shelf()


@pytest.fixture(scope="session")
def shelf_file(shelf, tmp_path_factory):
    return save(shelf, tmp_path_factory.mktemp("shelf") / "shelf.jpg", quality=92)


@pytest.fixture(scope="session")
def shelf_reading(reader, shelf_file):
    return reader.read(shelf_file)


@pytest.fixture(scope="session")
def data():
    if not (DATA / "shelves").is_dir():
        pytest.skip(f"no real data in {DATA}")
    return DATA


@pytest.fixture(scope="session")
def material(tmp_path_factory):
    """The least that training needs."""
    folder = tmp_path_factory.mktemp("material")
    (folder / "fonts").mkdir()
    (folder / "words").mkdir()
    shutil.copy(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), folder / "fonts")
    (folder / "fonts/fonts.json").write_text(
        json.dumps([{"file": "DejaVuSans.ttf", "kind": "sans", "caps_only": False}])
    )
    (folder / "words/en.txt").write_text("milk\nbread\nhoney\npasta")
    (folder / "words/brands.txt").write_text("Solana\nCafé Luna", "utf-8")
    return folder


@pytest.fixture(scope="session")
def two_shelves(data, tmp_path_factory):
    return some_shelves(tmp_path_factory.mktemp("shelves"), "belgium-35", "sku110k-386")
