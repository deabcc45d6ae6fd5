"""Loading a folder in abapGit's format."""

import pytest

from adt_core import SystemConfig, connect
from adt_testkit import Simulator


def values(content):
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n<abapGit>\n'
        f'<asx:abap xmlns:asx="http://www.sap.com/abapxml"><asx:values>{content}</asx:values>'
        "</asx:abap></abapGit>\n"
    )


def settings(logic):
    return values(
        f"<DATA><STARTING_FOLDER>/src/</STARTING_FOLDER><FOLDER_LOGIC>{logic}</FOLDER_LOGIC></DATA>"
    )


MODULE = """<item><FUNCNAME>/LIB/LEND</FUNCNAME><SHORT_TEXT>Lend</SHORT_TEXT>
<EXCEPTION_CLASSES>X</EXCEPTION_CLASSES>
<IMPORT>
 <RSIMP><PARAMETER>DAYS</PARAMETER><DEFAULT>'1\\4'</DEFAULT><OPTIONAL>X</OPTIONAL><TYP>I</TYP></RSIMP>
 <RSIMP><PARAMETER>NOTE</PARAMETER><OPTIONAL>X</OPTIONAL><REFERENCE>X</REFERENCE></RSIMP>
</IMPORT>
<CHANGING><RSCHA><PARAMETER>BOOK</PARAMETER><TYP>REF TO ZCL_BOOK</TYP></RSCHA></CHANGING>
<EXPORT><RSEXP><PARAMETER>DUE</PARAMETER><DBFIELD>SY-DATUM</DBFIELD></RSEXP></EXPORT>
<TABLES><RSTBL><PARAMETER>LOG</PARAMETER><DBSTRUCT>BAPIRET2</DBSTRUCT></RSTBL></TABLES>
<EXCEPTION><RSEXC><EXCEPTION>CX_LATE</EXCEPTION></RSEXC></EXCEPTION></item>"""
SIGNED = """\
FUNCTION /lib/lend
  IMPORTING
    VALUE(days) TYPE i DEFAULT '1\\4'
    note TYPE ANY ##ADT_PARAMETER_UNTYPED OPTIONAL
  EXPORTING
    VALUE(due) LIKE sy-datum
  CHANGING
    VALUE(book) TYPE REF TO zcl_book
  TABLES
    log LIKE bapiret2
  RAISING
    cx_late.
*" a remark
  due = days.
ENDFUNCTION."""
GROUP = "src/desk/#lib#loans.fugr"
FILES = {
    ".abapgit.xml": settings("PREFIX"),
    "README.md": "Not part of any package.",
    "src/package.devc.xml": values("<DEVC><CTEXT>Library</CTEXT></DEVC>"),
    "src/zcl_book.clas.abap": 'CLASS zcl_book DEFINITION.\n\n" Größe\nENDCLASS.\n',
    "src/zcl_book.clas.xml": values("<VSEOCLASS><DESCRIPT>Bücher &amp; co</DESCRIPT></VSEOCLASS>"),
    "src/zcl_book.clas.locals_def.abap": "* definitions\n",
    "src/zcl_book.clas.locals_imp.abap": "* implementations\n",
    "src/zcl_book.clas.macros.abap": "* macros\n",
    "src/zcl_book.clas.testclasses.abap": "* testclasses\n",
    "src/#lib#if_item.intf.abap": "INTERFACE /lib/if_item.\nENDINTERFACE.\n",
    "src/zlist.prog.abap": "REPORT zlist.\n",
    "src/zlist.prog.xml": values(
        "<PROGDIR><SUBC>1</SUBC></PROGDIR><TPOOL><item><ID>I</ID><ENTRY>No</ENTRY></item>"
        "<item><ID>R</ID><ENTRY>List</ENTRY></item></TPOOL>"
    ),
    "src/zlist_top.prog.abap": "REPORT zlist.\n",
    "src/zlist_top.prog.xml": values("<PROGDIR><SUBC>I</SUBC></PROGDIR>"),
    f"{GROUP}.xml": values(f"<AREAT>Loans</AREAT><FUNCTIONS>{MODULE}</FUNCTIONS>"),
    f"{GROUP}.#lib#saplloans.abap": "INCLUDE /lib/lloanstop.\n",
    f"{GROUP}.#lib#lloanstop.abap": "FUNCTION-POOL /lib/loans.\n",
    f"{GROUP}.#lib#lend.abap": 'FUNCTION /lib/lend.\n*"----\n*"  IMPORTING\n*"----\n*" a remark\n'
    "  due = days.\nENDFUNCTION.\n",
    "src/desk/rap/zi_book.ddls.asddls": "define view entity zi_book {}\n",
    "src/desk/rap/zi_book.ddls.xml": values("<DDLS><DDTEXT>Books</DDTEXT></DDLS>"),
    "src/desk/rap/zi_book.dcls.asdcls": "define role zi_book {}\n",
    "src/desk/rap/zi_book.dcls.xml": values("<DCLS><DDTEXT>Readers</DDTEXT></DCLS>"),
    "src/desk/rap/zi_book.ddlx.asddlxs": "annotate view zi_book with {}\n",
    "src/desk/rap/zi_book.bdef.asbdef": "managed;\n",
    "src/desk/rap/zui_book.srvd.srvdsrv": "define service zui_book {}\n",
}


@pytest.fixture
def write(tmp_path):
    def write_files(files, spell=str, encode=str.encode):
        for name, text in files.items():
            path = tmp_path / "lib" / spell(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else encode(text))
        return tmp_path / "lib"

    return write_files


