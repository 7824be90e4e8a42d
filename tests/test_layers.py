"""Imports run one way, so that each part can be read without those above it."""

import ast

import pytest
from making import ROOT

PACKAGE = ROOT / "src/shelfread"
FLOW = """
    errors options workers results geometry layout tables network media detect recognize models repetition shelf
    hints assembly stages video reader export evaluate batch demo training server cli
"""
RANK = {part: rank for rank, part in enumerate(FLOW.split())}


@pytest.mark.parametrize("part", [path.stem for path in PACKAGE.iterdir() if not path.name.startswith("_")])
def test_a_part_imports_only_those_before_it(part):
    files = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    statements = [statement for path in files for statement in ast.parse(path.read_text("utf-8")).body]
    modules = [statement.module for statement in statements if isinstance(statement, ast.ImportFrom)]
    imported = {module.split(".")[1] for module in modules if module.startswith("shelfread.")}
    assert {other for other in imported if RANK[other] > RANK[part]} == set()
