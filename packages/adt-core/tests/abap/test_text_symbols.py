import pytest
from hypothesis import given
from hypothesis import strategies as st

from adt_core.abap.text_symbols import merge_symbols
from adt_core.errors import InvalidInput

CURRENT = "@MaxLength:20\r\n002=Two\r\n\r\n@MaxLength:5\r\n001=One"
ONE, TWO = "@MaxLength:5\n001=One\n", "@MaxLength:20\n002=Two\n"


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("\ufeffa01= x=y\r\n", [ONE, TWO, "@MaxLength:4\nA01= x=y\n"]),
        ("002=Zwei", [ONE, "@MaxLength:20\n002=Zwei\n"]),
        ("001=Much longer", ["@MaxLength:11\n001=Much longer\n", TWO]),
        ("@maxlength: 8\n002=Two", [ONE, "@MaxLength:8\n002=Two\n"]),
        ("@MaxLength:1\n002=\U0001f600", [ONE, "@MaxLength:2\n002=\U0001f600\n"]),
        ("001=\n009=", [TWO]),
        ("001=\n002= ", []),
    ],
)
def test_merges(text, entries):
    assert merge_symbols(CURRENT, text) == "\n".join(entries)


def test_unknown_annotations_survive():
    current = "@MaxLength:9\n@Other:x\n001=a\n"
    assert merge_symbols(current, "001=b") == current.replace("=a", "=b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "No text symbol"),
        ("1=x", "'1' in line 1 is not three"),
        ("TEXT-001=x", "not three"),
        ("001=a\n001=b", "a second time"),
        ("001=a\ngoes on", "Line 2 of the given"),
        ("@MaxLength:x\n001=a", "Line 1 of the given"),
        ("001=a\n@MaxLength:9", "No symbol follows"),
        ("001=" + "x" * 256, "limit is 255"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InvalidInput, match=message):
        merge_symbols(CURRENT, text)


SYMBOLS = st.dictionaries(st.text("0A", min_size=3, max_size=3), st.text("a=@ä"), min_size=1)


@given(SYMBOLS, SYMBOLS)
def test_merging_is_an_update_and_stable(old, new):
    def written(symbols):
        return "\n".join(f"{key}={text}" for key, text in symbols.items())

    merged = merge_symbols(merge_symbols("", written(old)), written(new))
    entries = [line for line in merged.split("\n") if line and line[0] != "@"]
    assert entries == [f"{key}={text}" for key, text in sorted((old | new).items()) if text]
    assert merge_symbols(merged, written(new)) == merged
