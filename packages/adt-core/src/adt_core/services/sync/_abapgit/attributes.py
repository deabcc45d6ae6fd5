"""The values in the XML that SAP serves, but that belong to no part which a sync can change.

An import with abapGit applies them, so a file gets them from SAP alone. Each goes by its path.
"""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from attrs import evolve

from adt_core._repository.language_keys import usual_key
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import ObjectType
from adt_core.ops import language_versions
from adt_core.ops.table_settings import TableSettings
from adt_core.services.sync._abapgit.markup import FileNode, Rows, Spec
from adt_core.wire import xml

Attributes: TypeAlias = Mapping[str, str]
_Source: TypeAlias = Callable[[xml.Node], str | None]
"""Takes a value from the object's metadata. None if SAP does not tell it."""

PROGRAM_TYPE = "PROGDIR/SUBC"
SETTINGS = "DD09L"
SETTING_TAGS = (
    *("TABKAT", "TABART", "PUFFERUNG", "SCHFELDANZ", "PROTOKOLL", "UEBERSETZ", "BUFALLOW"),
    "ROWORCOLST",
)
_COLUMN_STORE = "C"  # abapGit leaves it out.
_HOOK = "contentSpecific/hookTechnology/hookImplementation"


def _code_version(root: xml.Node) -> str | None:
    """The ABAP language version, as objects with ABAP source have it."""
    return language_versions.letter_in(root)


def _program_version(root: xml.Node) -> str | None:
    return "" if root["activeUnicodeCheck"] == "false" else _code_version(root)


def _version(root: xml.Node) -> str | None:
    """The same for other objects, in which Standard ABAP has no letter."""
    return (code := _code_version(root)) and code.replace("X", "")


def _original(root: xml.Node) -> str:
    return usual_key(root["adtcore:masterLanguage"])


def _iso_original(root: xml.Node) -> str:
    return root["adtcore:masterLanguage"]


def _coded(attribute: str, **codes: str) -> _Source:
    return lambda root: codes.get(root[attribute])


def _from_settings(_root: xml.Node) -> None:
    """The technical settings are a document of their own."""


_VERSION, _SHORT = "ABAP_LANGUAGE_VERSION", "ABAP_LANGU_VERSION"
_PROGRAM: dict[str, _Source] = {"PROGDIR/UCCHECK": _program_version, "PROGDIR/RLOAD": _original}
_TABLE: dict[str, _Source] = {
    "DD02V/MASTERLANG": _original,
    **{f"{SETTINGS}/{tag}": _from_settings for tag in SETTING_TAGS},
    f"TABL_EXTRAS/{_VERSION}": _version,
}
_SOURCES: Mapping[ObjectType, Mapping[str, _Source]] = {
    types.PROGRAM: {
        **_PROGRAM,
        PROGRAM_TYPE: _coded(
            "programType", executableProgram="1", modulePool="M", subroutinePool="S"
        ),
    },
    types.INCLUDE: _PROGRAM,
    types.FUNCTION_GROUP: _PROGRAM,
    types.GROUP_INCLUDE: {"PROGDIR/UCCHECK": _program_version},
    types.CLASS: {
        "VSEOCLASS/FIXPT": _coded("fixPointArithmetic", true="X", false=""),
        "VSEOCLASS/UNICODE": _code_version,
    },
    types.INTERFACE: {"VSEOINTERF/UNICODE": _code_version},
    types.TABLE: _TABLE,
    types.STRUCTURE: _TABLE,
    types.DOMAIN: {
        "DD01V/DOMMASTER": _original,
        f"DD01V/{_VERSION}": _version,
        f"DD01L_EXTRA/{_VERSION}": _version,
    },
    types.DATA_ELEMENT: {"DD04V/DTELMASTER": _original, f"DD04L_EXTRA/{_VERSION}": _version},
    types.TABLE_TYPE: {f"DD40L_EXTRA/{_VERSION}": _version},
    types.LOCK_OBJECT: {f"DD25L_EXTRA/{_VERSION}": _version},
    types.MESSAGE_CLASS: {"T100A/MASTERLANG": _original},
    types.DATA_DEFINITION: {f"DDLS/{_VERSION}": _version},
    types.ACCESS_CONTROL: {f"DCLS/{_VERSION}": _version},
    types.METADATA_EXTENSION: {
        "DDLX/METADATA/MASTER_LANGUAGE": _iso_original,
        f"DDLX/METADATA/{_SHORT}": _version,
    },
    types.BEHAVIOR_DEFINITION: {
        "BDEF/MASTER_LANGUAGE": _iso_original,
        f"BDEF/{_SHORT}": _code_version,
    },
    types.SERVICE_DEFINITION: {"SRVD/MASTER_LANGUAGE": _iso_original, f"SRVD/{_SHORT}": _version},
    types.SERVICE_BINDING: {
        "SRVB/METADATA/MASTER_LANGUAGE": _iso_original,
        f"SRVB/METADATA/{_SHORT}": _version,
        "SRVB/CONTRACT": lambda root: root["contract"] or None,
        # An import withdraws a binding, and publishes it again only if the file says so.
        "SRVB/PUBLISHED": _coded("published", true="true", false=""),
    },
    types.TRANSFORMATION: {f"EXTRA/{_VERSION}": _version},
    types.ENHANCEMENT: {_VERSION: _version},
    types.PLUG_IN: {
        "ENHANCEMENTS/ENH_HOOK_IMPL/ENHMODE": lambda root: root.child(_HOOK)["enhmode"],
        "ENHANCEMENTS/ENH_HOOK_IMPL/OVERWRITE": lambda root: root.child(_HOOK)["overwrite"],
    },
    types.DOCUMENTATION: {f"SKTD/METADATA/{_VERSION}": _version},
    types.object_type("NROB"): {f"ATTRIBUTES/{_VERSION}": _version},
}
_VERSIONS = frozenset({_code_version, _program_version, _version})


