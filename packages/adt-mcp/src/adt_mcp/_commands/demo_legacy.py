"""Old code for the demo, on which the prompts and skills have something to find.

The objects in SAP's names are stand-ins, and their release states and findings are scripted.
"""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adt_testkit import Simulator

_VARIANT = "ABAP_CLEAN_CORE_DEVELOPMENT"
_MARA = """\
define table mara {
  key mandt : abap.clnt not null;
  key matnr : abap.char(40) not null;
  matkl     : abap.char(9);
}"""
_PRODUCT = """\
define view entity I_Product as select from mara
{
  key matnr as Product,
      matkl as ProductGroup
}"""
_BAPI = "FUNCTION bapi_material_get_detail.\nENDFUNCTION."
_REPORT = """\
REPORT zlegacy_regroup.
PARAMETERS material TYPE c LENGTH 40.
PARAMETERS group TYPE c LENGTH 9.
DATA total TYPE i.
DATA share TYPE i.
IF NEW zcl_legacy_material( )->get( material ) <> group.
  UPDATE mara SET matkl = @group WHERE matnr = @material.
ENDIF.
share = 100 / total."""
_CLASS = """\
CLASS {name} DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    METHODS get IMPORTING material TYPE csequence RETURNING VALUE(result) TYPE string.
ENDCLASS.

CLASS {name} IMPLEMENTATION.
  METHOD get.
    {body}
  ENDMETHOD.
ENDCLASS."""
_BODIES = {
    "zcl_legacy_material": "SELECT SINGLE matkl FROM mara WHERE matnr = @material INTO @result.",
    "zcl_legacy_detail": "CALL FUNCTION 'BAPI_MATERIAL_GET_DETAIL' EXPORTING material = material.",
    "zcl_legacy_product": (
        "SELECT SINGLE productgroup FROM i_product WHERE product = @material INTO @result."
    ),
}
_FINDINGS = (
    ("UPDATE mara", "Change of a table of SAP", 1),
    ("FROM mara", "Read of an internal table of SAP", 2),
    ("'BAPI_", "Call of a classic API", 3),
)


def add_legacy(system: "Simulator") -> None:
    """Add the package ZLEGACY, with one object of each Clean Core level."""
    system.add("TABL", "MARA", _MARA, "MG", description="Materials")
    system.add("DDLS", "I_PRODUCT", _PRODUCT, "MG", description="Product")
    system.add("FUNC", "BAPI_MATERIAL_GET_DETAIL", _BAPI, "MG", group="MATERIALS")
    system.set_api_state("DDLS", "I_PRODUCT", "RELEASED")
    system.set_api_state("TABL", "MARA", "NOT_TO_BE_RELEASED", successor="I_PRODUCT")
    system.add_package("ZLEGACY", description="Material tools")
    system.add("PROG", "ZLEGACY_REGROUP", _REPORT, "ZLEGACY", description="Regroup a material")
    for name, body in _BODIES.items():
        system.add("CLAS", name.upper(), _CLASS.format(name=name, body=body), "ZLEGACY")
    for text, message, priority in _FINDINGS:
        system.script_atc(text, message, priority, check="Usage of APIs", variant=_VARIANT)


def add_dumps(system: "Simulator") -> None:
    """Add two families of short dumps: a frequent one and a single dump."""
    now = datetime.now(UTC)
    for hours, user in ((1, "CLERK1"), (3, "CLERK2"), (5, "CLERK1")):
        system.add_dump(
            "COMPUTE_INT_ZERODIVIDE",
            "PROG",
            "ZLEGACY_REGROUP",
            line=9,
            text="Division by 0 (type I or INT8)",
            exception="CX_SY_ZERODIVIDE",
            user=user,
            time=now - timedelta(hours=hours),
        )
    system.add_dump("TIME_OUT", "CLAS", "ZCL_LEGACY_MATERIAL", 8, time=now - timedelta(hours=2))
