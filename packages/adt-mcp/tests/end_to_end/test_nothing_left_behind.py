"""Rejected passwords and the sessions of killed processes, with real processes."""

import asyncio
import json
import os
import sys

import pytest

import adt_core
from adt_core import errors
from adt_core._gate.files import confined
from adt_core.config import Storage

ORDER = ("CLAS", "ZCL_ORDER")
READ = ("call", "SAPRead", "type=CLAS", "name=ZCL_ORDER")
HOLD_A_LOCK = """
import asyncio, adt_core
async def main():
    async with adt_core.connect() as sap:
        await sap.objects.lock("CLAS", "ZCL_ORDER")
        print("locked", flush=True)
        await asyncio.sleep(60)
asyncio.run(main())
"""


@pytest.fixture
def state(tmp_path):
    return tmp_path / "home" / "state"


@pytest.fixture
async def start(sim):
    """Starts Python with the variables for `sim`, and kills what is left at the end."""
    started = []

    async def run(*arguments, **variables):
        own = {"SAP_URL": sim.url, "SAP_USER": sim.user, "SAP_PASSWORD": sim.password}
        environment = os.environ | own | {"SAP_ALLOW_WRITES": "true"} | variables
        started.append(
            await asyncio.create_subprocess_exec(
                sys.executable,
                *arguments,
                env={name: value for name, value in environment.items() if value},
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
            )
        )
        return started[-1]

    yield run
    for process in started:
        if process.returncode is None:
            await kill(process)


async def kill(process):
    process.kill()
    await process.wait()


@pytest.fixture
def command(start):
    async def run(*arguments, **variables):
        process = await start("-m", "adt_mcp", *arguments, **variables)
        output, _ = await process.communicate()
        return process.returncode, output.decode()

    return run


@pytest.fixture
def holder(start):
    async def run(**variables):
        process = await start("-c", HOLD_A_LOCK, **variables)
        assert (await process.stdout.readline()).strip() == b"locked"
        return process

    return run


async def test_processes_that_start_together_spend_one_attempt(sim, command, state, is_private):
    sim.on("GET", "*/core/discovery").delay(1)
    runs = await asyncio.gather(*(command(*READ, SAP_PASSWORD="Wr0ng-one") for _ in range(5)))
    assert all(code and "not sent again" in output for code, output in runs)
    assert sim.failed_logons == 1
    [record] = (state / "rejected").glob("*.json")
    assert (json.loads(record.read_text())["version"], "Wr0ng" in record.read_text()) == (1, False)
    assert is_private(record)
    assert (await command(*READ))[0] == 0
    assert not record.exists()


async def test_doctor_retries_for_an_unlocked_user_and_a_running_client_follows(
    sim, connect, command
):
    sim.set_password(sim.user, "Stands in for a lock")
    sap = connect()
    with pytest.raises(errors.LogonFailed, match="adt-mcp doctor"):
        await sap.objects.read(*ORDER)
    sim.set_password(sim.user, sim.password)
    with pytest.raises(errors.LogonFailed):
        await sap.objects.read(*ORDER)
    assert (await command("doctor"))[0] == 0
    assert (await sap.objects.read(*ORDER)).text


@pytest.mark.parametrize("retry", ["refresh", "verify", "login"])
async def test_retries_do_not_add_up_to_a_lock(sim, connect, retry):
    sim.set_password(sim.user, "Another")
    for _ in range(8):
        with pytest.raises(errors.LogonFailed) as caught:
            await getattr(connect().logon, retry)()
    assert (sim.failed_logons, "--forget" in caught.value.hint) == (2, True)
    sim.set_password(sim.user, sim.password)
    assert await connect().logon.forget()
    assert (await connect().objects.read(*ORDER)).text


async def test_two_wrong_passwords_do_not_displace_each_other(sim, connect):
    for password in ("one", "two") * 4:
        with pytest.raises(errors.LogonFailed):
            await connect(password=password).objects.read(*ORDER)
    assert sim.failed_logons == 2


async def test_verify_does_not_trust_the_old_session(sim, sap):
    assert (await sap.logon.verify()).state == "logged_on"
    sim.set_password(sim.user, "Another")
    with pytest.raises(errors.LogonFailed):
        await sap.logon.verify()
    assert sap.logon.status().state == "failed"


@pytest.mark.parametrize("folder", ["damaged", "unwritable"])
async def test_without_a_usable_record_the_process_still_remembers(sim, connect, state, folder):
    if folder == "damaged":
        with pytest.raises(errors.LogonFailed):
            await connect(password="wrong").objects.read(*ORDER)
        next((state / "rejected").glob("*.json")).write_text("[")
    else:
        state.parent.mkdir()
        state.write_text("A file in the folder's place")
    sap, before = connect(password="wrong"), sim.failed_logons
    for _ in range(3):
        with pytest.raises(errors.LogonFailed):
            await sap.objects.read(*ORDER)
    assert sim.failed_logons == before + 1
    assert (await connect().objects.read(*ORDER)).text


