"""The simulator's own table of object types."""

from typing import Any, Literal

from attrs import frozen

_SAP = "http://www.sap.com/"


@frozen(kw_only=True, eq=False)
class ObjectType:
    """One row. Types with the same `pool` cannot share a name."""

    kind: str
    code: str
    label: str
    pool: str
    collection: str
    root: str
    namespace: str
    media_types: tuple[str, ...]
    """Newest first."""
    category: tuple[str, str] | None = None
    """Scheme and term in the discovery document."""
    language: Literal["abap", "cds", "xml", "json"] | None = "abap"
    """None for a type without source text, whose routes are its own."""
    template: str = ""
    """The source of a new object."""
    longest_name: int = 30
    name_parameter: str = ""
    """What a GET on the bare collection misses."""
    has_drafts: bool = True
    """False if a save changes the active version."""

    @property
    def in_group(self) -> bool:
        """Whether objects of this type live in a function group."""
        return "{group}" in self.collection

    @property
    def tag(self) -> str:
        """The root element, as ElementTree names it."""
        return f"{{{self.namespace}}}{self.root.partition(':')[2]}"


PROGRAM = ObjectType(
    kind="PROG", code="PROG/P", label="Program", pool="PROG",
    collection="programs/programs", name_parameter="programname",
    root="program:abapProgram", namespace=_SAP + "adt/programs/programs",
    media_types=("programs.programs.v3", "programs.programs.v2"),
    category=("adt/categories/programs", "programs"), template="REPORT {name}.",
)  # fmt: skip
INCLUDE = ObjectType(
    kind="INCL", code="PROG/I", label="Include", pool="PROG",
    collection="programs/includes", name_parameter="includename",
    root="include:abapInclude", namespace=_SAP + "adt/programs/includes",
    media_types=("programs.includes.v2",),
    category=("adt/categories/programs", "includes"), template="*& Include {name}",
)  # fmt: skip
CLASS = ObjectType(
    kind="CLAS", code="CLAS/OC", label="Class", pool="CLAS",
    collection="oo/classes", name_parameter="classname",
    root="class:abapClass", namespace=_SAP + "adt/oo/classes",
    media_types=("oo.classes.v4", "oo.classes.v3", "oo.classes.v2"),
    category=("adt/categories/oo", "classes"),
    template="CLASS {name} DEFINITION PUBLIC FINAL CREATE PUBLIC.\n  PUBLIC SECTION.\nENDCLASS.\n\n"
    "CLASS {name} IMPLEMENTATION.\nENDCLASS.",
)  # fmt: skip
INTERFACE = ObjectType(
    kind="INTF", code="INTF/OI", label="Interface", pool="CLAS",
    collection="oo/interfaces", name_parameter="interfacename",
    root="intf:abapInterface", namespace=_SAP + "adt/oo/interfaces",
    media_types=("oo.interfaces.v5", "oo.interfaces.v2"),
    category=("adt/categories/oo", "interfaces"),
    template="INTERFACE {name} PUBLIC.\nENDINTERFACE.",
)  # fmt: skip
GROUP = ObjectType(
    kind="FUGR", code="FUGR/F", label="Function Group", pool="FUGR",
    collection="functions/groups", name_parameter="groupname",
    root="group:abapFunctionGroup", namespace=_SAP + "adt/functions/groups",
    media_types=("functions.groups.v3", "functions.groups.v2"),
    category=("adt/categories/functions", "groups"), longest_name=26,
)  # fmt: skip
FUNCTION = ObjectType(
    kind="FUNC", code="FUGR/FF", label="Function Module", pool="FUNC",
    collection="functions/groups/{group}/fmodules",
    root="fmodule:abapFunctionModule", namespace=_SAP + "adt/functions/fmodules",
    media_types=("functions.fmodules.v3", "functions.fmodules.v2", "functions.fmodules"),
    template="FUNCTION {name}.\n\nENDFUNCTION.",
)  # fmt: skip
GROUP_INCLUDE = ObjectType(
    kind="INCL", code="FUGR/I", label="Function Group Include", pool="PROG",
    collection="functions/groups/{group}/includes",
    root="finclude:abapFunctionGroupInclude", namespace=_SAP + "adt/functions/fincludes",
    media_types=("functions.fincludes.v2", "functions.fincludes"),
    template="*& Include {name}", longest_name=40,
)  # fmt: skip
VIEW = ObjectType(
    kind="DDLS", code="DDLS/DF", label="Data Definition", pool="DDLS",
    collection="ddic/ddl/sources", language="cds",
    root="ddl:ddlSource", namespace=_SAP + "adt/ddic/ddlsources",
    media_types=("ddlSource",), category=("wbobj/cds", "ddlsdf"),
)  # fmt: skip
ACCESS_CONTROL = ObjectType(
    kind="DCLS", code="DCLS/DL", label="Access Control", pool="DCLS",
    collection="acm/dcl/sources", language="cds",
    root="dcl:dclSource", namespace=_SAP + "adt/acm/dclsources",
    media_types=("dclSource",), category=("adt/categories/acm/dclsources", "dclsources"),
)  # fmt: skip
METADATA_EXTENSION = ObjectType(
    kind="DDLX", code="DDLX/EX", label="Metadata Extension", pool="DDLX",
    collection="ddic/ddlx/sources", language="cds",
    root="ddlx:ddlxSource", namespace=_SAP + "adt/ddic/ddlxsources",
    media_types=("ddic.ddlx.v1",), category=("wbobj/cds", "ddlxex"),
)  # fmt: skip
BEHAVIOR = ObjectType(
    kind="BDEF", code="BDEF/BDO", label="Behavior Definition", pool="BDEF",
    collection="bo/behaviordefinitions", language="cds",
    root="blue:blueSource", namespace=_SAP + "wbobj/blue",
    media_types=("blues.v1",), category=("wbobj/raps", "bdef"),
)  # fmt: skip
SERVICE = ObjectType(
    kind="SRVD", code="SRVD/SRV", label="Service Definition", pool="SRVD",
    collection="ddic/srvd/sources", language="cds",
    root="srvd:srvdSource", namespace=_SAP + "adt/ddic/srvdsources",
    media_types=("ddic.srvd.v1",), category=("wbobj/raps", "srvdsrv"),
)  # fmt: skip
TABLE = ObjectType(
    kind="TABL", code="TABL/DT", label="Database Table", pool="TABL",
    collection="ddic/tables", language="cds",
    root="blue:blueSource", namespace=_SAP + "wbobj/blue",
    media_types=("tables.v2",), category=("wbobj/dictionary", "tabldt"),
    template="define table {name} {{\n  key client : abap.clnt;\n}}", longest_name=16,
)  # fmt: skip
STRUCTURE = ObjectType(
    kind="TABL", code="TABL/DS", label="Structure", pool="TABL",
    collection="ddic/structures", language="cds",
    root="blue:blueSource", namespace=_SAP + "wbobj/blue",
    media_types=("structures.v2",), category=("wbobj/dictionary", "tablds"),
    template="define structure {name} {{\n  component : abap.string(0);\n}}",
)  # fmt: skip
DOMAIN = ObjectType(
    kind="DOMA", code="DOMA/DD", label="Domain", pool="DOMA",
    collection="ddic/domains", language=None,
    root="doma:domain", namespace=_SAP + "dictionary/domain",
    media_types=("domains.v2",), category=("wbobj/dictionary", "domadd"),
)  # fmt: skip
DATA_ELEMENT = ObjectType(
    kind="DTEL", code="DTEL/DE", label="Data Element", pool="DTEL",
    collection="ddic/dataelements", language=None,
    root="blue:wbobj", namespace=_SAP + "wbobj/dictionary/dtel",
    media_types=("dataelements.v2",), category=("wbobj/dictionary", "dtelde"),
)  # fmt: skip
TABLE_TYPE = ObjectType(
    kind="TTYP", code="TTYP/DA", label="Table Type", pool="TTYP",
    collection="ddic/tabletypes", language=None,
    root="ttyp:tableType", namespace=_SAP + "dictionary/tabletype",
    media_types=("tabletype.v1",), category=("wbobj/dictionary", "ttypda"),
)  # fmt: skip
LOCK_OBJECT = ObjectType(
    kind="ENQU", code="ENQU/DL", label="Lock Object", pool="ENQU",
    collection="ddic/lockobjects/sources", language=None, longest_name=16,
    root="enqu:lockobject", namespace=_SAP + "adt/ddic/enqu",
    media_types=("lockobjects.v1",), category=("wbobj/dictionary", "enqudl"),
)  # fmt: skip
TRANSFORMATION = ObjectType(
    kind="XSLT", code="XSLT/VT", label="Transformation", pool="XSLT",
    collection="xslt/transformations", language="xml", longest_name=40,
    root="trans:transformation", namespace=_SAP + "adt/transformation",
    media_types=("transformations",),
    category=("adt/categories/transformations", "transformations"),
    template='<xsl:transform version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"/>',
)  # fmt: skip
MESSAGE_CLASS = ObjectType(
    kind="MSAG", code="MSAG/N", label="Message Class", pool="MSAG",
    collection="messageclass", language=None, longest_name=20,
    root="mc:messageClass", namespace=_SAP + "adt/MessageClass",
    media_types=("mc.messageclass",),
    category=("adt/categories/messageclasses", "messageclasses"),
)  # fmt: skip
BINDING = ObjectType(
    kind="SRVB", code="SRVB/SVB", label="Service Binding", pool="SRVB",
    collection="businessservices/bindings", language=None, longest_name=26,
    root="srvb:serviceBinding", namespace=_SAP + "adt/ddic/ServiceBindings",
    media_types=("businessservices.servicebinding.v2",), category=("wbobj/raps", "srvb"),
)  # fmt: skip
DOCUMENTATION = ObjectType(
    kind="SKTD", code="SKTD/TYP", label="Knowledge Transfer Document", pool="SKTD",
    collection="documentation/ktd/documents", language=None,
    root="sktd:docu", namespace=_SAP + "wbobj/texts/sktd",
    media_types=("sktdv2",), category=("wbobj/textobj", "sktdtyp"),
)  # fmt: skip
AUTHORIZATION_FIELD = ObjectType(
    kind="AUTH", code="AUTH", label="Authorization Field", pool="AUTH",
    collection="aps/iam/auth", language=None,
    root="auth:auth", namespace=_SAP + "iam/auth",
    media_types=("blues.v1",), category=("aps/iam", "auth"),
)  # fmt: skip
BADI_IMPLEMENTATION = ObjectType(
    kind="ENHO", code="ENHO/XHB", label="BAdI Implementation", pool="ENHO",
    collection="enhancements/enhoxhb", language=None,
    root="enho:objectData", namespace=_SAP + "adt/enhancements/enho",
    media_types=("enh.enhoxhb.v4",), category=("wbobj/enhancements", "enhoxhb"),
)  # fmt: skip
PLUG_IN = ObjectType(
    kind="ENHO", code="ENHO/XHH", label="Source Code Plugin", pool="ENHO",
    collection="enhancements/enhoxhh", language=None,
    root="enho:enhancement", namespace=_SAP + "adt/enhancements/enho",
    media_types=("enh.enhoxhh.v3",), category=("wbobj/enhancements", "enhoxhh"),
)  # fmt: skip
DATABASE_VIEW = ObjectType(
    kind="VIEW", code="VIEW/DV", label="View", pool="VIEW",
    collection="vit/wb/object_type/viewdv/object_name", language=None,
    root="adtcore:mainObject", namespace=_SAP + "adt/core",
    media_types=(),
)  # fmt: skip
TRANSACTION = ObjectType(
    kind="TRAN", code="TRAN/T", label="Transaction", pool="TRAN",
    collection="vit/wb/object_type/trant/object_name", language=None,
    root="adtcore:mainObject", namespace=_SAP + "adt/core",
    media_types=(),
)  # fmt: skip


