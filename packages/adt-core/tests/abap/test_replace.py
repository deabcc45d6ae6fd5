import pytest
from hypothesis import given
from hypothesis import strategies as st

from adt_core.abap.replace import replace_text
from adt_core.errors import InvalidInput

SOURCE = "IF a = 1.  \n  total = net + tax.\nENDIF.\nIF b = 1.\n  CLEAR total.\nENDIF."


@pytest.mark.parametrize(
    ("old", "new", "before", "after"),
    [
        ("net + tax", "net", "net + tax", "net"),
        ("1.\r\n  total", "2.\r\n  sum", "1.  \n  total", "2.\n  sum"),
        ("\ufeffIF b = 1.   \n", "", "IF b = 1.\n", ""),
        ("net ", "gross ", "net ", "gross "),
        ("tax.  ", "vat.", "tax.", "vat."),
        ("total.\nENDIF.\n", "x.", "total.\nENDIF.", "x."),
    ],
)
def test_replaces_one_place(old, new, before, after):
    assert replace_text(SOURCE, [(old, new)]) == SOURCE.replace(before, after)


def test_edits_see_the_original_only():
    assert replace_text("a b", [("b", "a"), ("a", "b")]) == "b a"
    assert replace_text("ab", [("a", "1"), ("b", "2")]) == "12"


def test_a_final_blank_counts_within_a_line():
    assert replace_text("sum = summary.", [("sum ", "all ")]) == "all = summary."


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ([], "no edit"),
        ([("", "x")], "is empty"),
        ([("net", "x"), (" \n", "x")], "edit 2 is empty"),
        ([("ENDIF.", "")], r"2 times:\n  line 3: ENDIF.\n  line 6: ENDIF."),
        ([("net + tax", ""), ("= net", "")], "Edits 1 and 2 overlap in line 2"),
        ([("clear total.", "")], r"line 5 differs in letter case:\n  source:     CLEAR total."),
        ([("IF b = 1.\nCLEAR total.", "")], "starts in line 4; line 5 differs"),
        ([("net  + tax", "")], "line 2 differs in blanks"),
        ([("total = net + taxes.", "")], r"line 2 differs:\n.*\n  old text: total = net \+ taxes"),
        ([("  CLEAR total.\nENDIF.\nmore.", "")], "the source ends before"),
        ([("qqqqqq", "")], "Nothing in it comes near"),
    ],
)
def test_refusals(edits, message):
    with pytest.raises(InvalidInput, match=message):
        replace_text(SOURCE, edits)


def test_places_that_overlap_are_not_unique():
    with pytest.raises(InvalidInput, match="2 times"):
        replace_text("aaa", [("aa", "b")])
    with pytest.raises(InvalidInput, match="more than 10 times"):
        replace_text("a\n" * 50, [("a", "b")])


TEXT = st.text("ab \n", max_size=12)


@given(TEXT, TEXT, TEXT, TEXT)
def test_nothing_outside_the_old_text_changes(before, old, after, new):
    old = f"<{old}>"
    sent = old.replace("\n", " \r\n")
    assert replace_text(before + old + after, [(sent, new)]) == before + new + after


@given(TEXT, TEXT)
def test_any_edit_lands_or_is_refused(source, old):
    try:
        result = replace_text(source, [(old, "#")])
    except InvalidInput:
        return
    assert result.replace("#", old).split() == source.split()
