"""The table of object types. Whatever differs from type to type is read from its rows.

A new type with source text is one more row here; `_row.py` explains the columns. A type without
source also needs a codec in `ops/documents/codecs`, if it is to be written.
"""

# ruff: noqa: PLC0414 - The rest of the SDK imports the rows and their columns from here.

from adt_core.errors import InvalidInput
from adt_core.objects._gui_only import refuse_gui_type
from adt_core.objects._row import LAST as LAST
from adt_core.objects._row import MAIN as MAIN
from adt_core.objects._row import AsExtension
from adt_core.objects._row import Category as Category
from adt_core.objects._row import Content as Content
from adt_core.objects._row import ObjectType as ObjectType
from adt_core.objects._row import Verb as Verb
from adt_core.objects._server_driven import SERVER_DRIVEN as SERVER_DRIVEN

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
    outside_adt="screens and GUI statuses, variants, attributes other than fixed-point arithmetic",
    order=150,
    is_classic_program=True,
    holds_tests=True,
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
    needs_main_program=True,
    max_name=40,
    max_description=70,
    order=130,
    holds_tests=True,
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
    order=110,
    is_global_type=True,
    is_object_oriented=True,
    holds_tests=True,
    version_feeds=("includes/{part}/versions",),
    transport_parts=("METH", "CLSD", "CPUB", "CPRO", "CPRI", "CINC"),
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
    order=100,
    is_global_type=True,
    is_object_oriented=True,
    version_feeds=("source/main/versions", "includes/main/versions"),
    transport_parts=("INTD",),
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
    has_members=True,
    text_pool="functiongroups",
    max_name=26,
    max_description=40,
    outside_adt="screens and GUI statuses",
    order=120,
    is_classic_program=True,
    holds_tests=True,
    transport_parts=("FUGT",),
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
    has_signature=True,
    max_description=74,
    outside_adt="test data, release state, RFC scope",
    order=140,
    holds_tests=True,
    transport_parts=("FUNC",),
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
    order=130,
    holds_tests=True,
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
    opening=r"(?:define|extend)\s+(?:root\s+)?(?:transient\s+)?"
    r"(?:view|hierarchy|table\s+(?:function|entity)|(?:abstract|custom|external)\s+entity)",
    order=60,
    category=Category.VIEWS,
    shapes_tables=True,
    is_global_type=True,
    has_dependencies=True,
    is_lintable=True,
    version_feeds=("versions", "source/main/versions"),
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
    opening=r"define\s+(?:role|accesspolicy)",
    order=70,
    category=Category.ROLES,
    borrows_name=True,
    version_feeds=("versions", "source/main/versions"),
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
    opening=r"annotate\s+(?:view|entity)",
    file_extension="asddlxs",
    order=80,
    category=Category.ANNOTATIONS,
    borrows_name=True,
    is_lintable=True,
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
    opening=r"(?:define|extend)\s+behavior\s+for",
    order=90,
    category=Category.BEHAVIORS,
    borrows_name=True,
    has_dependencies=True,
    as_extension=AsExtension(base_key="base_bdef", interface_key="interface_bdef"),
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
    as_extension=AsExtension(attributes={"srvdSourceType": "X"}),
    opening=r"(?:define|extend)\s+service",
    file_extension="srvdsrv",
    order=160,
    category=Category.SERVICES,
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
    opening=r"(?:define|extend)\s+(?:table|structure|type)",
    file_extension="ddic",
    outside_adt="THE TABLE'S ROWS, indexes",
    order=30,
    category=Category.TABLES,
    is_dictionary=True,
    shapes_tables=True,
    is_global_type=True,
    has_dependencies=True,
    transport_parts=("TABD", "TABT"),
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
    file_extension="ddic",
    order=30,
    category=Category.TABLES,
    is_dictionary=True,
    shapes_tables=True,
    is_global_type=True,
    has_dependencies=True,
    as_extension=AsExtension(base_key="base_structure"),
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
    order=10,
    is_dictionary=True,
    shapes_tables=True,
    version_feeds=("versions",),
    transport_parts=("DOMD",),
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
    order=20,
    is_dictionary=True,
    shapes_tables=True,
    is_global_type=True,
    version_feeds=("versions",),
    transport_parts=("DTED",),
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
    order=40,
    is_dictionary=True,
    is_global_type=True,
    version_feeds=("versions",),
    transport_parts=("TTYD",),
)
LOCK_OBJECT = ObjectType(
    name="ENQU",
    code="ENQU/DL",
    label="lock object",
    aliases=("lockobject",),
    collection="ddic/lockobjects/sources",
    media_type="lockobjects.v1+xml",
    root="lockobject",
    namespace="adt/ddic/enqu",
    content=Content.DOCUMENT,
    max_name=16,
    order=45,
    is_dictionary=True,
    can_be_cloned=False,
    version_feeds=("versions",),
)
TRANSFORMATION = ObjectType(
    name="XSLT",
    code="XSLT/VT",
    label="transformation",
    aliases=("transformation",),
    collection="xslt/transformations",
    media_type="transformations+xml",
    root="transformation",
    namespace="adt/transformation",
    content=Content.XML,
    file_extension="source.xml",
    max_name=40,
    order=95,
    create_attributes={"transformationType": "XSLTProgram"},
    attributes_by_source={
        r"<\?sap\.transform\s+simple\s*\?>": {"transformationType": "SimpleTransformation"}
    },
    can_be_cloned=False,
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
    order=50,
    delete_leaves_lock=True,
    transport_parts=("MSAD",),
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
    order=170,
    category=Category.BINDINGS,
    create_content_type="application/*",
    is_publishable=True,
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
    category=Category.DOCUMENTS,
    can_be_cloned=False,
    borrows_name=True,
    has_api_state=False,
    version_feeds=("versions",),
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
    order=180,
    enhances=True,
    can_be_cloned=False,
)
PLUG_IN = ObjectType(
    name="ENHO",
    code="ENHO/XHH",
    label="source code plug-in",
    aliases=("plugin",),
    collection="enhancements/enhoxhh",
    media_type="enh.enhoxhh.v3+xml",
    root="enhancement",
    namespace="adt/enhancements/enho",
    is_hooked=True,
    order=180,
    enhances=True,
    has_dependencies=False,
    is_lintable=False,
    can_be_cloned=False,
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
    borrows_name=True,
    has_api_state=False,
)

