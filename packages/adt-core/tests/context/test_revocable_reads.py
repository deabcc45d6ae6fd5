"""Which reads count as seen, and so become the base of the next change."""

import pytest

from adt_core import ObjectRef, revocable_reads
from adt_core._context.baseline_store import BaselineStore
from adt_core._context.baselines import Baselines

REF = ObjectRef("PROG", "ZA")


@pytest.fixture
def baselines(tmp_path):
    return Baselines(BaselineStore(tmp_path, "owner"))


def seen(baselines):
    return [each.text for each in baselines.all(REF, "main")]


async def test_calling_the_object_revokes_the_reads_of_its_block_only(baselines):
    baselines.saw(REF, "main", "before")
    with revocable_reads() as revoke, revocable_reads():
        baselines.saw(REF, "main", "within")
    baselines.saw(REF, "main", "after")
    assert seen(baselines) == ["before", "within", "after"]
    revoke()
    assert seen(baselines) == ["before", "after"]


async def test_deferred_reads_count_once_when_confirmed(baselines):
    with revocable_reads(deferred=True) as reads:
        baselines.saw(REF, "main", "text")
    assert seen(baselines) == []
    reads.confirm()
    reads.confirm()
    assert seen(baselines) == ["text"]
    reads.revoke()
    assert seen(baselines) == []


async def test_the_block_that_confirms_can_revoke(baselines):
    with revocable_reads(deferred=True) as first_page:
        baselines.saw(REF, "main", "text")
    with revocable_reads() as last_page:
        first_page.confirm()
    assert seen(baselines) == ["text"]
    last_page.revoke()
    assert seen(baselines) == []


async def test_revoked_reads_cannot_be_confirmed(baselines):
    with revocable_reads(deferred=True) as reads:
        baselines.saw(REF, "main", "text")
    reads.revoke()
    reads.confirm()
    assert seen(baselines) == []


async def test_reads_on_behalf_never_count(baselines):
    with revocable_reads(deferred=True) as reads:
        baselines.unrecorded().saw(REF, "main", "text")
    reads.confirm()
    assert seen(baselines) == []
