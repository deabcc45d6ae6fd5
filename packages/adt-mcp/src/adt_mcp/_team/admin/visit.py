"""One request to the admin, and the page that answers it."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
from attrs import frozen
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from adt_mcp._team.admin import diffs
from adt_mcp._team.admin.access import Session
from adt_mcp._team.admin.state import Admin
from adt_mcp._team.hub import Hub


def link(*path: str, **query: object) -> str:
    """The URL of an admin page, without the empty query parameters."""
    given = urlencode({key: value for key, value in query.items() if value})
    return "/" + "/".join(quote(part, safe="") for part in path) + (given and f"?{given}")


def _utc(time: datetime | str) -> datetime:
    return (datetime.fromisoformat(time) if isinstance(time, str) else time).astimezone(UTC)


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("adt_mcp._team.admin"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals["link"] = link
    templates.filters |= {"diff_rows": diffs.rows, "spelt_out": diffs.spelt_out, "utc": _utc}
    return templates


@frozen
class Visit:
    """A request to the admin. `form` is what was posted; `session` is None before the logon."""

    admin: Admin
    request: Request
    session: Session | None
    form: Mapping[str, str]

    @property
    def hub(self) -> Hub:
        return self.admin.hub

    def param(self, key: str) -> str:
        """A parameter of the path or of the query."""
        found = self.request.path_params.get(key) or self.request.query_params.get(key, "").strip()
        return str(found)

    def page(self, template: str, status: int = 200, /, **values: Any) -> Response:
        notices = []
        if self.session:
            notices, self.session.notices = self.session.notices, []
        text = (
            _templates()
            .get_template(f"{template}.html")
            .render(
                csrf=self.session and self.session.csrf,
                notices=notices,
                section=self.request.url.path.split("/")[1] or "systems",
                waiting=sum(not review.decision for review in self.hub.reviews.all()),
                **values,
            )
        )
        return HTMLResponse(text.encode(errors="replace"), status)

    def redirect(self, path: str, notice: str = "", tone: str = "good") -> Response:
        if notice and self.session:
            self.session.notices.append((tone, notice))
        return RedirectResponse(path, 303)
