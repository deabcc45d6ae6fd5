"""A folder in abapGit's layout: its objects, and the packages of its subfolders."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from attrs import evolve, frozen

from adt_core._repository.packages import PackageTree
from adt_core._util.windows_paths import UNUSABLE_NAME
from adt_core.abap.statements import split
from adt_core.errors import AdtError, InvalidInput, StorageError
from adt_core.objects import file_names, types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN
from adt_core.services.sync._abapgit import FORMATS, can_stand_alone, markup, plug_ins
from adt_core.services.sync._folder import SyncFolder
from adt_core.services.sync._model import FolderContents, FolderObject, key_of
from adt_core.services.sync._state import STATE_FILE, SyncState
from adt_core.wire import xml

SETTINGS_FILE, PACKAGE_FILE = ".abapgit.xml", "package.devc.xml"
IGNORED = "ignored by .abapgit.xml"
# The sources that abapGit has no file for. It is told to ignore them, and a sync does not.
_OURS = ("*.tabl.ddic", "*.nrob.json", "*.enho.abap")
_LOGICS = ("PREFIX", "FULL", "MIXED")
_NOT_FOR_ABAPGIT = (f"/{STATE_FILE}", "/.gitignore", "/LICENSE", "/README.md", *_OURS)


@frozen
class AbapGitLayout:
    """What `.abapgit.xml` says, or its defaults."""

    start: str = ""
    logic: str = "PREFIX"
    language: str = ""
    ignore: tuple[str, ...] = ()
    is_stated: bool = False
    """The folder has that file."""

    @classmethod
    def of(cls, folder: SyncFolder) -> "AbapGitLayout":
        name = folder.name_on_disk(SETTINGS_FILE)
        if (text := folder.read(name)) is None:
            return cls()
        try:
            root = xml.parse(text.encode())
        except AdtError as error:
            raise InvalidInput(f"{name} is not XML: {error.message}") from None
        start, logic = _first(root, "STARTING_FOLDER").strip("/\\"), _first(root, "FOLDER_LOGIC")
        if logic.upper() not in {"", *_LOGICS}:
            raise InvalidInput(f"{name}: FOLDER_LOGIC is one of {', '.join(_LOGICS)}, not {logic}.")
        place = folder.name_on_disk(start) if start else ""
        if any(step.startswith(".") for step in PurePosixPath(place).parts):
            raise InvalidInput(f"{name}: STARTING_FOLDER must not be a hidden one, as {place} is.")
        ignored = (row for each in root.descendants("IGNORE") for row in each.children())
        return cls(
            start=place,
            logic=logic.upper() or "PREFIX",
            language=_first(root, "MASTER_LANGUAGE"),
            ignore=tuple(row.text().strip().lower() for row in ignored),
            is_stated=True,
        )

    @classmethod
    def fitting(cls, tree: PackageTree) -> "AbapGitLayout":
        """The layout for a new folder, from which abapGit gets the packages' names back.

        Nor is a subfolder named `aux` or the like, which nobody could check out on Windows.
        """
        is_reserved = any(UNUSABLE_NAME.search(each.name) for each in cls().folders(tree).values())
        return cls("", "FULL") if is_reserved or cls().misnamed(tree) else cls()

    def settings(self, language: str) -> str:
        """The text of `.abapgit.xml`."""
        data: dict[str, markup.Spec] = {
            "MASTER_LANGUAGE": language,
            "STARTING_FOLDER": "/",
            "FOLDER_LOGIC": self.logic,
            "IGNORE": markup.Rows("item", _NOT_FOR_ABAPGIT),
        }
        return markup.document({"DATA": data}, None)

    def ignores(self, name: str) -> bool:
        """Whether the file is passed over. As in abapGit, the last pattern that fits counts."""
        path = f"/{name.lower()}"
        for pattern in (each for each in reversed(self.ignore) if each not in _OURS):
            wild = (
                pattern.removeprefix("!").replace("[", "[[]").replace("?", "[?]").replace("+", "?")
            )
            if fnmatchcase(path, wild):
                return not pattern.startswith("!")
        return False

    def folders(self, tree: PackageTree) -> dict[str, PurePosixPath]:
        """The folder of each package."""
        top, *rest = tree.packages
        found = {top.name: PurePosixPath(self.start)}
        for package in rest:
            parent = package.parent or top.name
            prefix = {"FULL": "", "MIXED": f"{top.name}_"}.get(self.logic, f"{parent}_")
            own = package.name.removeprefix(prefix).removeprefix("$")
            found[package.name] = found[parent] / file_names.escaped(own or package.name)
        return found

    def package_name(self, top: str, parent: str, folder: str) -> str:
        """The package that abapGit makes of a subfolder."""
        if self.logic == "FULL":
            return "$" * top.startswith("$") + file_names.unescaped(folder)
        return f"{top if self.logic == 'MIXED' else parent}_{folder.upper()}"

    def misnamed(self, tree: PackageTree) -> list[str]:
        """The packages whose folders abapGit would take for other packages."""
        (top, *rest), folders = tree.packages, self.folders(tree)
        return [
            each.name
            for each in rest
            if self.package_name(top.name, each.parent or "", folders[each.name].name) != each.name
        ]


def _first(root: xml.Node, tag: str) -> str:
    return next((node.text().strip() for node in root.descendants(tag)), "")


def package_for(item: FolderObject, folders: Mapping[str, PurePosixPath]) -> tuple[str, bool]:
    """The package of the item's folder and True, or else that of the nearest above and False."""
    packages = {str(path).lower(): name for name, path in reversed(list(folders.items()))}
    above = [str(path) for path in PurePosixPath(next(iter(item.files.values())).lower()).parents]
    nearest = next(path for path in above if path in packages)
    return packages[nearest], nearest == above[0]


