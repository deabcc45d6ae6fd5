import asyncio
from contextlib import AsyncExitStack

import pytest

from adt_core import Effect, Grant, Policy
from adt_core._session.slots import Slots
from adt_core.errors import Refused


async def settle():
    for _ in range(5):
        await asyncio.sleep(0)


class Bench:
    def __init__(self, size, *owners):
        self.slots, self.inside, self.tasks = Slots(size), [], []
        self.slots.owners.update(owners)

    async def ask(self, owner, count=1, *, is_long=False):
        async def hold():
            async with self.slots.take(owner, is_long=is_long), AsyncExitStack() as stack:
                self.inside.append(owner)
                stack.callback(self.inside.remove, owner)
                await asyncio.Future()

        self.tasks += [asyncio.create_task(hold()) for _ in range(count)]
        await settle()

    async def end(self, *indexes):
        for index in indexes or range(len(self.tasks)):
            self.tasks[index].cancel()
        await settle()


async def test_a_free_slot_goes_to_whoever_has_the_fewest():
    bench = Bench(2, "a", "b")
    await bench.ask("a", 10)
    await bench.ask("b")
    await bench.end(0)
    assert bench.inside == ["a", "b"]
    await bench.end()


@pytest.mark.parametrize(("owners", "taken"), [("a", 8), ("ab", 7), ("abcdefg", 4)])
async def test_long_requests_leave_room_only_if_there_are_others(owners, taken):
    bench = Bench(8, *owners)
    await bench.ask("a", 20, is_long=True)
    assert len(bench.inside) == taken
    await bench.ask("b", 5)
    assert len(bench.inside) == 8
    await bench.end()


async def test_an_activation_passes_a_scan_but_leaves_room_for_reads():
    bench = Bench(8, *"abcdefg")
    await bench.ask("a", 20, is_long=True)
    for owner in "bcd":
        await bench.ask(owner, is_long=True)
    assert bench.inside == list("aaaabc")
    await bench.end()


async def test_no_slot_is_lost_to_a_cancellation():
    bench = Bench(1, "a")
    await bench.ask("a", 3)
    await bench.end(0, 1)
    assert bench.inside == ["a"]
    await bench.end()
    await bench.ask("b", 2)
    assert bench.inside == ["b"]
    bench.slots.resize(2)
    await settle()
    assert bench.inside == ["b", "b"]
    await bench.end()


@pytest.mark.parametrize(
    ("system", "caller", "common"),
    [
        ("*", "$TMP", ("$TMP",)),
        ("$TMP,Z*", "*", ("$TMP", "Z*")),
        ("Z*", "zshop*,Y*", ("zshop*",)),
        ("Z*", "*_TEST", ()),
    ],
)
def test_a_grant_never_widens_the_packages(system, caller, common):
    policy = Grant("x", Effect.WRITE, caller).within(Policy(allowed_packages=system))
    assert policy.allowed_packages == common


def test_a_right_to_transport_needs_the_right_to_write():
    policy = Grant("x", Effect.READ | Effect.TRANSPORT).within(Policy.permissive())
    assert not policy.allows(Effect.TRANSPORT)


async def test_a_second_grant_gives_nothing_back(sap):
    viewer = sap.granted(Grant("vic", Effect.READ)).granted(Grant("root", ~Effect(0)))
    with pytest.raises(Refused, match="caller vic does not have the right write"):
        await viewer.objects.delete("PROG", "ZORDER_REPORT")
