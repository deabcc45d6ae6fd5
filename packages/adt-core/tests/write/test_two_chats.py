"""Two chats of one caller and a colleague edit one class, in seeded random order.

Each line that somebody writes has a word of its own. A write may remove only the words that its
chat had before it and dropped on purpose; any other loss has to be named in the answer. A text that
was refused loses nothing when it is sent again.
"""

import itertools
import random
import re
from contextlib import suppress
from functools import partial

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


async def play(seed, sim, connect):
    """How many writes were made, refused, and made with a named loss."""
    chance, counts = random.Random(seed), {"written": 0, "refused": 0, "named": 0}
    new_words = (f"w{number}" for number in itertools.count())
    sim.add(*CLASS, SOURCE)
    sap = connect(check_before_write=False)
    texts = [(await sap.objects.read(*CLASS)).text for _ in range(2)]
    for _ in range(40):
        chat, method, word = chance.randrange(2), chance.choice("abc"), next(new_words)
        step = chance.choice(
            ["read", "read method", "update", "method", "method", "anna", "restart"]
        )
        known, before = texts[chat], sim.source(*CLASS)
        if step == "restart":
            sap = connect(check_before_write=False)
        elif step == "anna":
            text = edited(chance, before, method, word)
            sim.as_user("ANNA").edit(*CLASS, text, activate=chance.random() < 0.5)
        elif step == "read":
            version = chance.choice(["active", "auto"])
            texts[chat] = (await sap.objects.read(*CLASS, version=version)).text
        elif step == "read method":
            excerpt = await sap.objects.read_method(CLASS[1], method, version="auto")
            texts[chat] = known.replace(block(known, method), excerpt.text)
        else:
            wanted = edited(chance, known, method, word)
            send = (
                partial(sap.objects.update, *CLASS, wanted)
                if step == "update"
                else partial(sap.objects.replace_method, CLASS[1], method, block(wanted, method))
            )
            try:
                result = await send()
            except errors.Conflict:
                counts["refused"] += 1
                assert sim.source(*CLASS) == before
                if chance.random() < 0.3:  # The other chat reads, and this one just tries again.
                    texts[1 - chat] = (await sap.objects.read(*CLASS, version="auto")).text
                    with suppress(errors.Conflict):
                        await send()
                        texts[chat] = wanted
                    assert words(before) - words(sim.source(*CLASS)) <= words(known) - words(wanted)
                if chance.random() < 0.7:
                    texts[chat] = (await sap.objects.read(*CLASS, version="auto")).text
                continue
            texts[chat], after = wanted, words(sim.source(*CLASS))
            lost = words(before) - after - (words(known) - words(wanted))
            assert lost <= words("\n".join(result.notes)), (known, wanted, before)
            assert words(wanted) - words(known) <= after
            counts["named" if lost else "written"] += 1
    return counts


@pytest.mark.parametrize("seed", range(12))
async def test_no_line_of_another_is_lost_in_silence(sim, connect, seed):
    assert (await play(seed, sim, connect))["written"] >= 3
