"""Edits that change one unit of a source and nothing around it."""

import re
from collections.abc import Sequence

from adt_core._util.wording import listing
from adt_core.abap import _layout as layout
from adt_core.abap.outline import (
    CLOSING_KEYWORDS,
    Block,
    Kind,
    NoSuchUnit,
    find_method,
    opened_kind,
    outline,
)
from adt_core.abap.statements import Statement, split, starts_native_sql
from adt_core.abap.text import to_lf
from adt_core.errors import InvalidInput

_LINE_END = re.compile(r'[ \t\r]*+(?:"[^\n]*+)?(?=\n)')


def replace_method(source: str, name: str, body: str, *, local_class: str | None = None) -> str:
    """Return the source with a new implementation of one method.

    `body` is the bare body, which is kept as it is given, or a whole METHOD ... ENDMETHOD. block.
    Comments around such a block move inside it, unless the source has them there already.
    """
    return _replace(source, find_method(source, name, local_class=local_class), body)


def replace_unit(source: str, name: str, body: str) -> str:
    """Return the source with a new FORM or MODULE. `body` is read as by `replace_method`.

    A bare body keeps the parameters of a FORM. To tell units of one name apart, `name` may start
    with FORM or MODULE, and end in INPUT or OUTPUT.
    """
    return _replace(source, find_unit(source, name), body)


def require_closed(block: Block) -> None:
    """Refuse to edit a block that lacks its END statement."""
    if not block.closed:
        word = "class" if block.kind in {Kind.DEFINITION, Kind.IMPLEMENTATION} else block.kind.value
        raise InvalidInput(
            f"{word.capitalize()} {block.name} in line {block.start_line} has no complete"
            f" END{word.upper()} statement, so it is not clear where it ends.",
            hint="Repair that first, with an update of the whole source.",
        )


def _title(source: str, unit: Block) -> list[str]:
    """Return the words that identify a unit. A module is for INPUT unless it says otherwise."""
    words = [unit.kind.name, unit.name.upper()]
    if unit.kind is Kind.MODULE:
        header = split(source[unit.start : unit.body_start])[0]
        words.append("OUTPUT" if "OUTPUT" in header.words[2:] else "INPUT")
    return words


def find_unit(source: str, name: str) -> Block:
    wanted = name.upper().split()
    if not wanted:
        raise InvalidInput("The name of the FORM or MODULE is empty.")
    units = [(_title(source, b), b) for b in outline(source) if b.kind in {Kind.FORM, Kind.MODULE}]
    matches = [(t, unit) for t, unit in units if wanted in (t, t[1:], t[:2], t[1:2])]
    if len(matches) == 1:
        return matches[0][1]
    listed = listing([f"{' '.join(t)} (line {b.start_line})" for t, b in matches or units])
    if matches:
        raise InvalidInput(
            f"The name {name} is ambiguous: {listed}.",
            hint="Give the name in full, as it is listed here.",
        )
    raise NoSuchUnit(
        f"There is no FORM or MODULE {name} in this source.",
        hint=f"It has: {listed}." if units else "It has none; they may be in an include.",
    )


def _replace(source: str, unit: Block, body: str) -> str:
    require_closed(unit)
    body = to_lf(body)
    statements = split(body)
    if statements and opened_kind(statements[0]) is unit.kind:
        block = _from_block(source, unit, body, statements)
    else:
        block = _from_body(source, unit, body)
    return source[: unit.start] + block + source[unit.end :]


def _body_hint(kind: Kind) -> str:
    return (
        f"Send either the statements of the {kind} alone,"
        f" or one {kind.name} ... END{kind.name}. block."
    )


def _from_body(source: str, unit: Block, body: str) -> str:
    """Put a bare body between the opening and closing statements that the source has."""
    lines = body if not body or body.endswith("\n") else f"{body}\n"
    header = source[unit.start : unit.body_start]
    statements = split(f"{header}\n{lines}END{unit.kind.name}.")
    check_block(statements, unit.kind, lines_before=header.count("\n") + 1)

    # A comment on the line of the header, such as "#EC NEEDED, belongs to the header.
    if rest := _LINE_END.match(source, unit.body_start):
        header += rest[0]
    has_own_line = layout.starts_line(source, unit.body_end)
    indent = layout.indent_at(source, unit.body_end if has_own_line else unit.start)
    return f"{header}\n{lines}{indent}{source[unit.body_end : unit.end]}"


