"""Two chats of one caller and a colleague edit one class, in seeded random order.

Each line that somebody writes has a word of its own. A write may remove only the words that its
chat had before it and dropped on purpose, and add only its new one. A refusal shows what the chat
lacks, and its hash always leads on.
"""

import random
import re

import pytest

from adt_core import errors

CLASS = ("CLAS", "ZCL_M")
SOURCE = "\n".join(
    [
        "CLASS zcl_m DEFINITION PUBLIC.\n  PUBLIC SECTION.\n    METHODS: a, b, c.\nENDCLASS.",
        "CLASS zcl_m IMPLEMENTATION.",
        *(f"  METHOD {name}.\n    WRITE 'w{name}'.\n  ENDMETHOD." for name in "abc"),
        "ENDCLASS.",
    ]
)


def words(text):
    return set(re.findall(r"'(w\w+)'", text))


def block(text, method):
    return re.search(rf"(?s)  METHOD {method}\..*?ENDMETHOD\.", text)[0]


def edited(chance, text, method, word):
    """A line is added, changed or deleted, or the whole body is written anew."""
    head, *body, end = block(text, method).split("\n")
    at, line = chance.randrange(len(body)), f"    WRITE '{word}'."
    match chance.choice(["add", "add", "change", "delete", "rewrite"]):
        case "change":
            body[at] = line
        case "delete" if len(body) > 1:
            del body[at]
        case "rewrite":
            body = [line]
        case _:
            body.insert(at + chance.randrange(2), line)
    return text.replace(block(text, method), "\n".join([head, *body, end]))


class Chat:
    """Like a model, it knows only what the answers told it."""

    def __init__(self, sap, sim, chance):
        self.sap, self.sim, self.chance = sap, sim, chance
        self.text = self.hash = None

    async def read(self):
        version = self.chance.choice(["active", "auto"])
        self.text, self.hash = (await self.sap.objects.read(*CLASS, version=version)).text, None

    async def read_method(self, method):
        excerpt = await self.sap.objects.read_method(CLASS[1], method, version="auto")
        self.text = self.text.replace(block(self.text, method), excerpt.text)

    async def change(self, method, word, *, is_whole):
        """Whether it was written at the first attempt."""
        try:
            await self._send(method, word, is_whole, self.chance.choice([None, self.hash]))
        except errors.Conflict as error:
            refusal = error
        else:
            return True
        now = self.sim.source(*CLASS)
        shown = now if is_whole else block(now, method)
        assert words(shown) - words(self.text) <= words(str(refusal))
        if self.chance.random() < 0.6:
            self.text = now if is_whole else self.text.replace(block(self.text, method), shown)
            await self._send(method, word, is_whole, re.search(r'"(\w+)"', refusal.hint)[1])
        return False

    async def _send(self, method, word, is_whole, digest):
        objects, before = self.sap.objects, self.sim.source(*CLASS)
        wanted = edited(self.chance, self.text, method, word)
        result = await (
            objects.update(*CLASS, wanted, expected_hash=digest)
            if is_whole
            else objects.replace_method(
                CLASS[1], method, block(wanted, method), expected_hash=digest
            )
        )
        dropped, added = words(self.text) - words(wanted), words(wanted) - words(self.text)
        assert words(self.sim.source(*CLASS)) == words(before) - dropped | added
        self.text, self.hash = wanted, result.parts[0].hash


@pytest.mark.usefixtures("as_chats")
@pytest.mark.parametrize("seed", range(12))
async def test_no_line_of_another_is_lost(sim, connect, seed):
    chance, written = random.Random(seed), 0
    sim.add(*CLASS, SOURCE)
    chats = [Chat(connect(check_before_write=False), sim, chance) for _ in range(2)]
    for chat in chats:
        await chat.read()
    for word in (f"w{number}" for number in range(40)):
        chat, method = chance.choice(chats), chance.choice("abc")
        match chance.choice(["read", "read method", "update", "method", "method", "anna"]):
            case "anna":
                text = edited(chance, sim.source(*CLASS), method, word)
                sim.as_user("ANNA").edit(*CLASS, text, activate=chance.random() < 0.5)
            case "read":
                await chat.read()
            case "read method":
                await chat.read_method(method)
            case step:
                written += await chat.change(method, word, is_whole=step == "update")
    assert written >= 3
