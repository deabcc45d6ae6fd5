import pytest
from attrs import evolve

from adt_core import Decision, Policy
from adt_core.errors import (
    Conflict,
    Declined,
    InvalidInput,
    NotFound,
    OutcomeUnknown,
    Refused,
    SapError,
    TransportError,
    Unsupported,
)
from adt_core.services.transports import queue
from adt_testkit import Simulator

REQUEST, TASK = "DEVK900001", "DEVK900002"
PRICING = ("CLAS", "ZCL_SHOP_PRICING")
STOCK = ("CLAS", "ZCL_SHOP_STOCK")
ORDER = [("CLAS", "ZCL_ORDER"), ("INTF", "ZIF_ORDER"), ("FUGR", "ZORDER_API"), ("TABL", "ZORDERS")]
CTS = "/sap/bc/adt/cts/transportrequests"


def changes(sim):
    sent = (part for request in sim.requests for part in request.parts or [request])
    return [x for x in sent if x.method != "GET" and "/cts/" in x.path and "checks" not in x.path]


def limited(**limits):
    return evolve(Policy.permissive(), **limits)


def statuses(report):
    return {x.name: x.status for x in report.checks if x.reasons}


async def test_from_creation_to_release(sim, sap):
    transports = sap.transports
    made = await transports.create('Größe <&> "x"', package="zshop")
    assert made.notes == ("Its target is QAS.",)
    added = await transports.add_object(made.number.lower(), "class", "zcl_shop_stock")
    assert len(added.done) == 2
    empty = await transports.add_task(made.number)
    request = await transports.get(empty.number)
    assert request.description == 'Größe <&> "x"'
    assert [(x.type, len(x.entries)) for x in request.tasks] == [("S", 1), ("X", 0)]
    with pytest.raises(TransportError, match="recursive=True"):
        await transports.release(made.number)
    assert len((await transports.release(made.number, recursive=True)).done) == 2
    assert [x.number for x in await transports.list(status="R")] == [made.number]
    assert [x.number for x in await transports.list()] == [REQUEST]
    with pytest.raises(TransportError, match="released already"):
        await transports.delete(made.number)


async def test_ways_to_create(sap):
    assert "NO TARGET" in (await sap.transports.create("Local")).notes[0]
    copies = await sap.transports.create("Copies", type="t", target="prd")
    await sap.transports.add_object(copies.number, *PRICING)
    request = await sap.transports.get(copies.number)
    assert (request.type, request.target, len(request.own_entries)) == ("T", "PRD", 1)
    with pytest.raises(SapError, match="The targets are: QAS, PRD"):
        await sap.transports.create("Typo", target="QSA")
    with pytest.raises(InvalidInput, match="has 61"):
        await sap.transports.create("x" * 61)


async def test_a_lost_reply_is_read_back(sim, sap):
    sim.on("POST", "*/cts/transports").drop(after=True)
    assert (await sap.transports.create("Once")).number == "DEVK900003"
    sim.on("POST", "*/newreleasejobs").drop(after=True)
    assert "Reading back" in (await sap.transports.release(TASK)).notes[0]
    assert len(changes(sim)) == 2


def shows_as_running(sim, times):
    running = (
        f'<root><request number="{REQUEST}"><task number="{TASK}" status="O"/></request></root>'
    )
    return lambda: sim.on("GET", f"{CTS}/{TASK}", times=times).status(200, running)


async def test_a_running_release_is_awaited(sim, sap):
    sim.on("POST", "*/newreleasejobs").call(shows_as_running(sim, 2))
    assert (await sap.transports.release(TASK)).done[0].startswith(f"Released task {TASK}")
    assert [x.method for x in sim.requests[-4:]] == ["POST", "GET", "GET", "GET"]
    assert len(changes(sim)) == 1


async def test_a_running_release_that_falls_back_is_a_failure(sim, sap):
    sim.on("POST", "*/newreleasejobs").call(shows_as_running(sim, 1)).status(200, "")
    with pytest.raises(TransportError, match="reading back does not show"):
        await sap.transports.release(TASK)


