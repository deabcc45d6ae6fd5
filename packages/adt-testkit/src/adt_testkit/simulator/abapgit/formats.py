"""For each type, the file that an object cannot do without, and how its files are read."""

import re
from collections.abc import Callable
from typing import NamedTuple
from xml.etree import ElementTree as ET

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.abapgit import dictionary, documents, programs, server_driven, tables
from adt_testkit.simulator.abapgit.files import Files
from adt_testkit.simulator.abapgit.values import Content, text

_PROGRAM_HEAD = re.compile(r"(?im)^\s*(?:REPORT|PROGRAM)\b")


class Format(NamedTuple):
    """`main` is the end of a file name. A `recent` type is missing where ADT does not serve it."""

    main: str
    read: Callable[[Files, str], Content]
    recent: bool = False


def group_file(prefix: str, group: str) -> str:
    """Spell a program of a function group as files do: `/DMO/G` has `#dmo#saplg`."""
    return types.group_program(prefix, group).replace("/", "#").lower()


def _source(kind: str, main: str, title: str, *, recent: bool = False) -> Format:
    def read(files: Files, source: str) -> Content:
        return Content(kind, text(files.values(), title), source)

    return Format(main, read, recent)


def _xml(read: Callable[[ET.Element], Content], *, recent: bool = False) -> Format:
    return Format("xml", lambda files, _: read(files.values()), recent)


def _class(files: Files, source: str) -> Content:
    values = files.values()
    traits = programs.traits(values, "VSEOCLASS")
    return Content("CLAS", text(values, "VSEOCLASS/DESCRIPT"), source, traits=traits)


def _program(files: Files, source: str) -> Content:
    values = files.values()
    kind, title = values.findtext("PROGDIR/SUBC"), text(values, programs.TITLE)
    if kind == "I" or (kind is None and not _PROGRAM_HEAD.search(source)):
        return Content("INCL", title, source)
    return Content("PROG", title, source, traits=programs.traits(values, "PROGDIR"))


def _group(files: Files, source: str) -> Content:
    traits = programs.traits(files.values(f"{group_file('SAPL', files.name)}.xml"), "PROGDIR")
    return Content("FUGR", text(files.values(), "AREAT"), source, traits=traits)


def _transformation(files: Files, source: str) -> Content:
    kind = "SimpleTransformation" if "<?sap.transform simple?>" in source else "XSLTProgram"
    traits = {"attributes": {"transformationType": kind}}
    return Content("XSLT", text(files.values(), "ATTRIBUTES/DESCRIPT"), source, traits=traits)


def _enhancement(files: Files, _: str) -> Content:
    return documents.enhancement(files.values(), lambda rest: files.text(rest) or "")


def _json(files: Files, source: str) -> Content:
    """A type with CDS source has a JSON file beside it."""
    header = files.text("json")
    return Content(files.kind, "" if header is None else server_driven.description(header), source)


FORMATS = {
    **{
        row.kind: Format("json" if row.language == "json" else "acds", _json, recent=True)
        for row in types.SERVER_DRIVEN
    },
    "NROB": _xml(server_driven.number_range),
    "DTDC": _source("DTDC", "asdtdc", "DTDC/METADATA/DESCRIPTION", recent=True),
    "CLAS": Format("abap", _class),
    "INTF": _source("INTF", "abap", "VSEOINTERF/DESCRIPT"),
    "PROG": Format("abap", _program),
    "FUGR": Format("{pool}.abap", _group),
    "DDLS": _source("DDLS", "asddls", "DDLS/DDTEXT"),
    "DCLS": _source("DCLS", "asdcls", "DCLS/DDTEXT"),
    "DDLX": _source("DDLX", "asddlxs", "DDLX/METADATA/DESCRIPTION", recent=True),
    "BDEF": _source("BDEF", "asbdef", "BDEF/DESCRIPTION", recent=True),
    "SRVD": _source("SRVD", "srvdsrv", "SRVD/DESCRIPTION", recent=True),
    "XSLT": Format("source.xml", _transformation),
    "TABL": _xml(tables.table),
    "DOMA": _xml(dictionary.domain),
    "DTEL": _xml(dictionary.data_element),
    "TTYP": _xml(dictionary.table_type),
    "ENQU": _xml(dictionary.lock_object),
    "MSAG": _xml(documents.message_class),
    "SRVB": _xml(documents.binding, recent=True),
    "SKTD": _xml(documents.documentation, recent=True),
    "ENHO": Format("xml", _enhancement),
    "AUTH": _xml(documents.authorization_field),
    "TRAN": _xml(documents.transaction),
}
