"""The table of object types. URIs, create bodies and help texts derive from its rows."""

from collections.abc import Mapping
from enum import Enum, Flag, auto

from attrs import field, frozen

from adt_core.errors import InvalidInput

MAIN = "main"


class Verb(Flag):
    """What can be done with the objects of a type."""

    READ = auto()
    CREATE = auto()
    UPDATE = auto()
    DELETE = auto()
    ACTIVATE = auto()
    ALL = READ | CREATE | UPDATE | DELETE | ACTIVATE


class Content(Enum):
    """What an object consists of."""

    ABAP = auto()
    DDL = auto()
    """Source text in one of the CDS and dictionary languages."""
    DOCUMENT = auto()
    """No source: the XML document at the object's URI is the object."""


@frozen(kw_only=True, eq=False, repr=False)
class ObjectType:
    """One kind of repository object, and how ADT addresses it."""

    name: str
    """The short code that tools take and print. Tables and structures share one."""
    code: str
    label: str
    collection: str
    """The path under `/sap/bc/adt/`. `{group}` stands for the function group."""
    media_type: str
    """After `application/vnd.sap.adt.`"""
    root: str
    namespace: str
    """Of the root element, after `http://www.sap.com/`."""
    content: Content = Content.ABAP
    verbs: Verb = Verb.ALL
    aliases: tuple[str, ...] = ()
    includes: tuple[str, ...] = ()
    """The source parts beside the main one."""
    text_pool: str | None = None
    """Its collection under `textelements/`, if it has text symbols."""
    create_attributes: Mapping[str, str] = field(factory=dict)
    max_name: int = 30
    max_description: int = 60

    @property
    def in_group(self) -> bool:
        return "{group}" in self.collection

    @property
    def parts(self) -> tuple[str, ...]:
        return (MAIN, *self.includes)

    def part(self, include: str | None) -> str:
        """The checked name of a source part, `main` if none is given."""
        part = (include or MAIN).strip().lower()
        if part not in self.parts:
            raise InvalidInput(
                f"A {self.label} has no include {include!r}. It has: {', '.join(self.parts)}."
            )
        return part

    def require(self, verb: Verb) -> None:
        if verb not in self.verbs:
            raise InvalidInput(f"Cannot {str(verb.name).lower()} objects of type {self.name}.")

    def __repr__(self) -> str:
        return f"<ObjectType {self.code}>"


