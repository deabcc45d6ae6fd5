import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adt_core.abap.merge import Hunk, apply_hunks, diff_stat, hunks, merge, unified_diff
from adt_core.errors import InvalidInput

TEXTS = st.lists(st.sampled_from(["a", "b", "c", "", "d\fe"]), max_size=10).map("\n".join)


def method(name, body):
    return f"METHOD {name}.\n{body}\nENDMETHOD.\n\n"


def test_hunks_apply_one_by_one():
    first, second = hunks("a\nb\nc", "x\ny\nb")
    assert (first, second) == (Hunk(0, 0, ("a",), ("x", "y")), Hunk(2, 3, ("c",), ()))
    assert apply_hunks("a\nb\nc", [second]) == "a\nb"
    assert apply_hunks("a\nb\nc", [second, first]) == "x\ny\nb"
    for old, changes in [("z\nb\nc", [first]), ("a\nb\nc", [first, first])]:
        with pytest.raises(InvalidInput, match="line 1 does not fit"):
            apply_hunks(old, changes)


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("abc", "xbc", "aby", "xby"),
        ("abc", "bc", "abcd", "bcd"),
        ("abcde", "xbCde", "abCdy", "xbCdy"),
        ("abc", "axc", "ayc", None),
        ("abc", "xbc", "ayc", None),
        ("abc", "ac", "axc", None),
        ("ab", "axb", "ayb", None),
        ("", "a", "b", None),
        ("paaaq", "paaq", "Paaq", None),
        ("paaaq", "paaaaq", "Paaaaq", None),
        ("pbcbcbcq", "Pbcbcq", "pbcbcQ", None),
        ("pbcbcbcq", "Pbcbcbcbcq", "pbcbcbcbcQ", None),
        ("pxabyzq", "pxababyzQ", "Pxababyzq", "PxababyzQ"),
    ],
)
def test_merge(base, ours, theirs, expected):
    base, ours, theirs = ("\n".join(text) for text in (base, ours, theirs))
    assert merge(base, ours, theirs) == merge(base, theirs, ours)
    assert merge(base, ours, theirs) == (expected and "\n".join(expected))


def test_a_new_method_merges_with_an_edit_of_its_neighbour():
    old, edited, new = method("a", "x."), method("a", "y."), method("b", "z.")
    assert merge(old + "END", old + new + "END", edited + "END") == edited + new + "END"


def test_a_large_class_merges():
    def source(changed):
        return "".join(method(n, "new." if n % 4 in changed else "old.") for n in range(5_000))

    assert merge(source([]), source([0]), source([1, 3])) == source([0, 1, 3])


def test_a_large_text_without_unique_lines_has_a_small_diff():
    old = random.Random(1).choices("abcdef", k=20_000)
    new = ["x" if n % 1_000 == 5 else line for n, line in enumerate(old)]
    assert diff_stat("\n".join(old), "\n".join(new)) == (20, 20)


def test_unified_diff():
    old, new = "\n".join("abcdefghijk"), "\n".join("aBcdefghijkl")
    assert unified_diff(old, new, old_label="SAP") == (
        "--- SAP\n+++ after\n@@ -1,5 +1,5 @@\n a\n-b\n+B\n c\n d\n e\n"
        "@@ -9,3 +9,4 @@\n i\n j\n k\n+l"
    )
    assert unified_diff(old, new.replace("f", "F")).count("@@ -") == 1
    assert unified_diff("", "a") == "--- before\n+++ after\n@@ -0,0 +1 @@\n+a"
    assert unified_diff(old, old) == ""


@given(TEXTS, TEXTS)
def test_hunks_round_trip_and_agree_with_the_diff(old, new):
    assert apply_hunks(old, hunks(old, new)) == new
    assert apply_hunks(old, []) == old
    marks = Counter(line[0] for line in unified_diff(old, new).split("\n")[2:])
    assert diff_stat(old, new) == (marks["+"], marks["-"])


@settings(max_examples=300)
@given(TEXTS, TEXTS, TEXTS)
def test_merge_laws(base, ours, theirs):
    assert merge(base, ours, base) == merge(base, base, ours) == merge(base, ours, ours) == ours
    assert merge(base, ours, theirs) == merge(base, theirs, ours)


@given(st.lists(st.tuples(TEXTS, TEXTS, st.sampled_from(["ours", "theirs", "both"])), max_size=5))
def test_edits_of_separate_methods_are_each_applied_once(edits):
    def source(*sides):
        return "".join(
            f'METHOD m{n}.\n{new if side in sides else old}\nENDMETHOD. " m{n}\n'
            for n, (old, new, side) in enumerate(edits)
        )

    merged = merge(source(), source("ours", "both"), source("theirs", "both"))
    assert merged == source("ours", "theirs", "both")
