"""The gate, the audit log and the log."""

import logging

import attrs
import pytest

import adt_core
from adt_core import Effect, ObjectRef, Operation, Policy, errors
from adt_core.ops import locks
from adt_core.wire.http import get

ORDER = ObjectRef("CLAS", "ZCL_ORDER")
SWITCHES = {
    Effect.DATA: ["allow_data_preview"],
    Effect.SQL: ["allow_free_sql"],
    Effect.WRITE: ["allow_writes"],
    Effect.TRANSPORT: ["allow_writes", "allow_transport_writes"],
    Effect.GIT: ["allow_writes", "allow_git_writes"],
    Effect.EXECUTE: ["allow_execute"],
    Effect.DEBUG: ["allow_debug"],
    Effect.RAW: ["allow_writes", "allow_raw_writes"],
}


def operation(effect, *targets, **more):
    return Operation(get("/sap/bc/adt/core/discovery"), lambda r: r.status, effect, targets, **more)


@pytest.mark.parametrize("effect", [effect for effect in Effect if effect is not Effect.READ])
async def test_each_effect_needs_each_of_its_switches(connect, sim, effect):
    for switch in SWITCHES[effect]:
        sap = connect(attrs.evolve(Policy.permissive(), **{switch: False}))
        with pytest.raises(errors.Refused, match=f"SAP_{switch.upper()}"):
            await sap.run(operation(effect, ORDER))
    assert sim.requests == []
    sap = connect(Policy(**dict.fromkeys(SWITCHES[effect], True)))
    assert await sap.run(operation(effect, ORDER)) == 200


def test_read_only_beats_every_switch_that_changes_or_runs():
    policy = attrs.evolve(Policy.permissive(), read_only=True)
    assert [e for e in Effect if policy.allows(e)] == [Effect.READ, Effect.DATA, Effect.SQL]


async def test_a_write_that_names_no_object_is_refused(sap):
    with pytest.raises(errors.Refused, match="no package"):
        await sap.run(operation(Effect.WRITE))


async def test_one_refused_part_stops_the_whole_batch(connect, sim):
    executor = connect(Policy())._ctx.executor  # noqa: SLF001
    with pytest.raises(errors.Refused):
        await executor.batch([operation(Effect.READ), locks.lock(ORDER)])
    assert sim.requests == []


async def test_a_limited_client_cannot_do_more(sap):
    reader = sap.limited_to(Effect.READ)
    assert (await reader.objects.read("CLAS", "ZCL_ORDER")).text
    with pytest.raises(errors.Refused, match="limited to"):
        await reader.objects.delete("CLAS", "ZCL_ORDER")
    with pytest.raises(errors.Refused):
        reader.limited_to(Effect.WRITE)


async def test_the_holding_transport_must_be_allowed(connect, sim):
    sap = connect(Policy(allow_writes=True, allowed_packages="ZSHOP", allowed_transports="DEVK91*"))
    with pytest.raises(errors.Refused, match="DEVK900001 is not in SAP_ALLOWED_TRANSPORTS"):
        await sap.objects.replace_method("ZCL_SHOP_PRICING", "net_price", "RETURN.", overwrite=True)
    assert not any("_action" in request.query for request in sim.requests)


async def test_a_function_module_has_its_groups_package(connect, sim):
    sim.add("FUNC", "Z_FI", "FUNCTION z_fi.\nENDFUNCTION.", "ZFINANCE", group="ZFI")
    sap = connect(Policy(allow_writes=True))
    with pytest.raises(errors.Refused, match="ZFINANCE"):
        await sap.objects.create("FUNC", "Z_NEW", group="ZFI", package="$TMP")
    with pytest.raises(errors.Refused, match="ZFINANCE"):
        await sap.objects.delete("FUNC", "Z_FI")


async def test_changes_are_audited_and_secrets_are_not(sap, sim, audit_lines, caplog):
    caplog.set_level(logging.DEBUG, "adt_core")
    sim.script_syntax_error("RETURN", "Broken")
    await sap.objects.replace_method(
        "ZCL_SHOP_PRICING", "net_price", "RETURN.", check=False, activate=True, overwrite=True
    )
    lines = audit_lines()
    assert [(line["method"], line.get("action"), line["status"], line["ok"]) for line in lines] == [
        ("POST", "LOCK", 200, True),
        ("PUT", None, 200, True),
        ("POST", "UNLOCK", 200, True),
        ("POST", "activate", 200, False),
    ]
    assert (lines[1]["transport"], lines[1]["sapUser"], lines[1]["host"]) == (
        "DEVK900001",
        sim.user,
        sim.url,
    )

    adt_core.log.info("x", password="hunter2", url="http://me:hunter2@h/?lockHandle=hunter2")
    handle = next(r.query["lockHandle"] for r in sim.requests if r.method == "PUT")
    assert "method=PUT" in caplog.text
    for secret in ("hunter2", sim.password, handle):
        assert secret not in caplog.text + str(lines)


@pytest.mark.parametrize("blocked", ["audit.jsonl/x", "journal"])
async def test_no_change_without_audit_log_and_journal(sap, sim, tmp_path, blocked):
    obstacle = tmp_path / "home" / "state" / blocked
    obstacle.parent.mkdir(parents=True)
    obstacle.touch()
    with pytest.raises(errors.StorageError):
        await sap.objects.replace_method("ZCL_ORDER", "total", "RETURN.", overwrite=True)
    assert (sim.is_active("CLAS", "ZCL_ORDER"), sim.locks) == (True, [])


async def test_a_batch_with_a_change_is_sent_singly_and_in_order(sap, sim):
    ops = [operation(Effect.READ), operation(Effect.EXECUTE), operation(Effect.READ)]
    ops = [
        attrs.evolve(op, request=attrs.evolve(op.request, query={"n": str(n)}))
        for n, op in enumerate(ops)
    ]
    results = await sap._ctx.executor.batch(ops)  # noqa: SLF001
    assert [results[op] for op in ops] == [200, 200, 200]
    assert [r.query["n"] for r in sim.requests if "n" in r.query] == ["0", "1", "2"]
    assert not any(r.path.endswith("/batch") for r in sim.requests)


async def test_no_call_of_the_debugger_reaches_another_user(connect, sim):
    sap = connect(Policy(allow_debug=True))
    debugger = sap.debugger
    for name, place in (
        ("set_breakpoint", {"type": "CLAS", "name": "ZDEMO_RUN", "line": 18}),
        ("listen", {}),
    ):
        with pytest.raises(errors.Refused, match="requests of ANNA needs SAP_ALLOW_DEBUG_OTHER"):
            await getattr(debugger, name)(**place, user="anna")
    listeners = get("/sap/bc/adt/debugger/listeners", {"requestUser": "ANNA"})
    with pytest.raises(errors.Refused, match="ANNA"):
        await sap.run(Operation(listeners, lambda r: r.status, Effect.DEBUG))
    assert not any("debugger" in request.path for request in sim.requests)
    await debugger.set_breakpoint("CLAS", "ZDEMO_RUN", line=18)


async def test_a_git_operation_needs_every_package_below_its_own(connect, sim):
    sim.add_package("$GIT")
    sim.add_package("$OTHER", parent="$GIT")
    pull = operation(Effect.GIT, package="$GIT")
    switches = {"allow_writes": True, "allow_git_writes": True}
    with pytest.raises(
        errors.Refused, match=r"a part of the repository belongs in package \$OTHER"
    ):
        await connect(Policy(allowed_packages="$GIT", **switches)).run(pull)
    assert await connect(Policy(allowed_packages="$GIT,$OTHER", **switches)).run(pull) == 200
