"""Structured logging with secrets masked.

Events go to the standard library's `adt_core` logger, so nothing is printed unless the
application asks for it, and nothing ever reaches stdout.
"""

import logging
import re

import structlog
from structlog.typing import EventDict

from adt_core._util.secret_patterns import (
    CREDENTIAL_NAME,
    GIT_TOKEN,
    HEADER_NAME,
    JWT,
    MASK,
    SESSION_NAME,
)

_SECRET_KEY = re.compile(f"{CREDENTIAL_NAME}|{HEADER_NAME}|{SESSION_NAME}|handle", re.IGNORECASE)
_SECRET_TEXT = re.compile(
    rf"(?<=://)[^/\s]+(?=@)|{JWT}|{GIT_TOKEN}|(?P<label>Basic |Bearer )\S+"
    rf"|(?P<key>(?i:{SESSION_NAME}|{CREDENTIAL_NAME}|[?&]code)(?:=|[\"']: ?[\"']))[^&;\s\"']+"
)


def mask(_logger: object, _method: str, event: EventDict) -> EventDict:
    """A structlog processor that hides the values of secret keys, and secrets inside text."""
    return {key: _masked(key, value) for key, value in event.items()}


def _masked(key: str, value: object) -> object:
    if _SECRET_KEY.search(key):
        return MASK
    if isinstance(value, dict):
        return {name: _masked(str(name), item) for name, item in value.items()}
    return _SECRET_TEXT.sub(rf"\g<label>\g<key>{MASK}", value) if isinstance(value, str) else value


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
