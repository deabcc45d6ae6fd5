"""The ABAP keyword documentation. Its pages are made up, and only name the word."""

import re
from html import escape

from adt_testkit.simulator.routing import Call, Collection, route
from adt_testkit.simulator.wire import errors
from adt_testkit.simulator.wire.http import HTML, TEXT, Reply

_LISTED = Collection(
    "docu/abap/langu",
    "ABAP Language Help",
    ("adt/categories/documentation/abap", "adtlanguagehelp"),
)


@route("POST", _LISTED.path, listed=_LISTED)
def _page(call: Call) -> Reply:
    call.expect(TEXT)
    start = re.search(r"#start=(\d+),(\d+)$", call.parameter("uri"))
    lines = call.request.body.decode(errors="replace").split("\n")
    if not (start and 0 < int(start[1]) <= len(lines)):
        raise errors.bad_request("The position is not in the source")
    words = re.finditer(r"[\w-]+", lines[int(start[1]) - 1])
    word = next((x[0].upper() for x in words if x.start() <= int(start[2]) <= x.end()), "")
    body = f"<h1>{escape(word)}</h1><p>Made-up documentation of the word.</p>" if word else ""
    return Reply.of(f"<html><head></head><body>{body}</body></html>", call.negotiate(HTML))
