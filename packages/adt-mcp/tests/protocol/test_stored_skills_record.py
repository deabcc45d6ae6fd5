"""A skill and its record of format version 1, as commit 7a1a35c installed them."""

import shutil
from pathlib import Path

import pytest

from adt_mcp._protocol.workflows import installing

STORED = Path(__file__).parent / "skills_v1"


@pytest.mark.parametrize(("added", "state"), [("", "outdated"), ("My own step.\n", "edited")])
def test_the_record_tells_an_old_skill_from_an_edited_one(tmp_path, added, state):
    folder = shutil.copytree(STORED, tmp_path / "skills")
    [page] = installing.select(["dump-triage"])
    path = folder / page.path
    old = path.read_text("utf-8") + added
    path.write_text(old, "utf-8")
    assert installing.install(folder, [page]) == {page: state}
    assert path.read_text("utf-8") == (old if added else page.text)
