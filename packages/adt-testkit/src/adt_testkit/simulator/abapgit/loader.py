"""Turning the files of a repository into packages and objects."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from xml.etree import ElementTree as ET

from attrs import Factory, define, frozen

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.abapgit import programs, signatures, translations
from adt_testkit.simulator.abapgit.files import Files
from adt_testkit.simulator.abapgit.formats import FORMATS, group_file
from adt_testkit.simulator.abapgit.layout import (
    NAME,
    FileName,
    Layout,
    entries,
    files_beside,
    object_name,
)
from adt_testkit.simulator.abapgit.values import Content, code, text
from adt_testkit.simulator.state.repository import MAIN, Key
from adt_testkit.simulator.state.system import System

if TYPE_CHECKING:
    from adt_testkit.simulator.api import Simulator

_CLASS_FILES = {
    "definitions": "locals_def.abap",
    "implementations": "locals_imp.abap",
    "macros": "macros.abap",
    "testclasses": "testclasses.abap",
}
_UNUSED = {"baseinfo": "SAP derives this file from the source"}


class LoadedObject(NamedTuple):
    """An object, and the file that each of its sources came from. A document has none."""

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


def load(
    simulator: "Simulator", system: System, root: Path, top: str | None, *, transportable: bool
) -> LoadReport:
    if not root.is_dir():
        raise ValueError(f"{root} is not a folder.")
    stem = re.sub(r"[^A-Z0-9_]", "_", root.resolve().name.upper())
    top = (top or f"{'Z' if transportable else '$'}{stem}").upper()
    if not NAME.fullmatch(top):
        raise ValueError(f"{top!r} is not a package name.")
    if transportable and top.startswith("$"):
        raise ValueError(
            f"{top} cannot be transportable: a name with $ is that of a local package."
        )
    layout = Layout.read(root)
    loader = _Loader(simulator, system, root, layout, top, transportable)
    found = loader.folder(layout.start, top, None)
    # A data element takes its type from its domain.
    for files in sorted(found, key=lambda each: each.kind != "DOMA"):
        loader.object(files)
    for path in files_beside(root, layout.start):
        if (named := FileName.of(path)) and named.kind in FORMATS:
            loader.skip(path, "it lies outside the starting folder")
    return loader.report


@define
class _Loader:
    simulator: "Simulator"
    system: System
    root: Path
    layout: Layout
    top: str
    transportable: bool
    report: LoadReport = Factory(LoadReport)
    _seen: dict[Key, Path] = Factory(dict)

    def skip(self, path: Path, reason: str) -> None:
        self.report.skipped.setdefault(path.relative_to(self.root).as_posix(), reason)

    def folder(self, folder: Path, package: str, parent: str | None) -> list[Files]:
        """Add a package and those below it, and give the files of their objects."""
        objects, below = self._sort(folder, package)
        header = objects.pop(("PACKAGE", "DEVC"), Files("PACKAGE", "DEVC", package))
        description = text(header.values(), "DEVC/CTEXT")
        self._account(header)
        if package not in self.report.packages:
            self.report.packages.append(package)
            self.simulator.add_package(
                package, parent, transportable=self.transportable, description=description
            )
        found = list(objects.values())
        for child in below:
            name = self.layout.package(child, package, self.top)
            if NAME.fullmatch(name):
                found += self.folder(child, name, package)
            else:
                self.skip(child, f"{name} is not a package name")
        return found

    def _sort(self, folder: Path, package: str) -> tuple[dict[Key, Files], list[Path]]:
        objects: dict[Key, Files] = {}
        below = []
        for path in entries(folder):
            if path.is_dir() and path.is_symlink():
                self.skip(path, "links to folders are not followed")
            elif path.is_dir():
                below.append(path)
            elif (named := FileName.of(path)) is None:
                self.skip(path, "its name is not <object>.<type>.<extension>")
            else:
                files = objects.setdefault(named[:2], Files(named.name, named.kind, package))
                if files.paths.setdefault(named.rest, path) != path:
                    self.skip(path, "another file has this name in different letter case")
        return objects, below

    def object(self, files: Files) -> None:
        """Load one object, and list those of its files that were not used."""
        try:
            self._load(files)
        except ValueError as error:
            self._account(files, str(error))
        else:
            self._account(files)

    def _account(self, files: Files, refusal: str = "") -> None:
        for rest, path in files.paths.items():
            unused = _UNUSED.get(rest, "the simulator has no use for this kind of file")
            if reason := files.faults.get(rest) or refusal or unused * (rest not in files.used):
                self.skip(path, reason)

    def _load(self, files: Files) -> None:
        name, kind = files.name, files.kind
        if kind not in FORMATS:
            raise ValueError(f"type {kind} is not loaded")
        form = FORMATS[kind]
        if form.recent and not self.system.release.serves(types.named(kind).collection):
            raise ValueError(f"release {self.simulator.release} has no {kind}")
        main = form.main.format(pool=group_file("SAPL", name))
        source = files.text(main)
        if source is None:
            raise ValueError(f"the main file of {kind} {name} is missing or unreadable")
        content, includes, paths = form.read(files, source), {}, {MAIN: files.paths[main]}
        for part, rest in _CLASS_FILES.items() if kind == "CLAS" else ():
            if (include := files.text(rest)) is not None:
                includes[part], paths[part] = include, files.paths[rest]
        new = LoadedObject(types.named(content.type).kind, name, files.package, None, paths)
        content.traits["translations"] = translations.of(files.values())
        self._add(new, content, includes)
        if kind == "FUGR":
            self._members(files)

    def _members(self, group: Files) -> None:
        modules = {code(x, "FUNCNAME"): x for x in group.values().findall("FUNCTIONS/item")}
        for rest in [x for x in group.paths if x.endswith(".abap") and x not in group.used]:
            stem, source = rest.removesuffix(".abap"), group.text(rest)
            if source is None:
                continue
            name, paths = object_name(stem), {MAIN: group.paths[rest]}
            try:
                content = _member(group, stem, source, modules.get(name))
                self._add(
                    LoadedObject(content.type, name, group.package, group.name, paths), content
                )
            except ValueError as error:
                group.faults[rest] = str(error)
        generated = object_name(group_file("L", group.name)) + "UXX"
        if not self.simulator.exists("INCL", generated):
            self.simulator.add("INCL", generated, "* generated", group.package, group=group.name)

    def _add(
        self, new: LoadedObject, content: Content, includes: dict[str, str] | None = None
    ) -> None:
        key = types.named(new.type).pool, new.name
        if not NAME.fullmatch(new.name):
            raise ValueError(f"{new.name} is not an object name")
        if (first := self._seen.setdefault(key, new.files[MAIN])) != new.files[MAIN]:
            raise ValueError(
                f"{new.name} was loaded from {first.relative_to(self.root).as_posix()}"
            )
        if content.source is None:
            fields = {**content.fields, "description": content.description}
            self.simulator.add_document(content.type, new.name, new.package, **fields)
        else:
            self.simulator.add(
                content.type,
                new.name,
                content.source,
                new.package,
                description=content.description,
                includes=includes,
                group=new.group,
            )
        for trait, value in ({"language": self.layout.language} | content.traits).items():
            setattr(self.system.repository.objects[key], trait, value)
        self.report.objects.append(new._replace(files={}) if content.source is None else new)


def _member(group: Files, stem: str, source: str, module: ET.Element | None) -> Content:
    """Read a function module, or else an include of the group."""
    if module is not None:
        source = signatures.with_signature(source, module)
        traits = {"attributes": programs.module_attributes(module)}
        return Content("FUNC", text(module, "SHORT_TEXT"), source, traits=traits)
    if signatures.HEAD.search(source):
        raise ValueError("the group's XML file has no signature for this module")
    return Content("INCL", text(group.values(f"{stem}.xml"), programs.TITLE), source)
