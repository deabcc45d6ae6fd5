import json

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from adt_core import Config, SystemConfig
from adt_core.services.admin import _reports
from adt_core.services.admin._redaction import redact

SYSTEM = SystemConfig(
    url="https://sapdev01.acme.example:44300", user="MMEIER", password="Tr0ub&dor"
)
CONFIG = {"systems": {"DEFAULT": SYSTEM}}


@pytest.mark.parametrize(
    ("text", "private"),
    [
        ("It fails on SAPDEV01 only", "SAPDEV01"),
        ("as mmeier", "mmeier"),
        ("with xTr0ub&dor", "Tr0ub"),
        ("GET http://other/sap?x=1 fails", "other"),
        ("on erp.acme.example", "acme"),
        ("on erp7:8000", "erp7"),
        ("from 192.0.2.7", "192"),
        ("from 2001:db8::7", "db8"),
        ("ask anna@acme.example", "anna"),
        ("User ANNA is currently editing", "ANNA"),
        ("Authorization: Basic YTpi", "YTpi"),
        ("the password is hunter two", "two"),
        (r"in C:\Users\anna\x", "anna"),
        ("see\r\n```abap\r\nmargin\r\n```", "margin"),
        ("see\n  add 5 to margin.", "margin"),
        ("it has SELECT margin FROM zprices.", "margin"),
        ("see\ndata lv_margin type i.", "margin"),
        ("see\nmargin = cost * 2.", "margin"),
    ],
)
def test_private_text_is_removed(text, private):
    assert private not in redact(text, [SYSTEM])


def test_plain_words_stay():
    text = "SAPRead with grep=x ignores endLine. I expected 10 lines of ZCL_ORDER, and got 40."
    assert redact(text, [SYSTEM]) == text


async def test_only_the_newest_reports_are_kept(monkeypatch):
    monkeypatch.setattr(_reports, "MAX_REPORTS", 3)
    for number in range(5):
        filed = await _reports.Reports(Config(**CONFIG)).issue(f"Fault {number}")
    assert len(list(filed.path.parent.iterdir())) == 3
    assert (json.loads(filed.path.read_text("utf-8"))["format"], filed.sent) == (1, False)


async def test_a_report_goes_once_to_the_endpoint_and_follows_no_redirect():
    received = []

    async def take(request):
        if request.path == "/moved":
            raise web.HTTPTemporaryRedirect("/in")
        received.append(await request.json())
        return web.Response()

    app = web.Application()
    app.router.add_post("/{any}", take)
    async with Server(app) as server:
        moved, target = (
            _reports.Reports(Config(**CONFIG), str(server.make_url(path)))
            for path in ("/moved", "/in")
        )
        assert "307" in (await moved.issue("Wrong for MMEIER")).problem
        for _ in range(2):
            filed = await target.issue("Wrong for MMEIER")
    assert (filed.sent, filed.content["count"]) == (True, 3)
    assert [each["description"] for each in received] == ["Wrong for [user]"]