async def test_the_next_start_frees_the_locks_of_a_killed_process(
    sim, holder, command, state, is_private
):
    process = await holder()
    [record] = (state / "sessions").glob("*.json")
    assert sim.password not in record.read_text()
    assert is_private(record)
    with pytest.raises(errors.Refused):
        confined(Storage(file_roots=(state.parent,)), record)

    assert (await command(*READ))[0] == 0
    assert len(sim.locks) == 1  # Its holder lives.
    await kill(process)
    assert (await command(*READ))[0] == 0
    assert (sim.locks, sim.sessions, list((state / "sessions").iterdir())) == ([], [], [])


async def test_a_running_client_frees_them_before_it_locks(sim, holder, connect):
    sap = connect()
    await sap.objects.read(*ORDER)
    await kill(await holder())
    sim.requests.clear()
    await connect().close()
    assert (sim.requests, len(sim.locks)) == ([], 1)
    assert (
        await sap.objects.replace_method("ZCL_ORDER", "total", "result = 1.", overwrite=True)
    ).written


async def test_a_borrowed_session_loses_only_our_context(sim, holder, state, tmp_path):
    file = sim.cookie_file(tmp_path / "cookies.txt")
    await kill(await holder(SAP_COOKIE_FILE=str(file), SAP_PASSWORD="", SAP_USER=""))
    [browser], [record] = sim.sessions, (state / "sessions").glob("*.json")
    assert browser.id not in record.read_text()
    async with adt_core.connect(adt_core.SystemConfig(url=sim.url, cookie_file=file)) as sap:
        await sap.objects.read(*ORDER)
    assert (sim.locks, sim.sessions, record.exists()) == ([], [browser], False)


@pytest.mark.parametrize("logon", ["password", "gateway", "token"])
async def test_a_session_whose_logoff_failed_is_left_to_the_next_client(sim, connect, state, logon):
    options = {"password": "", "bearer_token": sim.issue_token()} if logon == "token" else {}
    sim.set_gateway(*["needs-password"] * (logon == "gateway"))
    first = connect(**options)
    await first.objects.read(*ORDER)
    outage = sim.on("*", "*", times=None).drop()
    await first.close()
    outage.times = 0
    assert len(sim.sessions) == 1
    sim.requests.clear()
    async with connect(**options) as second:
        await second.objects.read(*ORDER)
    assert {each.query["sap-language"] for each in sim.requests} == {"EN"}
    assert all("x-csrf-token" in each.headers for each in sim.requests if each.method == "DELETE")
    assert (sim.sessions, list((state / "sessions").iterdir())) == ([], [])


async def test_another_spelling_of_the_user_is_no_new_password(sim, connect):
    for user in (sim.user, sim.user.lower(), sim.user.title()):
        with pytest.raises(errors.LogonFailed):
            await connect(user=user, password="wrong").objects.read(*ORDER)
    assert sim.failed_logons == 1


LISTEN = """
import asyncio, adt_core
async def main():
    async with adt_core.connect() as sap:
        await sap.debugger.set_breakpoint("CLAS", "ZDEMO_RUN", line=18)
        await sap.debugger.listen()
        print("listening", flush=True)
        await asyncio.sleep(60)
asyncio.run(main())
"""


async def test_the_next_start_removes_the_listener_and_breakpoints_of_a_killed_process(
    sim, start, command, state
):
    process = await start("-c", LISTEN, SAP_ALLOW_DEBUG="true")
    assert b"listening" in await process.stdout.readline()
    assert (await command(*READ, SAP_ALLOW_DEBUG="true"))[0] == 0
    assert (len(sim.breakpoints), len(sim.listeners)) == (1, 1)  # Their owner lives.
    await kill(process)
    assert (await command(*READ, SAP_ALLOW_DEBUG="true"))[0] == 0
    assert (len(sim.breakpoints), len(sim.listeners)) == (0, 0)
    assert list((state / "debugging").iterdir()) == []


async def test_that_spares_the_breakpoint_of_a_live_session(sim, sap, start, command):
    await sap.debugger.set_breakpoint("CLAS", "ZDEMO_RUN", line=18)
    process = await start(
        "-c", LISTEN.replace("await sap.debugger.listen()", ""), SAP_ALLOW_DEBUG="true"
    )
    assert b"listening" in await process.stdout.readline()
    await kill(process)
    assert (await command(*READ, SAP_ALLOW_DEBUG="true"))[0] == 0
    assert len(sim.breakpoints) == 1
