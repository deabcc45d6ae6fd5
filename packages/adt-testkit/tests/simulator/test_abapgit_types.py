"""What abapGit's XML of each type becomes."""

import json

import pytest
from aiohttp import ClientSession, encode_basic_auth

from adt_core import Policy, SystemConfig, connect
from adt_testkit import Simulator


def tags(**children):
    """Write elements. A list gives the rows of a table, which are named as its key says."""
    written = []
    for key, value in children.items():
        name, _, row = key.partition("__")
        inside = tags(**value) if isinstance(value, dict) else value
        if isinstance(value, list):
            inside = "".join(tags(**{row or "item": each}) for each in value)
        written.append(f"<{name}>{inside}</{name}>")
    return "\n".join(written)


def table(name, kind, *fields, head=None, **more):
    own = {"TABNAME": name, "TABCLASS": kind, "DDTEXT": "Reader's", "EXCLASS": 4} | (head or {})
    return tags(DD02V=own, DD03P_TABLE__DD03P=list(fields), **more)


KEY = {"KEYFLAG": "X", "NOTNULL": "X"}
XML = {
    "zloan.tabl.xml": table(
        "ZLOAN",
        "TRANSP",
        {"FIELDNAME": "CLIENT", "DATATYPE": "CLNT", "LENG": "000003", **KEY},
        {"FIELDNAME": "ISBN", "ROLLNAME": "ZA_ISBN", **KEY},
        {"FIELDNAME": "FEE", "DATATYPE": "CURR", "LENG": 9, "DECIMALS": 2}
        | {"REFTABLE": "ZLOAN", "REFFIELD": "CUR"},
        {"FIELDNAME": "CUR", "DATATYPE": "CUKY", "LENG": 5, "DDTEXT": "In; {this}"},
        {"FIELDNAME": ".INCLU-_A", "PRECFIELD": "ZSTAMP", "GROUPNAME": "%ADMIN"},
        {"FIELDNAME": "NOTE_A", "DATATYPE": "STRG", "ADMINFIELD": 1},
        {"FIELDNAME": ".INCLU--AP", "PRECFIELD": "ZMORE"},
        head={"CONTFLAG": "A"},
        DD05M_TABLE__DD05M=[
            {"FIELDNAME": "ISBN", "CHECKFIELD": "MANDT", "FORTABLE": "*"},
            {"FIELDNAME": "ISBN", "CHECKFIELD": "KIND", "FORTABLE": "'b'"},
            {"FIELDNAME": "ISBN", "CHECKFIELD": "ID", "FORTABLE": "ZLOAN", "FORKEY": "ISBN"},
        ],
        DD08V_TABLE__DD08V=[
            {"FIELDNAME": "ISBN", "CHECKTABLE": "ZBOOK", "CARD": "CN", "CARDLEFT": 1}
        ],
    ),
    "zstamp.tabl.xml": table("ZSTAMP", "INTTAB", {"FIELDNAME": "NOTE", "DATATYPE": "STRG"}),
    "zdeep.tabl.xml": table(
        "ZDEEP",
        "INTTAB",
        {"FIELDNAME": "BOOK", "ROLLNAME": "ZCL_BOOK", "COMPTYPE": "R", "REFTYPE": "C"},
        {"FIELDNAME": ".INCLUDE", "PRECFIELD": "ZSTAMP"},
        head={"FIELD_SUFFIX": "ZAB", "QUOTA_MAX_FIELDS": "00350"},
    ),
    "zmore.tabl.xml": table(
        "ZMORE",
        "APPEND",
        {"FIELDNAME": "ZZ_DAYS", "DATATYPE": "INT4", "LENG": 10},
        head={"SQLTAB": "ZLOAN"},
    ),
    "za_isbn.dtel.xml": tags(
        DD04V={"DOMNAME": "ZISBN", "REFKIND": "D", "SCRTEXT_L": "Größe &amp; co", "SCRLEN3": "25"},
        DD04_TEXTS=[{"DDLANGUAGE": "F", "SCRTEXT_L": "Taille"}],
    ),
    "zisbn.doma.xml": tags(
        DD01V={"DATATYPE": "NUMC", "LENG": "000013", "DDTEXT": "ISBN", "LOWERCASE": "X"},
        DD07V_TAB__DD07V=[{"DOMVALUE_L": "1", "DOMVALUE_H": "5", "DDTEXT": "Early"}],
        DD07_TEXTS=[{"DDLANGUAGE": "F", "DOMVALUE_L": "1", "DOMVALUE_H": "5", "DDTEXT": "Tôt"}],
    ),
    "zloans.ttyp.xml": tags(
        DD40V={"ROWTYPE": "ZLOAN", "ACCESSMODE": "S", "KEYDEF": "K", "KEYKIND": "U"},
        DD42V__DD42V=[{"KEYFIELD": "ISBN"}, {"KEYFIELD": "FEE", "SECKEYNAME": "BY_FEE"}],
    ),
    "ztexts.ttyp.xml": tags(
        DD40V={"DATATYPE": "STRG", "ACCESSMODE": "T", "KEYDEF": "D", "KEYKIND": "N"}
    ),
    "ezloan.enqu.xml": tags(
        DD25V={"ROOTTAB": "ZLOAN"},
        DD26E_TABLE__DD26E=[
            {"TABNAME": "ZLOAN", "ENQMODE": "S"},
            {"TABNAME": "ZB", "ENQMODE": "X"},
        ],
        DD27P_TABLE__DD27P=[{"VIEWFIELD": "ID", "TABNAME": "ZLOAN", "FIELDNAME": "ISBN", **KEY}],
    ),
    "zlib.msag.xml": tags(
        T100A={"MASTERLANG": "E", "STEXT": "Library"},
        T100__T100=[{"MSGNR": "001", "TEXT": "&amp;1 is late"}, {"MSGNR": "002"}],
        T100_TEXTS=[{"SPRSL": "F", "MSGNR": "001", "TEXT": "En retard"}],
        LONGTEXTS=[
            {"DOKIL": {"OBJECT": "ZLIB001", "LANGU": key}, "LINES__TLINE": [{"TDLINE": line}]}
            for key, line in (("E", "Pay."), ("D", "Zahlen."))
        ],
    ),
    "zui_o4.srvb.xml": tags(
        SRVB={
            "CONTENT": {
                "BIND_TYPE": "ODATA",
                "BIND_TYPE_VERSION": "V2",
                "BIND_TYPE_CATEGORY": 1,
                "SERVICES": [{"SERVICE_CONTENT": [{"SRVD_REF": {"NAME": "ZUI"}}]}],
            },
            "PUBLISHED": "true",
        }
    ),
    "zi_book.sktd.xml": tags(SKTD={"ELEMENTS": [{"ID": "ZI_BOOK", "TEXT": "IyBCw7xjaGVy"}]}),
    "zbadi.enho.xml": tags(
        TOOL="BADI_IMPL",
        SPOT_NAME="ZSPOT",
        IMPL__ENH_BADI_IMPL_DATA=[{"IMPL_NAME": "ZI", "IMPL_CLASS": "ZCL_I"}],
    ),
    "zhook.enho.xml": tags(
        TOOL="HOOK_IMPL",
        ORIGINAL_OBJECT={"ORG_MAIN_TYPE": "PROG", "ORG_MAIN_NAME": "ZLIST"},
        FILES=[{"NAME": r"\PR:ZLIST\EI", "FILE": "0a1b2c3d"}],
    ),
    ".abapgit.xml": tags(DATA={"MASTER_LANGUAGE": "D"}),
    "zloan_id.nrob.xml": tags(
        ATTRIBUTES={"DOMLEN": "ZISBN", "PERCENTAGE": "12.5", "NONRSWAP": "X", "BUFFER": "X"},
        TEXT={"LANGU": "D", "TXT": "Ausleihen"},
    ),
    "zsheet.xslt.xml": tags(ATTRIBUTES={"DESCRIPT": "Sheet"}),
    "zlist.prog.xml": tags(
        PROGDIR={"SUBC": 1},
        I18N_TPOOL=[{"LANGUAGE": "F", "TEXTPOOL": [{"ID": "I", "KEY": "001", "ENTRY": "Tard"}]}],
        TPOOL=[
            {"ID": "I", "KEY": "001", "ENTRY": "Late", "LENGTH": 20},
            {"ID": "S", "KEY": "P_DAYS", "ENTRY": "Days"},
            {"ID": "S", "KEY": "P_ISBN", "ENTRY": ".", "SPLIT": "D"},
            {"ID": "T", "ENTRY": "Loans"},
            {"ID": "H", "KEY": "002", "ENTRY": "Due"},
        ],
    ),
    "zg.fugr.saplzg.xml": tags(
        PROGDIR={"FIXPT": "X"}, TPOOL=[{"ID": "I", "KEY": "A01", "ENTRY": "Hi"}]
    ),
    "zg.fugr.xml": tags(
        FUNCTIONS=[{"FUNCNAME": "Z_R", "REMOTE_CALL": "R"}, {"FUNCNAME": "Z_U", "UPDATE_TASK": 3}]
    ),
}
LOG = '{"header": {"description": "Bücher"}}'
SOURCES = {
    "(lib)log.aplo.json": LOG,
    "zfee.drty.json": LOG,
    "zfee.drty.acds": "define type zfee : abap.int4;\n",
    "zhook.enho.0a1b2c3d.abap": '"Name: x\nENHANCEMENT 0 ZHOOK.\n  CLEAR x.\nENDENHANCEMENT.\n',
    "zsheet.xslt.source.xml": "<?sap.transform simple?>\n<transform/>\n",
    "zlist.prog.abap": "REPORT zlist.\n",
    "zg.fugr.saplzg.abap": "* frame\n",
    "zg.fugr.z_r.abap": "FUNCTION z_r.\nENDFUNCTION.\n",
    "zg.fugr.z_u.abap": "FUNCTION z_u.\nENDFUNCTION.\n",
}
LOAN = """\
@EndUserText.label : 'Reader''s'
@AbapCatalog.enhancement.category : #EXTENSIBLE_ANY
@AbapCatalog.tableCategory : #TRANSPARENT
@AbapCatalog.deliveryClass : #A
@AbapCatalog.dataMaintenance : #RESTRICTED
define table zloan {

  key client : abap.clnt not null;
  @AbapCatalog.foreignKey.screenCheck : true
  key isbn   : za_isbn not null
    with foreign key [0..*,1] zbook
      where kind = 'b'
        and id = zloan.isbn;
  @Semantics.amount.currencyCode : 'zloan.cur'
  fee        : abap.curr(9,2);
  @EndUserText.label : 'In; {this}'
  cur        : abap.cuky;
  "%admin"   : include zstamp with suffix _a;

}"""


