"""Our names are on no package index, so nothing that we write may send an installer there."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
_INSTALLER = r"(?<![\w-])(?:[Ii]nstall|uvx|uv add|uv tool run|pipx run|--with|--from)\b"
_OPTIONS = r"(?:\s+(?:-c \S+|--find-links \S+|--?\w[\w-]*))*"
_BARE_NAME = r"""\s+["'`]?adt[-_](?:core|mcp|testkit)(?:\[[\w,-]+\])?+(?![\w-]| @ )"""
BY_NAME = re.compile(_INSTALLER + _OPTIONS + _BARE_NAME)


@pytest.mark.parametrize(
    ("text", "asks_the_index"),
    [
        ("pip install adt-mcp", True),
        ("uv tool install -c constraints.txt --reinstall 'adt-mcp[demo,browser]'", True),
        ("pip install --find-links dist adt_core", True),
        ("Install adt-core[browser].", True),
        ("uvx adt-mcp tour", True),
        ("uv run --with adt-testkit pytest", True),
        ('uv tool install "adt-mcp[demo] @ git+$REPO#subdirectory=packages/adt-mcp"', False),
        ("uv tool uninstall adt-mcp", False),
        ("pip install dist/adt_core-0.1.0-py3-none-any.whl", False),
    ],
)
def test_what_counts_as_a_bare_name(text, asks_the_index):
    assert bool(BY_NAME.search(text)) == asks_the_index


def test_no_page_or_message_installs_by_name():
    patterns = ["*.md", "docs/**/*.md", *(f"packages/*/src/**/*.{x}" for x in ("py", "md", "html"))]
    texts = {path: path.read_text("utf-8") for each in patterns for path in ROOT.glob(each)}
    assert ROOT / "docs" / "installation.md" in texts
    found = {path: BY_NAME.findall(text.replace("\\\n", "")) for path, text in texts.items()}
    assert {str(path): hits for path, hits in found.items() if hits} == {}, (
        "Point to docs/installation.md, or name the third-party package that is missing."
    )
