"""The package as a user gets it: outside the checkout, with only its own dependencies."""

import os
import shutil
import subprocess
import sys

import pytest
from making import ROOT, label, run, save

UV = os.environ.get("UV") or shutil.which("uv")


def test_a_run_leaves_nothing_in_the_home_or_temporary_folder(tmp_path):
    (home := tmp_path / "home").mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    done = run(
        "read", save(label("Bread"), tmp_path / "a.png"), env=environment | {"HOME": str(home), "TMPDIR": str(home)}
    )
    assert (done.stdout, list(home.iterdir())) == ("Bread\n", [])


@pytest.mark.skipif(not UV or not (ROOT / ".git").exists(), reason="needs uv and a git checkout")
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_installed_it_reads_a_photo(tmp_path, way):
    def call(*command, check=True):
        return subprocess.run(command, cwd=tmp_path, check=check, capture_output=True, text=True)

    package = f"git+{ROOT.as_uri()}"
    if way == "wheel":
        call(UV, "build", "--wheel", "--out-dir", ".", ROOT)
        (package,) = tmp_path.glob("*.whl")
        assert package.stat().st_size < 25_000_000
    call(UV, "venv", "--python", sys.executable, "venv")
    call(UV, "pip", "install", "--python", "venv", package)
    command = tmp_path / "venv/bin/shelfread"
    assert "SOLANA Tomato Ketchup" in call(command, "demo").stdout
    call(command, "report", "shelfread-demo/demo-shelf.jpg", "-o", "report.html")
    call(command, "words", "shelfread-demo/demo-shelf.jpg", "--method", "crf")
    assert "`server` extra" in call(command, "serve", check=False).stderr
    assert not list(tmp_path.glob("venv/lib/*/site-packages/torch"))