def _server_driven(code: str, label: str, collection: str, area: str, **more: Any) -> ObjectType:
    usual: dict[str, Any] = {
        "language": "json", "media_types": ("blues.v1",),
        "root": "blue:blueSource", "namespace": _SAP + "wbobj/blue",
    }  # fmt: skip
    category = f"wbobj/{area}", code.replace("/", "").lower().replace("dtsctyp", "dtscdf")
    return ObjectType(
        kind=code[:4], code=code, label=label, pool=code[:4], collection=collection,
        category=category, **usual | more,
    )  # fmt: skip


_V2 = ("blues.v2",)
SERVER_DRIVEN = (
    _server_driven("NROB/NRO", "Number Range Object", "numberranges/objects", "numberrangeobjects",
                   longest_name=10),
    _server_driven("APLO/TYP", "Application Log Object", "applicationlog/objects",
                   "applicationlogobjects", longest_name=20, has_drafts=False),
    _server_driven("EVTB/EVB", "Event Binding", "businessservices/evtbevb", "raps"),
    _server_driven("EVTO/EVO", "Event Object", "businessservices/evtoevo", "raps", media_types=_V2),
    _server_driven("DESD/TYP", "Logical External Schema", "ddic/desd", "cds"),
    _server_driven("CSNM/TYP", "CSN Model", "csn/csnm", "csnmodel"),
    _server_driven("COTA/TYP", "Communication Target", "conn/commtargets", "commtargetobjects"),
    _server_driven("UIAD/TYP", "Launchpad App Descriptor Item", "fiori/uiad", "fiori",
                   media_types=_V2, longest_name=32, has_drafts=False),
    _server_driven("DRTY/STY", "Type", "ddic/drty/sources", "dictionary", language="cds"),
    _server_driven("DSFD/SCF", "Scalar Function", "ddic/dsfd/sources", "dictionary",
                   language="cds"),
    _server_driven("DTSC/TYP", "Static Cache", "ddic/dtsc/sources", "dictionary", language="cds"),
    _server_driven("DTDC/DF", "Dynamic Cache", "ddic/dtdc/sources", "dictionary", language="cds",
                   media_types=("ddic.dtdc.v1",), root="dtdc:dtdcSource",
                   namespace=_SAP + "adt/ddic/dtdcsources"),
)  # fmt: skip
WRITABLE_DOCUMENTS = (
    DOMAIN, DATA_ELEMENT, TABLE_TYPE, LOCK_OBJECT, MESSAGE_CLASS, BINDING, DOCUMENTATION,
    BADI_IMPLEMENTATION, PLUG_IN,
)  # fmt: skip
TYPES = (
    PROGRAM, INCLUDE, CLASS, INTERFACE, GROUP, FUNCTION, GROUP_INCLUDE,
    VIEW, ACCESS_CONTROL, METADATA_EXTENSION, BEHAVIOR, SERVICE, TABLE, STRUCTURE, TRANSFORMATION,
    *WRITABLE_DOCUMENTS, *SERVER_DRIVEN,
    AUTHORIZATION_FIELD, DATABASE_VIEW, TRANSACTION,
)  # fmt: skip
SOURCE_TYPES = tuple(row for row in TYPES if row.language)
CLASS_INCLUDES = ("definitions", "implementations", "macros", "testclasses")
TEXT_POOLS = {"programs": PROGRAM, "classes": CLASS, "functiongroups": GROUP}
TEXT_CATEGORIES = ("symbols", "selections", "headings")

# A kind means its first row.
_BY_NAME = {name: row for row in reversed(TYPES) for name in (row.kind, row.code)}


def named(name: str) -> ObjectType:
    """Find a type by its kind (`CLAS`) or code (`CLAS/OC`)."""
    if name.upper() not in _BY_NAME:
        raise ValueError(f"Unknown object type {name!r}. Known: {', '.join(sorted(_BY_NAME))}.")
    return _BY_NAME[name.upper()]


def group_program(prefix: str, group: str) -> str:
    """Name a program of a function group: `SAPL` and `/DMO/G` give `/DMO/SAPLG`."""
    namespace, slash, bare = group.rpartition("/")
    return f"{namespace}{slash}{prefix}{bare}"


def text_code(row: ObjectType) -> str:
    """Give the type code of the text elements of a program, class or function group."""
    return "CLAS/OCX" if row is CLASS else f"{row.kind}/PX"
