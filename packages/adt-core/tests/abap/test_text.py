import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adt_core.abap.text import MAX_SOURCE_BYTES, check_limits, normalize, source_hash
from adt_core.errors import InvalidInput, LimitExceeded


@pytest.mark.parametrize("saved", ["a\n\n b", "\ufeffa\r\n\r\n b\r\n", "a  \r \r b \n\n  \n"])
def test_ways_of_saving_give_one_text_and_hash(saved):
    assert normalize(saved) == "a\n\n b"
    assert source_hash(saved) == hashlib.sha256(b"a\n\n b").hexdigest()[:16]


def test_other_separators_and_leading_lines_are_text():
    text = "\na\f\nb\u2028c\x85\xa0"
    assert normalize(text) == text


@given(st.text("a \t\r\n\ufeff\f"))
def test_normalizing_twice_changes_nothing(text):
    assert normalize(normalize(text)) == normalize(text)


def test_only_abap_lines_are_limited():
    check_limits("ä" * 255 + "  \r\n", abap=True)
    check_limits("x" * 256, abap=False)
    with pytest.raises(LimitExceeded, match="Line 2 has 256 characters"):
        check_limits("a\r\n" + "x" * 256, abap=True)
    with pytest.raises(LimitExceeded, match="Line 1 has 256 characters"):
        check_limits("\U0001f600" * 128, abap=True)


def test_size_is_counted_in_bytes():
    check_limits("x" * MAX_SOURCE_BYTES, abap=False)
    with pytest.raises(LimitExceeded, match="16 MiB"):
        check_limits("ä" * (MAX_SOURCE_BYTES // 2 + 1), abap=False)


@pytest.mark.parametrize(("code", "cause"), [(0, "NUL"), (0xD800, "surrogate")])
def test_what_is_not_text_is_refused(code, cause):
    with pytest.raises(InvalidInput, match=f"Line 2 .*{cause}"):
        check_limits(f"a\nb{chr(code)}", abap=False)