@pytest.fixture(params=[("\n", "utf-8"), ("\r\n", "utf-8-sig")], ids=["plain", "windows"])
def loaded(tmp_path, request):
    frame = '<abapGit><asx:abap xmlns:asx="http://www.sap.com/abapxml"><asx:values>{}'
    frame += "</asx:values></asx:abap></abapGit>"
    for name, text in ({k: frame.format(v) for k, v in XML.items()} | SOURCES).items():
        (tmp_path / name).write_text(text, request.param[1], newline=request.param[0])
    sim = Simulator(sample=False)
    assert sim.load_abapgit(tmp_path, "$LIB").skipped == {}
    return sim


def test_tables_structures_and_appends_become_ddl(loaded):
    assert loaded.source("TABL/DT", "ZLOAN") == LOAN
    assert loaded.source("TABL/DS", "ZDEEP").split("\n")[2:-2] == [
        "@AbapCatalog.enhancement.fieldSuffix : 'ZAB'",
        "@AbapCatalog.enhancement.quotaMaximumFields : 350",
        "define structure zdeep {",
        "",
        "  book : reference to zcl_book;",
        "  include zstamp;",
    ]
    assert loaded.source("TABL/DS", "ZMORE").endswith(
        "extend type zloan with zmore {\n\n  zz_days : abap.int4;\n\n}"
    )


