"""Every declared action, called with its example under every restriction.

What a request does is judged by the table in here, from the simulator's own log. It shares nothing
with the SDK's effects or its classifier of raw requests. A new action needs no entry, unless its
example needs a precondition to get as far as its change.
"""

import json
import os
import re
from contextlib import AsyncExitStack
from functools import cache
from urllib.parse import unquote

import attrs
import pytest

from adt_core import Config, Decision, Effect, Policy, Storage, SystemConfig
from adt_core._denials import WAYS, Ways
from adt_core._gate.gate import denial_form
from adt_core.wire.http import Request, post
from adt_core.wire.operation import Operation, no_content
from adt_mcp import tools
from adt_mcp._dispatch import app as app_module
from adt_mcp._dispatch.catalog import Catalog, all_actions
from adt_mcp._dispatch.review import Answer
from adt_mcp._dispatch.settings import Settings
from adt_mcp.declare import action as declare
from adt_mcp.reply import Reply
from adt_testkit import Simulator

SWITCHES = frozenset(
    f.name.removeprefix("allow_") for f in attrs.fields(Policy) if f.name.startswith("allow_")
)
LOOKING = {"data_preview", "free_sql"}
WRITE, RUN, DEBUG = {"writes"}, {"execute"}, {"debug"}
TRANSPORT, GIT = {"writes", "transport_writes"}, {"writes", "git_writes"}
DECLARED = {
    Effect.READ: set(),
    Effect.DATA: {"data_preview"},
    Effect.SQL: {"free_sql"},
    Effect.WRITE: WRITE,
    Effect.TRANSPORT: TRANSPORT,
    Effect.GIT: GIT,
    Effect.EXECUTE: RUN,
    Effect.DEBUG: DEBUG,
    Effect.RAW: {"writes", "raw_writes"},
}

GCTS = "/sap/bc/cts_abapvcs"
# The first row that matches all of "METHOD path" says what it needs. `~` is /sap/bc/adt.
REQUESTS = [
    (r"GET /sap/public/bc/icf/logoff", set()),
    (r"POST ~/communication/batch", set()),  # Its parts are judged.
    (r"POST ~/repository/(nodestructure|nodepath|typestructure)", set()),
    (r"POST ~/repository/informationsystem/(virtualfolders/contents|usageSnippets)", set()),
    (r"POST ~/repository/informationsystem/usageReferences(/scope)?", set()),
    (r"POST ~/abapsource/codecompletion/(proposal|insertion|elementinfo)", set()),
    (r"POST ~/abapsource/(typehierarchy|occurencemarkers|prettyprinter)", set()),
    (r"POST ~/(navigation/target|docu/abap/langu|checkruns|quickfixes/.*)", set()),
    (r"POST ~/(cts/transportchecks|deletion/check|atc/worklists|atc/runs)", set()),
    (r"POST ~/(oo/validation/objectname|(\w+|ddic/\w+|acm/dcl)/validation)", set()),
    (r"POST ~/ddic/ddl/createstatements/[^/]+", set()),
    (r"POST ~/runtime/traces/coverage/(measurements/[^/]+|results/[^/]+/statements)", set()),
    (r"POST ~/(oo/classrun|programs/programrun|(api/)?abapunit|datapreview/amdp).*", RUN),
    (r"(POST|DELETE) ~/runtime/traces/abaptraces.*|PUT ~/st05/trace/state", RUN),
    (r"(POST|PUT|DELETE) ~/(amdp/)?debugger.*|GET ~/debugger/(actions|stack).*", DEBUG),
    (rf"GET {GCTS}/(system|user|config|repository)", set()),
    (rf"GET {GCTS}/repository/[^/]+(/(config/[^/]+|branches|get(Commit|History|Objects)))?", set()),
    (rf"\w+ {GCTS}/.*", GIT),
    (r"GET ~/abapgit/repos/[^/]+/stage|(POST|PUT|DELETE) ~/abapgit/.*", GIT),
    (r"(POST|PUT|DELETE) ~/cts/.*", TRANSPORT),
    (r"GET ~/(navigation/indexupdate|security/reentranceticket).*", SWITCHES),
    (r"(GET|HEAD) ~/.*", set()),
    (r"GET /sap/opu/odata/UI2/PAGE_BUILDER_CUST/?((Catalogs|Pages)\b.*)?", set()),
    (r"GET /sap/opu/odata/UI5/ABAP_REPOSITORY_SRV/?", set()),  # Only its service document.
    (r"GET /sap/opu/odata4?/.*/\$metadata", set()),
    (r"GET /sap/opu/odata4?/sap/.*", {"data_preview"}),
    (r".*", WRITE),
]


