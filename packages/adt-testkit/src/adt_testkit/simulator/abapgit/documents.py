"""The objects without source that lie outside the dictionary."""

import base64
import re
from collections.abc import Callable
from typing import Any
from xml.etree import ElementTree as ET

from adt_testkit.simulator.abapgit.values import Content, code, flag, head, text

_BLOCK = re.compile(r"(?ims)^ENHANCEMENT 0 [^\n]*\.$(.*)^ENDENHANCEMENT\.")
_HOSTS = {"PROG": "PROG/P", "REPS": "PROG/I", "CLAS": "CLAS/OC", "FUGR": "FUGR/F"}


def message_class(values: ET.Element) -> Content:
    own = head(values, "T100A")
    long_texts = {
        code(each, "DOKIL/OBJECT")[-3:]: "\n".join(
            text(line, "TDLINE") for line in each.findall("LINES/TLINE")
        )
        for each in values.findall("LONGTEXTS/item")
        if code(each, "DOKIL/LANGU") == code(own, "MASTERLANG")
    }
    messages = [message(each) for each in values.findall("T100/T100")]
    for each in messages:
        if long_text := long_texts.get(each["number"]):
            each.update(long_text=long_text, self_explanatory=False)
    return Content("MSAG", text(own, "STEXT"), fields={"messages": messages})


def message(node: ET.Element) -> dict[str, Any]:
    return {"number": code(node, "MSGNR"), "text": text(node, "TEXT")}


def binding(values: ET.Element) -> Content:
    own, service = head(values, "SRVB"), head(values, "SRVB/CONTENT/SERVICES/item")
    fields = {
        "service_name": code(service, "SERVICE_NAME"),
        "service_definition": code(service, "SERVICE_CONTENT/item/SRVD_REF/NAME"),
        "version": code(service, "SERVICE_CONTENT/item/SERVICE_VERSION"),
        "binding_type": code(own, "CONTENT/BIND_TYPE"),
        "odata_version": code(own, "CONTENT/BIND_TYPE_VERSION"),
        "category": code(own, "CONTENT/BIND_TYPE_CATEGORY") or "0",
    }
    traits = {"published": flag(own, "PUBLISHED")}
    return Content("SRVB", text(own, "METADATA/DESCRIPTION"), fields=fields, traits=traits)


def documentation(values: ET.Element) -> Content:
    own = head(values, "SKTD")
    try:
        nodes = [
            {"id": text(each, "ID"), "text": base64.b64decode(text(each, "TEXT")).decode()}
            for each in own.findall("ELEMENTS/item")
        ]
    except ValueError:
        raise ValueError("a TEXT is not Base64 of UTF-8") from None
    fields = {"ref_type": code(own, "REF_OBJECT/TYPE"), "nodes": nodes}
    return Content("SKTD", text(own, "METADATA/DESCRIPTION"), fields=fields)


def authorization_field(values: ET.Element) -> Content:
    own = head(values, "AUTHX")
    tags = {
        "field_name": "FIELDNAME",
        "data_element": "ROLLNAME",
        "check_table": "CHECKTABLE",
        "exit_function": "EXIT_FB",
    }
    return Content("AUTH", fields={key: code(own, tag) for key, tag in tags.items()})


def transaction(values: ET.Element) -> Content:
    head(values, "TSTC")
    return Content("TRAN", text(values, "TSTCT/TTEXT"))


def enhancement(values: ET.Element, read: Callable[[str], str]) -> Content:
    """`read` gives another file of the object."""
    tool, description = code(values, "TOOL"), text(values, "SHORTTEXT")
    if tool == "BADI_IMPL":
        fields = {
            "ref_type": "ENHS/XS",
            "ref_name": code(values, "SPOT_NAME"),
            "implementations": [_implementation(each) for each in values.findall("IMPL/*")],
        }
        return Content("ENHO/XHB", description, fields=fields)
    hooks = values.findall("FILES/item")
    if tool != "HOOK_IMPL" or len(hooks) != 1:
        raise ValueError("the simulator has BAdI implementations, and plug-ins at one place")
    block = _BLOCK.search(read(f"{text(hooks[0], 'FILE').lower()}.abap"))
    if not block:
        raise ValueError("the plug-in's source has no ENHANCEMENT block")
    fields = {
        "ref_type": _HOSTS.get(code(values, "ORIGINAL_OBJECT/ORG_MAIN_TYPE"), ""),
        "ref_name": code(values, "ORIGINAL_OBJECT/ORG_MAIN_NAME"),
        "option": text(hooks[0], "NAME"),
        "source": f"ENHANCEMENT 1  .{block[1]}ENDENHANCEMENT.",
    }
    return Content("ENHO/XHH", description, fields=fields)


def _implementation(node: ET.Element) -> dict[str, Any]:
    return {
        "name": code(node, "IMPL_NAME"),
        "text": text(node, "IMPL_SHORTTEXT"),
        "spot": code(node, "SPOT_NAME"),
        "badi": code(node, "BADI_NAME"),
        "implementing_class": code(node, "IMPL_CLASS"),
        "active": flag(node, "ACTIVE"),
        "default": flag(node, "IS_DEFAULT"),
        "example": flag(node, "IS_EXAMPLE"),
        "customizing_lock": code(node, "LOCKED_IN_CUSTOMIZING"),
        "filters": [
            {
                "name": code(each, "FILTER_NAME"),
                "comparator": code(each, "COMPARE"),
                "value": text(each, "FILTER_CHAR_VALUE1") or text(each, "FILTER_NUMERIC_VALUE1"),
            }
            for each in node.findall("FILTER_VALUES/*")
        ],
    }