def test_documents_get_their_fields(loaded):
    expected = {
        "DOMA ZISBN": {
            "description": "ISBN",
            "lowercase": True,
            "fixed_values": [{"position": 1, "low": "1", "high": "5", "text": "Early"}],
        },
        "DTEL ZA_ISBN": {"length": 13, "long_label": "Größe & co", "long_length": 25},
        "TTYP ZLOANS": {
            "type_kind": "dictionaryType",
            "access_type": "sorted",
            "key_kind": "unique",
            "key_components": [{"name": "ISBN"}],
        },
        "TTYP ZTEXTS": {"type_kind": "predefinedAbapType", "data_type": "STRING"},
        "ENQU EZLOAN": {
            "mode": "S",
            "secondary_tables": [{"table": "ZB", "mode": "X"}],
            "parameters": [{"wanted": True, "name": "ID", "table": "ZLOAN", "field": "ISBN"}],
        },
        "SRVB ZUI_O4": {"service_definition": "ZUI", "odata_version": "V2", "category": "1"},
        "SKTD ZI_BOOK": {"nodes": [{"id": "ZI_BOOK", "text": "# Bücher", "short_text": ""}]},
        "ENHO/XHH ZHOOK": {
            "option": r"\PR:ZLIST\EI",
            "source": "ENHANCEMENT 1  .\n  CLEAR x.\nENDENHANCEMENT.",
        },
    }
    for key, fields in expected.items():
        document = loaded.document(*key.split(), "active")
        assert {name: document[name] for name in fields} == fields
    messages = loaded.document("MSAG", "ZLIB")["messages"]
    assert [(x["text"], x["long_text"]) for x in messages] == [("&1 is late", "Pay."), ("", "")]
    (implementation,) = loaded.document("ENHO/XHB", "ZBADI")["implementations"]
    assert (implementation["implementing_class"], implementation["active"]) == ("ZCL_I", False)
    assert loaded.is_published("ZUI_O4")


