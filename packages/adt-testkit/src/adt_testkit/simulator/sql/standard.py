"""A few columns and made-up rows of SAP's own tables, and the rows of the sample application."""

from adt_testkit.simulator.sql.tables import Row, Table

_NAME, _KEY_NAME, _ACTIVE = "char(30)", "key char(30)", "key char(1)"
_LANGUAGE = "key lang domain=SPRAS"
_COUNTRY = "key char(3) element=LAND1 domain=LAND1"

TABLES = {
    "TADIR": Table.of(
        {"pgmid": "key char(4)", "object": "key char(4)", "obj_name": "key char(40)"}
        | {"devclass": _NAME, "author": "char(12)", "srcsystem": "char(10)", "delflag": "char(1)"}
        | {"masterlang": "lang"}
    ),
    "TFDIR": Table.of({"funcname": _KEY_NAME, "pname": "char(40)"}),
    "CVERS": Table.of({"component": _KEY_NAME, "release": "char(10)", "extrelease": "char(10)"}),
    "DD03L": Table.of(
        {"tabname": _KEY_NAME, "fieldname": _KEY_NAME, "as4local": _ACTIVE}
        | {"position": "key numc(4)", "keyflag": "char(1)", "rollname": _NAME, "domname": _NAME}
        | {"checktable": _NAME, "datatype": "char(10)", "leng": "numc(6)", "decimals": "numc(6)"}
    ),
    "DD04L": Table.of(
        {"rollname": _KEY_NAME, "as4local": _ACTIVE, "domname": _NAME},
        [("LAND1", "A", "LAND1"), ("XFELD", "A", "XFELD"), ("INT4", "A", "")],
    ),
    "DD01L": Table.of(
        {"domname": _KEY_NAME, "as4local": _ACTIVE, "entitytab": _NAME},
        [("LAND1", "A", "T005"), ("XFELD", "A", "")],
    ),
    "DD07L": Table.of(
        {"domname": _KEY_NAME, "as4local": _ACTIVE, "valpos": "key numc(4)"}
        | {"domvalue_l": "char(10)", "domvalue_h": "char(10)"},
        [("XFELD", "A", 2, ""), ("XFELD", "A", 1, "X")],
    ),
    "DD07T": Table.of(
        {"domname": _KEY_NAME, "ddlanguage": _LANGUAGE, "as4local": _ACTIVE}
        | {"valpos": "key numc(4)", "ddtext": "char(60)"},
        [("XFELD", "E", "A", 1, "Yes"), ("XFELD", "E", "A", 2, "No"), ("XFELD", "D", "A", 1, "Ja")],
    ),
    "DD30L": Table.of(
        {"shlpname": _KEY_NAME, "as4local": _ACTIVE, "issimple": "char(1)", "selmethod": _NAME}
        | {"texttab": _NAME, "selmexit": _NAME, "dialogtype": "char(1)"},
        [("H_T005", "A", "X", "T005", "T005T", "", "D"), ("ZPLACES", "A", "")],
    ),
    "DD30T": Table.of(
        {"shlpname": _KEY_NAME, "ddlanguage": _LANGUAGE, "as4local": _ACTIVE, "ddtext": "char(60)"},
        [("H_T005", "D", "A", "Länder"), ("H_T005", "E", "A", "Countries")],
    ),
    "DD31S": Table.of(
        {"shlpname": _KEY_NAME, "subshlp": _KEY_NAME, "as4local": _ACTIVE, "shposition": "numc(4)"},
        [("ZPLACES", "H_T005", "A", 1)],
    ),
    "DD32S": Table.of(
        {"shlpname": _KEY_NAME, "fieldname": _KEY_NAME, "as4local": _ACTIVE}
        | {"flposition": "numc(4)", "rollname": _NAME, "shlpinput": "char(1)"}
        | {"shlpoutput": "char(1)", "shlplispos": "numc(2)", "shlpselpos": "numc(2)"}
        | {"defaultval": "char(21)"},
        [
            ("H_T005", "LANDX", "A", 2, "LANDX", "", "", 2, 0),
            ("H_T005", "LAND1", "A", 1, "LAND1", "X", "X", 1, 1),
        ],
    ),
    "DD08L": Table.of(
        {"tabname": _KEY_NAME, "fieldname": _KEY_NAME, "as4local": _ACTIVE}
        | {"checktable": _NAME, "frkart": "char(4)"},
        [("T005T", "LAND1", "A", "T005", "TEXT")],
    ),
    "DD02L": Table.of(
        {"tabname": _KEY_NAME, "as4local": _ACTIVE, "tabclass": "char(8)", "viewref": _NAME}
    ),
    "DD26S": Table.of(
        {"viewname": _KEY_NAME, "as4local": _ACTIVE, "tabname": _KEY_NAME, "tabpos": "key numc(4)"}
    ),
    "DDLDEPENDENCY": Table.of(
        {"ddlname": "key char(40)", "objectname": "key char(40)", "state": _ACTIVE}
        | {"objecttype": "key char(4)"}
    ),
    "T000": Table.of(
        {"mandt": "key char(3)", "mtext": "char(25)", "ort01": "char(25)", "mwaer": "cuky(5)"}
        | {"cccategory": "char(1)", "cccoractiv": "char(1)", "logsys": "char(10)"},
        [("000", "Reference", "Walldorf", "EUR", "S", "2")],
    ),
    "T002": Table.of(
        {"spras": _LANGUAGE, "laiso": "char(2)"}, [("E", "EN"), ("D", "DE"), ("쁩", "VI")]
    ),
    "T005": Table.of(
        {"mandt": "key clnt", "land1": _COUNTRY, "xegld": "char(1) element=XFELD domain=XFELD"},
        [(None, "DE", "X"), (None, "AT", "X"), (None, "TR", "")],
    ),
    "T005T": Table.of(
        {"mandt": "key clnt", "spras": _LANGUAGE, "land1": f"{_COUNTRY} check=T005"}
        | {"landx": "char(15)"},
        [
            (None, "E", "AT", "Austria"),
            (None, "E", "DE", "Germany"),
            (None, "E", "TR", "Türkiye"),
            (None, "D", "AT", "Österreich"),
            (None, "D", "DE", "Deutschland"),
        ],
    ),
    "TSTC": Table.of(
        {"tcode": "key char(20)", "pgmna": "char(40)", "dypno": "numc(4)"},
        [("SE38", "RSABAPPROGRAM", 100), ("ZORDERS", "ZORDER_REPORT", 1000)],
    ),
    "SWOTLV": Table.of(
        {"lobjtype": "key char(10)", "verb": "key char(32)", "verbtype": "char(1)"}
        | {"progname": "char(40)", "formname": _NAME, "descript": "char(40)"},
        [
            ("ZORDER", "DISPLAY", "M", "ZORDER_REPORT", "DISPLAY", "Show the order"),
            ("ZORDER", "NUMBER", "K", "ZORDER_REPORT", "", "Order number"),
        ],
    ),
    "VARID": Table.of(
        {"mandt": "key clnt", "report": "key char(40)", "variant": "key char(14)"}
        | {"protected": "char(1)", "ename": "char(12)", "edat": "dats"}
        | {"aename": "char(12)", "aedat": "dats"},
        [(None, "ZORDER_REPORT", "ACME", "X", "DEVELOPER", "20250422")],
    ),
    "VARIT": Table.of(
        {"mandt": "key clnt", "langu": _LANGUAGE, "report": "key char(40)"}
        | {"variant": "key char(14)", "vtext": _NAME},
        [(None, "E", "ZORDER_REPORT", "ACME", "Orders of ACME")],
    ),
    "USR02": Table.of(
        {"mandt": "key clnt", "bname": "key char(12)", "pwdsaltedhash": "char(255)"},
        [(None, "DEVELOPER", "not a real hash")],
    ),
}

SAMPLE_ROWS: dict[str, list[Row]] = {
    "ZORDERS": [
        {"ORDER_ID": 1, "CUSTOMER": "ACME", "AMOUNT": "1250.00", "ORDERED_ON": "20250422"},
        {"ORDER_ID": 2, "CUSTOMER": "ACME", "AMOUNT": "-19.90", "ORDERED_ON": "20250503"},
        {"ORDER_ID": 3, "CUSTOMER": "O'NEILL", "AMOUNT": "87.45", "ORDERED_ON": "20250617"},
        {"ORDER_ID": 4, "CUSTOMER": "MÜLLER", "AMOUNT": "310.00", "ORDERED_ON": "20250701"},
        {"ORDER_ID": 5},
    ]
}