TYPES = tuple(row for row in list(globals().values()) if isinstance(row, ObjectType))
TYPES += SERVER_DRIVEN

TABLE_OR_STRUCTURE = (TABLE, STRUCTURE)
"""Both are `TABL`, so only SAP or the source tells which of them a name stands for."""

ENHANCEMENTS = (ENHANCEMENT, PLUG_IN)
"""Both are `ENHO`. A new one is a plug-in if it has source."""

DEPENDENCY_ROOTS = tuple(
    dict.fromkeys(
        row.name
        for row in sorted(TYPES, key=lambda row: not row.is_object_oriented)
        if row.has_dependencies and not row.has_members
    )
)
"""The types whose dependencies can be asked for. A function group's are those of its members."""

# Where two rows share a name, the name finds the first one.
_BY_NAME = {
    key.upper(): row for row in reversed(TYPES) for key in (row.name, row.code, *row.aliases)
}


def find_type(name: str) -> ObjectType | None:
    """The row for a short code, a slash code or an alias, in any letter case."""
    return _BY_NAME.get(name.strip().upper())


def object_type(name: str | ObjectType) -> ObjectType:
    """Like `find_type`, but an unknown name is an error."""
    if not isinstance(name, str | ObjectType):
        raise TypeError(f'An object type is a code such as "CLAS", not {type(name).__name__}.')
    row = name if isinstance(name, ObjectType) else find_type(name)
    if row is None:
        refuse_gui_type(str(name))
        raise InvalidInput(f"Unknown object type {name!r}. Known: {', '.join(type_names())}.")
    return row


def short_code(code: str) -> str:
    """The four letters before the slash of any of ADT's codes, but `FUNC` for a function module."""
    return FUNCTION.name if code == FUNCTION.code else code.partition("/")[0]


def family(name: str) -> list[ObjectType]:
    """The rows that a short code can stand for: `PROG` is a program or an include."""
    return [row for row in TYPES if name in {row.name, row.directory_type}]


def type_names(verb: Verb = Verb.READ) -> list[str]:
    """The short codes of the types with whose objects `verb` can be done."""
    return list(dict.fromkeys(row.name for row in TYPES if verb in row.verbs))
