"""CDS and RAP objects with their documentation, transformations and BAdI implementations."""

import base64
import re
from urllib.parse import quote

from adt_core.abap.cds_tokens import TokenKind, tokenize
from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.refs import ADT, ObjectRef
from adt_core.objects.types import MAIN
from adt_core.ops.documents.codecs.markdown import join_nodes, split_nodes
from adt_core.ops.documents.fields import Values
from adt_core.services.sync._abapgit.format import (
    Code,
    Each,
    Flag,
    Format,
    NameElement,
    TemplateScope,
    ValueElement,
    iso_language,
    language,
    own_name,
    padded,
)
from adt_core.services.sync._abapgit.markup import Always, FileNode, Rows
from adt_core.wire import xml
from adt_core.wire.http import VENDOR

_DESCRIPTION = ValueElement("description")
# SAP's letter for a data definition, by its first words. The first pattern that fits counts.
_SOURCE_TYPES = {
    "X": r"EXTEND VIEW ENTITY ",
    "E": r"EXTEND VIEW ",
    "P": r"(DEFINE )?(ROOT )?(TRANSIENT )?VIEW ENTITY .* AS PROJECTION ON ",
    "W": r"(DEFINE )?(ROOT )?VIEW ENTITY ",
    "V": r"(DEFINE )?(ROOT )?VIEW ",
    "A": r"(DEFINE )?(ROOT )?ABSTRACT ENTITY ",
    "Q": r"(DEFINE )?(ROOT )?CUSTOM ENTITY ",
    "F": r"(DEFINE )?TABLE FUNCTION ",
    "H": r"(DEFINE )?HIERARCHY ",
}


def _opening(scope: TemplateScope) -> str:
    """The words of the source before its first brace."""
    tokens = tokenize(scope.subject.sources.get(MAIN, ""))
    words = (token.text.upper() for token in tokens if token.kind is not TokenKind.ANNOTATION)
    return " ".join(words).partition("{")[0]


def _source_type(scope: TemplateScope) -> str:
    words = _opening(scope)
    return next((Always(code) for code, own in _SOURCE_TYPES.items() if re.match(own, words)), "")


def _parent(scope: TemplateScope) -> str:
    found = re.match(r"EXTEND (?:VIEW|CUSTOM|ABSTRACT) (?:ENTITY )?(\S+)", _opening(scope))
    return found[1] if found else ""


def _source_uri(scope: TemplateScope) -> str:
    return f"./{quote(own_name(scope).lower(), safe='')}/source/main"


def _links(scope: TemplateScope) -> Rows:
    """The links that abapGit keeps of a behavior definition. They follow from its name."""
    source, versions = _source_uri(scope), "informationsystem/abaplanguageversions"
    allowed = f"{ADT}/repository/{versions}?uri={quote(scope.subject.ref.uri, safe='')}"
    links = [
        (f"{source}/versions", "versions", "", "Historic versions"),
        (allowed, versions, f"{VENDOR}nameditems.v1+xml", "Allowed ABAP language versions"),
        (source, "source", "text/plain", "Source Content"),
        (source, "source", "text/html", "Source Content (HTML)"),
    ]
    rows = [
        {"HREF": href, "REL": f"{xml.SAP}adt/relations/{rel}", "TYPE": kind, "TITLE": title}
        for href, rel, kind, title in links
    ]
    return Rows("item", rows, ("TITLE",))


def _code(scope: TemplateScope) -> str:
    return scope.subject.ref.type.code


def _extends(scope: TemplateScope) -> bool:
    return _opening(scope).startswith("EXTEND ")


DATA_DEFINITION = Format(
    template={
        "DDLS": {
            "DDLNAME": own_name,
            "DDLANGUAGE": language,
            "PARENTNAME": _parent,
            "DDTEXT": _DESCRIPTION,
            "SOURCE_TYPE": _source_type,
        }
    }
)
ACCESS_CONTROL = Format(
    template={"DCLS": {"DCLNAME": own_name, "DCLLANGUAGE": language, "DDTEXT": _DESCRIPTION}}
)
METADATA_EXTENSION = Format(
    template={
        "DDLX": {
            "METADATA": {
                "NAME": own_name,
                "DESCRIPTION": _DESCRIPTION,
                "MASTER_LANGUAGE": iso_language,
            }
        }
    }
)
BEHAVIOR_DEFINITION = Format(
    template={
        "BDEF": {
            "NAME": own_name,
            "TYPE": _code,
            "DESCRIPTION": _DESCRIPTION,
            "DESCRIPTION_TEXT_LIMIT": "60",
            "LANGUAGE": iso_language,
            "LINKS": _links,
            "MASTER_LANGUAGE": iso_language,
            "ABAP_LANGU_VERSION": "X",
            "SOURCE_URI": _source_uri,
            "SOURCE_TYPE": "ABAP_SOURCE",
            "SOURCE_FIXED_POINT_ARITHMETIC": "true",
            "SOURCE_UNICODE_CHECKS_ACTIVE": "true",
        }
    }
)
SERVICE_DEFINITION = Format(
    template={
        "SRVD": {
            "NAME": own_name,
            "TYPE": _code,
            "DESCRIPTION": _DESCRIPTION,
            "LANGUAGE": iso_language,
            "MASTER_LANGUAGE": iso_language,
            "SOURCE_URI": _source_uri,
            "SOURCE_TYPE": "ABAP_SOURCE",
            "SOURCE_ORIGIN_DESCRIPTION": "ABAP Development Tools",
            "SRVD_SOURCE_TYPE": lambda scope: "X" if _extends(scope) else "S",
            "SRVD_SOURCE_TYPE_DESC": lambda scope: "Extension" if _extends(scope) else "Definition",
        }
    }
)
TRANSFORMATION = Format(
    template={"ATTRIBUTES": {"XSLTDESC": own_name, "LANGU": language, "DESCRIPT": _DESCRIPTION}}
)