async def test_a_release_that_runs_on_is_not_called_done(sim, connect):
    sim.on("POST", "*/newreleasejobs").call(shows_as_running(sim, None))
    with pytest.raises(OutcomeUnknown, match="still running"):
        await connect(slow_timeout=1).transports.release(REQUEST, recursive=True)
    assert [x.path for x in changes(sim)] == [f"{CTS}/{TASK}/newreleasejobs"]


@pytest.mark.parametrize("action", ["reassign", "add_task"])
async def test_an_unknown_user_is_refused_before_the_change(sim, sap, action):
    sim.as_user("ANNA")
    work = getattr(sap.transports, action)
    with pytest.raises(NotFound, match=r"(?s)no user ANNE.*Similar: ANNA \(Anna\)"):
        await work(REQUEST, "anne")
    assert not changes(sim)
    sim.on("GET", "*/system/users/ANNA").status(404)
    assert (await work(REQUEST, "anna")).done
    sim.on("GET", "*/system/users*", times=None).status(403)
    with pytest.raises(SapError, match="ANNE does not exist"):
        await work(REQUEST, "anne")


async def test_reassign_remove_and_delete(sim, sap):
    sim.as_user("ANNA")
    await sap.transports.reassign(REQUEST, "anna", recursive=True)
    assert await sap.transports.list() == ()
    assert [x.tasks[0].owner for x in await sap.transports.list("*")] == ["ANNA"]
    with pytest.raises(TransportError, match="Nothing was deleted"):
        await sap.transports.delete(REQUEST, recursive=True)
    sim.as_user("ANNA").delete(*PRICING)
    await sap.transports.remove_object(REQUEST, *PRICING)
    assert len((await sap.transports.delete(REQUEST, recursive=True)).done) == 2
    with pytest.raises(NotFound):
        await sap.transports.get(REQUEST)


async def test_failure_under_200(sim, sap, audit_lines):
    sim.script_release_failure(REQUEST, "No route")
    with pytest.raises(TransportError, match=f"(?s)No route.*Done before.*Released task {TASK}"):
        await sap.transports.release(REQUEST, recursive=True)
    assert "No route" in str(audit_lines()[-2])
    assert not audit_lines()[-1]["ok"]


@pytest.mark.parametrize(
    ("method", "work"),
    [
        ("POST", lambda x: x.release(TASK)),
        ("PUT", lambda x: x.reassign(TASK, "ANNA")),
        ("PUT", lambda x: x.remove_object(TASK, *PRICING)),
        ("PUT", lambda x: x.add_object(TASK, *STOCK)),
    ],
)
async def test_a_200_that_did_nothing(sim, sap, method, work):
    sim.as_user("ANNA")
    sim.on(method, f"{CTS}/*").status(200, "")
    with pytest.raises(TransportError, match="reading back does not show"):
        await work(sap.transports)


async def test_a_colleagues_draft_stops_the_release(sim, sap):
    sim.as_user("ANNA").edit(*PRICING, lambda text: text + "\n* more", activate=False)
    with pytest.raises(TransportError, match=r"ZCL_SHOP_PRICING is inactive \(draft by ANNA\)"):
        await sap.transports.release(REQUEST, recursive=True)
    assert not changes(sim)
    assert statuses(await sap.transports.gate(REQUEST)) == {"inactive objects": "failed"}


async def test_the_allowed_transports_hold_for_every_change(sim, connect):
    transports = connect(limited(allowed_transports=f"DEVK900777,{TASK}")).transports
    for work in (
        lambda: transports.create("New"),
        lambda: transports.release(TASK),
        lambda: transports.delete(TASK),
        lambda: transports.reassign(TASK, "ANNA"),
        lambda: transports.add_task(REQUEST),
        lambda: transports.add_object(TASK, *STOCK),
        lambda: transports.remove_object(TASK, *PRICING),
    ):
        with pytest.raises(Refused, match="SAP_ALLOWED_TRANSPORTS"):
            await work()
    assert not changes(sim)
    assert (await connect(limited(allowed_transports=REQUEST)).transports.release(TASK)).done
    assert (await connect(limited(allowed_transports="DEVK9*")).transports.create("New")).done