def served(ref: ObjectRef, metadata: bytes) -> dict[str, str]:
    root = xml.parse(metadata)
    found = {path: source(root) for path, source in _SOURCES.get(ref.type, {}).items()}
    return {path: value for path, value in found.items() if value is not None}


def of_settings(settings: TableSettings) -> dict[str, str]:
    values = {**settings.values}
    values["ROWORCOLST"] = values["ROWORCOLST"].replace(_COLUMN_STORE, "")
    return {f"{SETTINGS}/{tag}": values[tag] for tag in SETTING_TAGS}


def in_file(ref: ObjectRef, file: FileNode) -> dict[str, str]:
    paths = _SOURCES.get(ref.type, {})
    leaves = dict(file.leaves()) if paths else {}
    return {path: leaves.get(path, "").strip() for path in paths}


def is_stated(ref: ObjectRef, path: str, value: str) -> bool:
    """False for a missing language or language version, which abapGit leaves out at times."""
    return bool(value) or _SOURCES[ref.type][path] not in {*_VERSIONS, _original, _iso_original}


def stated_version(ref: ObjectRef, own: Attributes) -> str | None:
    """ADT's name for the file's language version, unless that is Standard ABAP or not stated."""
    codes = (value for path, value in own.items() if _SOURCES[ref.type][path] in _VERSIONS)
    return next(filter(None, map(language_versions.restricted, codes)), None)


def stated_settings(own: Attributes) -> dict[str, str]:
    """The file's technical settings, as SAP has them. There are none without a data class."""
    values = {tag: own.get(f"{SETTINGS}/{tag}", "").upper() for tag in SETTING_TAGS}
    unsaid = {"ROWORCOLST": _COLUMN_STORE, "BUFALLOW": "N", "TABKAT": "0"}
    return {k: v or unsaid.get(k, "") for k, v in values.items()} if values["TABART"] else {}


def at_creation(ref: ObjectRef, own: Attributes) -> dict[str, str]:
    """Those of a file's values that a new object is given."""
    sent = {*_VERSIONS, _from_settings}
    return {path: value for path, value in own.items() if _SOURCES[ref.type][path] in sent}


def put(spec: Spec, values: Attributes) -> Spec:
    """The content with these values. One that it has no place for goes last."""
    for path, value in values.items():
        spec = _with(spec, path.split("/"), value)
    return spec


def _with(spec: Spec, steps: list[str], value: str) -> Spec:
    if not steps:
        return value
    if isinstance(spec, Rows):
        return evolve(spec, rows=[_with(row, steps[1:], value) for row in spec.rows])
    own = spec if isinstance(spec, Mapping) else {}
    return {**own, steps[0]: _with(own.get(steps[0]), steps[1:], value)}