def test_server_driven_types(loaded):
    assert loaded.source("APLO", "/LIB/LOG") == LOG
    assert loaded.source("DRTY", "ZFEE") == "define type zfee : abap.int4;"
    ranges = json.loads(loaded.source("NROB", "ZLOAN_ID"))
    assert ranges["header"] == {"description": "Ausleihen", "originalLanguage": "de"}
    assert (ranges["interval"]["percentWarning"], ranges["interval"]["rolling"]) == (12.5, False)
    assert ranges["configuration"] == {"buffering": "mainBuffer", "bufferedNumbers": 0}


def test_text_pools(loaded):
    assert [loaded.text_elements("PROG", "ZLIST", x) for x in ("symbols", "selections")] == [
        "@MaxLength:20\n001=Late",
        "P_DAYS=Days\n\n@DDICReference\nP_ISBN=.",
    ]
    headings = loaded.text_elements("PROG", "ZLIST", "headings")
    assert headings == "listHeader=Loans\ncolumnHeader_2=Due"
    assert loaded.text_elements("FUGR", "ZG") == "@MaxLength:2\nA01=Hi"


async def test_attributes_are_served(loaded):
    expected = {
        "programs/programs/zlist": 'fixPointArithmetic="false"',
        "ddic/domains/zisbn": 'masterLanguage="DE"',
        "ddic/drty/sources/zfee": 'description="Bücher"',
        "functions/groups/zg": 'fixPointArithmetic="true"',
        "functions/groups/zg/fmodules/z_r": 'processingType="rfc"',
        "functions/groups/zg/fmodules/z_u": 'updateTaskKind="immediateStartNoRestart"',
        "xslt/transformations/zsheet": 'transformationType="SimpleTransformation"',
    }
    logon = {"Authorization": encode_basic_auth(loaded.user, loaded.password)}
    async with loaded, ClientSession(headers=logon) as http:
        for path, attribute in expected.items():
            reply = await http.get(f"{loaded.url}/sap/bc/adt/{path}")
            assert attribute in await reply.text()


async def test_translations_are_read_in_their_language(loaded):
    async with loaded:
        logon = {"url": loaded.url, "user": loaded.user, "password": loaded.password}
        async with connect(SystemConfig(**logon, language="FR")) as sap:
            assert (await sap.documents.data_element("ZA_ISBN")).long_label == "Taille"
            assert "Tôt" in str((await sap.documents.domain("ZISBN")).fixed_values)
            assert "En retard" in str((await sap.documents.message_class("ZLIB")).messages)
            texts = await sap.documents.text_elements("PROG", "ZLIST")
            assert [each.text for each in texts.symbols] == ["Tard"]


async def test_sql_follows_includes_appends_and_data_elements(loaded):
    loaded.add_rows("ZLOAN", [{"isbn": 3, "fee": "1.50", "note_a": "Torn", "zz_days": 7}])
    async with loaded:
        logon = {"url": loaded.url, "user": loaded.user, "password": loaded.password}
        async with connect(SystemConfig(**logon, policy=Policy.permissive())) as sap:
            table = await sap.data.preview("ZLOAN")
            assert [each.name for each in table.columns] == [
                *("CLIENT", "ISBN", "FEE", "CUR", "NOTE_A", "ZZ_DAYS")
            ]
            assert list(map(str, table.rows[0].values())) == [
                "100",
                "0000000000003",
                "1.50",
                "",
                "Torn",
                "7",
            ]
            assert "Early" in str(await sap.data.value_help(domain="ZISBN", language="DE"))
            packages = await sap.data.query("SELECT dlvunit FROM tdevc WHERE devclass = '$LIB'")
            assert packages.rows[0]["DLVUNIT"] == "LOCAL"
