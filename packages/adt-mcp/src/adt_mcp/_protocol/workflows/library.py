"""The skills that ship with this package: a folder each, with a SKILL.md and further pages."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

from attrs import frozen

ENTRY = "SKILL.md"
_DESCRIPTION = re.compile(r"^(?:description:|#) (.+)", re.MULTILINE)


@frozen
class Page:
    """One file. Its `path` starts with the skill's name."""

    path: str
    text: str

    @property
    def skill(self) -> str:
        return self.path.partition("/")[0]

    @property
    def uri(self) -> str:
        return f"skill://{self.path}"

    @property
    def description(self) -> str:
        """The description in the front matter, or else the title."""
        return next(_DESCRIPTION.finditer(self.text))[1]


@cache
def pages() -> tuple[Page, ...]:
    return tuple(_walk(files("adt_mcp._protocol.workflows") / "skills", ""))


def _walk(folder: Traversable, prefix: str) -> Iterator[Page]:
    for child in sorted(folder.iterdir(), key=lambda each: each.name):
        if child.is_dir():
            yield from _walk(child, f"{prefix}{child.name}/")
        elif child.name.endswith(".md"):
            yield Page(prefix + child.name, child.read_text("utf-8"))