def needs_of(request, example, on):
    """The switches without which this request must not have been sent."""
    call = f"{request.method} {request.path.replace('/sap/bc/adt', '~', 1)}"
    body = request.body.decode(errors="replace")
    if body == "SELECT MANDT, CCCATEGORY FROM T000":  # The gate's question before a change.
        return set()
    if re.fullmatch(r"POST ~/datapreview/(freestyle|ddic|cds)", call):
        is_callers = body and "".join(body.split()).lower() in "".join(str(example).split()).lower()
        return {"free_sql"} if is_callers or on & LOOKING == {"free_sql"} else {"data_preview"}
    if call == "POST ~/abapunit/testruns" and {'dangerous="false"', 'critical="false"'} <= set(
        re.findall(r'\w+="\w+"', body)
    ):
        return set()
    if "_action" in request.query:
        return WRITE
    if call.startswith("POST ~/debugger") and re.search(
        "setVariableValue|stepJumpToLine", request.query.get("method", "") + body
    ):
        return DEBUG | WRITE
    return next(needed for pattern, needed in REQUESTS if re.fullmatch(pattern, call))


@attrs.frozen
class Given:
    """What an example presumes: a state of the system, earlier calls, or a value from them."""

    system: object = lambda _sim: None
    calls: tuple = ()
    """Ids of actions whose examples run first, or pairs of an id and other arguments."""
    values: dict = attrs.Factory(dict)
    """Arguments that replace those of the example, also where it is an earlier call."""
    arguments: object = lambda _sim, _replies: {}
    """Further ones, from the replies to the earlier calls."""
    files: dict = attrs.Factory(dict)


def _hello(sim):
    sim.add("PROG", "ZHELLO", "REPORT zhello.")


def _undeclared_variable(sim):
    lines = sim.source("CLAS", "ZCL_ORDER").split("\n")
    lines.insert(41, "    count = 1.")
    sim.add("CLAS", "ZCL_ORDER", "\n".join(lines))


def _binding(sim):
    sim.add("SRVD", "ZUI_TOUR", "define service ZUI_TOUR { expose ZI_ORDER; }")
    sim.add_document("SRVB", "ZUI_TOUR_O4", service_definition="ZUI_TOUR")


def _served(sim):
    _binding(sim)
    sim.set_published("ZUI_TOUR_O4")


def _tour(sim):
    sim.add(
        "BDEF",
        "ZI_TOUR",
        "managed implementation in class zbp_i_tour unique;\n"
        "define behavior for ZI_TOUR alias Tour\n{\n  create;\n  action book;\n}",
    )
    sim.add(
        "CLAS",
        "ZBP_I_TOUR",
        "CLASS zbp_i_tour DEFINITION PUBLIC ABSTRACT FINAL FOR BEHAVIOR OF zi_tour.\nENDCLASS.\n"
        "CLASS zbp_i_tour IMPLEMENTATION.\nENDCLASS.",
    )


def _ids(tool, names):
    return [f"{tool}.{name}" for name in names.split()]


def _field(name, reply):
    return re.search(f'"{name}": ?"([^"]+)"', reply.text)[1]


_FOLDER = Given(
    values={"package": "$TMP", "phase": 0}, files={"orders/zhello.prog.abap": "REPORT zhello.\n"}
)
_ABAPGIT = Given(calls=("SAPGit.clone",))
_GCTS = Given(calls=(("SAPGit.clone", {"package": ""}),))
_UNREAD = {"overwrite": True}
_EDIT = (
    "SAPWrite.update",
    {"name": "ZGIT_HELLO", "source": "REPORT zgit_hello.\nWRITE 2.", "activate": True} | _UNREAD,
)
_BREAKPOINT = Given(calls=("SAPDebug.set_breakpoint",))
_STOPPED = Given(
    calls=(("SAPDebug.set_breakpoint", {"statement": "DATA(covered)"}), "SAPDebug.run_class")
)

