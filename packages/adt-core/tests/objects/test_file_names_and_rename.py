"""abapGit's file names, and renaming by token."""

import pytest

from adt_core import ObjectRef
from adt_core.abap.rename import rename_abap, rename_cds
from adt_core.objects.file_names import parse, source_file_name

NAMES = {"ZA": "ZA_2", "/N/B": "/N/B_2"}


@pytest.mark.parametrize(
    ("name", "ref", "part"),
    [
        ("#ns#cl_x.clas.locals_imp.abap", ObjectRef("CLAS", "/NS/CL_X"), "implementations"),
        ("#ns#g.fugr.#ns#saplg.abap", ObjectRef("FUGR", "/NS/G"), "main"),
        ("zg.fugr.lzgtop.abap", ObjectRef("FUGR/I", "LZGTOP", "ZG"), "main"),
        ("zg.fugr.z_f.abap", ObjectRef("FUNC", "Z_F", "ZG"), "main"),
        ("zv.ddlx.asddlxs", ObjectRef("DDLX", "ZV"), "main"),
        ("zt.tabl.ddic", ObjectRef("TABL", "ZT"), "main"),
    ],
)
def test_names_go_both_ways(name, ref, part):
    assert source_file_name(ref, part) == name
    assert parse(name) == parse(name.upper()) == (ref, part)


@pytest.mark.parametrize("name", ["z.clas.xml", "z (1).clas.abap", "z.clas.old.abap", "z.abap"])
def test_other_files_are_no_sources(name):
    assert parse(name) is None


@pytest.mark.parametrize(
    ("rename", "marked"),
    [
        (rename_abap, 'DATA: x TYPE REF TO za§, y TYPE ZA§-za, z TYPE za_long. " za'),
        (rename_abap, "x = za§=>za( )->za§~za( 'za' ) && |za { /n/b§=>c }| && s-za && <za>."),
        (rename_abap, "CALL FUNCTION 'ZA§'. CREATE OBJECT o TYPE ('ZA§'). MESSAGE e001(za§)."),
        (
            rename_abap,
            "METHOD m BY DATABASE PROCEDURE USING za§.\nselect 'za' from za§;\nENDMETHOD.",
        ),
        (rename_cds, "@A.label: 'ZA' @B: [{name: 'ZA§', by: 'ABAP:/N/B§'}] define view Za§ // za"),
        (rename_cds, "select from za§ { za§.za, 'ZA' as za_x }"),
    ],
)
def test_only_references_are_renamed(rename, marked):
    assert rename(marked.replace("§", ""), NAMES) == marked.replace("§", "_2")


@pytest.mark.parametrize(
    "marked",
    [
        "AUTHORITY-CHECK OBJECT 'X' ID 'ZA' FIELD f. GET PARAMETER ID 'ZA' FIELD f.",
        "SELECT * FROM ('ZA§') WHERE a IN ('ZA') OR b IN ('ZA','B'). ASSIGN ('ZA§=>C') TO <c>.",
        "MESSAGE ID 'ZA§' TYPE 'E'. CONSTANTS: msgid TYPE symsgid VALUE 'ZA§', c VALUE 'ZA'.",
    ],
)
def test_only_literals_that_name_an_object_are_renamed(marked):
    assert rename_abap(marked.replace("§", ""), NAMES) == marked.replace("§", "_2")


@pytest.mark.parametrize(
    ("rename", "marked"),
    [
        (
            rename_abap,
            "DATA: za TYPE za§, t TYPE RANGE OF za§. s = VALUE #( za = CONV za§( za ) ).",
        ),
        (rename_abap, "SELECT za, CAST( b AS za§ ) AS za FROM t WHERE za = 1 INTO @s-za."),
        (rename_cds, "define table t { key za : za§ not null; }"),
        (rename_cds, "select from t { @A.element: 'za' za, cast(t.za as za§) as za }"),
    ],
)
def test_a_field_named_like_its_type_stays(rename, marked):
    assert rename(marked.replace("§", ""), NAMES, {"ZA"}) == marked.replace("§", "_2")
