"""Finding the name that a caller means, and judging the new one."""

import re
from collections.abc import Mapping

from attrs import frozen

from adt_core._repository.positions import identifier_at, line_at
from adt_core._util.spelling import spelled
from adt_core.abap.names import DeclaredName, declarations_of, occurrences, scoped
from adt_core.errors import InvalidInput
from adt_core.objects.types import MAIN
from adt_core.services.refactor._plan import Part, line_of, zones_of

MAX_NAME = 30

_NAME = re.compile(r"(?:/[A-Z0-9_]+/)?[A-Z_][A-Z0-9_]*", re.IGNORECASE | re.ASCII)
_MOST_LISTED = 12


@frozen(kw_only=True)
class Wanted:
    """How the caller points at a name."""

    name: str | None
    method: str | None
    local_class: str | None
    include: str | None
    line: int | None
    column: int | None


@frozen
class Place:
    """A name in a source."""

    part: Part
    text: str
    offset: int
    name: str


def checked_name(name: str, old: str = "", limit: int = MAX_NAME) -> str:
    """The new name. That of a field symbol gets its angle brackets."""
    name = name.strip()
    bare = name.removeprefix("<").removesuffix(">") if old.startswith("<") else name
    if not _NAME.fullmatch(bare):
        raise InvalidInput(
            f"{name[:60]!r} is not a name.",
            hint="It starts with a letter or _, and consists of ASCII letters, digits and _.",
        )
    name = f"<{bare}>" if old.startswith("<") else bare
    if len(name) > limit:
        raise InvalidInput(f"{name} has {len(name)} characters, and may have {limit}.")
    if name.upper() == old.upper():
        raise InvalidInput(f"It is named {old} already. Letter case makes no other name.")
    return name


def find(texts: Mapping[Part, str], wanted: Wanted) -> Place:
    """The place in one of an object's parts. Raises `InvalidInput` unless there is exactly one."""
    ref = next(iter(texts))[0]
    if wanted.include or wanted.line is not None:
        part = ref, ref.type.part(wanted.include)
        texts = {part: texts.get(part, "")}
        if wanted.line is not None:
            return _in_line(part, texts[part], wanted.line, wanted)
    name = (wanted.name or wanted.method or "").strip()
    if not name or wanted.column is not None:
        raise InvalidInput(
            f"Say what to rename: `{spelled('refactor.rename.old_name')}`, `method`, or `line` and"
            " `column`."
        )
    procedure = (wanted.method or "").strip().upper() if wanted.name else ""
    owner = (wanted.local_class or "").strip().upper()
    found = [
        (part, each)
        for part, text in texts.items()
        for each in declarations_of(text, name)
        if owner in {"", each.scope.owner}
        and (each.role == "method" or wanted.name)
        and (not procedure or _is_within(each, procedure))
    ]
    best = _nearest(found, ref.name)
    if len(best) == 1:
        part, each = best[0]
        bare = name.rpartition("~")[2]
        return Place(part, texts[part], each.offset + len(name) - len(bare), bare)
    if best:
        raise _ambiguous(name, best, texts)
    if procedure and (used := _used_in(texts, name, procedure, owner)):
        return used
    where = f" in {wanted.method}" if procedure else ""
    raise InvalidInput(
        f"{ref} declares no {name}{where}.",
        hint="For what a superclass, an interface or an include declares, name that object. Or give"
        " the `line` of a use, or a method as `interface~method`.",
    )


def _is_within(declaration: DeclaredName, procedure: str) -> bool:
    own = declaration.scope.procedure
    return procedure in {own, own.rpartition("~")[2]}


def _nearest(found: list[tuple[Part, DeclaredName]], own: str) -> list[tuple[Part, DeclaredName]]:
    """Members come before local names and components, and the object's own before the others."""

    def rank(each: DeclaredName) -> tuple[bool, ...]:
        scope, is_body = each.scope, each.statement.keyword == "METHOD"
        is_inner = bool(scope.procedure or scope.structure)
        return is_body, is_inner, not is_inner and scope.owner not in {"", own}

    least = min((rank(each) for _, each in found), default=())
    return [(part, each) for part, each in found if rank(each) == least]


def _ambiguous(
    name: str, found: list[tuple[Part, DeclaredName]], texts: Mapping[Part, str]
) -> InvalidInput:
    places = [
        f"{each.scope} (line {line_of(texts[part], each.offset)}"
        + (")" if part[1] == MAIN else f" of {part[1]})")
        for part, each in found[:_MOST_LISTED]
    ]
    more = ", and more" * (len(found) > _MOST_LISTED)
    return InvalidInput(
        f"{name} is declared {len(found)} times: in {', '.join(places)}{more}.",
        hint="Give its `method`, or its `line` and `include`.",
    )


def _used_in(texts: Mapping[Part, str], name: str, procedure: str, owner: str) -> Place | None:
    """A use in a method's body, which finds a parameter that is declared elsewhere."""
    for part, text in texts.items():
        for statement, scope in scoped(text):
            is_there = procedure in {scope.procedure, scope.procedure.rpartition("~")[2]}
            words = ["", *statement.words, ""] if is_there and owner in {"", scope.owner} else []
            for index, token in enumerate(statement.tokens if words else ()):
                is_label = index and words[index + 2] == "="
                is_other = is_label or words[index] in {"->", "=>"}
                if words[index + 1].partition("-")[0] == name.upper() and not is_other:
                    return Place(part, text, token.start, name)
    return None


def _in_line(part: Part, text: str, line: int, wanted: Wanted) -> Place:
    shown = line_at(text, line, 1)
    start = sum(len(each) + 1 for each in text.split("\n")[: line - 1])
    name = (wanted.name or wanted.method or "").strip().rpartition("~")[2]
    if wanted.column is not None:
        found = [identifier_at(text, line, wanted.column)]
    elif name:
        found = list(occurrences(shown, name))
    else:
        raise InvalidInput(f"Give `column` or `{spelled('refactor.rename.old_name')}` with `line`.")
    zones = zones_of(part[0], text)
    found = [
        each
        for each in found
        if zones.of(start + each.start(), start + each.end()) == "code"
        and name.upper() in {"", each[0].upper()}
    ]
    if len(found) == 1:
        return Place(part, text, start + found[0].start(), found[0][0])
    if found:
        columns = ", ".join(str(each.start() + 1) for each in found)
        raise InvalidInput(f"{name} stands in columns {columns} of line {line}. Give `column`.")
    raise InvalidInput(
        f"The code of line {line} has no {name or 'name'} there.", hint=f"It reads: {shown.strip()}"
    )