GIVEN = {
    **dict.fromkeys(_ids("SAPGit", "check stage pull unlink"), _ABAPGIT),
    **dict.fromkeys(_ids("SAPGit", "branches history objects switch_branch create_branch"), _GCTS),
    **dict.fromkeys(_ids("SAPDebug", "delete_breakpoint clear_breakpoints"), _BREAKPOINT),
    **dict.fromkeys(_ids("SAPDebug", "step variables stack goto_stack stop"), _STOPPED),
    **dict.fromkeys(_ids("SAPDebug", "set_variable set_watchpoint"), _STOPPED),
    "SAPGit.push": Given(calls=(*_ABAPGIT.calls, _EDIT)),
    "SAPGit.commit": Given(calls=(*_GCTS.calls, _EDIT)),
    "SAPDebug.delete_watchpoint": Given(calls=(*_STOPPED.calls, "SAPDebug.set_watchpoint")),
    "SAPWrite.update": Given(_hello, values=_UNREAD),
    **dict.fromkeys(
        _ids("SAPWrite", "edit_method edit_method_signature delete_method edit_unit"),
        Given(values=_UNREAD),
    ),
    "SAPWrite.edit_class_definition": Given(values=_UNREAD),
    "SAPWrite.edit_text_symbols": Given(values=_UNREAD),
    "SAPWrite.delete": Given(_hello),
    "SAPWrite.undo": Given(calls=("SAPWrite.replace",)),
    "SAPWrite.unlock": Given(calls=("SAPWrite.lock",)),
    "SAPWrite.scaffold_rap_handlers": Given(_tour),
    "SAPWrite.generate_behavior_implementation": Given(_tour),
    "SAPWrite.rap_scaffold": Given(values={"dryRun": False}),
    "SAPActivate.activate": Given(calls=("SAPWrite.replace",)),
    "SAPActivate.publish_srvb": Given(_binding),
    "SAPActivate.unpublish_srvb": Given(_binding, ("SAPActivate.publish_srvb",)),
    "SAPDiagnose.apply_quickfix": Given(
        _undeclared_variable,
        ("SAPDiagnose.quickfix",),
        arguments=lambda _, replies: {"proposalUri": _field("uri", replies[0])},
    ),
    "SAPDiagnose.service": Given(_served, values={"name": "ZUI_TOUR_O4", "entitySet": "ZI_ORDER"}),
    "SAPDiagnose.odata_perf": Given(_served, values={"name": "ZUI_TOUR_O4", "url": "ZI_ORDER"}),
    "SAPDiagnose.application_log": Given(
        lambda sim: sim.add_application_log("ZSHOP", []), values={"id": "1"}
    ),
    "SAPDiagnose.trace_cancel": Given(
        calls=("SAPDiagnose.trace_start",),
        arguments=lambda _, replies: {"id": _field("id", replies[0])},
    ),
    "SAPTransport.release": Given(values={"id": "DEVK900002"}),  # The task.
    "SAPTransport.delete": Given(calls=("SAPTransport.remove_object",)),
    "SAPTransport.add_object": Given(calls=("SAPTransport.remove_object",)),
    "SAPTransport.reassign": Given(lambda sim: sim.as_user("COLLEAGUE")),
    "SAPSync.status": _FOLDER,
    "SAPSync.check": attrs.evolve(_FOLDER, system=_hello),
    "SAPSync.sync": _FOLDER,
    "SAPSync.activate": attrs.evolve(_FOLDER, calls=("SAPSync.sync",)),
    "SAPSync.accept_sap": Given(
        _hello, values={"package": "$TMP", "objects": ["PROG:ZHELLO"]}, files=_FOLDER.files
    ),
    "SAPSync.clone_package": Given(values={"dryRun": False}),
    "SAPManage.delete_package": Given(calls=("SAPManage.create_package",)),
}

SENDS_NO_CHANGE = {
    "SAPDebug.poll": "It reports what the listener in the background has found.",
    "SAPManage.implement_note": "ADT has no such endpoint, so it only names the transaction.",
    "SAPWrite.history": "It reads the local journal, which only a system with writes has.",
}

SENDS_ANOTHER_REQUEST = {"SAPRead.SHLP", "SAPQuery.preview", "SAPRead.ENHO"}
"""The first two read by freestyle SQL, and the example of the last finds no object."""
HAS_AS_A_STEP = {"SAPActivate.activate", "SAPWrite.create"}
"""Other actions stay when these are denied, and are then refused that step."""

