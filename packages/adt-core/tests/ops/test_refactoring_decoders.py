"""No reply is among the recordings. These are written in the shapes that live clients report."""

import pytest

from adt_core.errors import UnexpectedReply
from adt_core.ops import refactoring
from adt_core.wire.http import Response

SPACE = "http://www.sap.com/adt/refactoring/"
URI = "/sap/bc/adt/oo/classes/%2fa%2fcl_x/includes/testclasses"


def reply(uri=URI):
    body = f"""<r:renameRefactoring xmlns:r="{SPACE}renamerefactoring">
      <r:oldName>test</r:oldName><r:newName>test</r:newName>
      <g:genericRefactoring xmlns:g="{SPACE}genericrefactoring"><g:affectedObjects>
        <g:affectedObject xmlns:c="http://www.sap.com/adt/core" c:uri="{uri}" c:type="CLAS/I"
            c:name="/A/CL_X=======================CCAU">
          <g:textReplaceDeltas><g:textReplaceDelta>
            <g:rangeFragment>#start=14,8;end=14,12</g:rangeFragment><g:contentOld/><g:contentNew/>
          </g:textReplaceDelta></g:textReplaceDeltas>
          <g:userContent>&lt;opaque/&gt;</g:userContent>
        </g:affectedObject>
      </g:affectedObjects><g:transport/><g:unknown>kept</g:unknown></g:genericRefactoring>
    </r:renameRefactoring>"""
    return Response(200, {}, body.encode())


def test_the_source_is_told_by_its_uri_and_the_end_is_exclusive():
    [place] = refactoring.decode_rename(reply()).places
    assert (str(place.ref), place.part) == ("CLAS /A/CL_X", "testclasses")
    assert (place.line, place.column, place.end_column) == (14, 9, 13)


def test_a_preview_sends_the_document_back_with_only_its_fields_set():
    request = refactoring.preview_rename(refactoring.decode_rename(reply()), "next", "K1").request
    expected = reply().body.decode().replace("<r:newName>test", "<r:newName>next")
    for tag, text in {"contentOld": "test", "contentNew": "next", "transport": "K1"}.items():
        expected = expected.replace(f"<g:{tag}/>", f"<g:{tag}>{text}</g:{tag}>")
    assert request.body.decode().partition("?>")[2].split() == expected.split()


def test_a_place_in_something_that_cannot_be_changed_is_never_passed_over():
    with pytest.raises(UnexpectedReply, match="no position in a known source"):
        refactoring.decode_rename(reply("/sap/bc/adt/wdy/components/zx/source/main"))
