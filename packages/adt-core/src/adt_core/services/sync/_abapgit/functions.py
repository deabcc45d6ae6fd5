"""Function modules: abapGit has the signature in the group's XML, and as a comment."""

import re
from collections.abc import Iterator, Sequence

from attrs import evolve, frozen

from adt_core.abap.signature import FunctionParameter, ParameterKind, parse_signature
from adt_core.objects.refs import ObjectRef
from adt_core.ops.content import PROPERTIES
from adt_core.services.sync._abapgit.format import (
    DEFINITION,
    Format,
    Subject,
    Texts,
    ValueElement,
    code_of,
    dump,
    load,
)
from adt_core.services.sync._abapgit.markup import FileNode, Rows, Spec

_SECTIONS = {
    ParameterKind.IMPORTING: ("IMPORT", "RSIMP"),
    ParameterKind.CHANGING: ("CHANGING", "RSCHA"),
    ParameterKind.EXPORTING: ("EXPORT", "RSEXP"),
    ParameterKind.TABLES: ("TABLES", "RSTBL"),
}
_ERRORS = frozenset({ParameterKind.EXCEPTIONS, ParameterKind.RAISING})
_UPDATE = {"": "", "1": "startImmediate", "2": "startDelayed", "3": "immediateStartNoRestart"}
_UPDATE |= {"5": "collectiveRun"}
_RULE = '*"' + "-" * 70
_BLOCK = re.compile(r'(?m)^\*"\*"')
_RESUMABLE = re.compile(r"RESUMABLE\(([\w/]+)\)")
_UNTYPED = re.compile(r"(?i)\s+TYPE\s+(?:ANY|STANDARD\s+TABLE)\s+##ADT_PARAMETER_UNTYPED")


def has_comment_block(source: str) -> bool:
    """Whether the source has the block in which SE37 lists the parameters, even an empty one."""
    return bool(_BLOCK.search(source))


def as_abapgit_has_it(source: str, *, is_update: bool) -> str:
    """The source with its signature as SE37's comment, since abapGit imports no other form."""
    signature = parse_signature(source)
    if has_comment_block(source):
        return source
    before, statement = source[: signature.start], source[signature.start : signature.end]
    rest, _, body = source[signature.end :].partition("\n")
    lines = [f"{before}{' '.join(statement.split()[:2]).rstrip('.')}.{rest}", _RULE]
    lines += ['*"*"Update Function Module:', '*"'] if is_update else []
    resumable = _RESUMABLE.findall(statement.upper())
    lines += ['*"*"Local Interface:', *_clauses(_parameters(source), resumable), _RULE]
    return "\n".join([*lines, body])


def _parameters(source: str) -> list[FunctionParameter]:
    """The parameters as the XML has them: names in upper case, and each type with its keyword."""
    found = []
    for each in parse_signature(_UNTYPED.sub("", source)).parameters:
        keyword, _, name = each.type.upper().partition(" ")
        if keyword in {"LIKE", "STRUCTURE"}:
            typing = f"{'STRUCTURE' if each.kind is ParameterKind.TABLES else 'LIKE'} {name}"
        else:
            typing = each.type and f"TYPE {name if keyword == 'TYPE' else each.type.upper()}"
        default = each.default if each.default[:1] in "'`" else each.default.upper()
        found.append(
            evolve(each, type=typing, default=default, optional=each.optional or bool(default))
        )
    return found


def _clauses(
    parameters: Sequence[FunctionParameter], resumable: Sequence[str] = ()
) -> Iterator[str]:
    order = ("importing", "exporting", "tables", "changing", "exceptions", "raising")
    for kind in map(ParameterKind, order):
        own = [each for each in parameters if each.kind is kind]
        yield from [f'*"  {kind.name}'] if own else []
        for each in own:
            keyword, _, name = each.type.partition(" ")
            words = [keyword, name if name.startswith("REF TO ") else f" {name}"] if name else []
            words += ["DEFAULT", each.default] if each.default else ["OPTIONAL"] * each.optional
            if kind in _ERRORS or kind is ParameterKind.TABLES:
                named = f" RESUMABLE({each.name})" if each.name in resumable else f" {each.name}"
            else:
                named = f"{'VALUE' if each.by_value else 'REFERENCE'}({each.name})"
            line = f'*"     {named}'
            for word in words:
                if len(line) + len(word) >= len(_RULE):
                    yield line
                    line = '*"      '
                line += f" {word}"
            yield line


