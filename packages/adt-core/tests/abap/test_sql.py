"""The SQL guard: what it accepts, which tables it sees, and what it sends."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adt_core.abap import sql
from adt_core.abap.sql_tokens import quote, tokenize
from adt_core.errors import InvalidInput, LimitExceeded


@pytest.mark.parametrize(
    ("text", "tables"),
    [
        ("select * from t000.", "T000"),
        ("\ufeffSELECT\r\n*\r\nFROM /dmo/flight;\r\n", "/DMO/FLIGHT"),
        ("SELECT FROM a FIELDS x, y WHERE d = @sy-datum", "A"),
        ("SELECT a~*, b~x FROM ( a JOIN b ON a~k = b~k ) LEFT JOIN c ON c~k IN ('1','2')", "A B C"),
        ("SELECT x, y FROM a UNION ALL ( SELECT x, y FROM b ) ORDER BY x, y", "A B"),
        ("SELECT COUNT(*) FROM a WHERE x IN ( SELECT MAX(x) FROM b ) GROUP BY y, z", "A B"),
        ("SELECT * FROM v( p = '1', q = 2 )", "V"),
        ("SELECT * FROM a WHERE x = 'FROM usr02. --' \" JOIN usr02\n* JOIN rfcdes", "A"),
        ("SELECT connection, limit, desc FROM a AS connection ORDER BY desc", "A"),
        ("SELECT CAST( x AS CHAR(10) ) AS y FROM a WHERE z IN ('1') AND ( b = 1 OR c = -2 )", "A"),
    ],
)
def test_accepted_statements_name_their_tables(text, tables):
    assert sql.parse(text).tables == tuple(tables.split())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("DELETE FROM a", "starts with DELETE"),
        ("WITH +x AS ( SELECT * FROM a ) SELECT * FROM +x", "starts with WITH"),
        ("SELECT * FROM a. DELETE FROM a", "one SELECT"),
        ("SELECT * FROM a; SELECT * FROM b", "one SELECT"),
        ("SELECT * FROM a SELECT * FROM b", "second one"),
        ("SELECT * FROM: a, b", "':'"),
        ("SELECT * FROM a INTO TABLE x", "INTO"),
        ("SELECT * FROM a LIMIT 5", "max_rows"),
        ("SELECT TOP 5 * FROM a", "max_rows"),
        ("SELECT * FROM a UP TO 5 ROWS UNION SELECT * FROM b", "UP TO"),
        ("SELECT SINGLE * FROM a UP TO 5 ROWS", "UP TO"),
        ("SELECT SINGLE * FROM a UNION SELECT * FROM b", "no union"),
        ("SELECT SINGLE FOR UPDATE * FROM a", "lock"),
        ("SELECT SINGLE (columns) FROM a", "dynamic"),
        ("/dmo/i_travel", "preview"),
        ("SELECT * FROM a ORDER BY x desc", "DESCENDING"),
        ("SELECT * FROM a WHERE x != 1", "<>"),
        ("SELECT a.x FROM a", "alias~field"),
        ('SELECT * FROM a WHERE x = "A" AND y = 1', "single quotes"),
        ("SELECT * FROM a WHERE x = 'A", "not closed"),
        ("SELECT * FROM a WHERE ( x = 1", "brackets"),
        ("SELECT x\n* FROM a", "needs one FROM"),
        ("SELECT * FROM (name)", "dynamic"),
        ("SELECT * FROM a JOIN ('USR02') AS b ON 1 = 1", "dynamic"),
        ("SELECT * FROM a WHERE ('EXISTS ( SELECT * FROM usr02 )')", "dynamic"),
        ("SELECT * FROM a WHERE x = 1 AND ( (`y = 2`) )", "dynamic"),
        ("SELECT * FROM a WHERE ('x'(001))", "dynamic"),
        ("SELECT * FROM a WHERE ('x' & 'y')", "'&'"),
        ("SELECT ('x') FROM a", "dynamic"),
        (r"SELECT \_user-hash FROM a", "path expression"),
        ("SELECT * FROM HIERARCHY( SOURCE usr02 )", "cannot be told"),
        ("SELECT * FROM @itab AS x", "cannot be told"),
        ("SELECT * FROM *usr02", "cannot be told"),
        ("SELECT * FROM a AS fields, usr02", "commas"),
        ("SELECT * FROM ( a, usr02 )", "commas"),
        ("SELECT * FROM uſr02", "not ABAP SQL"),  # noqa: RUF001
        ("SELECT * FROM a WHERE x = @( cl=>run( ) )", "ABAP expressions"),
        ("SELECT * FROM a %_HINTS HDB 'x'", "hints"),
        ("SELECT * FROM a CONNECTION other", "own database"),
        ("SELECT * FROM a USING CLIENT '000'", "logon client"),
        ("SELECT * FROM v WITH PRIVILEGED ACCESS", "access control"),
        ("SELECT * FROM a WHERE x = 'a\"b'", "comment"),
        ("SELECT * FROM a WHERE x = 'a  b'", "run of blanks"),
        ("SELECT * FROM a WHERE x = 'a\nb'", "U+000A"),
    ],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(InvalidInput) as caught:
        sql.parse(text)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    "condition",
    [
        "WHERE x = 1",
        "x IN ( select x from b )",
        "x = 1 UNION SELECT * FROM b",
        "x = 1 ) OR ( y = 2",
        "x = 1 ORDER BY x",
        "('x IN ( SELECT x FROM b )')",
        "x = 1. DELETE b",
        '" x = 1',
    ],
)
def test_a_filter_stays_a_condition(condition):
    with pytest.raises(InvalidInput):
        sql.select_from("a", condition=condition)


def test_the_longest_literal_gets_a_line_of_its_own():
    literal = quote("x" * 253)
    assert literal in sql.parse(f"SELECT * FROM a WHERE x IN ({literal},'b')").wrapped.split("\r\n")
    for too_long in ("x" * 254, "😀" * 127):
        with pytest.raises(LimitExceeded, match="253"):
            quote(too_long)
    with pytest.raises(LimitExceeded, match="cannot be broken"):
        _ = sql.parse(f"SELECT {'x' * 256} FROM a").wrapped


values = st.text("ab'`*,.()-/;: ä", max_size=110).filter(lambda text: "  " not in text)
gaps = st.sampled_from(
    [" ", "\t", "\r\n ", "\n\n ", "\xa0", ' " FROM x\n ', "\n* it's\n ", "/* ' */", " -- '\r "]
)


@given(st.lists(values, min_size=1, max_size=12), st.sampled_from([",", ", "]), st.integers(0, 130))
def test_wrapping_keeps_every_token_and_literal(texts, comma, padding):
    literals = list(map(quote, texts))
    select = sql.parse(
        f"SELECT x{'x' * padding} * 2 AS y, COUNT( * ) FROM a WHERE z IN ({comma.join(literals)})"
    )
    lines = select.wrapped.split("\r\n")
    assert all(len(line) <= 255 and not line.lstrip().startswith("*") for line in lines)
    by_line = [token.text for line in lines for token in tokenize(line)]
    assert by_line == [token.text for token in select.tokens]
    assert [text for text in by_line if text[0] == "'"] == literals


@given(st.text(max_size=20) | values)
def test_a_value_is_one_literal_or_refused(value):
    try:
        select = sql.select_from("a", where={"x": value})
    except InvalidInput:
        assert '"' in value or "  " in value or not value.isprintable()
    else:
        assert len(select.tokens) == 8
        assert select.tokens[-1].text[1:-1].replace("''", "'") == value


reads_secret = st.recursive(
    st.sampled_from(
        [
            "SELECT x FROM usr02",
            "SELECT FROM usr02 AS u FIELDS x",
            "SELECT x FROM a LEFT OUTER JOIN usr02 ON a~k = usr02~k",
            "SELECT x FROM ( ( usr02 CROSS JOIN a ) CROSS JOIN b )",
        ]
    ),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                "SELECT x FROM a WHERE y = '''' AND x IN ( {} )",
                "SELECT x FROM a WHERE NOT EXISTS ( {} )",
                "SELECT x FROM a GROUP BY x HAVING x > ALL ( {} )",
                "SELECT x FROM a UNION DISTINCT {}",
                "{} EXCEPT SELECT x FROM b",
            ]
        ),
        inner,
    ),
    max_leaves=4,
)


@given(reads_secret, st.data())
def test_a_table_is_seen_however_it_is_spaced_cased_commented_or_nested(statement, data):
    cases = st.sampled_from([str.upper, str.lower, str.title])
    text = "".join(data.draw(cases)(word) + data.draw(gaps) for word in statement.split())
    assert "USR02" in sql.parse(text).tables


@given(
    st.lists(st.sampled_from([*"()'`\"*,\n\r", " ", " ", "usr02", " FROM ", " JOIN ", "SELECT "]))
)
def test_what_is_sent_reads_no_other_tables_than_were_judged(noise):
    try:
        select = sql.parse("SELECT x FROM a " + "".join(noise))
    except InvalidInput:
        return
    assert '"' not in select.wrapped
    assert sql.parse(select.wrapped).tables == select.tables


LIST = "( 'A', '1', 'B', '01', 'C', 'A ', 1 )"


def test_chunks_keep_together_what_can_match_the_same_row():
    select = sql.parse(f"SELECT x FROM a WHERE y = 1 AND x IN {LIST} AND z = 2")
    assert [str(chunk) for chunk in sql.chunks(select, 2)] == [
        "SELECT x FROM a WHERE y = 1 AND x IN ( 'A', 'A ', '1', '01', 1 ) AND z = 2",
        "SELECT x FROM a WHERE y = 1 AND x IN ( 'B', 'C' ) AND z = 2",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "SELECT x FROM a WHERE x NOT IN {}",
        "SELECT x FROM a WHERE NOT x IN {}",
        "SELECT x FROM a WHERE x IN {} OR y = 1",
        "SELECT x FROM a WHERE NOT ( y = 1 AND x IN {} )",
        "SELECT DISTINCT y FROM a WHERE x IN {}",
        "SELECT COUNT(*) FROM a WHERE x IN {}",
        "SELECT x FROM a WHERE x IN {} AND y = 1 ORDER BY x",
        "SELECT x FROM a WHERE x IN {} AND y = 1 GROUP BY x",
        "SELECT x FROM b UNION SELECT x FROM a WHERE x IN {}",
        "SELECT x FROM a LEFT JOIN b ON y = 1 AND x IN {} AND z = 1 WHERE w = 1",
    ],
)
def test_no_chunks_where_the_result_could_change(text):
    select = sql.parse(text.format(LIST))
    assert sql.chunks(select, 2) == [select]