async def test_the_allowed_packages_hold_for_entries(sim, connect):
    transports = connect(limited(allowed_packages="$TMP")).transports
    with pytest.raises(Refused, match="ZCL_SHOP_STOCK belongs in package ZSHOP"):
        await transports.add_object(REQUEST, *STOCK)
    with pytest.raises(Refused, match="ZCL_SHOP_PRICING belongs in package ZSHOP"):
        await transports.remove_object(REQUEST, *PRICING)
    with pytest.raises(TransportError, match="local package"):
        await transports.add_object(REQUEST, "CLAS", "ZCL_ORDER")
    assert not changes(sim)


async def test_destructive_changes_are_confirmed(sim, sap):
    asked = []

    async def decline(proposal):
        asked.append(proposal.items[0].kind)
        return Decision([])

    transports = sap.reviewed_by(decline).transports
    empty = (await transports.create("Empty")).number
    sim.requests.clear()
    for work in (
        lambda: transports.release(REQUEST, recursive=True),
        lambda: transports.delete(empty),
        lambda: transports.remove_object(REQUEST, *PRICING),
    ):
        with pytest.raises(Declined):
            await work()
    assert (asked, changes(sim)) == (["release", "delete", "remove_object"], [])


@pytest.mark.parametrize("sim", [{"release": "750"}], indirect=True)
async def test_a_release_without_user_actions(sim, sap):
    for work in (
        lambda: sap.transports.remove_object(REQUEST, *PRICING),
        lambda: sap.transports.add_object(REQUEST, *STOCK),
        lambda: sap.transports.create("Copies", type="T", target="QAS"),
    ):
        with pytest.raises(Unsupported, match="SE09"):
            await work()
    assert not changes(sim)


@pytest.mark.parametrize("sim", [{"release": "750"}, {"release": "816"}], indirect=True)
async def test_history_and_diff(sim, sap):
    sim.as_user("ANNA").edit(*PRICING, lambda text: text + "\n* more")
    history = await sap.transports.history(*PRICING)
    assert [(x.number, x.owner) for x in history.related] == [(REQUEST, "DEVELOPER")]
    found = await sap.transports.diff(REQUEST)
    assert [(x.part, x.line_counts) for x in found.parts] == [("main", (1, 0))]
    assert not found.skipped
    with pytest.raises(NotFound):
        await sap.transports.history("CLAS", "ZCL_NOWHERE")


async def test_diff_spans_all_versions_of_the_request(sim, sap):
    sim.add("PROG", "ZP", "REPORT zp.", "ZSHOP")
    for line in "abc":
        sim.as_user("ANNA").edit("PROG", "ZP", lambda text, line=line: f"{text}\n* {line}")
    number, path = sim.add_transport("Two", objects=[("PROG", "ZP")]), "/programs/programs/zp"
    feed = "".join(
        f'<entry><id>{key}</id><link rel="/transport/request" href="/{carrier}"/>'
        f'<content src="/sap/bc/adt{path}/source/main/versions/1/{key}/content"/></entry>'
        for key, carrier in [("00000", "L"), ("00003", number), ("00002", number), ("00001", "E")]
    )
    sim.on("GET", f"*{path}/source/main/versions").status(200, f"<feed>{feed}</feed>")
    [part] = (await sap.transports.diff(number)).parts
    assert part.diff.endswith(" REPORT zp.\n+* a\n+* b")


async def test_each_request_keeps_its_diff_after_the_release(sim, sap):
    sim.add("PROG", "ZP", "REPORT zp.", "ZSHOP")
    numbers = []
    for lines in ("ab", "c"):
        numbers.append(sim.add_transport(lines, objects=[("PROG", "ZP")]))
        for line in lines:
            sim.as_user("ANNA").edit("PROG", "ZP", lambda text, line=line: f"{text}\n* {line}")
        await sap.transports.release(numbers[-1], recursive=True)
    [first], [second] = [(await sap.transports.diff(number)).parts for number in numbers]
    assert first.diff.endswith(" REPORT zp.\n+* a\n+* b")
    assert second.diff.endswith(" * b\n+* c")
    assert second.before.transport == numbers[0]
    related = (await sap.transports.history("PROG", "ZP")).related
    assert {x.number: x.status for x in related} == dict.fromkeys(numbers, "R")


