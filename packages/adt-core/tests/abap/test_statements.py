import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adt_core.abap.statements import split, without_comments
from adt_core.errors import LimitExceeded


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a. b.c\n d.", ["a", "b", "c d"]),
        (". a.. ", ["a"]),
        ("* it's.\na \" it's.\n* b.\n * c.", ["a * c"]),
        ("\ufeff* a.\r\nb.\r\n", ["b"]),
        ("a 'it''s. \"'. b `x``.'`.", ["a 'it''s. \"'", "b `x``.'`"]),
        (r"a '\'. b |\|.\{'\\|. c.", [r"a '\'", r"b |\|.\{'\\|", "c"]),
        ("a |.{ f( |.{ '}.|' }| ) }.|. b.", ["a |.{ f( |.{ '}.|' }| ) }.|", "b"]),
        ('a |x{ b " }|.\n* }|.\n }"y|. c.', ['a |x{ b }"y|', "c"]),
        ("DATA: a, b TYPE c. x.", ["DATA a", "DATA b TYPE c", "x"]),
        ("f( a = : 1 ), ',' ).", ["f( a = 1 )", "f( a = ',' )"]),
        ("a: b: c, d.", ["a b c", "a d"]),
        ("SELECT a, b FROM c.", ["SELECT a, b FROM c"]),
        ('DATA a ##NEEDED ##X[1.2][b,:]. "#EC NEEDED\nb.', ["DATA a", "b"]),
        ("a = NEW #( ).", ["a = NEW #( )"]),
    ],
)
def test_statements(source, expected):
    assert [statement.text for statement in split(source)] == expected


@pytest.mark.parametrize(
    ("source", "keywords"),
    [
        ("class-methods: a, b.", ["CLASS-METHODS", "CLASS-METHODS"]),
        (": a, b.", ["A", "B"]),
        ('endmethod"x\n.', ["ENDMETHOD"]),
        ('method = 1. form ?= a. class += 1. define "\n = 2.', [""] * 4),
        ("method( ). class->a( ). form-a = 1.", [""] * 3),
    ],
)
def test_keywords(source, keywords):
    assert [statement.keyword for statement in split(source)] == keywords


def test_tokens_have_offsets_and_reach_into_templates():
    source = "WRITE: a,\n  |x{ /a/cl=>zif~m( <f>-b ) }|."
    statement = split(source)[1]
    texts = ["WRITE", "|x{", "/a/cl", "=>", "zif~m", "(", "<f>", "-b", ")", "}|"]
    assert [source[token.start : token.end] for token in statement.tokens] == texts
    assert statement.words == [text.upper() for text in texts]
    assert (statement.first_line, statement.last_line) == (2, 2)


def test_macro_bodies_are_marked():
    statements = split("DEFINE m. METHOD &1. END-OF-DEFINITION. m a.")
    assert [statement.in_macro for statement in statements] == [False, True, False, False]


@pytest.mark.parametrize(
    ("header", "closer"),
    [
        ("METHOD m BY DATABASE PROCEDURE FOR HDB LANGUAGE SQLSCRIPT.", "ENDMETHOD"),
        ("method m by database function for hdb language sqlscript.", "endmethod"),
        ("EXEC SQL.", "ENDEXEC"),
    ],
)
def test_native_sql_is_opaque(header, closer):
    sql = f"""a = :b.c || "{closer}." || '{closer}.'; -- it's {closer}.
* {closer}.
/* x
{closer}. */ select my_{closer}.x from t;"""
    source = f"{header}\n  {sql}\n{closer}. a."
    _, body, end, after = split(source)
    assert (body.native, body.tokens, source[body.start : body.end]) == (True, [], sql)
    assert (body.first_line, body.last_line, end.first_line) == (2, 5, 6)
    assert (end.keyword, after.text) == (closer.upper(), "a")


def test_unfinished_statements_have_no_terminator():
    source = "a 'b.\nc. d \" e."
    found = [(source[s.start : s.end], s.terminator) for s in split(source)]
    assert found == [("a 'b.", ""), ("c.", "."), ("d", "")]


def test_comments_are_removed_but_literals_stay():
    assert without_comments('* a\nb \'"\' |"{ c " d\n}|. " e') == "\nb '\"' |\"{ c \n}|. "


def test_deep_templates_need_no_recursion():
    assert len(split("a = " + "|{ " * 50_000 + "b" + " }|" * 50_000 + ". c.")) == 2


def test_a_chain_that_would_explode_is_refused():
    with pytest.raises(LimitExceeded, match="chained statement"):
        split("a " * 5_000 + ":" + "b," * 5_000)


PIECES = [
    *".,:'`|{}\\\"*\n\r #a=\ufeff",
    *("##a", "[", "/*", "--", "DEFINE m.", "END-OF-DEFINITION.", "EXEC SQL.", "ENDEXEC."),
    *("METHOD m BY DATABASE.", "ENDMETHOD."),
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_splits_into_ordered_spans(source):
    end = 0
    for statement in split(source):
        assert end <= statement.start < statement.end <= len(source)
        end = statement.end
        assert statement.first_line == source.count("\n", 0, statement.start) + 1
        assert statement.last_line == source.count("\n", 0, end) + 1
        assert statement.words == [token.text.upper() for token in statement.tokens]