PROGRAM = ObjectType(
    name="PROG",
    code="PROG/P",
    label="program",
    aliases=("program", "report"),
    collection="programs/programs",
    media_type="programs.programs.v2+xml",
    root="abapProgram",
    namespace="adt/programs/programs",
    text_pool="programs",
    max_description=70,
)
INCLUDE = ObjectType(
    name="INCL",
    code="PROG/I",
    label="include",
    aliases=("include",),
    collection="programs/includes",
    media_type="programs.includes.v2+xml",
    root="abapInclude",
    namespace="adt/programs/includes",
    max_name=40,
    max_description=70,
)
CLASS = ObjectType(
    name="CLAS",
    code="CLAS/OC",
    label="class",
    aliases=("class",),
    collection="oo/classes",
    media_type="oo.classes.v4+xml",
    root="abapClass",
    namespace="adt/oo/classes",
    text_pool="classes",
    includes=("definitions", "implementations", "macros", "testclasses"),
    create_attributes={
        "final": "true",
        "visibility": "public",
        "category": "generalObjectType",
    },
)
INTERFACE = ObjectType(
    name="INTF",
    code="INTF/OI",
    label="interface",
    aliases=("interface",),
    collection="oo/interfaces",
    media_type="oo.interfaces.v5+xml",
    root="abapInterface",
    namespace="adt/oo/interfaces",
)
FUNCTION_GROUP = ObjectType(
    name="FUGR",
    code="FUGR/F",
    label="function group",
    aliases=("functiongroup",),
    collection="functions/groups",
    media_type="functions.groups.v3+xml",
    root="abapFunctionGroup",
    namespace="adt/functions/groups",
    text_pool="functiongroups",
    max_name=26,
    max_description=40,
)
FUNCTION = ObjectType(
    name="FUNC",
    code="FUGR/FF",
    label="function module",
    aliases=("function", "fm"),
    collection="functions/groups/{group}/fmodules",
    media_type="functions.fmodules.v3+xml",
    root="abapFunctionModule",
    namespace="adt/functions/fmodules",
    max_description=74,
)
GROUP_INCLUDE = ObjectType(
    name="INCL",
    code="FUGR/I",
    label="function group include",
    collection="functions/groups/{group}/includes",
    media_type="functions.fincludes.v2+xml",
    root="abapFunctionGroupInclude",
    namespace="adt/functions/fincludes",
    max_name=40,
)
DATA_DEFINITION = ObjectType(
    name="DDLS",
    code="DDLS/DF",
    label="CDS data definition",
    aliases=("cds",),
    collection="ddic/ddl/sources",
    media_type="ddlSource+xml",
    root="ddlSource",
    namespace="adt/ddic/ddlsources",
    content=Content.DDL,
)
ACCESS_CONTROL = ObjectType(
    name="DCLS",
    code="DCLS/DL",
    label="CDS access control",
    aliases=("accesscontrol",),
    collection="acm/dcl/sources",
    media_type="dclSource+xml",
    root="dclSource",
    namespace="adt/acm/dclsources",
    content=Content.DDL,
)
METADATA_EXTENSION = ObjectType(
    name="DDLX",
    code="DDLX/EX",
    label="CDS metadata extension",
    aliases=("metadataext",),
    collection="ddic/ddlx/sources",
    media_type="ddic.ddlx.v1+xml",
    root="ddlxSource",
    namespace="adt/ddic/ddlxsources",
    content=Content.DDL,
)
BEHAVIOR_DEFINITION = ObjectType(
    name="BDEF",
    code="BDEF/BDO",
    label="behavior definition",
    aliases=("behaviordef",),
    collection="bo/behaviordefinitions",
    media_type="blues.v1+xml",
    root="blueSource",
    namespace="wbobj/blue",
    content=Content.DDL,
)
SERVICE_DEFINITION = ObjectType(
    name="SRVD",
    code="SRVD/SRV",
    label="service definition",
    collection="ddic/srvd/sources",
    media_type="ddic.srvd.v1+xml",
    root="srvdSource",
    namespace="adt/ddic/srvdsources",
    content=Content.DDL,
    create_attributes={"srvdSourceType": "S"},
)
TABLE = ObjectType(
    name="TABL",
    code="TABL/DT",
    label="table",
    aliases=("table",),
    collection="ddic/tables",
    media_type="tables.v2+xml",
    root="blueSource",
    namespace="wbobj/blue",
    content=Content.DDL,
    max_name=16,
)
STRUCTURE = ObjectType(
    name="TABL",
    code="TABL/DS",
    label="structure",
    aliases=("structure",),
    collection="ddic/structures",
    media_type="structures.v2+xml",
    root="blueSource",
    namespace="wbobj/blue",
    content=Content.DDL,
)
DOMAIN = ObjectType(
    name="DOMA",
    code="DOMA/DD",
    label="domain",
    aliases=("domain",),
    collection="ddic/domains",
    media_type="domains.v2+xml",
    root="domain",
    namespace="dictionary/domain",
    content=Content.DOCUMENT,
)
DATA_ELEMENT = ObjectType(
    name="DTEL",
    code="DTEL/DE",
    label="data element",
    aliases=("dataelement",),
    collection="ddic/dataelements",
    media_type="dataelements.v2+xml",
    root="wbobj",
    namespace="wbobj/dictionary/dtel",
    content=Content.DOCUMENT,
)
TABLE_TYPE = ObjectType(
    name="TTYP",
    code="TTYP/DA",
    label="table type",
    aliases=("tabletype",),
    collection="ddic/tabletypes",
    media_type="tabletype.v1+xml",
    root="tableType",
    namespace="dictionary/tabletype",
    content=Content.DOCUMENT,
)
MESSAGE_CLASS = ObjectType(
    name="MSAG",
    code="MSAG/N",
    label="message class",
    aliases=("messageclass", "messages"),
    collection="messageclass",
    media_type="mc.messageclass+xml",
    root="messageClass",
    namespace="adt/MessageClass",
    content=Content.DOCUMENT,
    verbs=Verb.ALL & ~Verb.ACTIVATE,
    max_name=20,
)
SERVICE_BINDING = ObjectType(
    name="SRVB",
    code="SRVB/SVB",
    label="service binding",
    aliases=("servicebinding",),
    collection="businessservices/bindings",
    media_type="businessservices.servicebinding.v2+xml",
    root="serviceBinding",
    namespace="adt/ddic/ServiceBindings",
    content=Content.DOCUMENT,
    max_name=26,
)
DOCUMENTATION = ObjectType(
    name="SKTD",
    code="SKTD/TYP",
    label="knowledge transfer document",
    aliases=("ktd",),
    collection="documentation/ktd/documents",
    media_type="sktdv2+xml",
    root="docu",
    namespace="wbobj/texts/sktd",
    content=Content.DOCUMENT,
)
AUTHORIZATION_FIELD = ObjectType(
    name="AUTH",
    code="AUTH",
    label="authorization field",
    aliases=("authfield",),
    collection="aps/iam/auth",
    media_type="blues.v1+xml",
    root="auth",
    namespace="iam/auth",
    content=Content.DOCUMENT,
    verbs=Verb.READ,
    max_name=10,
)
ENHANCEMENT = ObjectType(
    name="ENHO",
    code="ENHO/XHB",
    label="enhancement implementation",
    aliases=("enhancement",),
    collection="enhancements/enhoxhb",
    media_type="enh.enhoxhb.v4+xml",
    root="objectData",
    namespace="adt/enhancements/enho",
    content=Content.DOCUMENT,
    verbs=Verb.READ,
)
PACKAGE = ObjectType(
    name="DEVC",
    code="DEVC/K",
    label="package",
    aliases=("package",),
    collection="packages",
    media_type="packages.v2+xml",
    root="package",
    namespace="adt/packages",
    content=Content.DOCUMENT,
    verbs=Verb.READ,
)

TYPES = tuple(row for row in list(globals().values()) if isinstance(row, ObjectType))

# Where two rows share a name, the first one has it.
_BY_NAME = {
    key.upper(): row for row in reversed(TYPES) for key in (row.name, row.code, *row.aliases)
}


def find_type(name: str) -> ObjectType | None:
    """The row for a short code, a slash code or an alias, in any letter case."""
    return _BY_NAME.get(name.strip().upper())


def object_type(name: str | ObjectType) -> ObjectType:
    """Like `find_type`, but an unknown name is an error."""
    row = name if isinstance(name, ObjectType) else find_type(name)
    if row is None:
        raise InvalidInput(f"Unknown object type {name!r}. Known: {', '.join(type_names())}.")
    return row


def type_names(verb: Verb = Verb.READ) -> list[str]:
    return list(dict.fromkeys(row.name for row in TYPES if verb in row.verbs))
