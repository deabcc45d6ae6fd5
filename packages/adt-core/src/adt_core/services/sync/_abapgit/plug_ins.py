"""Source code plug-ins at one place. abapGit names the source file by a hash of that place."""

import hashlib
import re

from adt_core.abap.skeleton import in_enhancement_block
from adt_core.errors import AdtError
from adt_core.objects import file_names
from adt_core.objects.refs import ObjectRef
from adt_core.ops.documents.fields import Values
from adt_core.ops.documents.properties import OPTION
from adt_core.ops.plug_ins import host_of
from adt_core.services.sync._abapgit.format import Format, TemplateScope, ValueElement
from adt_core.services.sync._abapgit.markup import FileNode, Rows, Spec

TOOL = "HOOK_IMPL"
NAMED = '"Name: '
_BLOCK = re.compile(r"(?ims)(.*?^[ \t]*ENHANCEMENT\b[^\n]*\n)(.*)(^[ \t]*ENDENHANCEMENT\b.*)")


def program_of(option: str) -> str:
    """The program that is enhanced. It is empty unless there is one place, in a program."""
    try:
        return host_of(option).name
    except AdtError:
        return ""


def _hash(option: str) -> str:
    return hashlib.sha1(option.encode(), usedforsecurity=False).hexdigest()[:8]


def file_name(ref: ObjectRef, option: str) -> str:
    return file_names.escaped(ref.name, ref.type.directory_type, _hash(option), "abap")


def places(file: FileNode) -> list[str]:
    return [row["FULL_NAME"] for row in file.at("ENHANCEMENTS").children]


def as_abapgit_has_it(ref: ObjectRef, option: str, source: str) -> str:
    found = _BLOCK.fullmatch(source)
    head = f"{NAMED}{option}\nENHANCEMENT 0 {ref.name}.\n"
    return f"{head}{found[2]}ENDENHANCEMENT." if found else source


def as_adt_has_it(source: str, current: str) -> str:
    """The file's code in the block that SAP has for it."""
    own, frame = _BLOCK.fullmatch(source), _BLOCK.fullmatch(current or in_enhancement_block("*"))
    return frame[1] + own[2] + frame[3] if own and frame else source


def _enhanced(scope: TemplateScope) -> Spec:
    name = program_of(scope.values[OPTION])
    own = {"PGMID": "R3TR", "ORG_OBJ_TYPE": "PROG", "ORG_OBJ_NAME": name, "ORG_MAIN_TYPE": "PROG"}
    return own | {"ORG_MAIN_NAME": name, "PROGRAMNAME": name}


def _hook(scope: TemplateScope) -> Spec:
    option = scope.values[OPTION]
    row = {"PROGRAMNAME": program_of(option), "OVERWRITE": "", "ENHMODE": "D", "FULL_NAME": option}
    return Rows("ENH_HOOK_IMPL", [row], ("FULL_NAME",))


def _file(scope: TemplateScope) -> Spec:
    option = scope.values[OPTION]
    return Rows("item", [{"NAME": option, "FILE": _hash(option)}], ("NAME",))


def _with_place(values: Values, file: FileNode) -> Values:
    return values | {OPTION: " ".join(places(file))}


PLUG_IN = Format(
    template={
        "TOOL": TOOL,
        "SHORTTEXT": ValueElement("description"),
        "ORIGINAL_OBJECT": _enhanced,
        "ENHANCEMENTS": _hook,
        "FILES": _file,
    },
    settle=_with_place,
    unseen="documentation",
)