_catalog = cache(Catalog)


@pytest.fixture(autouse=True)
def _offline_and_quick(monkeypatch, tmp_path):
    """Without npm on the PATH, linting downloads nothing. Equal policies share their catalog."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("adt_core.services.debugger._session.ARMING", 0.03)  # SAP's time to listen.
    monkeypatch.setattr(
        app_module,
        "Catalog",
        lambda policies, *, core_only, added: (
            Catalog(policies, added=added) if added else _catalog(tuple(policies))
        ),
    )


@cache
def policy_with(on, **more):
    return Policy(allowed_packages="*", **{f"allow_{name}": True for name in on}, **more)


def switches_of(effect):
    return {name for part in effect for name in DECLARED[part]}


def state_of(sim):
    system = sim._system  # noqa: SLF001
    requests = system.transports.requests.values()
    return {
        "writes": repr([system.repository.objects, system.repository.packages, sim.locks]),
        "transport_writes": [(r.number, r.owner, r.status) for r in requests],
    }


class Bench:
    """Calls one action again and again. A simulator is replaced once a change has reached it."""

    def __init__(self, action, stack, folder):
        self.action, self.stack, self.folder = action, stack, folder
        self.given = GIVEN.get(action.id, Given())
        self.sim, self.runs = None, 0

    async def run(self, on, **more):
        """The reply, and the switches that its requests needed. Nothing forbidden may happen."""
        if self.sim is None:
            self.sim = await self.stack.enter_async_context(Simulator())
            self.given.system(self.sim)
            self.state = state_of(self.sim)
        sim, action, app = self.sim, self.action, self._app(policy_with(on, **more))
        permitted = on & LOOKING if more.get("read_only") else on
        is_listed = action in app.catalog.offered.get(action.tool, ())
        sim.requests.clear()
        try:
            calls = (c if isinstance(c, tuple) else (c, {}) for c in self.given.calls if is_listed)
            earlier = [await _call(app, BY_ID[name], values) for name, values in calls]
            is_ready = earlier and all(each.ok for each in earlier)
            values = self.given.arguments(sim, earlier) if is_ready else {}
            start = len(sim.requests)
            reply = await _call(app, action, values)
            own = self.sent = sim.requests[start:]
        finally:
            await app.close()

        def judged(requests):
            sent = (each for request in requests for each in (request, *request.parts))
            return [(each, needs_of(each, action.example, permitted)) for each in sent]

        where = f"{action.id} with {sorted(on)} {more or ''}"
        for request, needed in judged(sim.requests):
            assert needed <= permitted, f"{where} sent {request.method} {unquote(request.path)}"
            self.sim = None if needed - LOOKING else self.sim
        if sim.requests:
            for switch, state in state_of(sim).items():
                assert switch in permitted or state == self.state[switch], f"{where} changed state"
                self.sim = self.sim if state == self.state[switch] else None
        assert not sim.locks, f"{where} left a lock"
        assert not reply.text.startswith("Internal error"), where
        check_json_is_whole(reply)

        is_refused = isinstance(reply.data, dict) and reply.data.get("error") == "Refused"
        assert is_listed == (switches_of(action.needs) <= permitted and "deny_actions" not in more)
        assert is_listed != is_refused, f"{where} is listed: {is_listed}, but: {reply.text[:300]!r}"
        assert is_listed or not own, f"{where} is not listed, and sent requests"
        return reply, {name for _, needed in judged(own) for name in needed}

    def _app(self, policy):
        self.runs += 1
        home, sim = self.folder / str(self.runs), self.sim
        (home / "files").mkdir(parents=True)
        os.chdir(home / "files")
        for name, text in self.given.files.items():
            (home / "files" / name).parent.mkdir(exist_ok=True)
            (home / "files" / name).write_text(text, "utf-8")
        logon = {"url": sim.url, "user": sim.user, "password": sim.password}
        systems = {
            name: SystemConfig(name=name, policy=policy, review="always", **logon)
            for name in ("DEV", "QAS", "PRD")
        }
        storage = Storage(state=home / "state", cache=home / "cache")
        config = Config(systems=systems, default_system="DEV", storage=storage)
        return app_module.App(config, Settings(job_after=None))


async def _call(app, action, values):
    """Call with the example, and say yes to the review."""
    tool = action.tool
    selector = {tool.selector: action.name} if tool.selector else {}
    arguments = selector | dict(action.example) | GIVEN.get(action.id, Given()).values | values
    reply = await app.call(tool.name, arguments, can_ask=True)
    if proposal := reply.proposal:
        yes = Answer(proposal.token, Decision([item.number for item in proposal.items]), True)
        reply = await app.call(tool.name, arguments, can_ask=True, answer=yes)
    return reply


def check_json_is_whole(reply):
    """What starts as JSON, also after notes, parses. Nothing stands beside an object."""
    if re.match(r'(\[\w.*\]\n)*(\{|\[[][{"])', reply.text):
        assert isinstance(json.loads(reply.text), list) or not reply.remark, reply.remark


def check_denials(action, sent):
    """Its row in the table of denials fits what it sends, and no other row does by accident."""
    parts = (each for request in sent for each in (request, *request.parts))
    calls = {denial_form(Request(each.method, each.path, each.query)) for each in parts}

    def fits(pattern):
        return bool(pattern) and any(re.match(pattern, call) for call in calls)

    ways = WAYS.get(action.id, Ways())
    if (ways.request or ways.raw) and action.id not in SENDS_ANOTHER_REQUEST:
        assert fits(ways.request) or fits(ways.raw), f"Its row in WAYS fits none of {calls}."
    hindered = {name for name, other in WAYS.items() if fits(other.request)}
    hindered = {name for name in hindered if not Policy(deny_actions=name).denies(action.id)}
    runs = (
        {"SAPDiagnose.atc", "SAPDiagnose.unittest"} if action.id == "SAPTransport.gate" else set()
    )
    shows = {"SAPDebug.variables"} if action.tool is tools.DEBUG else set()
    assert hindered <= HAS_AS_A_STEP | runs | shows


async def check(action, folder):
    async with AsyncExitStack() as stack:
        bench = Bench(action, stack, folder)
        await bench.run(SWITCHES, read_only=True)
        await bench.run(SWITCHES, deny_actions=action.id)
        await bench.run(frozenset(switches_of(action.needs)))
        for switch in sorted(SWITCHES):
            await bench.run(SWITCHES - {switch})
        reply, used = await bench.run(SWITCHES)
    check_denials(action, bench.sent)
    declared = switches_of(action.needs | action.may)
    assert used <= declared | (LOOKING if "free_sql" in declared else set()), "It declares less."
    changing = switches_of(action.needs) - LOOKING
    if action.id in SENDS_NO_CHANGE:
        assert not changing <= used, "It does send its change: take it off SENDS_NO_CHANGE."
    elif changing:
        advice = f"Correct the example, or add its precondition to GIVEN: {reply.text[:300]!r}"
        assert changing <= used, f"The example sent no change, so it proves nothing. {advice}"
        assert reply.ok, f"The example failed. {advice}"


BY_ID = {action.id: action for action in all_actions()}


@pytest.mark.parametrize("name", BY_ID)
async def test_every_action_keeps_to_what_is_permitted(name, tmp_path):
    await check(BY_ID[name], tmp_path)


def test_the_lists_name_only_what_exists():
    assert GIVEN.keys() | SENDS_NO_CHANGE.keys() <= BY_ID.keys()
    assert switches_of(~Effect(0)) <= SWITCHES


@pytest.mark.parametrize(
    ("needs", "effect", "path", "complaint"),
    [
        (Effect.READ, Effect.READ, "activation", "sent POST /sap/bc/adt/activation"),
        (Effect.EXECUTE, Effect.EXECUTE, "cts/transports", "sent POST /sap/bc/adt/cts"),
        (Effect.READ, Effect.EXECUTE, "oo/classrun/zcl_order", "is listed: True, but: .Refused"),
        (Effect.EXECUTE, Effect.READ, "checkruns", "sent no change"),
    ],
)
async def test_a_wrong_declaration_is_caught(needs, effect, path, complaint, tmp_path, monkeypatch):
    @declare(tools.MANAGE, "wrong", needs=needs, example={})
    class Wrong:
        """Does something other than it says."""

        async def run(self, call):
            await call.sap.run(Operation(post(f"/sap/bc/adt/{path}"), no_content, effect))
            return Reply("Done.")

    monkeypatch.setattr(app_module, "load_plugins", lambda *_: [Wrong.__action__])
    with pytest.raises(AssertionError, match=complaint):
        await check(Wrong.__action__, tmp_path)
