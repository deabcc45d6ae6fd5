import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

import adt_core
from adt_core import Request, Response
from adt_testkit import Cassette, CassetteError
from adt_testkit.cassettes import shipped, tape
from adt_testkit.cassettes.cassette import SHIPPED
from adt_testkit.cassettes.shipped.flows import FLOWS

SAMPLE = SHIPPED / "read_class.json"


def tape_of(body):
    return tape.Tape((tape.Exchange(Request("PUT", "/a", {"q": "ä &"}), Response(200, {}, body)),))


@given(st.binary() | st.text().map(str.encode) | st.text("<>a\r\n\ufeff").map(str.encode))
def test_any_body_comes_back_unchanged(tmp_path_factory, body):
    path = tmp_path_factory.getbasetemp() / "any-body.json"
    tape.save(tape_of(body), path)
    assert tape.load(path) == tape_of(body)


@pytest.mark.parametrize("lines", [["a\r\n", "\r\n", "ü"], ["<a>", "<b>x</b>", "</a>"]])
def test_bodies_are_stored_as_lines(tmp_path, lines):
    tape.save(tape_of("".join(lines)), tmp_path / "c.json")
    assert (
        json.loads((tmp_path / "c.json").read_bytes())["exchanges"][0]["response"]["body"] == lines
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_line_ends_and_a_byte_order_mark_change_nothing(tmp_path, encoding):
    (tmp_path / "c.json").write_text(SAMPLE.read_text("utf-8") + "\n", encoding, newline="\r\n")
    assert tape.load(tmp_path / "c.json") == tape.load(SAMPLE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"adt_cassette": 1', '"adt_cassette": 2', "version 2; this release reads 1"),
        ('"adt_cassette": 1', '"adt_cassette": "1"', "must be a whole number"),
        ('"adt_cassette"', '"version"', '"adt_cassette" is missing'),
        ('  "origin"', '<<<<<<< HEAD\n  "origin"', "damaged: .* line 3"),
        ('"body"', '"Body"', 'exchange 1: "Body" does not belong here'),
        ('"body": [', '"body": [1,', "each line of .* must be text"),
        ('"status": 200', '"status": 2000', "2000 is no HTTP status"),
        ('"target": "/', '"target": "', "exchange 1: .* absolute path"),
        ('"client": "100"', '"client": 100', "setting client cannot be 100"),
        ('"allow_writes"', '"allow_all"', "damaged: .*allow_all"),
        ("\n  ]\n}", "", "damaged"),
    ],
)
def test_a_damaged_or_newer_cassette_is_named_and_left_alone(tmp_path, old, new, message):
    path, text = tmp_path / "c.json", SAMPLE.read_text("utf-8").replace(old, new, 1)
    path.write_text(text, "utf-8")
    with pytest.raises(CassetteError, match=message) as error:
        Cassette(path, "once")
    assert str(path) in str(error.value)
    assert path.read_text("utf-8") == text


def test_a_failed_save_keeps_the_old_file_and_leaves_no_other(tmp_path, monkeypatch):
    def full(_):
        raise OSError("No space left")

    tape.save(tape_of("old"), tmp_path / "c.json")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(CassetteError, match="No space left"):
        tape.save(tape_of("new"), tmp_path / "c.json")
    assert [tape.load(path) for path in tmp_path.iterdir()] == [tape_of("old")]


def test_the_shipped_files_are_those_of_the_flows():
    assert {path.stem for path in SHIPPED.glob("*.json")} == FLOWS.keys()
    with pytest.raises(CassetteError, match="read_class"):
        Cassette.shipped("../other")


@pytest.mark.parametrize("name", FLOWS)
async def test_a_shipped_cassette_is_current(name):
    stored = (SHIPPED / f"{name}.json").read_text("utf-8")
    assert await shipped.record(name) == stored, "Run `nox -s cassettes`."


@pytest.mark.parametrize("name", FLOWS)
async def test_a_shipped_cassette_replays_to_its_end(name):
    with Cassette.shipped(name) as cassette:
        async with adt_core.connect(cassette.system, transport=cassette.transport()) as sap:
            await FLOWS[name].steps(sap)
    assert cassette.unplayed == []
    assert "simulator" in cassette.origin
