"""Small stand-ins, written for this project, for objects that clients expect on every system."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adt_testkit.simulator.api import Simulator

_PACKAGE = "SABP_STANDARD"

_CHARACTERS = """\
CLASS CL_ABAP_CHAR_UTILITIES DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    CONSTANTS horizontal_tab TYPE c LENGTH 1 VALUE %_horizontal_tab.
    CONSTANTS newline TYPE c LENGTH 1 VALUE %_newline.
    CONSTANTS cr_lf TYPE c LENGTH 2 VALUE %_cr_lf.
ENDCLASS.

CLASS CL_ABAP_CHAR_UTILITIES IMPLEMENTATION.
ENDCLASS."""

_CLOCK = """\
REPORT rshowtim.

DATA(stamp) = |{ sy-datum DATE = ISO }| && cl_abap_char_utilities=>horizontal_tab
           && |{ sy-uzeit TIME = ISO }|.
WRITE / stamp."""

_LANGUAGES = """\
@EndUserText.label: 'Language'
define view entity I_Language
  as select from t002
{
  key spras as Language,
      laiso as LanguageISOCode
}"""

_CURRENCIES = """\
@EndUserText.label: 'Currency'
define view entity I_Currency
  as select from tcurc
{
  key waers as Currency,
      isocd as CurrencyISOCode
}"""

_PACKAGES = """\
@AccessControl.authorizationCheck: #CHECK
@EndUserText.label: 'Package'
define view entity I_ABAPPackage
  as select from tdevc
{
  key devclass as ABAPPackage
}"""

_PACKAGE_ACCESS = """\
@MappingRole: true
define role I_ABAPPackage {
  grant select on I_ABAPPackage;
}"""

_TABLES = {
    ("T000", "Clients"): (
        "key mandt : mandt not null",
        "mtext : abap.char(25)",
        "cccategory : abap.char(1)",
        "cccoractiv : abap.char(1)",
    ),
    ("T001", "Company codes"): (
        "key mandt : mandt not null",
        "key bukrs : bukrs not null",
        "butxt : abap.char(25)",
    ),
    ("T002", "Language keys"): ("key spras : abap.lang not null", "laiso : abap.char(2)"),
    ("TCURC", "Currency codes"): (
        "key mandt : mandt not null",
        "key waers : abap.cuky not null",
        "isocd : abap.char(3)",
    ),
    ("TDEVC", "Packages"): ("key devclass : abap.char(30) not null",),
}
_RETURN = (
    "type : abap.char(1)",
    "id : abap.char(20)",
    "number : abap.numc(3)",
    "message : abap.char(220)",
    *(f"message_v{number} : abap.char(50)" for number in range(1, 5)),
)
_DRAFT = "SYCH_BDL_DRAFT_ADMIN_INC"
_DRAFT_FIELDS = (
    "draftentitycreationdatetime : abap.dec(21,7)",
    "draftentitylastchangedatetime : abap.dec(21,7)",
    "draftadministrativedatauuid : abap.raw(16)",
    "draftentityoperationcode : abap.char(1)",
    "hasactiveentity : abap.char(1)",
    "draftfieldchanges : abap.rawstring(0)",
)


def load_standard(simulator: "Simulator") -> None:
    """Add them, in a package of their own."""
    simulator.add_package(_PACKAGE, transportable=True, description="Stand-ins for SAP's objects")
    for name, label, kind, length in [
        ("MANDT", "Client", "CLNT", 3),
        ("BUKRS", "Company code", "CHAR", 4),
    ]:
        simulator.add_document(
            "DOMA", name, _PACKAGE, description=label,
            data_type=kind, length=length, output_length=length,
        )  # fmt: skip
        simulator.add_document(
            "DTEL", name, _PACKAGE, description=label, type_name=name, medium_label=label
        )
    simulator.add_document("TRAN", "SE38", _PACKAGE, description="ABAP Editor")
    sources = [
        ("CLAS", "CL_ABAP_CHAR_UTILITIES", "Control characters", _CHARACTERS),
        ("PROG", "RSHOWTIM", "Show the time", _CLOCK),
        ("DDLS", "I_LANGUAGE", "Language", _LANGUAGES),
        ("DDLS", "I_CURRENCY", "Currency", _CURRENCIES),
        ("DDLS", "I_ABAPPACKAGE", "Package", _PACKAGES),
        ("DCLS", "I_ABAPPACKAGE", "Access to packages", _PACKAGE_ACCESS),
        ("TABL/DS", "BAPIRET2", "Return parameter", _define("structure", "BAPIRET2", _RETURN)),
        ("TABL/DS", _DRAFT, "Draft administration", _define("structure", _DRAFT, _DRAFT_FIELDS)),
        *(("TABL", *named, _define("table", named[0], rows)) for named, rows in _TABLES.items()),
    ]
    for kind, name, description, source in sources:
        simulator.add(kind, name, source, _PACKAGE, description=description)
    simulator.add_rows("TCURC", [{"waers": key, "isocd": key} for key in ("EUR", "USD")])


def _define(kind: str, name: str, fields: tuple[str, ...]) -> str:
    category = ["@AbapCatalog.tableCategory : #TRANSPARENT"] if kind == "table" else []
    rows = (f"  {field};" for field in fields)
    return "\n".join([*category, f"define {kind} {name.lower()} {{", *rows, "}"])