@pytest.mark.parametrize(
    ("code", "status"), [(["ZCL_SHOP_STOCK"], "passed"), ([], "not applicable")]
)
async def test_the_gate_names_what_atc_is_silent_on(sim, sap, code, status):
    objects = [("DTEL", "BUKRS"), *(("CLAS", name) for name in code)]
    report = await sap.transports.gate(sim.add_transport("Silent", objects=objects))
    (atc,) = (check for check in report.checks if check.name == "ATC")
    assert (atc.status, report.go) == (status, True)
    assert "nothing on DTEL BUKRS" in atc.summary


async def test_gate(sim, sap):
    objects = [*ORDER, ("FUGR", "ZFG")]
    sim.add("FUNC", "Z_F", "FUNCTION z_f.\nENDFUNCTION.", group="ZFG")
    number = sim.add_transport("Order", objects=objects)
    assert statuses(await sap.transports.gate(number)) == {}
    sim.script_unit_tests("CLAS", "ZCL_ORDER", failed={"LTCL_ORDER->SUMS_ITEMS": "Wrong"})
    sim.script_atc("LOOP AT", "Slow", 1)
    sim.script_syntax_error("LOOP AT", "Broken")
    report = await sap.transports.gate(number)
    assert not report.go
    assert statuses(report).keys() == {"syntax", "ATC", "unit tests"}
    assert not changes(sim)


@pytest.mark.parametrize(
    ("path", "check"),
    [
        ("*/checkruns", "syntax"),
        ("*/atc/runs", "ATC"),
        ("*/abapunit/testruns", "unit tests"),
        ("*/inactiveobjects", "objects"),
    ],
)
async def test_a_check_that_could_not_run_is_no_go(sim, sap, path, check):
    number = sim.add_transport("Order", objects=ORDER)
    sim.on("GET" if check == "objects" else "POST", path, times=None).status(403)
    report = await sap.transports.gate(number)
    assert (report.go, statuses(report)) == (False, {check: "not checked"})


async def test_tests_that_cannot_be_read_are_no_go(sim, sap):
    sim.on("GET", "*/zcl_shop_pricing/includes/*", times=None).status(403)
    unread = dict.fromkeys(["dependencies", "unit tests"], "not checked")
    assert statuses(await sap.transports.gate(REQUEST)) == unread
    report = await sap.unit.run(transport=REQUEST)
    assert report.unread
    assert set(report.unread) <= set(report.notes)


async def test_what_cannot_be_checked_is_no_go(sim, sap):
    assert not (await sap.transports.gate(sim.add_transport("Empty"))).go
    await sap.transports.add_object(REQUEST, *STOCK)
    page = "<html><body>Service cannot be reached</body></html>"
    sim.on("GET", "*/zcl_shop_stock", times=None).status(404, page, {"content-type": "text/html"})
    assert statuses(await sap.transports.gate(REQUEST)) == {"objects": "not checked"}
    assert (await sap.transports.gate(REQUEST, allow_skipped=True)).go


async def test_queue(sap, connect):
    await sap.transports.release(REQUEST, recursive=True)
    async with Simulator(sid="OFF", sample=False) as gone:
        dead = gone.url
    async with Simulator(sid="QAS", sample=False) as qas:
        clients = [sap, connect(name="QAS", url=qas.url), connect(Policy(), name="PRD")]
        before = await queue(clients, TASK)
        qas.log_import(REQUEST, 8)
        after = await queue([*clients, connect(name="OFF", url=dead)], REQUEST)
    assert before.number == REQUEST
    assert {x.target: x.state for x in before.stages} == {
        "DEV": "exported",
        "QAS": "in-import-queue",
    }
    assert {x.target: x.state for x in after.stages}["QAS"] == "imported-with-errors"
    assert [x.system for x in after.systems if x.problem] == ["PRD", "OFF"]


