"""Classes, interfaces, programs and function groups, with their text pools."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from attrs import frozen

from adt_core.abap import screen_texts
from adt_core.abap.screen_texts import FROM_DICTIONARY, HEADINGS, SELECTIONS
from adt_core.abap.text import is_template, width
from adt_core.errors import InvalidInput
from adt_core.objects import file_names
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN
from adt_core.ops.content import PROPERTIES, SYMBOLS
from adt_core.ops.documents.text_elements import categories, parse_elements
from adt_core.services.sync._abapgit.format import (
    Flag,
    Format,
    Subject,
    Template,
    TemplateScope,
    Texts,
    ValueElement,
    dump,
    extract,
    fill,
    language,
    load,
    own_name,
)
from adt_core.services.sync._abapgit.markup import Always, FileNode, Rows, Spec

_HEAD = re.compile(r"(?ims)^\s*CLASS\s+\S+\s+DEFINITION\b[^.]*")
_BEHAVIOR = re.compile(r"(?i)\bFOR\s+BEHAVIOR\s+OF\s+([\w/]+)")
_CATEGORIES = {
    "06": _BEHAVIOR,
    "05": re.compile(r"(?i)\bFOR\s+TESTING\b"),
    "40": re.compile(r"(?i)\bINHERITING\s+FROM\s+(?:/\w+/|[YZ])?CX_"),
}
_DURATIONS = {"SHORT": "12", "MEDIUM": "24", "LONG": "36"}
_RISKS = {"HARMLESS": "11", "DANGEROUS": "22", "CRITICAL": "33"}
_COLUMN = "columnHeader_"
_DESCRIPTION = ValueElement("description")


def read_pool(pool: FileNode) -> dict[str, str]:
    """The text elements by category, and under the empty name the title."""
    lines: dict[str, list[str]] = {"": [], SYMBOLS: [], SELECTIONS: [], HEADINGS: []}
    for row in sorted(pool.children, key=lambda row: row.name("KEY")):
        kind, key, text = row.name("ID"), row.name("KEY"), ValueElement("").read(row, "ENTRY")
        if kind == "S" and row.name("SPLIT") == "D":
            lines[SELECTIONS].append(f"{key}={FROM_DICTIONARY}")
        elif kind == "I" and text:
            lines[SYMBOLS].append(
                f"@MaxLength:{max(row.number('LENGTH'), width(text))}\n{key}={text}"
            )
        elif kind == "H" and text:
            lines[HEADINGS].append(f"{_COLUMN}{row.number('KEY')}={text}")
        elif category := {"S": SELECTIONS, "T": HEADINGS}.get(kind):
            lines[category] += [f"{key or 'listHeader'}={text}"] if text else []
        elif kind == "R":
            lines[""].append(text)
    texts = {name: "\n\n".join(own) for name, own in lines.items()}
    for name in (SELECTIONS, HEADINGS):
        texts[name] = texts[name] and screen_texts.merge_texts(name, "", texts[name])
    return texts


def write_pool(texts: Texts, title: str = "") -> Rows:
    rows = [("R", "", title, width(title), "")] if title else []
    symbols = parse_elements(texts.get(SYMBOLS, ""))
    rows += (("I", e.key, e.text, e.max_length or width(e.text), "") for e in symbols)
    for each in parse_elements(texts.get(SELECTIONS, "")):
        text, split = (".", "D") if each.text == FROM_DICTIONARY else (each.text, "")
        rows.append(("S", each.key, text, width(text) + 8, split))
    for each in parse_elements(texts.get(HEADINGS, "")):
        place = ("H", each.key[-1].zfill(3)) if each.key.startswith(_COLUMN) else ("T", "")
        rows.append((*place, each.text, width(each.text), ""))
    tags = ("ID", "KEY", "ENTRY", "LENGTH", "SPLIT")
    specs = [dict(zip(tags, map(str, row), strict=True)) for row in sorted(rows)]
    return Rows("item", specs, ("ID", "KEY"), is_sorted=True)


@frozen(kw_only=True)
class _WithPool(Format):
    """A format whose file ends with a text pool. Its title is the description, if none is given."""

    def parts(self, ref: ObjectRef) -> tuple[str, ...]:
        return (PROPERTIES, *categories(ref))

    def read(self, ref: ObjectRef, files: Sequence[FileNode]) -> dict[str, str]:
        pool = read_pool(files[0].at("TPOOL"))
        values = {"description": pool[""]} | load(super().read(ref, files)[PROPERTIES])
        return {PROPERTIES: dump(values)} | {name: pool[name] for name in categories(ref)}

    def write(self, subject: Subject, texts: Texts) -> Sequence[Spec]:
        values = load(texts.get(PROPERTIES, ""))
        title = "" if subject.ref.type.is_object_oriented else values.get("description", "")
        return [
            fill(self.template, TemplateScope(subject, values))
            | {"TPOOL": write_pool(texts, title)}
        ]


def _class_head(scope: TemplateScope) -> str:
    found = _HEAD.search(re.sub(r'(?m)^\*.*|".*', "", scope.subject.sources.get(MAIN, "")))
    return found[0] if found else ""


def _category(scope: TemplateScope) -> str:
    head = _class_head(scope)
    return next((Always(code) for code, words in _CATEGORIES.items() if words.search(head)), "")


def _behavior(scope: TemplateScope) -> str:
    found = _BEHAVIOR.search(_class_head(scope))
    return Always(found[1].upper()) if found else ""


def _test_property(words: str, codes: Mapping[str, str], scope: TemplateScope) -> str:
    found = re.search(rf"\b{words} (\w+)", " ".join(_class_head(scope).upper().split()))
    return Always(codes[found[1]]) if found and found[1] in codes else ""


def _has_tests(scope: TemplateScope) -> str:
    tests = scope.subject.sources.get("testclasses", "")
    return Always("" if is_template(tests) else "X")


CLASS = _WithPool(
    template={
        "VSEOCLASS": {
            "CLSNAME": own_name,
            "LANGU": language,
            "DESCRIPT": _DESCRIPTION,
            "CATEGORY": _category,
            "STATE": "1",
            "CLSCCINCL": "X",
            "FIXPT": "X",
            "UNICODE": "X",
            "CLSDEFINT": _behavior,
            "WITH_UNIT_TESTS": _has_tests,
            "DURATION_TYPE": partial(_test_property, "DURATION", _DURATIONS),
            "RISK_LEVEL": partial(_test_property, "RISK LEVEL", _RISKS),
        }
    },
    unseen="descriptions of components, documentation, exception texts, a special category",
)
INTERFACE = Format(
    template={
        "VSEOINTERF": {
            "CLSNAME": own_name,
            "LANGU": language,
            "DESCRIPT": _DESCRIPTION,
            "EXPOSURE": "2",
            "STATE": "1",
            "UNICODE": "X",
        }
    },
    unseen="descriptions of components, documentation",
)


def _program_kind(scope: TemplateScope) -> str:
    """An executable program or a module pool, unless SAP tells which it is."""
    return "M" if re.search(r"(?im)^\s*PROGRAM\b", scope.subject.sources.get(MAIN, "")) else "1"


PROGRAM = _WithPool(
    template={
        "PROGDIR": {
            "NAME": own_name,
            "SUBC": _program_kind,
            "RLOAD": language,
            "FIXPT": Flag("fixPointArithmetic"),
            "UCCHECK": "X",
        }
    },
    unseen=(
        "screens, GUI statuses, variants, documentation, attributes such as an authorization group"
        " or a logical database"
    ),
)
INCLUDE = _WithPool(
    template={
        "PROGDIR": {
            "NAME": own_name,
            "SUBC": "I",
            "RLOAD": language,
            "UCCHECK": "X",
        }
    }
)


def _in_group(name: str, kind: str, language_key: str, fixed_point: ValueElement | str) -> Template:
    """The attributes that SAP gives the programs of a function group."""
    own: Template = {
        "NAME": name,
        "DBAPL": "S",
        "DBNA": "D$",
        "SUBC": kind,
        "APPL": "S",
        "RLOAD": language_key,
        "FIXPT": fixed_point,
        "LDBNAME": "D$S",
        "UCCHECK": "X",
    }
    return {"PROGDIR": own}


def _listed(name: str) -> Rows:
    return Rows("SOBJ_NAME", [Always(name)], is_sorted=True)


def _program_file(ref: ObjectRef) -> str:
    return file_names.source_file_name(ref).removesuffix("abap") + "xml"


@frozen(kw_only=True)
class _GroupFormat(Format):
    """A function group: its own file has the description, and its main program's all else."""

    def files(self, ref: ObjectRef) -> tuple[str, ...]:
        return (*super().files(ref), _program_file(ref))

    def parts(self, ref: ObjectRef) -> tuple[str, ...]:
        return (PROPERTIES, *categories(ref))

    def read(self, ref: ObjectRef, files: Sequence[FileNode]) -> dict[str, str]:
        own, program = files
        if not (own.at("AREAT").tag or program.children):  # Only members have been pulled.
            return {}
        pool = read_pool(program.at("TPOOL"))
        is_on = program.flag("PROGDIR/FIXPT") or not program.children
        values = extract(self.template, own) | {"fixPointArithmetic": is_on}
        return {PROPERTIES: dump(values)} | {name: pool[name] for name in categories(ref)}

    def write(self, subject: Subject, texts: Texts) -> Sequence[Spec]:
        scope = TemplateScope(subject, load(texts.get(PROPERTIES, "")))
        name = file_names.pool_name(subject.ref.name, "SAPL")
        program = _in_group(name, "F", subject.language, Flag("fixPointArithmetic"))
        return [
            fill(self.template, scope) | {"INCLUDES": _listed(name)},
            fill(program, scope) | {"TPOOL": write_pool(texts)},
        ]


@frozen(kw_only=True)
class _GroupIncludeFormat(Format):
    """An include of a function group, which has a file of its own and a line in the group's."""

    def files(self, ref: ObjectRef) -> tuple[str, ...]:
        return (_program_file(ref), *super().files(ref))

    def read(self, ref: ObjectRef, files: Sequence[FileNode]) -> dict[str, str]:  # noqa: ARG002
        if not files[0].at("PROGDIR").tag:
            raise InvalidInput("It lacks <PROGDIR>.")
        return {PROPERTIES: dump({"description": read_pool(files[0].at("TPOOL"))[""]})}

    def write(self, subject: Subject, texts: Texts) -> Sequence[Spec]:
        name, values = subject.ref.name, load(texts.get(PROPERTIES, ""))
        own = fill(_in_group(name, "I", "", "X"), TemplateScope(subject, values))
        return [
            own | {"TPOOL": write_pool({}, values.get("description", ""))},
            {"AREAT": None, "INCLUDES": _listed(name)},
        ]


FUNCTION_GROUP = _GroupFormat(
    template={"AREAT": _DESCRIPTION}, unseen="screens, GUI statuses, documentation", attributes_in=1
)
GROUP_INCLUDE = _GroupIncludeFormat(template={})
