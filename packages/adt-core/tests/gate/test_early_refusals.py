"""What is over a limit is refused before the work that it would cause."""

from pathlib import Path

import pytest

from adt_core import errors
from adt_core._gate.journal import Journal, JournalEntry
from adt_core.abap import cds, cds_tokens, members, rename, sql, text
from adt_core.abap.grep import matching_lines
from adt_core.wire import xml


def test_depth_is_judged_when_an_element_opens():
    assert xml.parse(b"<a>" * 200 + b"</a>" * 200).name == "a"
    with pytest.raises(errors.LimitExceeded, match="200 levels"):
        xml.parse(b"<a>" * 201)
    with pytest.raises(errors.LimitExceeded, match="200 levels"):
        xml.stream(b"<a>" * 201, "a", "a", print)


def test_default_attributes_cannot_multiply_a_reply():
    with pytest.raises(errors.LimitExceeded, match="attribute lists"):
        xml.parse(b'<!DOCTYPE a [<!ATTLIST b c CDATA "long">]><a><b/><b/></a>')


def test_a_visitors_error_is_not_blamed_on_entities():
    with pytest.raises(ValueError, match="invalid literal"):
        xml.stream(b"<a><b>x</b></a>", "a", "b", lambda node: int(node.text()))


@pytest.mark.parametrize(
    "pattern",
    ["((a{99}b?){99}b?){99}", "(" * 17 + "a" + "b?)+" * 17, "(?x)((a{99}) #\n{9 9}) #\n{99}"],
)
def test_a_pattern_that_would_unroll_is_not_compiled(pattern):
    with pytest.raises(errors.LimitExceeded, match="repeat counts"):
        matching_lines(pattern, ["a"])


def test_ordinary_repeats_are_allowed():
    pattern = r"^\w{30} \w{30} .{120,} (\d{1,3}\.){3}\d+$"
    assert matching_lines(pattern, ["a", f"{'a' * 30} {'b' * 30} {'c' * 120} 10.0.0.1"]) == [2]


async def test_a_new_text_is_measured_before_it_is_parsed(sap, monkeypatch):
    monkeypatch.setattr(text, "MAX_SOURCE_BYTES", 5000)
    large, objects = "ENDCLASS.\n" * 600, sap.objects
    for change in (
        objects.replace_method("ZCL_ORDER", "total", large),
        objects.replace_signature("ZCL_ORDER", "total", large),
        objects.add_method("ZCL_ORDER", "more", large),
        objects.replace_unit("PROG", "ZORDER_REPORT", "show_orders", large),
        objects.replace("PROG", "ZORDER_REPORT", [(large, "")]),
        objects.set_text_symbols("PROG", "ZORDER_REPORT", large),
    ):
        with pytest.raises(errors.LimitExceeded, match="16 MiB"):
            await change


def test_what_sap_drops_does_not_count_towards_the_size(monkeypatch):
    monkeypatch.setattr(text, "MAX_SOURCE_BYTES", 5)
    assert text.within_limits("\ufeffa.   \r\nb.\r\n\r\n", abap=True) == "a.\nb."


def test_two_minus_signs_never_turn_the_rest_of_a_filter_into_a_comment():
    with pytest.raises(errors.InvalidInput, match="'--'"):
        sql.select_from("t", condition='a = 1 --"why\nAND b = 2')
    ruled = sql.select_from("t", condition="a = 1 -----\nAND b = 2")
    assert str(ruled) == "SELECT * FROM T WHERE a = 1 AND b = 2"


def test_annotations_that_are_left_open_do_not_nest():
    source = "@A: [ " * 2000 + "'ZOLD'"
    assert rename.rename_cds(source, {"ZOLD": "ZNEW"}) == source.replace("ZOLD", "ZNEW")


def test_open_brackets_after_sources_are_not_searched_again(monkeypatch):
    source = "define view v as select " + "from t ( " * 50 + ") ] { a }"
    tokens, searches = cds.tokenize(source), []
    ends = cds_tokens.group_ends(tokens)
    assert len(ends) == 51
    assert ends == {at: cds_tokens.after_group(tokens, at) for at in ends}
    monkeypatch.setattr(cds, "after_group", lambda *given: searches.append(given))
    assert [each.name for each in cds.parse(source).sources] == ["t"]
    assert len(searches) < 5


def test_a_chain_with_an_empty_member_is_named():
    source = "CLASS a DEFINITION.\nPUBLIC SECTION.\nMETHODS: , m.\nENDCLASS."
    with pytest.raises(errors.InvalidInput, match="line 3 has an empty member"):
        members.delete_method(source, "m")


def test_pruning_looks_at_no_old_entry_again(tmp_path, monkeypatch):
    def add():
        entry = JournalEntry(kind="update", type="PROG", name="Z", package="$TMP")
        journal.add(entry)
        return entry.id

    journal, looked_at, stat = Journal(tmp_path), [], Path.stat
    ids = [add() for _ in range(5)]
    size = (tmp_path / f"{ids[0]}.json").stat().st_size
    monkeypatch.setattr("adt_core._gate.journal.MAX_BYTES", 3 * size)
    monkeypatch.setattr(Path, "stat", lambda p, **kw: looked_at.append(p.stem) or stat(p, **kw))
    newest = add()
    assert not set(looked_at) & set(ids)
    assert [entry.id for entry in journal] == [newest, ids[4], ids[3]]