def _row(each: FunctionParameter) -> Spec:
    keyword, _, name = each.type.partition(" ")
    is_table = each.kind is ParameterKind.TABLES
    return {
        "PARAMETER": each.name,
        "DBSTRUCT" if is_table else "DBFIELD": "" if keyword == "TYPE" else name,
        "DEFAULT": each.default,
        "OPTIONAL": "X" * each.optional,
        "REFERENCE": "" if each.by_value or is_table else "X",
        "TYP": name if keyword == "TYPE" else "",
    }


def _parameter(kind: ParameterKind, row: FileNode) -> FunctionParameter:
    is_table, name = kind is ParameterKind.TABLES, row.name("TYP")
    if name:
        prefix = "REF TO " if row["REF_CLASS"] and not name.startswith("REF TO ") else ""
        typing = f"TYPE {prefix}{name}"
    else:
        like = row.name("DBSTRUCT") or row.name("DBFIELD")
        typing = like and f"{'STRUCTURE' if is_table else 'LIKE'} {like}"
    by_value = not (is_table or row.flag("REFERENCE"))
    return FunctionParameter(
        kind, row.name("PARAMETER"), typing, by_value, row["DEFAULT"], row.flag("OPTIONAL")
    )


@frozen(kw_only=True)
class _FunctionFormat(Format):
    def parts(self, ref: ObjectRef) -> tuple[str, ...]:  # noqa: ARG002
        return (PROPERTIES, DEFINITION)

    def read(self, ref: ObjectRef, files: Sequence[FileNode]) -> dict[str, str]:
        rows = files[0].at("FUNCTIONS").children
        own = next((row for row in rows if row.name("FUNCNAME") == ref.name), None)
        if own is None:
            return {}
        task = own.choice("UPDATE_TASK", _UPDATE)
        values = {
            "description": ValueElement("").read(own, "SHORT_TEXT"),
            "processingType": "update" if task else "rfc" if own["REMOTE_CALL"] else "normal",
            "updateTaskKind": task,
        }
        parameters = [
            _parameter(kind, row)
            for kind, (tag, _) in _SECTIONS.items()
            for row in own.at(tag).children
        ]
        kind = ParameterKind.RAISING if own["EXCEPTION_CLASSES"] else ParameterKind.EXCEPTIONS
        errors = own.at("EXCEPTION").children
        parameters += (FunctionParameter(kind, row.name("EXCEPTION")) for row in errors)
        definition = "\n".join([f"FUNCTION {ref.name}.", *_clauses(parameters), "ENDFUNCTION."])
        return {PROPERTIES: dump(values), DEFINITION: definition}

    def unexpressed(self, ref: ObjectRef, source: str) -> list[str]:  # noqa: ARG002
        signature = parse_signature(source)
        names = _RESUMABLE.findall(source[signature.start : signature.end].upper())
        return [f"RESUMABLE for {name}" for name in names]

    def write(self, subject: Subject, texts: Texts) -> Sequence[Spec]:
        values, source = load(texts.get(PROPERTIES, "")), texts.get(DEFINITION)
        parameters = _parameters(source) if source else []
        errors = [each for each in parameters if each.kind in _ERRORS]
        row: dict[str, Spec] = {
            "FUNCNAME": subject.ref.name,
            "REMOTE_CALL": "R" * (values.get("processingType") == "rfc"),
            "UPDATE_TASK": code_of(_UPDATE, values.get("updateTaskKind", "")),
            "SHORT_TEXT": values.get("description"),
        }
        for kind, (tag, row_tag) in _SECTIONS.items():
            rows = [_row(each) for each in parameters if each.kind is kind]
            row[tag] = Rows(row_tag, rows, ("PARAMETER",))
        row["EXCEPTION"] = Rows("RSEXC", [{"EXCEPTION": e.name} for e in errors], ("EXCEPTION",))
        documented: list[Spec] = [
            {"PARAMETER": each.name, "KIND": "X" if each.kind in _ERRORS else "P"}
            for each in parameters
        ]
        row["DOCUMENTATION"] = Rows("RSFDO", documented, ("PARAMETER", "KIND"))
        row["EXCEPTION_CLASSES"] = "X" * any(e.kind is ParameterKind.RAISING for e in errors)
        modules = Rows("item", [row], ("FUNCNAME",), is_sorted=True)
        return [{"AREAT": None, "INCLUDES": None, "FUNCTIONS": modules}]


FUNCTION = _FunctionFormat(
    template={}, unseen="texts of parameters, documentation, RFC scope, release state"
)
