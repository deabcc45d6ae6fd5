"""Put together the source of a function module, whose signature is a part of it."""

import re
from collections.abc import Collection, Sequence

from attrs import evolve, frozen

from adt_core.abap.edits import check_block, require_closed
from adt_core.abap.outline import Block, Kind, opened_kind, outline
from adt_core.abap.signature import FunctionParameter, ParameterKind, parse_signature
from adt_core.abap.statements import split
from adt_core.abap.text import to_lf
from adt_core.errors import InvalidInput

_NAME = re.compile(r"(?=.{1,30}\Z)(?:/\w+/)?\w+", re.ASCII)
_TYPE = re.compile(r"[\w/~=> -]+", re.ASCII)
_DEFAULT = re.compile(r"(?>'[^'\r\n]*+')++(?:\(\w{3}\))?|(?>`[^`\r\n]*+`)++|[\w/~=>+-]+", re.ASCII)
_TYPINGS = frozenset({"TYPE", "LIKE", "STRUCTURE"})
# A parameter with one of these names is written with the escape character.
_KEYWORDS = _TYPINGS | {"DEFAULT", "OPTIONAL", "OF", "TO", "TABLE", *ParameterKind.__members__}
_EXCEPTIONS = frozenset({ParameterKind.EXCEPTIONS, ParameterKind.RAISING})
_WITH_DEFAULT = frozenset({ParameterKind.IMPORTING, ParameterKind.CHANGING})


@frozen
class _Parts:
    """A source, cut up. `signature` is a FUNCTION statement with parameters, if it has any."""

    before: str = ""
    header: str = ""
    signature: str = ""
    body: str = "\n"
    after: str = "ENDFUNCTION.\n"


def compose(
    name: str, source: str, parameters: Sequence[FunctionParameter] | None, current: str = ""
) -> str:
    """Return the whole source of a function module, as ADT accepts it.

    `source` is a bare body, a whole FUNCTION ... ENDFUNCTION., or empty to keep the body of
    `current`. The signature is the first of these that exists: `parameters`, even if empty; the
    one in `source`; the one in its SE37 comment block; the one in `current`. That comment block
    is always left out.
    """
    name, source, current = name.strip(), to_lf(source), to_lf(current)
    if not _NAME.fullmatch(name):
        raise InvalidInput(f"{name[:80]!r} is not the name of a function module.")
    statements = split(source)
    whole = any(opened_kind(statement) is Kind.FUNCTION for statement in statements)
    new = old = _parts(name, current) if current.strip() else _Parts()
    if whole:
        new = _parts(name, source)
        block = _function(source)
        if statements[0].start < block.start:
            raise InvalidInput(f"Line {statements[0].first_line} has code before FUNCTION.")
        check_block([s for s in statements if block.start <= s.start < block.end], Kind.FUNCTION)
    elif source.strip():
        body = source.removesuffix("\n")
        wrapped = f"FUNCTION {name}.\n{body}\nENDFUNCTION."
        check_block(split(wrapped), Kind.FUNCTION, lines_before=1)
        new = evolve(_parts(name, wrapped), before=old.before, header=old.header, after=old.after)
    elif current.strip():
        require_closed(_function(current))

    if parameters is not None:
        header = _statement(name, _checked(parameters))
    else:
        header = new.signature or old.signature or new.header or _statement(name, [])
    return new.before + header + new.body + new.after


def _function(source: str) -> Block:
    functions = [block for block in outline(source) if block.kind is Kind.FUNCTION]
    if len(functions) != 1:
        raise InvalidInput(f"The source holds {len(functions)} function modules instead of one.")
    return functions[0]


def _parts(name: str, source: str) -> _Parts:
    block = _function(source)
    if block.name.upper() != name.upper():
        raise InvalidInput(f"The source is that of function module {block.name}, not {name}.")
    header = source[block.start : block.body_start]
    if (after_name := split(header)[0].text.upper().split()[2:3]) and (
        after_name[0] not in ParameterKind.__members__
    ):
        raise InvalidInput(
            f"{after_name[0]} cannot follow FUNCTION {name}: a period or IMPORTING is missing."
        )
    body = source[block.body_start : block.body_end]
    code = next((statement.start for statement in split(f" {body}")), len(body) + 1) - 1
    first, *lines = body[:code].split("\n")
    comment = "\n".join(line for line in lines if line.startswith('*"'))
    body = "\n".join([first, *(x for x in lines if not x.startswith('*"'))]) + body[code:]

    signature = header if parse_signature(header).parameters else _from_comment(name, comment)
    after = source[block.body_end :] if block.closed else "\nENDFUNCTION.\n"
    return _Parts(source[: block.start], header, signature, body, after)


