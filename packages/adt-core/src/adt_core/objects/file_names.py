"""The names that abapGit gives to files, from an object and back to it."""

import re

from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN

INCLUDE_SUFFIXES = {
    "definitions": "locals_def",
    "implementations": "locals_imp",
    "macros": "macros",
    "testclasses": "testclasses",
}

_BY_ENDING = {
    (row.directory_type, row.file_extension.upper()): row
    for row in reversed(types.TYPES)
    if row.file_extension and row.directory_type != types.FUNCTION_GROUP.name
}
_PARTS = {suffix: part for part, suffix in INCLUDE_SUFFIXES.items()}


def escaped(*steps: str) -> str:
    """A file or folder name from its steps: `/NS/` is `#ns#`."""
    return ".".join(steps).replace("/", "#").lower()


def unescaped(step: str) -> str:
    """The object name that one step of a file name stands for."""
    return re.sub("[#()]", "/", step).upper()


def pool_name(group: str, prefix: str) -> str:
    """A name derived from a group's: its main program (`SAPL`), or its includes' start (`L`)."""
    namespace, slash, bare = group.rpartition("/")
    return f"{namespace}{slash}{prefix}{bare}"


def file_name(ref: ObjectRef, part: str = MAIN) -> str:
    """The file in which abapGit keeps the source, or else the object's XML. Without a folder."""
    is_xml = ref.type.is_dictionary or not ref.type.file_extension
    return metadata_file_name(ref) if is_xml else source_file_name(ref, part)


def source_file_name(ref: ObjectRef, part: str = MAIN) -> str:
    """Like `file_name`, but also for the source of a table, which abapGit has only as XML."""
    if ref.group:
        return escaped(ref.group, "fugr", ref.name, "abap")
    if ref.type is types.FUNCTION_GROUP:
        return escaped(ref.name, "fugr", pool_name(ref.name, "SAPL"), "abap")
    include = [] if part == MAIN else [INCLUDE_SUFFIXES.get(part, part)]
    name = escaped(ref.name, ref.type.directory_type, *include, ref.type.file_extension or "xml")
    # SAP's JSON formats have a namespace in brackets.
    return re.sub("#(.*)#", r"(\1)", name) if ref.type.content is types.Content.JSON else name


def metadata_file_name(ref: ObjectRef) -> str:
    """The XML that describes an object, or its function group."""
    return escaped(ref.group or ref.name, ref.type.directory_type, "xml")


def parse(name: str) -> tuple[ObjectRef, str] | None:
    """The object and part whose source a file holds, in any letter case.

    A name cannot tell an include from a program, or a structure from a table.
    """
    try:
        match [unescaped(step) for step in name.split(".")]:
            case [group, "FUGR", member, "ABAP"]:
                if member == pool_name(group, "SAPL"):
                    return ObjectRef(types.FUNCTION_GROUP, group), MAIN
                is_include = member.startswith(pool_name(group, "L"))
                own_row = types.GROUP_INCLUDE if is_include else types.FUNCTION
                return ObjectRef(own_row, member, group), MAIN
            case [own, "CLAS", suffix, "ABAP"] if suffix.lower() in _PARTS:
                return ObjectRef(types.CLASS, own), _PARTS[suffix.lower()]
            case [own, kind, *ending] if row := _BY_ENDING.get((kind, ".".join(ending))):
                return ObjectRef(row, own), MAIN
    except InvalidInput:
        pass
    return None