def is_generated(ref: ObjectRef) -> bool:
    """Whether it is the include that lists a group's modules, which SAP writes."""
    return bool(ref.group) and ref.name == file_names.pool_name(ref.group or "", "L") + "UXX"


def described(
    item: FolderObject, beside: PurePosixPath, on_disk: Mapping[str, str]
) -> FolderObject:
    """The item with its XML files, and the parts in them. `on_disk` has their spelling."""
    own = FORMATS[item.ref.type]
    paths = [str(beside / name) for name in own.files(item.ref)]
    xml = tuple(on_disk.get(path.lower(), path) for path in paths)
    parts = own.parts(item.ref) if item.sources else (MAIN,)
    files = item.sources | dict.fromkeys(parts, xml[0])
    return evolve(item, files=files, xml=xml, in_xml=parts)


def _sorted_out(
    folder: SyncFolder, layout: AbapGitLayout
) -> tuple[dict[ObjectRef, dict[str, str]], dict[str, str], dict[str, str]]:
    """The sources by object and part, the XML files by lower-case path, and what is skipped."""
    found: dict[ObjectRef, dict[str, str]] = defaultdict(dict)
    skipped: dict[str, str] = {}
    xml_files: dict[str, str] = {}
    for name in folder.walk():
        path = PurePosixPath(name)
        named = file_names.parse(path.name)
        if not path.is_relative_to(layout.start):
            skipped |= {name: "outside the starting folder"} if named else {}
        elif folder.path(name).is_dir():
            skipped[name] = "a link to a folder"
        elif layout.ignores(name):
            skipped[name] = IGNORED
        elif named is None and path.suffix.lower() == ".xml":
            xml_files[name.lower()] = name
        elif named is None:
            skipped[name] = "not a source file"
        elif is_generated(named[0]):
            skipped[name] = "generated by SAP"
        elif (first := found[named[0]].setdefault(named[1], name)) != name:
            raise InvalidInput(f"{first} and {name} both hold {named[0].label(named[1])}.")
    return found, xml_files, skipped


