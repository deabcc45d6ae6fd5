"""How abapGit lays out a repository: which folder is which package, which file which object."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from attrs import frozen

from adt_testkit.simulator.abapgit.translations import LANGUAGES
from adt_testkit.simulator.abapgit.values import code
from adt_testkit.simulator.wire import xml

_LOGICS = ("PREFIX", "FULL", "MIXED")
NAME = re.compile(r"(/[A-Z0-9_]+/)?[A-Z0-9_$%<>=&-]+")


def object_name(stem: str) -> str:
    """Read a name as files spell it: `#dmo#cl_x` is `/DMO/CL_X`, and so is `(dmo)cl_x`."""
    return unquote(re.sub(r"^\((\w+)\)", r"#\1#", stem)).replace("#", "/").upper()


class FileName(NamedTuple):
    """`zcl_a.clas.locals_imp.abap` has the rest `locals_imp.abap`."""

    name: str
    kind: str
    rest: str

    @classmethod
    def of(cls, path: Path) -> "FileName | None":
        """None for a file that belongs to no object."""
        pieces = path.name.lower().split(".", 2)
        if len(pieces) < 3 or len(pieces[1]) != 4:
            return None
        return cls(object_name(pieces[0]), pieces[1].upper(), pieces[2])


@frozen
class Layout:
    """The settings of `.abapgit.xml`. Without that file, the folder itself is the start."""

    start: Path
    logic: str = "PREFIX"
    language: str = "EN"

    @classmethod
    def read(cls, root: Path) -> "Layout":
        settings = _child(root, ".abapgit.xml")
        if settings is None:
            return cls(root)
        document = xml.parse(settings.read_bytes())
        if document is None:
            raise ValueError(f"{settings} is not well-formed XML.")
        logic = (document.findtext(".//FOLDER_LOGIC") or "PREFIX").strip().upper()
        if logic not in _LOGICS:
            raise ValueError(f"{settings}: FOLDER_LOGIC is {logic}, not {', '.join(_LOGICS)}.")
        start, named = root, document.findtext(".//STARTING_FOLDER", "").strip()
        for step in filter(None, named.split("/")):
            below = _child(start, step)
            if below is None or not below.is_dir():
                raise ValueError(f"{settings} names the starting folder {named}, which is missing.")
            start = below
        key = code(document, ".//MASTER_LANGUAGE") or "E"
        return cls(start, logic, LANGUAGES.get(key, key))

    def package(self, folder: Path, parent: str, top: str) -> str:
        """Name the package of a folder below the start."""
        own = object_name(folder.name)
        if self.logic == "FULL":
            return f"${own}" if top.startswith("$") and not own.startswith("$") else own
        return f"{parent if self.logic == 'PREFIX' else top}_{own}"


def _child(folder: Path, name: str) -> Path | None:
    return next((x for x in sorted(folder.iterdir()) if x.name.lower() == name.lower()), None)


def entries(folder: Path) -> list[Path]:
    """List a folder without its hidden entries."""
    visible = (each for each in folder.iterdir() if not each.name.startswith("."))
    return sorted(visible, key=lambda each: (each.name.lower(), each.name))


def files_beside(folder: Path, start: Path) -> Iterator[Path]:
    """Find the files that lie outside the starting folder."""
    for entry in entries(folder) if folder != start else ():
        if entry.is_file():
            yield entry
        elif entry.is_dir() and not entry.is_symlink():
            yield from files_beside(entry, start)