def _from_block(source: str, unit: Block, block: str, statements: Sequence[Statement]) -> str:
    """Return a caller's whole block, from its opening through its closing statement."""
    header, closer = statements[0], statements[-1]
    check_block(statements, unit.kind)
    opening = _opening(source, unit, header)

    native = starts_native_sql(header)
    inner = block[header.end : closer.start]
    above = _comments(block[: header.start])
    if above and _comments(source[: unit.start])[-len(above) :] != above:
        if rest := _LINE_END.match(inner):
            opening, inner = opening + rest[0], inner[rest.end() + 1 :]
        else:
            inner = f" {inner.lstrip(' ')}"  # In the first column, an asterisk starts a comment.
        opening += _comment_lines(above, native=native)
    below = _comments(block[closer.end :])
    if below and _comments(source[unit.end :])[: len(below)] != below:
        code = inner.rstrip(" ")
        inner = code.removesuffix("\n") + _comment_lines(below, native=native) + inner[len(code) :]
    return opening + inner + block[closer.start : closer.end]


def _opening(source: str, unit: Block, header: Statement) -> str:
    """Return the caller's opening statement, if it is that of the unit."""
    block, name = header.source, header.tokens[1]
    opening = block[header.start : header.end]
    written = outline(opening)[0]
    given, expected = _title(opening, written), _title(source, unit)
    if given == expected:
        return opening
    if unit.kind is not Kind.METHOD:
        problem = f"The new text is {' '.join(given)}, not {' '.join(expected)}."
    elif written.name == name.text.removeprefix("!") and _is_other_name(source, unit, name.text):
        return block[header.start : name.start] + unit.name + block[name.end : header.end]
    else:
        problem = f"The new text implements method {written.name}, not {unit.name}."
    raise InvalidInput(problem, hint=_body_hint(unit.kind))


def _is_other_name(source: str, method: Block, name: str) -> bool:
    try:
        return find_method(source, name, local_class=method.owner) == method
    except InvalidInput:
        return False


def _comments(text: str) -> list[str]:
    """Return the lines that hold something, without the blanks around it."""
    return [stripped for line in text.split("\n") if (stripped := line.strip())]


def _comment_lines(lines: Sequence[str], *, native: bool) -> str:
    """Lay out comments on lines of their own. In SQLScript, a quotation mark starts none."""
    mark = "    -- " if native else "    "
    return "".join(f"\n{line}" if line[0] == "*" else f"\n{mark}{line}" for line in lines) + "\n"


def check_block(statements: Sequence[Statement], kind: Kind, *, lines_before: int = 0) -> None:
    """Refuse the statements unless they are one block, from its header to its END statement."""
    closer = f"END{kind.name}"

    def refusal(statement: Statement, problem: str) -> InvalidInput:
        line = max(statement.first_line - lines_before, 1)
        return InvalidInput(f"Line {line} of the new {kind} text {problem}.", hint=_body_hint(kind))

    last = statements[-1]
    for statement in statements:
        if statement.native:
            if statement is last:
                raise refusal(statement, "starts SQL that is never ended, or has an open comment")
        elif not statement.terminator:
            raise refusal(statement, "has a statement with an unclosed literal or no period")
        elif _has_open_template(statement):
            raise refusal(statement, "has a string template whose braces do not match")
        elif statement is not statements[0] and statement is not last and _breaks_out(statement):
            raise refusal(
                statement,
                f"has {statement.keyword}, which cannot stand inside a {kind}",
            )
    if last.in_macro:
        define = next(s for s in reversed(statements) if not s.in_macro)
        raise refusal(define, "has DEFINE without END-OF-DEFINITION")
    if last.words != [closer] or last.terminator != ".":
        unended = "starts a statement that does not end with a period"
        swallowed = closer in last.words
        raise refusal(last, unended if swallowed else f"is the last statement, but is not {closer}")


def _breaks_out(statement: Statement) -> bool:
    if statement.keyword in CLOSING_KEYWORDS:
        return not statement.in_macro and statement.keyword != "END-OF-DEFINITION"
    kind = opened_kind(statement)
    # GET also starts ordinary statements, so it is not certain to be an event.
    return kind not in {None, Kind.MACRO} and statement.keyword != "GET"


def _has_open_template(statement: Statement) -> bool:
    depth = 0
    for word in statement.words:
        depth -= word[0] == "}"
        if depth < 0:
            return True
        depth += word[-1] == "{"
    return depth > 0
