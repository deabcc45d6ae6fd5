"""Structured logging with secrets masked.

Events go to the standard library's `adt_core` logger, so nothing is printed unless the
application asks for it, and nothing ever reaches stdout.
"""

import logging
import re

import structlog
from structlog.typing import EventDict

_SECRET_KEY = re.compile(
    r"password|passphrase|secret|token|cookie|authorization|handle|service_?key|verifier",
    re.IGNORECASE,
)
_SECRET_TEXT = re.compile(
    r"(?<=://)[^/\s]+(?=@)|\beyJ[\w-]+\.[\w.-]+|(?P<label>Basic |Bearer )\S+"
    r"|(?P<key>lockHandle=|(?:SAP_SESSIONID\w*|MYSAPSSO2|sap-contextid|_token|_verifier|[?&]code)="
    r"|(?:client_?secret|_token)[\"']: ?[\"'])[^&;\s\"']+"
)


def mask(_logger: object, _method: str, event: EventDict) -> EventDict:
    """A structlog processor that hides the values of secret keys, and secrets inside text."""
    return {key: _masked(key, value) for key, value in event.items()}


def _masked(key: str, value: object) -> object:
    if _SECRET_KEY.search(key):
        return "***"
    if isinstance(value, dict):
        return {name: _masked(str(name), item) for name, item in value.items()}
    return _SECRET_TEXT.sub(r"\g<label>\g<key>***", value) if isinstance(value, str) else value


logging.getLogger("adt_core").addHandler(logging.NullHandler())
log: structlog.stdlib.BoundLogger = structlog.wrap_logger(
    logging.getLogger("adt_core"),
    wrapper_class=structlog.stdlib.BoundLogger,
    processors=[
        structlog.stdlib.filter_by_level,
        structlog.contextvars.merge_contextvars,
        structlog.processors.format_exc_info,
        mask,
        structlog.processors.LogfmtRenderer(key_order=["event"]),
    ],
)