def windows(text):
    return text.replace("\n", "\r\n").encode("utf-8-sig")


@pytest.mark.parametrize(("spell", "encode"), [(str, str.encode), (str.upper, windows)])
async def test_everything_reads_back_through_the_sdk(write, spell, encode):
    async with Simulator(sample=False) as sim:
        report = sim.load_abapgit(write(FILES, spell, encode))
        assert report.skipped == {}
        assert report.packages == ["$LIB", "$LIB_DESK", "$LIB_DESK_RAP"]
        seen = {}
        async with connect(SystemConfig(url=sim.url, user=sim.user, password=sim.password)) as sap:
            for kind, name, _, group, files in report.objects:
                info = await sap.objects.info(kind, name, group=group)
                seen[kind, name] = info.package, info.description
                assert info.is_active
                for part, path in files.items():
                    source = await sap.objects.read(kind, name, group=group, include=part)
                    stored = path.read_text("utf-8-sig").rstrip("\n")
                    assert source.text == (SIGNED if kind == "FUNC" else stored)
        for part in ("definitions", "implementations", "macros", "testclasses"):
            assert sim.source("CLAS", "ZCL_BOOK", include=part) == f"* {part}"
    assert seen == {
        ("CLAS", "ZCL_BOOK"): ("$LIB", "Bücher & co"),
        ("INTF", "/LIB/IF_ITEM"): ("$LIB", ""),
        ("PROG", "ZLIST"): ("$LIB", "List"),
        ("INCL", "ZLIST_TOP"): ("$LIB", ""),
        ("FUGR", "/LIB/LOANS"): ("$LIB_DESK", "Loans"),
        ("FUNC", "/LIB/LEND"): ("$LIB_DESK", "Lend"),
        ("INCL", "/LIB/LLOANSTOP"): ("$LIB_DESK", ""),
        ("DDLS", "ZI_BOOK"): ("$LIB_DESK_RAP", "Books"),
        ("DCLS", "ZI_BOOK"): ("$LIB_DESK_RAP", "Readers"),
        ("DDLX", "ZI_BOOK"): ("$LIB_DESK_RAP", ""),
        ("BDEF", "ZI_BOOK"): ("$LIB_DESK_RAP", ""),
        ("SRVD", "ZUI_BOOK"): ("$LIB_DESK_RAP", ""),
    }


@pytest.mark.parametrize(
    ("logic", "top", "expected"),
    [
        ("FULL", "$L", "$L $DESK $RAP"),
        ("full", "zl", "ZL DESK RAP"),
        ("MIXED", "ZL", "ZL ZL_DESK ZL_RAP"),
    ],
)
def test_folder_logic(write, logic, top, expected):
    folder = write(FILES | {".abapgit.xml": settings(logic)})
    assert Simulator().load_abapgit(folder, top).packages == expected.split()


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("src/zbooks.shlp.xml", "", "type SHLP"),
        ("src/zbooks.tabl.xml", "", "not well-formed"),
        ("src/zbooks.tabl.xml", values("<DD01V/>"), "it has no DD02V"),
        ("src/zbooks.tabl.xml", values("<DD02V><TABCLASS>POOL</TABCLASS></DD02V>"), "is POOL"),
        ("src/zisbn.doma.xml", values("<DD01V><LENG>x</LENG></DD01V>"), "LENG is X, not a number"),
        ("src/zlog.aplo.json", '{"header": {"description": null}}', "has no header"),
        ("src/zlog.aplo.json", "{\n,", "line 2"),
        ("src/desk/rap/zi_book.ddls.baseinfo", "{}", "derives"),
        ("src/notes.txt", "", "its name is not"),
        ("src/zcl_book.clas.i18n.de.po", "", "no use"),
        ("src/zold.prog.abap", "* Größe".encode("latin-1"), "not UTF-8"),
        ("src/zcl_book.clas.macros.abap", b"\xff", "not UTF-8"),
        ("src/zcl_book.clas.xml", "<abapGit>", "not well-formed"),
        ("src/zcl_lost.clas.testclasses.abap", "", "main file of CLAS ZCL_LOST"),
        ("src/desk/zcl_book.intf.abap", "", "loaded from src/zcl_book.clas.abap"),
        ("src/zlist copy.prog.abap", "", "not an object name"),
        (f"{GROUP}.z_new.abap", "FUNCTION z_new.\nENDFUNCTION.", "no signature"),
        ("test/zcl_other.clas.abap", "", "outside the starting folder"),
    ],
)
def test_what_is_not_loaded_is_listed(write, name, content, reason):
    report = Simulator().load_abapgit(write(FILES | {name: content}))
    assert list(report.skipped) == [name]
    assert reason in report.skipped[name]
    assert len(report.objects) == 12


def test_a_release_takes_only_its_own_types(write):
    skipped = Simulator(release="750").load_abapgit(write(FILES)).skipped
    assert sorted(skipped.values()) == [f"release 750 has no {x}" for x in ("BDEF", "DDLX", "SRVD")]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "is not a folder"),
        ({".abapgit.xml": "<"}, "not well-formed"),
        ({".abapgit.xml": settings("PREFIX")}, "starting folder /src/"),
        ({".abapgit.xml": settings("ODD")}, "FOLDER_LOGIC is ODD"),
    ],
)
def test_an_unusable_folder_is_refused(write, files, message):
    with pytest.raises(ValueError, match=message):
        Simulator().load_abapgit(write(files))