def _first_service(values: Values, file: FileNode) -> Values:
    service = next(iter(file.at("SRVB/CONTENT/SERVICES").children), FileNode())
    version = next(iter(service.at("SERVICE_CONTENT").children), FileNode())
    return values | {
        "serviceName": service.name("SERVICE_NAME"),
        "serviceDefinition": version.name("SRVD_REF/NAME"),
        "version": padded(version.number("SERVICE_VERSION") or 1, 4),
    }


def _services(scope: TemplateScope) -> Rows:
    values = scope.values
    used = ObjectRef(types.SERVICE_DEFINITION, values["serviceDefinition"])
    version = {
        "SERVICE_VERSION": values["version"],
        "RELEASE_STATE": "NOT_RELEASED",
        "SRVD_REF": {"URI": used.uri, "TYPE": used.type.code, "NAME": used.name},
        "BIND_TYPE_DATA": {"CONTENT": {"ENCODING": "base64"}},
    }
    content = Rows("item", [version], ("SERVICE_VERSION",))
    service = {"SERVICE_NAME": values["serviceName"], "SERVICE_CONTENT": content}
    return Rows("item", [service], ("SERVICE_NAME",))


SERVICE_BINDING = Format(
    template={
        "SRVB": {
            "METADATA": {
                "NAME": own_name,
                "TYPE": _code,
                "DESCRIPTION": _DESCRIPTION,
                "MASTER_LANGUAGE": iso_language,
            },
            "CONTENT": {
                "BIND_TYPE_IMPL": {"NAME": own_name},
                "BIND_TYPE": NameElement("bindingType"),
                "BIND_TYPE_CATEGORY": Code("category", {"": "0", "0": "0", "1": "1"}),
                "BIND_TYPE_VERSION": NameElement("odataVersion"),
                "SERVICES": _services,
            },
            "CONTRACT": lambda scope: "C2" if scope.values["category"] == "1" else "C1",
        }
    },
    settle=_first_service,
    unseen="services and versions after the first",
)


def _markdown(values: Values, file: FileNode) -> Values:
    own, texts = file.name("SKTD/REF_OBJECT/NAME"), {}
    for row in file.at("SKTD/ELEMENTS").children:
        try:
            text = base64.b64decode(row["TEXT"]).decode()
        except ValueError:
            raise InvalidInput(f"The <TEXT> of {row['ID']} is not UTF-8 in Base64.") from None
        texts["" if row.name("ID") == own else row["ID"]] = text
    return values | {"source": join_nodes(texts)}


def _documented(scope: TemplateScope) -> Rows:
    texts = split_nodes("\n".join(scope.values["source"]))
    rows = [
        {"ID": node or own_name(scope), "TEXT": base64.encodebytes(text.encode()).decode().strip()}
        for node, text in texts.items()
    ]
    return Rows("item", rows, ("ID",), are_lasting=True)


DOCUMENTATION = Format(
    template={
        "SKTD": {
            "METADATA": {"DESCRIPTION": _DESCRIPTION, "LANGUAGE": iso_language},
            "REF_OBJECT": {"TYPE": NameElement("refObjectType"), "NAME": own_name},
            "ELEMENTS": _documented,
        }
    },
    settle=_markdown,
    unseen="short texts",
)


def _in_order(values: Values, _file: FileNode) -> Values:
    order = ("name", "shortText", "example", "default", "active", "customizingLock")
    entries = [dict.fromkeys(order) | each for each in values["badiImplementations"]]
    return values | {"badiImplementations": entries}


def _spot(scope: TemplateScope) -> str:
    return str(scope.outer["enhancementSpot"])


BADI_IMPLEMENTATION = Format(
    template={
        "TOOL": "BADI_IMPL",
        "SHORTTEXT": _DESCRIPTION,
        "SPOT_NAME": NameElement("enhancementSpot"),
        "IMPL": Each(
            "badiImplementations",
            "ENH_BADI_IMPL_DATA",
            ("IMPL_NAME",),
            {
                "SPOT_NAME": _spot,
                "BADI_NAME": NameElement("badiDefinition"),
                "IMPL_NAME": NameElement("name"),
                "IMPL_CLASS": NameElement("implementingClass"),
                "ACTIVE": Flag("active"),
                "IMPL_SHORTTEXT": ValueElement("shortText"),
                "IS_DEFAULT": Flag("default"),
                "IS_EXAMPLE": Flag("example"),
                "LOCKED_IN_CUSTOMIZING": NameElement("customizingLock"),
            },
            is_sorted=True,
        ),
    },
    settle=_in_order,
    unseen="documentation",
)
