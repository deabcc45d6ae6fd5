"""Turning the files of a repository into packages and objects."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from xml.etree import ElementTree as ET

from attrs import Factory, define, frozen

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.abapgit import signatures
from adt_testkit.simulator.abapgit.layout import (
    NAME,
    FileName,
    Layout,
    entries,
    files_beside,
    object_name,
)
from adt_testkit.simulator.releases import RELEASES
from adt_testkit.simulator.state.repository import MAIN, Key
from adt_testkit.simulator.wire import xml

if TYPE_CHECKING:
    from adt_testkit.simulator.api import Simulator

_PROGRAM_TITLE = "TPOOL/item[ID='R']/ENTRY"
# The extension of the main source, and where the XML file has the description.
_FORMATS = {
    "CLAS": ("abap", "VSEOCLASS/DESCRIPT"),
    "INTF": ("abap", "VSEOINTERF/DESCRIPT"),
    "PROG": ("abap", _PROGRAM_TITLE),
    "FUGR": ("abap", "AREAT"),
    "DDLS": ("asddls", "DDLS/DDTEXT"),
    "DCLS": ("asdcls", "DCLS/DESCRIPTION"),
    "DDLX": ("asddlxs", "DDLX/METADATA/DESCRIPTION"),
    "BDEF": ("asbdef", "BDEF/DESCRIPTION"),
    "SRVD": ("srvdsrv", "SRVD/DESCRIPTION"),
}
_CLASS_FILES = {
    "definitions": "locals_def.abap",
    "implementations": "locals_imp.abap",
    "macros": "macros.abap",
    "testclasses": "testclasses.abap",
}
_PROGRAM_HEAD = re.compile(r"(?im)^\s*(?:REPORT|PROGRAM)\b")


class LoadedObject(NamedTuple):
    """An object, and the file that each of its parts came from."""

    type: str
    name: str
    package: str
    group: str | None
    files: dict[str, Path]


@frozen
class LoadReport:
    """What was loaded. `skipped` gives the reason for each file that was not, by relative path."""

    packages: list[str] = Factory(list)
    objects: list[LoadedObject] = Factory(list)
    skipped: dict[str, str] = Factory(dict)


def load(simulator: "Simulator", root: Path, top: str | None, *, transportable: bool) -> LoadReport:
    if not root.is_dir():
        raise ValueError(f"{root} is not a folder.")
    stem = re.sub(r"[^A-Z0-9_]", "_", root.resolve().name.upper())
    top = (top or f"{'Z' if transportable else '$'}{stem}").upper()
    if not NAME.fullmatch(top):
        raise ValueError(f"{top!r} is not a package name.")
    layout = Layout.read(root)
    loader = _Loader(simulator, root, layout, top, transportable)
    loader.folder(layout.start, top, None)
    for path in files_beside(root, layout.start):
        if (named := FileName.of(path)) and named.kind in _FORMATS:
            loader.skip(path, "it lies outside the starting folder")
    return loader.report


@define
class _Loader:
    simulator: "Simulator"
    root: Path
    layout: Layout
    top: str
    transportable: bool
    report: LoadReport = Factory(LoadReport)
    _seen: dict[Key, Path] = Factory(dict)

    def skip(self, path: Path, reason: str) -> None:
        self.report.skipped.setdefault(path.relative_to(self.root).as_posix(), reason)

    def folder(self, folder: Path, package: str, parent: str | None) -> None:
        """Load a package. Each step takes the files that it uses out of `files`."""
        objects, below = self._sort(folder)
        header = self._values(objects.get(("PACKAGE", "DEVC"), {}).pop("xml", None))
        if package not in self.report.packages:
            self.report.packages.append(package)
            description = header.findtext("DEVC/CTEXT", "")
            self.simulator.add_package(
                package, parent, transportable=self.transportable, description=description
            )
        for (name, kind), files in objects.items():
            reason = self._object(kind, name, package, files)
            for path in files.values():
                self.skip(path, reason or "the simulator has no use for this kind of file")
        for child in below:
            name = self.layout.package(child, package, self.top)
            if NAME.fullmatch(name):
                self.folder(child, name, package)
            else:
                self.skip(child, f"{name} is not a package name")

    def _sort(self, folder: Path) -> tuple[dict[Key, dict[str, Path]], list[Path]]:
        objects: dict[Key, dict[str, Path]] = {}
        below = []
        for path in entries(folder):
            if path.is_dir() and path.is_symlink():
                self.skip(path, "links to folders are not followed")
            elif path.is_dir():
                below.append(path)
            elif (named := FileName.of(path)) is None:
                self.skip(path, "its name is not <object>.<type>.<extension>")
            elif objects.setdefault(named[:2], {}).setdefault(named.rest, path) != path:
                self.skip(path, "another file has this name in different letter case")
        return objects, below

    def _object(self, kind: str, name: str, package: str, files: dict[str, Path]) -> str | None:
        """Load one object, or say why not."""
        if kind not in _FORMATS:
            return f"type {kind} is not loaded"
        if not RELEASES[self.simulator.release].serves(types.named(kind).collection):
            return f"release {self.simulator.release} has no {kind}"
        extension, title = _FORMATS[kind]
        main = f"{_pool(name, 'SAPL')}.abap" if kind == "FUGR" else extension
        path = files.pop(main, None)
        source = self._text(path)
        if path is None or source is None:
            return f"the main source of {kind} {name} is missing or unreadable"
        values = self._values(files.pop("xml", None))
        program_kind = values.findtext("PROGDIR/SUBC") if kind == "PROG" else ""
        if program_kind == "I" or (program_kind is None and not _PROGRAM_HEAD.search(source)):
            kind = "INCL"
        texts, paths = {MAIN: source}, {MAIN: path}
        for part, rest in _CLASS_FILES.items() if kind == "CLAS" else ():
            if (file := files.pop(rest, None)) and (text := self._text(file)) is not None:
                texts[part], paths[part] = text, file
        new = LoadedObject(kind, name, package, None, paths)
        refusal = self._add(new, texts, values.findtext(title, ""))
        if kind == "FUGR" and not refusal:
            self._members(new, values, files)
        return refusal

    def _members(self, group: LoadedObject, values: ET.Element, files: dict[str, Path]) -> None:
        files.pop(f"{_pool(group.name, 'SAPL')}.xml", None)  # It repeats the group's attributes.
        modules = {x.findtext("FUNCNAME", "").upper(): x for x in values.findall("FUNCTIONS/item")}
        for stem in [rest.removesuffix(".abap") for rest in files if rest.endswith(".abap")]:
            name, path = object_name(stem), files.pop(f"{stem}.abap")
            source = self._text(path)
            if source is None:
                continue
            if (module := modules.get(name)) is not None:
                kind, title = "FUNC", module.findtext("SHORT_TEXT", "")
                source = signatures.with_signature(source, module)
            elif signatures.HEAD.search(source):
                self.skip(path, "the group's XML file has no signature for this module")
                continue
            else:
                header = self._values(files.pop(f"{stem}.xml", None))
                kind, title = "INCL", header.findtext(_PROGRAM_TITLE, "")
            member = LoadedObject(kind, name, group.package, group.name, {MAIN: path})
            self._add(member, {MAIN: source}, title)
        generated = object_name(_pool(group.name, "L")) + "UXX"
        if not self.simulator.exists("INCL", generated):
            self.simulator.add("INCL", generated, "* generated", group.package, group=group.name)

    def _add(self, new: LoadedObject, texts: dict[str, str], description: str) -> str | None:
        refusal = None
        first = self._seen.setdefault((types.named(new.type).pool, new.name), new.files[MAIN])
        if first != new.files[MAIN]:
            refusal = f"{new.name} was loaded from {first.relative_to(self.root).as_posix()}"
        elif not NAME.fullmatch(new.name):
            refusal = f"{new.name} is not an object name"
        if refusal:
            for path in new.files.values():
                self.skip(path, refusal)
            return refusal
        self.simulator.add(
            new.type,
            new.name,
            texts.pop(MAIN),
            new.package,
            description=description,
            includes=texts,
            group=new.group,
        )
        self.report.objects.append(new)
        return None

    def _text(self, path: Path | None) -> str | None:
        if path:
            try:
                return path.read_text("utf-8-sig")
            except UnicodeDecodeError:
                self.skip(path, "it is not UTF-8")
            except OSError as error:
                self.skip(path, f"it cannot be read: {error.strerror}")
        return None

    def _values(self, path: Path | None) -> ET.Element:
        """Read an XML file. An object is loaded without its description rather than not at all."""
        text = self._text(path)
        if path and text is not None:
            document = xml.parse(text.lstrip().encode())
            values = None if document is None else document.find(".//asx:values", xml.NAMESPACES)
            if values is not None:
                return values
            self.skip(path, "it is not well-formed abapGit XML")
        return ET.Element("values")


def _pool(group: str, prefix: str) -> str:
    """Spell a program of a function group as files do: `/DMO/G` has `#dmo#saplg`."""
    return types.group_program(prefix, group).replace("/", "#").lower()