def discover(
    folder: SyncFolder, layout: AbapGitLayout, state: SyncState, package: str
) -> FolderContents:
    """List the folder. Every file ends up in an object, in a package or among the skipped."""
    found, xml_files, skipped = _sorted_out(folder, layout)
    items = {}
    for ref, files in found.items():
        own = FolderObject(
            ref=ref, files={part: files[part] for part in ref.type.parts if part in files}
        )
        item = _with_xml(folder, state, own, xml_files)
        items[item.key] = item
    used = {name for item in items.values() for name in item.xml}
    package_files = []
    for name in (name for name in xml_files.values() if name not in used):
        path = PurePosixPath(name)
        if path.name.lower() == PACKAGE_FILE:
            package_files.append(name)
        elif isinstance(alone := _without_source(folder, path), str):
            skipped[name] = alone
        elif other := items.get(alone.key):
            raise InvalidInput(f"{other.files[MAIN]} and {name} both hold {alone.ref}.")
        else:
            items[alone.key] = described(alone, path.parent, xml_files)
            skipped.pop(alone.files.get(MAIN, ""), None)
    return FolderContents(
        items=tuple(items.values()),
        package=package,
        has_manifest=False,
        skipped=skipped,
        package_files=tuple(package_files),
    )


def _without_source(folder: SyncFolder, path: PurePosixPath) -> FolderObject | str:
    """The object of an XML file that no source is named like, or else why it has none."""
    name, *kinds, _ = map(file_names.unescaped, path.name.split("."))
    row = types.find_type(kinds[0]) if kinds else None
    if row is None or row not in FORMATS or row.directory_type != kinds[0]:
        return "XML of a type that is not synced"
    try:
        ref = ObjectRef(row, name)
    except InvalidInput:
        return "not named like an object"
    if len(kinds) > 1 or not can_stand_alone(ref):
        return "XML without its source"
    if row.enhances and _value(folder, str(path), "TOOL") not in {"", "BADI_IMPL"}:
        return _plug_in(folder, ObjectRef(types.PLUG_IN, name), path)
    return FolderObject(ref=ref, files={})


def _plug_in(folder: SyncFolder, ref: ObjectRef, path: PurePosixPath) -> FolderObject | str:
    file = markup.parse(folder.read(str(path)) or "")
    if file.name("TOOL") != plug_ins.TOOL or len(places := plug_ins.places(file)) != 1:
        return "an enhancement other than a BAdI implementation or a plug-in at one place"
    source = folder.name_on_disk(str(path.with_name(plug_ins.file_name(ref, places[0]))))
    return FolderObject(ref=ref, files={MAIN: source})


def _value(folder: SyncFolder, name: str | None, path: str) -> str:
    with suppress(AdtError):  # It is reported when its object is compared.
        return markup.parse(folder.read(name) or "").name(path) if name else ""
    return ""


def _with_xml(
    folder: SyncFolder, state: SyncState, item: FolderObject, xml_files: Mapping[str, str]
) -> FolderObject:
    ref, beside = item.ref, PurePosixPath(next(iter(item.files.values()))).parent
    if ref.type in {types.PROGRAM, types.FUNCTION}:
        own = xml_files.get(item.files[MAIN].lower().removesuffix("abap") + "xml")
        ref = _include_or_not(folder, state, item, _value(folder, own, "PROGDIR/SUBC"))
    title = state.pulled_record(key_of(ref)).description
    item = evolve(item, ref=ref, description=title[: ref.type.max_description] or None)
    if (
        ref.type in FORMATS
        and (whole := described(item, beside, xml_files)).xml[0].lower() in xml_files
    ):
        return whole
    return item


def _include_or_not(
    folder: SyncFolder, state: SyncState, item: FolderObject, program_type: str
) -> ObjectRef:
    """Tell an include from a program or a function module, whose files are named alike."""
    ref = item.ref
    include = evolve(ref, type=types.GROUP_INCLUDE if ref.group else types.INCLUDE)
    if program_type:
        return include if program_type == "I" else ref
    for candidate in (ref, include):
        if state.pulled_record(key_of(candidate)).type == candidate.type.code:
            return candidate
    with suppress(StorageError, InvalidInput):  # It is reported when its object is compared.
        keywords = {statement.keyword for statement in split(folder.read(item.files[MAIN]) or "")}
        if keywords.isdisjoint({"REPORT", "PROGRAM", "FUNCTION"}):
            return include
    return ref
