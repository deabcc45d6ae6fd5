import json
from datetime import date

import pytest

from adt_core.errors import Refused
from adt_core.policy import Policy
from adt_core.services import audit
from adt_core.services.audit import AuditFilter, AuditTrail


def line(number, **fields):
    entry = {"v": 1, "ts": "2026-03-01T10:00:00.000Z", "ok": True, "path": f"/{number}"} | fields
    return json.dumps(entry).encode() + b"\n"


def paths(page):
    return [entry.path for entry in page.entries]


@pytest.fixture
def trail(tmp_path):
    return AuditTrail(tmp_path / "audit.jsonl")


async def test_it_reads_what_the_toolkit_writes(connect, tmp_path):
    await connect().objects.replace_method("ZCL_ORDER", "total", "    result = 1.", overwrite=True)
    with pytest.raises(Refused):
        await connect(Policy()).objects.delete("CLAS", "ZCL_ORDER")
    page = AuditTrail(tmp_path / "home" / "state" / "audit.jsonl").page()
    assert [(e.outcome, e.action or e.method) for e in page.entries] == [
        ("refused", ""),
        ("ok", "UNLOCK"),
        ("ok", "PUT"),
        ("ok", "LOCK"),
    ]
    assert page.entries[2].objects == ("CLAS ZCL_ORDER",)


def test_lines_that_the_first_release_wrote_open_whole(trail):
    trail.path.write_text(
        '{"v": 1, "ts": "2026-12-31T13:02:29.262Z", "system": "DEFAULT", "host":'
        ' "http://127.0.0.1:44899", "sapUser": "DEVELOPER", "method": "POST", "path":'
        ' "/sap/bc/adt/programs/programs", "objects": ["PROG ZPAY"], "package": "$TMP",'
        ' "status": 200, "ok": true}\n'
        '{"v": 1, "ts": "2026-12-31T13:02:29.426Z", "system": "DEFAULT", "host":'
        ' "http://127.0.0.1:44899", "sapUser": "DEVELOPER", "method": "POST", "path":'
        ' "/sap/bc/adt/datapreview/freestyle", "ok": false, "refused": true, "error":'
        " \"Refused by this toolkit's policy, not by SAP: this needs SAP_ALLOW_FREE_SQL"
        ' (allow_free_sql in the configuration file)."}\n'
    )
    assert [(e.outcome, e.objects, e.package, e.status, e.user) for e in trail.page().entries] == [
        ("refused", (), "", "", "DEVELOPER"),
        ("ok", ("PROG ZPAY",), "$TMP", "200", "DEVELOPER"),
    ]
    assert len(trail.page(AuditFilter(text="sap_allow_free_sql")).entries) == 1


def test_paging_misses_nothing_while_the_log_grows(trail, monkeypatch):
    monkeypatch.setattr(audit, "_BLOCK", 200)
    assert trail.page() == audit.AuditPage()
    trail.path.write_bytes(b"".join(map(line, range(25))))
    seen, before = [], None
    for _ in range(3):
        page = trail.page(before=before, limit=10)
        seen, before = seen + paths(page), page.older
        trail.path.write_bytes(trail.path.read_bytes() + line("new"))
    assert (seen, before) == ([f"/{n}" for n in reversed(range(25))], None)


def test_damaged_lines_are_counted(trail):
    damaged = [b"\xff\x00\n", b"[1]\n", line(0, v=3), line(0, ts=5), b"[" * 5000 + b"\n"]
    saved = b"\xef\xbb\xbf" + line(1).replace(b"\n", b"\r\n\r\n")
    trail.path.write_bytes(saved + b"".join(damaged) + line(2) + line(3)[:20])
    assert (paths(page := trail.page()), page.damaged) == (["/2", "/1"], 6)


def test_a_call_searches_only_so_far(trail, monkeypatch):
    monkeypatch.setattr(audit, "_BLOCK", 200)
    monkeypatch.setattr(audit, "_SEARCHED", 1000)
    trail.path.write_bytes(line("old") + b"x" * 1500 + b"\n" + line(1))
    first = trail.page(AuditFilter(text="old"))
    assert (paths(first), paths(trail.page(before=first.older))) == ([], ["/old"])


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        (AuditFilter(text="zcl_ä LOCKED"), ["/1"]),
        (AuditFilter(system="dev", outcome="failed"), ["/1"]),
        (AuditFilter(caller="ann"), ["/2"]),
        (AuditFilter(outcome="in doubt"), ["/2"]),
        (AuditFilter(since=date(2026, 3, 2)), ["/3"]),
        (AuditFilter(until=date(2026, 3, 1)), ["/2", "/1"]),
    ],
)
def test_filters(trail, wanted, found):
    trail.path.write_bytes(
        line(1, system="DEV", ok=False, objects=["CLAS ZCL_Ä"], error="It is locked")
        + line(2, system="DEV", ok=False, inDoubt=True, caller="ann")
        + line(3, ts="2026-03-02T00:00:00.000Z")
    )
    assert paths(trail.page(wanted)) == found


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        (AuditFilter(name="zpay"), ["/4", "/3", "/1"]),
        (AuditFilter(name=" CLAS  ZPAY "), ["/4", "/1"]),
        (AuditFilter(name="ZPAY_*"), ["/2"]),
        (AuditFilter(text="zpay"), ["/5", "/4", "/3", "/1"]),
        (AuditFilter(text="zpay_* /2"), ["/2"]),
    ],
)
def test_a_name_is_found_exactly(trail, wanted, found):
    names = ["CLAS ZPAY", "CLAS ZPAY_X", "PROG ZPAY", "ZPAY", "PROG /NS/ZPAY"]
    trail.path.write_bytes(b"".join(line(n, objects=[name]) for n, name in enumerate(names, 1)))
    assert paths(trail.page(wanted)) == found


def test_a_request_shows_once_with_its_newest_line_on_whichever_page(trail):
    sent = {"v": 2, "event": "sending", "ok": False, "inDoubt": True}
    trail.path.write_bytes(
        line("killed", id="a", **sent)
        + line("slow", id="b", **sent)
        + line("old format")
        + line("slow", id="b", v=2, event="result")
    )
    first = trail.page(limit=1)
    entries = first.entries + trail.page(before=first.older).entries
    assert [(e.path, e.outcome) for e in entries] == [
        ("/slow", "ok"),
        ("/old format", "ok"),
        ("/killed", "in doubt"),
    ]
    assert paths(trail.page(AuditFilter(outcome="in doubt"))) == ["/killed"]


def test_callers_follow_the_file(trail):
    late = line(2, caller='oidc:"é"')
    trail.path.write_bytes(line(1, caller="ann", error='"caller": "eve"') + late[:-8])
    assert trail.callers() == ["ann"]
    trail.path.write_bytes(trail.path.read_bytes() + late[-8:])
    assert trail.callers() == ["ann", 'oidc:"é"']
    trail.path.write_bytes(line(3, caller="bob"))
    assert "bob" in trail.callers()