def _from_comment(name: str, comment: str) -> str:
    """Return the FUNCTION statement that SE37's comment block describes, if it has parameters."""
    parameters = [
        # What SE37 calls STRUCTURE is LIKE in the source.
        evolve(p, type=re.sub(r"(?i)^STRUCTURE ", "LIKE ", p.type))
        for p in parse_signature(f"FUNCTION {name}.\n{comment}").parameters
    ]
    resumable = re.findall(r"RESUMABLE\(([\w/]+)\)", comment.upper())
    return _statement(name, parameters, resumable) if parameters else ""


def _statement(
    name: str, parameters: Sequence[FunctionParameter], resumable: Collection[str] = ()
) -> str:
    lines = [f"FUNCTION {name.lower()}"]
    for kind in ParameterKind:
        if group := [parameter for parameter in parameters if parameter.kind == kind]:
            lines.append(f"  {kind.name}")
            lines += [f"    {_written(p, resumable=p.name in resumable)}" for p in group]
    return "\n".join(lines) + "."


def _written(parameter: FunctionParameter, *, resumable: bool = False) -> str:
    name, typing = parameter.name, parameter.type
    if parameter.by_value or resumable:
        name = f"{'RESUMABLE' if resumable else 'VALUE'}({name})"
    elif name in _KEYWORDS:
        name = f"!{name}"
    if parameter.kind in _EXCEPTIONS:
        return name
    if not typing:
        generic = "STANDARD TABLE" if parameter.kind == ParameterKind.TABLES else "ANY"
        typing = f"{generic} ##ADT_PARAMETER_UNTYPED"
    if typing.split()[0].upper() not in _TYPINGS:
        typing = f"TYPE {typing}"
    if parameter.default:
        return f"{name} {typing} DEFAULT {parameter.default}"
    return f"{name} {typing} OPTIONAL" if parameter.optional else f"{name} {typing}"


def _checked(parameters: Sequence[FunctionParameter]) -> list[FunctionParameter]:
    checked: dict[tuple[ParameterKind, str], FunctionParameter] = {}
    for given in parameters:
        kind, name = ParameterKind(given.kind), given.name.strip()
        if not _NAME.fullmatch(name):
            raise InvalidInput(
                f"{name[:80]!r} is not the name of a parameter.",
                hint="A name has up to 30 letters, digits and underscores.",
            )
        parameter = FunctionParameter(kind, name.upper())
        if kind not in _EXCEPTIONS:
            parameter = evolve(
                parameter,
                type=" ".join(given.type.split()),
                by_value=given.by_value,
                default=given.default.strip(),
                # An exporting parameter is always optional, and cannot say so.
                optional=given.optional and kind is not ParameterKind.EXPORTING,
            )
            if problem := _problem(parameter):
                raise InvalidInput(f"The {kind} parameter {parameter.name} {problem}.")
        if (kind, parameter.name) in checked:
            raise InvalidInput(f"{parameter.name} is given twice under {kind.name}.")
        checked[kind, parameter.name] = parameter
    if _EXCEPTIONS.issubset(kind for kind, _ in checked):
        raise InvalidInput("A function module has either EXCEPTIONS or RAISING, not both.")
    return list(checked.values())


def _problem(parameter: FunctionParameter) -> str:
    if not parameter.type:
        return "has no type; give ANY if it is to be generic"
    if parameter.by_value and parameter.kind is ParameterKind.TABLES:
        return "cannot be passed by value"
    if parameter.default and parameter.kind not in _WITH_DEFAULT:
        return "cannot have a default; only importing and changing ones can"
    if parameter.default and not _DEFAULT.fullmatch(parameter.default):
        return (
            f"has the default {parameter.default[:80]!r}, which is not one ABAP literal or name;"
            " a text or a decimal number needs quotes, as in 'X'"
        )
    # A type is whole if the parameter after it is still read as one.
    probe = [FunctionParameter(parameter.kind, name, parameter.type) for name in "AB"]
    if _TYPE.fullmatch(parameter.type):
        read = parse_signature(_statement("f", probe)).parameters
        typing = parameter.type.upper().removeprefix("TYPE ")
        found = [(p.name, p.type.upper().removeprefix("TYPE ")) for p in read]
        if found == [("A", typing), ("B", typing)]:
            return ""
    return (
        f"has the type {parameter.type[:80]!r}, which is not one type such as STRING,"
        " REF TO zcl_order or LIKE sy-datum"
    )
