"""SAP's pretty printer and its settings."""

from typing import get_args

from attrs import frozen

from adt_core.abap.text import to_lf
from adt_core.choices import Style
from adt_core.errors import InvalidInput, UnexpectedReply
from adt_core.objects.refs import ADT
from adt_core.wire import xml
from adt_core.wire.http import PLAIN_TEXT, VENDOR, Response, get, post
from adt_core.wire.operation import Effect, Operation, no_content

_PRINTER = f"{ADT}/abapsource/prettyprinter"
_SETTINGS = f"{_PRINTER}/settings"
_SETTINGS_TYPE = f"{VENDOR}ppsettings.v2+xml"


@frozen
class FormatterSettings:
    """How SAP's pretty printer writes. `style` is the letter case."""

    indentation: bool
    style: str


def pretty_print(source: str) -> Operation[str]:
    """Format a text without saving it. An empty reply means that there is nothing to change."""
    request = post(_PRINTER, body=source, content_type=PLAIN_TEXT, accept="text/plain")
    return Operation(request, lambda response: to_lf(response.text) or source, Effect.READ)


def read_settings() -> Operation[FormatterSettings]:
    return Operation(get(_SETTINGS, accept=_SETTINGS_TYPE), decode_settings, Effect.READ)


def decode_settings(response: Response) -> FormatterSettings:
    root = xml.parse(response.body, "PrettyPrinterSettings")
    if root["indentation"] not in {"true", "false"} or not root["style"]:
        raise UnexpectedReply("SAP's pretty printer settings lack the indentation or the style.")
    return FormatterSettings(root["indentation"] == "true", root["style"])


def check_style(style: str) -> None:
    if style not in get_args(Style):
        raise InvalidInput(f"style must be one of {', '.join(get_args(Style))}, not {style!r}.")


def write_settings(settings: FormatterSettings) -> Operation[None]:
    attributes = {
        "xmlns:prettyprintersettings": "http://www.sap.com/adt/prettyprintersettings",
        "prettyprintersettings:indentation": str(settings.indentation).lower(),
        "prettyprintersettings:style": settings.style,
    }
    body = xml.element("prettyprintersettings:PrettyPrinterSettings", attributes).document()
    request = post(_SETTINGS, body=body, content_type=_SETTINGS_TYPE, method="PUT")
    return Operation(request, no_content, Effect.WRITE, packageless=True)
