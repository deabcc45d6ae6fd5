"""The source files and folders that the manual names exist, and the site leaves nothing out."""

import pkgutil
import re
from pathlib import Path

from adt_core import services

ROOT = Path(__file__).parents[3]
SOURCES = (
    "packages/*/src",
    "packages/*/tests",
    "benchmarks",
    "fuzz",
    "scripts",
)
OF_THE_READER = {"test_stamp.py", "modernize.py", "test_modernize.py"}


def test_each_named_file_and_each_folder_of_the_architecture_exists():
    paths = [path.as_posix() for top in SOURCES for path in ROOT.glob(f"{top}/**/*.py")]
    # Not the folders below, which npm fills while the tests run.
    paths += [path.as_posix() for path in ROOT.glob("packages/*/interop/*.py")]
    named = {
        name
        for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
        for name in re.findall(r"[`\s]([\w/]+\.py)\b", page.read_text("utf-8"))
    }
    named |= set(re.findall(r"`([\w/]+/)`", (ROOT / "docs/architecture.md").read_text("utf-8")))
    assert {"_gate/executor.py", "_session/"} <= named
    missing = [name for name in named - OF_THE_READER if not any(f"/{name}" in p for p in paths)]
    assert missing == []


def test_the_site_has_each_page_in_its_menu():
    listed = re.findall(r"- (\S+\.md)", (ROOT / "mkdocs.yml").read_text("utf-8"))
    docs = ROOT / "docs"
    assert sorted(listed) == sorted(x.relative_to(docs).as_posix() for x in docs.rglob("*.md"))


def test_the_sdk_reference_has_each_service():
    text = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/api/*.md"))
    public = [x.name for x in pkgutil.iter_modules(services.__path__) if x.name[0] != "_"]
    assert sorted(re.findall(r"::: adt_core\.services\.(\w+)", text)) == sorted(public)