@pytest.mark.parametrize("action", ["release", "delete"])
async def test_what_joins_a_request_during_the_review_stops_it(sim, sap, action):
    number = (await sap.transports.create("Shared", package="ZSHOP")).number

    async def accept_late(_proposal):
        await sap.transports.add_object(number, *STOCK)
        sim.requests.clear()
        return Decision([1])

    with pytest.raises(Conflict, match=f"{number} changed during the review"):
        await getattr(sap.reviewed_by(accept_late).transports, action)(number, recursive=True)
    assert not changes(sim)


async def test_a_draft_saved_during_the_review_stops_the_release(sim, sap):
    async def accept_late(_proposal):
        sim.as_user("ANNA").edit(*PRICING, lambda text: text + "\n* more", activate=False)
        return Decision([1])

    with pytest.raises(TransportError, match="draft by ANNA"):
        await sap.reviewed_by(accept_late).transports.release(REQUEST, recursive=True)
    assert not changes(sim)


@pytest.mark.parametrize("alias", ["FIRSTNAME.LASTNAME", "SHORT"])
async def test_a_logon_alias_is_not_taken_for_the_user(sim, connect, alias):
    sim.add_alias(alias)
    transports = connect(user=alias).transports
    assert [x.number for x in await transports.list()] == [REQUEST]
    if len(alias) > 12:
        assert "for DEVELOPER" in (await transports.add_task(REQUEST)).done[0]


async def test_a_new_request_that_cannot_be_read_is_named(sim, sap):
    sim.on("GET", f"{CTS}/DEVK900003").status(403)
    with pytest.raises(OutcomeUnknown, match="SAP named it DEVK900003"):
        await sap.transports.create("New")


async def test_code_without_tests_never_shows_as_passed(sim, sap):
    report = await sap.transports.gate(REQUEST)
    assert (report.go, report.checks[-1].status) == (True, "not tested")
    report = await sap.transports.gate(REQUEST, require_tests=True)
    assert (report.go, statuses(report)) == (False, {"unit tests": "not tested"})
    number = sim.add_transport("Types", objects=[("TABL", "ZORDERS"), ("INTF", "ZIF_ORDER")])
    report = await sap.transports.gate(number, require_tests=True)
    assert (report.go, report.checks[-1].status) == (True, "not applicable")


async def test_a_test_class_without_a_risk_level_is_no_go(sim, sap):
    tests = "CLASS ltc DEFINITION FOR TESTING.\nMETHODS m FOR TESTING.\nENDCLASS."
    sim.add("CLAS", "ZCL_T", includes={"testclasses": tests})
    number = sim.add_transport("Both", objects=[("CLAS", "ZCL_T"), ("CLAS", "ZCL_ORDER")])
    assert statuses(await sap.transports.gate(number))["unit tests"] == "not checked"


async def test_a_diff_leaves_out_what_the_request_did_not_touch(sim, sap):
    for name in ("Z_A", "Z_B"):
        sim.add("FUNC", name, f"FUNCTION {name}.\nENDFUNCTION.", "ZSHOP", group="ZFG")
    sim.add("INCL", "LSVIMDAT", "* SAP's own", "ZSHOP", group="ZFG")
    number = sim.add_transport("Group", objects=[("FUGR", "ZFG")])
    path = "/sap/bc/adt/functions/groups/zfg/fmodules/z_b/source/main/versions"
    unmarked = f'<feed><entry><id>00000</id><content src="{path}/1/00000/content"/></entry></feed>'
    sim.on("GET", path).status(200, unmarked)
    found = await sap.transports.diff(number)
    assert {x.ref.name for x in found.parts} == {"ZFG", "Z_A"}


async def test_a_task_type_in_another_language(sim, sap):
    number = (await sap.transports.create("Neu")).number
    task = '<task number="DEVK900004" owner="DEVELOPER" type="Unklassifiziert" status="D"/>'
    german = f'<root><request number="{number}" type="K" status="D">{task}</request></root>'
    sim.on("GET", f"{CTS}/{number}").status(200, german)
    assert len((await sap.transports.add_object(number, *STOCK)).done) == 2
