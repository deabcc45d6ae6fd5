"""Edits that change one unit of a source and nothing around it."""

import re
from collections.abc import Sequence

from adt_core.abap.outline import (
    CLOSING_KEYWORDS,
    Block,
    Kind,
    find_method,
    opened_kind,
)
from adt_core.abap.statements import Statement, split, starts_native_sql
from adt_core.abap.text import to_lf
from adt_core.errors import InvalidInput

_INDENT = re.compile(r"[ \t]*+")
_LINE_END = re.compile(r'[ \t\r]*+(?:"[^\n]*+)?(?=\n)')
_BODY_HINT = "Send either the statements of the method alone, or one METHOD ... ENDMETHOD. block."


def replace_method(source: str, name: str, body: str, *, local_class: str | None = None) -> str:
    """Return the source with a new implementation of one method.

    `body` is the bare body, which is kept as it is given, or a whole METHOD ... ENDMETHOD. block.
    Comments around such a block move inside it, unless the source has them there already.
    """
    method = find_method(source, name, local_class=local_class)
    if not method.closed:
        raise InvalidInput(
            f"Method {method.name} in line {method.start_line} has no complete ENDMETHOD"
            " statement, so it is not clear where it ends.",
            hint="Repair that first, with an update of the whole source.",
        )
    body = to_lf(body)
    statements = split(body)
    if statements and opened_kind(statements[0]) is Kind.METHOD:
        block = _from_block(source, method, body, statements)
    else:
        block = _from_body(source, method, body)
    return source[: method.start] + block + source[method.end :]


def _from_body(source: str, method: Block, body: str) -> str:
    """Put a bare body between the METHOD and ENDMETHOD statements that the source has."""
    lines = body if not body or body.endswith("\n") else f"{body}\n"
    header = source[method.start : method.body_start]
    _check(split(f"{header}\n{lines}ENDMETHOD."), lines_before=header.count("\n") + 1)

    # A comment on the line of the header, such as "#EC NEEDED, belongs to the header.
    if rest := _LINE_END.match(source, method.body_start):
        header += rest[0]
    closer_line = source.rfind("\n", 0, method.body_end) + 1
    indent = _INDENT.match(source, closer_line)
    if not indent or indent.end() != method.body_end:
        indent = _INDENT.match(source, source.rfind("\n", 0, method.start) + 1)
    return f"{header}\n{lines}{indent[0] if indent else ''}{source[method.body_end : method.end]}"


def _from_block(source: str, method: Block, block: str, statements: Sequence[Statement]) -> str:
    """Return a caller's whole block, from its METHOD through its ENDMETHOD."""
    header, closer = statements[0], statements[-1]
    _check(statements, lines_before=0)
    name = header.tokens[1]
    opening = block[header.start : header.end]
    if name.text.removeprefix("!").upper() != method.name.upper():
        if not _is_other_name(source, method, name.text):
            raise InvalidInput(
                f"The new text implements method {name.text}, not {method.name}.",
                hint=_BODY_HINT,
            )
        opening = block[header.start : name.start] + method.name + block[name.end : header.end]

    native = starts_native_sql(header)
    inner = block[header.end : closer.start]
    above = _comments(block[: header.start])
    if above and _comments(source[: method.start])[-len(above) :] != above:
        if rest := _LINE_END.match(inner):
            opening, inner = opening + rest[0], inner[rest.end() + 1 :]
        else:
            inner = f" {inner.lstrip(' ')}"  # In the first column, an asterisk starts a comment.
        opening += _comment_lines(above, native=native)
    below = _comments(block[closer.end :])
    if below and _comments(source[method.end :])[: len(below)] != below:
        code = inner.rstrip(" ")
        inner = code.removesuffix("\n") + _comment_lines(below, native=native) + inner[len(code) :]
    return opening + inner + block[closer.start : closer.end]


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


def _check(statements: Sequence[Statement], *, lines_before: int) -> None:
    """Refuse the statements unless they are one method, from its header to its ENDMETHOD."""

    def refusal(statement: Statement, problem: str) -> InvalidInput:
        line = max(statement.first_line - lines_before, 1)
        return InvalidInput(f"Line {line} of the new method text {problem}.", hint=_BODY_HINT)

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
                f"has {statement.keyword}, which cannot stand inside a method",
            )
    if last.in_macro:
        define = next(s for s in reversed(statements) if not s.in_macro)
        raise refusal(define, "has DEFINE without END-OF-DEFINITION")
    if last.words != ["ENDMETHOD"] or last.terminator != ".":
        unended = "starts a statement that does not end with a period"
        swallowed = "ENDMETHOD" in last.words
        raise refusal(last, unended if swallowed else "is the last statement, but is not ENDMETHOD")


def _breaks_out(statement: Statement) -> bool:
    if statement.keyword in CLOSING_KEYWORDS:
        return not statement.in_macro and statement.keyword != "END-OF-DEFINITION"
    return opened_kind(statement) not in {None, Kind.MACRO, Kind.EVENT}


def _has_open_template(statement: Statement) -> bool:
    depth = 0
    for word in statement.words:
        depth -= word[0] == "}"
        if depth < 0:
            return True
        depth += word[-1] == "{"
    return depth > 0
