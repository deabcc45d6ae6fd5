"""Quick fixes as a real system proposed them."""

import pytest

from adt_core.ops import quickfix
from adt_core.ops.deltas import with_deltas
from adt_core.wire.http import Response

SOURCE = """\
REPORT zmcp_qf_probe1.

CLASS lcl DEFINITION.
  PUBLIC SECTION.
    METHODS run.
ENDCLASS.

CLASS lcl IMPLEMENTATION.
ENDCLASS."""


@pytest.fixture
def reply(captures):
    return lambda name: Response(200, body=(captures / f"quickfix/{name}.xml").read_bytes())


def test_a_proposal_without_user_content(reply):
    [fix] = quickfix.decode_evaluation(4, 6, reply("evaluation-rename"))
    assert (fix.type, fix.name, fix.user_content) == ("rename_quickfix", "Rename 'lv_unused'", "")
    assert quickfix.proposal_path(fix.uri).endswith("/refactoring/quickfixes/qf_rename")
    assert fix.description.startswith("Renames lv_unused and adjusts all occurrences")
    assert "source unit. If lv_unused is also" in fix.description


def test_deltas_in_descending_order(reply):
    deltas = quickfix.decode_deltas(reply("proposal-descending"))
    assert [(str(x.ref), x.column, x.end_column) for x in deltas] == [
        ("PROG ZMCP_QF_PROBE1", 17, 17),
        ("PROG ZMCP_QF_PROBE1", 5, 17),
    ]
    moved = SOURCE.replace("    METHODS", "    \n  PRIVATE SECTION.\n    METHODS")
    assert with_deltas(SOURCE, deltas) == moved


def test_both_ranges_count_in_the_text_that_was_sent(reply):
    fixed = with_deltas(SOURCE, quickfix.decode_deltas(reply("proposal-replace-and-insert")))
    assert fixed.split("\n")[4:] == [
        "    METHODS constructor.",
        "    METHODS run.",
        "ENDCLASS.",
        "",
        "CLASS lcl IMPLEMENTATION.",
        "",
        "  METHOD constructor.",
        "",
        "  ENDMETHOD.",
        "ENDCLASS.",
    ]
