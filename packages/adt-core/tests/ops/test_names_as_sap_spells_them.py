"""Names and types in the text search and the UI5 file store."""

import pytest

from adt_core.ops import filestore

TEXT_SEARCH = "*/informationsystem/textsearch"
REPLY = """<textSearchResult><textSearchObject
  uri="/proxy?content=objectName%3AZCL_X%3D%3D%3D%3DCP%2CobjectType%3ACLAS">
  <adtMainObject type="CLAS/OC"/><textLines><textLine uri="/proxy?content=position%3A7">
  <content>x</content></textLine></textLines></textSearchObject></textSearchResult>"""


@pytest.mark.parametrize(
    ("given", "sent"), [("class", "CLAS"), ("INCL", "PROG"), ("XSLT/VT", "XSLT")]
)
async def test_the_text_search_takes_short_types_and_names_pools(sim, sap, given, sent):
    """The reply is constructed: no recording of one exists."""
    sim.on("GET", TEXT_SEARCH, query={"objectType": sent}).status(200, REPLY)
    assert [hit.name for hit in (await sap.search.text("x", type=given)).hits] == ["ZCL_X"]


@pytest.mark.parametrize(
    ("application", "path", "sent"),
    [
        ("zapp/View/Main.xml", "", "ZAPP%2FView%2FMain.xml"),
        ("/ui2/ushell/View", "Main.xml", "%2FUI2%2FUSHELL%2FView%2FMain.xml"),
        ("/ui2/ushell", "", "%2FUI2%2FUSHELL"),
    ],
)
def test_a_path_after_an_application_keeps_its_letter_case(application, path, sent):
    assert filestore.content(application, path).request.path.endswith(f"/objects/{sent}/content")
