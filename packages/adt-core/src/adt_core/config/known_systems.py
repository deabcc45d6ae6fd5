"""Finding the systems that SAP Logon, Eclipse and the Fiori tools know on this machine."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.parsers.expat import ExpatError

import xmltodict
from attrs import define, field, frozen

from adt_core.config import known_formats
from adt_core.config.known_formats import KnownSystem
from adt_core.wire.xml import Node

_PROJECTS = ".metadata/.plugins/org.eclipse.core.resources.semantic/.cache"
_RECENT = "configuration/.settings/org.eclipse.ui.ide.prefs"
_IN_HOME = (
    ".saptools/systems.json",
    ".fioritools/systems.json",
    "Library/Preferences/SAP/SAPGUILandscape.xml",
    ".SAPGUI/SAPGUILandscape.xml",
    ".SAPGUI/Configuration/SAPGUILandscape.xml",
    "eclipse-workspace",
    "workspace",
    "Documents/workspace",
)
_IN_APPDATA = ("SAP/Common/SAPUILandscape.xml", "SAP/LogonServerConfigCache/*.xml")
_ECLIPSES = ("eclipse", "eclipse/*/eclipse", "eclipse/*/*.app/Contents/Eclipse", ".eclipse/*")


@frozen
class KnownSystems:
    """What `find_systems` has found. `notes` name each file that could not be used, and why."""

    systems: tuple[KnownSystem, ...]
    elsewhere: tuple[str, ...]
    """Further files and workspaces, which may be on the network. None was opened."""
    notes: tuple[str, ...]


def find_systems(also: Iterable[str | Path] = ()) -> KnownSystems:
    """List the systems that SAP Logon, Eclipse and the Fiori tools know. This blocks.

    It reads only their lists of systems, and neither a stored password nor anything on the network.

    Args:
        also: Further places to read: landscape files (`.xml`), the Fiori tools' files (`.json`),
            and Eclipse's workspaces or `.destination.properties`. Those of `elsewhere` fit here.

    Returns:
        The systems, those with a certain URL or a user first, and what was not read.

    """
    search, named = _Search(), [_path(str(place)) for place in also]
    for place in named:
        search.read(place, is_named=True)
    for place in _usual_places(search):
        search.read(place)
    logon = list(known_formats.from_sap_logon(search.landscapes))
    eclipse = [known_formats.from_eclipse(project, logon) for project in search.projects]
    systems: dict[object, KnownSystem] = {}
    for system in (*search.fiori, *eclipse, *logon):
        systems.setdefault((system.url.lower() or system.title, system.client, system.user), system)
    unread = (place for place in search.elsewhere if _path(place) not in search.seen)
    return KnownSystems(
        tuple(sorted(systems.values(), key=lambda x: (x.is_guess and not x.user, x.name))),
        tuple(dict.fromkeys(unread)),
        tuple(search.notes),
    )


@define
class _Search:
    landscapes: list[Node] = field(factory=list, repr=False)
    projects: list[dict[str, str]] = field(factory=list, repr=False)
    fiori: list[KnownSystem] = field(factory=list)
    seen: set[Path] = field(factory=set)
    elsewhere: list[str] = field(factory=list)
    notes: list[str] = field(factory=list)

    def read(self, place: Path, *, is_named: bool = False) -> None:
        """Read a file or workspace. A fault becomes a note, so that the others still count."""
        if place in self.seen:
            return
        self.seen.add(place)
        try:
            if place.is_dir():
                files = sorted(place.glob(f"{_PROJECTS}/*/.destination.properties"))
                if is_named and not files:
                    self.notes.append(f"{place} is no Eclipse workspace with an ABAP project.")
                for file in files:
                    self.read(file)
            elif is_named or place.exists():
                self._read_file(place)
        except OSError as error:
            self.notes.append(f"{place} cannot be read: {error.strerror}.")
        except (ValueError, LookupError, ExpatError, RecursionError) as error:
            self.notes.append(f"{place} is left out: {error}.")

    def _read_file(self, file: Path) -> None:
        match file.suffix.lower():
            case ".xml":
                self._read_landscape(file)
            case ".json":
                document: Any = json.loads(file.read_bytes())
                if not (isinstance(document, dict) and isinstance(document.get("systems"), dict)):
                    raise ValueError('It has no "systems", as the Fiori tools write them')  # noqa: TRY004
                self.fiori += known_formats.from_fiori_tools(document["systems"])
            case ".properties":
                project = known_formats.properties(file.read_text("utf-8-sig"))
                if not project.get("systemId"):
                    raise ValueError("It names no systemId")
                self.projects.append(project)
            case _:
                raise ValueError("It is no folder, and no .xml, .json or .properties file")

    def _read_landscape(self, file: Path) -> None:
        landscape = Node(*next(iter(xmltodict.parse(file.read_bytes()).items())))
        if landscape.name != "Landscape":
            raise ValueError("It is no landscape file of SAP Logon")
        self.landscapes.append(landscape)
        for url in filter(None, (x["url"] for x in landscape.children("Includes/Include"))):
            # Only the same folder is sure to be no further away: a drive letter can be a share.
            if (included := _path(url)).parent == file.parent:
                self.read(included)
            else:
                self.elsewhere.append(url)


def _path(place: str) -> Path:
    """The path of a `file:` URL or of a path. Nothing is looked up."""
    if place.lower().startswith("file:"):
        place = re.sub(r"(?i)^file:(?:/*(?=[a-z]:)|//(?:localhost)?(?=/))?", "", unquote(place))
    return Path(os.path.abspath(os.path.expanduser(place)))  # noqa: PTH100, PTH111


def _usual_places(search: _Search) -> Iterator[Path]:
    home = Path.home()
    has_moved = (home / _IN_HOME[0]).exists()  # The Fiori tools leave their former file behind.
    yield from (home / name for name in _IN_HOME if not (has_moved and name == _IN_HOME[1]))
    if appdata := os.environ.get("APPDATA"):
        yield from (file for name in _IN_APPDATA for file in sorted(Path(appdata).glob(name)))
    named = [os.environ.get("SAPLOGON_LSXML_FILE", "")]
    for file in (file for name in _ECLIPSES for file in sorted(home.glob(f"{name}/{_RECENT}"))):
        try:
            recent = known_formats.properties(file.read_text("latin-1"))
        except OSError as error:
            search.notes.append(f"{file} cannot be read: {error.strerror}.")
        else:
            named += recent.get("RECENT_WORKSPACES", "").splitlines()
    for place in filter(None, named):
        if re.match(r"(?i)[\\/]{2}|https?:|file://[^/]", place):
            search.elsewhere.append(place)
        else:
            yield _path(place)
