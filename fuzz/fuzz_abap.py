"""Statements, outline, dependencies and the other readers of ABAP."""

from common import attempt, contents

from adt_core.abap import outline, preflight, rename, signature, statements, text_symbols
from adt_core.abap.dependencies import dependencies
from adt_core.abap.scopes import read_program
from adt_core.abap.text import normalize, source_hash, to_lf
from adt_core.abap.used_members import used_members

MAX_BYTES = 1200
WORDS = [
    *("CLASS a DEFINITION.", "CLASS a IMPLEMENTATION.", "ENDCLASS.", "PUBLIC SECTION."),
    *("INTERFACE i.", "ENDINTERFACE.", "METHOD m.", "ENDMETHOD.", "METHODS: m, n.", "METHODS "),
    *("METHOD m BY DATABASE PROCEDURE.", "EXEC SQL.", "ENDEXEC.", "ALIASES m FOR i~m."),
    *("DEFINE d.", "END-OF-DEFINITION.", "FORM f.", "ENDFORM.", "MODULE m OUTPUT.", "ENDMODULE."),
    *("FUNCTION f IMPORTING VALUE(a) TYPE i.", "ENDFUNCTION.", " TYPE REF TO ", "CALL FUNCTION "),
    *("SELECT * FROM t ", " JOIN ", "INCLUDE ", "INTERFACES ", " INHERITING FROM ", " RAISING "),
    *("|{ ", " }|", "##NEEDED[a]", '\n*"  ', "=>", "\r\n", "\ufeff", "ß", "İ", "\u2028", "\xa0"),
]


def seeds(files):
    yield " ".join(WORDS).encode()
    for text in contents(files, ".abap"):
        yield text.encode()
        yield text[text.rfind("\n", 0, -MAX_BYTES // 2) + 1 :].encode()


def check(data: bytes) -> None:
    raw = data.decode(errors="replace")
    source = to_lf(raw)
    assert normalize(normalize(raw)) == normalize(raw)
    assert source_hash(source.replace("\n", "\r\n")) == source_hash(raw)
    found = attempt(statements.split, source)
    if found is None:
        return
    _check_spans(source, found)
    _check_nesting(outline.outline(source), 0, len(source))
    assert statements.without_comments(source).count("\n") == source.count("\n")
    attempt(outline.declarations, source)
    attempt(outline.public_section, source)
    attempt(signature.parse_signature, source)
    attempt(preflight.review_source, "CLAS", "A", source, release=758, cloud=False)
    attempt(text_symbols.merge_symbols, "", source)
    names = [each.name for each in dependencies(source)]
    assert all(name == name.upper() and name.split() == [name] for name in names)
    program = read_program(source)
    used = used_members(program, program.types).members
    assert all(scope.excerpt(used).endswith(".") for scope in program.types.values())
    assert rename.rename_abap(source, {}) == source


def _check_spans(source, found) -> None:
    """Statements are ordered and apart, know their lines, and hold their tokens."""
    position, line = 0, 1
    for statement in found:
        assert position <= statement.start < statement.end <= len(source)
        assert statement.first_line == line + source.count("\n", position, statement.start)
        line += source.count("\n", position, statement.end)
        assert statement.last_line == line
        assert source.endswith(statement.terminator, 0, statement.end)
        assert all(source[token.start : token.end] == token.text for token in statement.tokens)
        position = statement.end


def _check_nesting(blocks, start: int, end: int) -> None:
    for block in blocks:
        assert start <= block.start <= block.body_start <= block.body_end <= block.end <= end
        _check_nesting(block.children, block.start, block.end)
        start = block.end
