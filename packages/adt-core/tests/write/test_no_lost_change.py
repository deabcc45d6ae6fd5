"""A state machine over our edits, a second user's edits, undo and faults.

Each change adds a line with a word of its own, so the words in the source tell what survived.
"""

import asyncio
import itertools
import re
import tempfile
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import adt_core
from adt_core import errors
from adt_testkit import Simulator

CLASS = ("CLAS", "ZCL_M")
SOURCE = "\n".join(
    [
        "CLASS zcl_m DEFINITION PUBLIC.\n  PUBLIC SECTION.\n    METHODS: a, b, c.\nENDCLASS.",
        "CLASS zcl_m IMPLEMENTATION.",
        *(f"  METHOD {name}.\n    WRITE '{name}'.\n  ENDMETHOD." for name in "abc"),
        "ENDCLASS.",
    ]
)
REQUESTS = {
    "envelope": ("POST", "*/batch", None),
    "lock": ("POST", "*", {"_action": "LOCK"}),
    "read": ("GET", "*/source/main", None),
    "put": ("PUT", "*", None),
    "unlock": ("POST", "*", {"_action": "UNLOCK"}),
}
FAULTS = {
    "error": lambda fault: fault.status(500),
    "lost request": lambda fault: fault.drop(),
    "lost reply": lambda fault: fault.drop(after=True),
    "expiry": lambda fault: fault.expire_session(),
    "logon page": lambda fault: fault.logon_page(),
}
methods = st.sampled_from("abc")


def with_word(text, method, word):
    return text.replace(f"METHOD {method}.\n", f"METHOD {method}.\n    WRITE '{word}'.\n")


class Editing(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.runner, self.stack = asyncio.Runner(), AsyncExitStack()
        self.sim = self.runner.run(self.stack.enter_async_context(Simulator(sample=False)))
        self.sim.add(*CLASS, SOURCE)
        state = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        config = adt_core.SystemConfig(
            url=self.sim.url,
            user=self.sim.user,
            password=self.sim.password,
            proxy="",
            policy=adt_core.Policy.permissive(),
        )
        self.sap = adt_core.connect(config, storage=adt_core.Storage(state=state))
        self.stack.push_async_callback(self.sap.close)
        self.words = (f"w{number}" for number in itertools.count())
        self.must, self.may, self.undoable = set(), set(), {}
        self.picture = self.attempt(self.sap.objects.read(*CLASS)).text

    def attempt(self, call):
        self.error = None
        try:
            return self.runner.run(call)
        except errors.AdtError as error:
            self.error = error
            return None

    def wrote(self, result, method, word):
        if result and result.ok:
            self.must.add(word)
            self.undoable[result.journal_id] = word
            self.picture = with_word(self.picture, method, word)
        elif isinstance(self.error, errors.OutcomeUnknown):
            self.may.add(word)

    @rule(version=st.sampled_from(["active", "auto"]))
    def read(self, version):
        if source := self.attempt(self.sap.objects.read(*CLASS, version=version)):
            self.picture = source.text

    @rule(method=methods)
    def update_from_what_we_know(self, method):
        word = next(self.words)
        self.wrote(
            self.attempt(self.sap.objects.update(*CLASS, with_word(self.picture, method, word))),
            method,
            word,
        )

    @rule(method=methods, activate=st.booleans())
    def edit_method(self, method, activate):
        word = next(self.words)
        block = re.search(
            rf"  METHOD {method}\..*?ENDMETHOD\.", with_word(self.picture, method, word), re.DOTALL
        )[0]
        result = self.attempt(self.sap.objects.replace_method(CLASS[1], method, block))
        self.wrote(result, method, word)
        if result and activate:
            self.attempt(self.sap.objects.activate(result.ref))

    @rule(method=methods, activate=st.booleans(), moment=st.sampled_from([None, *REQUESTS]))
    def colleague_edits(self, method, activate, moment):
        word = next(self.words)

        def edit():
            with suppress(PermissionError):
                self.sim.as_user("OTHER").edit(
                    *CLASS, lambda text: with_word(text, method, word), activate=activate
                )
                self.must.add(word)

        if moment:
            verb, path, query = REQUESTS[moment]
            self.sim.on(verb, path, query=query).call(edit)
        else:
            edit()

    @precondition(lambda self: self.undoable)
    @rule(data=st.data())
    def undo(self, data):
        ids = list(self.undoable)
        entry = ids[data.draw(st.integers(0, len(ids) - 1))]
        result = self.attempt(self.sap.changes.undo(entry))
        if result and (result.ok or "unknown" in (result.problem or "")):
            word = self.undoable.pop(entry)
            self.must.discard(word)
            self.may |= set() if result.ok else {word}
            while not (source := self.attempt(self.sap.objects.read(*CLASS, version="auto"))):
                pass
            self.picture = source.text

    @rule(request=st.sampled_from(list(REQUESTS)), fault=st.sampled_from(list(FAULTS)))
    def inject(self, request, fault):
        verb, path, query = REQUESTS[request]
        FAULTS[fault](self.sim.on(verb, path, query=query))

    @invariant()
    def nothing_is_lost_or_left(self):
        found = re.findall(r"w\d+", self.sim.source(*CLASS))
        assert self.must <= set(found) <= self.must | self.may
        assert len(found) == len(set(found))
        assert (self.sim.locks, self.sim.contexts) == ([], [])

    def teardown(self):
        self.runner.run(self.stack.aclose())
        self.runner.close()


TestEditing = Editing.TestCase
TestEditing.settings = settings(max_examples=40, stateful_step_count=30)
