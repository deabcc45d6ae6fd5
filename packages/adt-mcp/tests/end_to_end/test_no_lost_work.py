"""A colleague's work survives new processes, restarts and second chats."""

import re

import pytest

REPORT = {"type": "PROG", "name": "ZA"}
ORDER = {"type": "CLAS", "name": "ZCL_ORDER"}
TEXT = "REPORT za.\nWRITE 'a'.\n\nWRITE 'b'."
OURS = {"action": "update", **REPORT, "source": TEXT.replace("'b'", "'ours'")}
BOTH = OURS["source"].replace("'a'", "'hers'")


@pytest.fixture
def anna(sim):
    sim.add("PROG", "ZA", TEXT)
    hers = TEXT.replace("'a'", "'hers'")
    return lambda **options: sim.as_user("ANNA").edit("PROG", "ZA", hers, **options)


@pytest.fixture
def shell(run_command, tmp_path):
    def run(tool, **arguments):
        pairs = (f"{name}={value}" for name, value in arguments.items())
        return run_command("call", tool, *pairs, SAP_FILE_ROOTS=str(tmp_path))

    return run


async def test_each_call_is_a_new_process(shell, sim):
    edit = {"action": "edit_method", **ORDER, "method": "total", "source": "    result = 1."}
    await shell("SAPRead", **ORDER, method="total")
    sim.as_user("ANNA").edit(
        *ORDER.values(), lambda text: text.replace("ENDLOOP.", 'ENDLOOP. " hers'), activate=False
    )
    code, output = await shell("SAPWrite", **edit)
    assert (code, 'ENDLOOP. " hers' in output, "also holds" in output) == (1, True, False), output
    assert "hers" in sim.source(*ORDER.values())

    digest = re.search(r"expectedHash=(\w+)", output)[1]
    code, output = await shell("SAPWrite", **edit, expectedHash=digest)
    assert (code, "replaces the unactivated changes by ANNA" in output) == (0, True)


async def test_a_restart_and_a_second_chats_read(start_server, sim, anna):
    first = await start_server()
    await first.call("SAPRead", **REPORT)
    await first.stop()
    anna()
    second = await start_server()
    assert "'hers'" in (await second.call("SAPRead", **REPORT)).text
    assert "Merged with" in (await second.call("SAPWrite", **OURS)).text
    assert sim.source("PROG", "ZA") == BOTH


@pytest.mark.usefixtures("anna")
async def test_a_second_chats_edit(call, sim):
    await call("SAPRead", **REPORT)
    await call("SAPWrite", action="replace", **REPORT, edits=[{"old": "'a'", "new": "'hers'"}])
    assert "Merged with" in (await call("SAPWrite", **OURS)).text
    assert sim.source("PROG", "ZA") == BOTH


async def test_a_pulled_file_in_another_process(shell, sim, anna, tmp_path):
    await shell("SAPSync", action="pull", folder="work", package="$TMP", objects="PROG:ZA")
    anna()
    (tmp_path / "work" / "za.prog.abap").write_text(OURS["source"])
    code, output = await shell(
        "SAPWrite", action="update", **REPORT, sourceFile="work/za.prog.abap"
    )
    assert (code, sim.source("PROG", "ZA")) == (0, BOTH), output


async def test_her_draft_is_asked_about_before_anything_is_written(server, sim, anna):
    anna(activate=False)
    edit = {"action": "replace", **REPORT, "edits": [{"old": "'b'", "new": "'ours'"}]}
    asked = await server.call("SAPWrite", **edit, activate=True)
    assert "2. activate the draft of PROG ZA by ANNA" in asked.text
    assert "'ours'" not in sim.source("PROG", "ZA")

    token = re.search(r"reviewToken\W+(\w+)", asked.text)[1]
    done = await server.call("SAPWrite", **edit, activate=True, reviewToken=token, accept=[1])
    assert (done.ok, sim.source("PROG", "ZA")) == (False, BOTH)
    assert "by ANNA" in (await server.call("SAPActivate", **REPORT)).text
    assert sim.source("PROG", "ZA", version="active") == TEXT


async def test_what_a_command_printed_counts_as_read(shell, sim, anna):
    await shell("SAPRead", **REPORT)
    anna()
    code, output = await shell("SAPWrite", action="delete", **REPORT)
    assert (code, "changed on SAP since you saw it" in output) == (1, True), output
    code, output = await shell("SAPWrite", **OURS)
    assert (code, sim.source("PROG", "ZA")) == (0, BOTH), output


async def hash_of_read(call, **arguments):
    answer = await call("SAPRead", **arguments, version="auto")
    return re.search(r"expectedHash=([\w,]*\w)", answer.remark)[1]


async def test_a_read_gives_a_hash_once_there_are_several_versions(call, sim, anna):
    assert "expectedHash" not in (await call("SAPRead", **REPORT)).remark
    anna()
    digest = await hash_of_read(call, **REPORT)
    ours = {"action": "update", **REPORT, "source": TEXT.replace("'a'", "'ours'")}
    assert "'hers'" in (await call("SAPWrite", **ours)).text
    await call("SAPWrite", **ours, expectedHash=digest)
    assert sim.source("PROG", "ZA") == ours["source"]


async def test_the_hash_of_a_read_stands_for_its_lines_alone(call, sim, anna):
    await call("SAPRead", **REPORT)
    anna()
    await call("SAPRead", **REPORT)
    digest = await hash_of_read(call, **REPORT, startLine=4, endLine=4)
    source = TEXT.replace("'a'", "'ours'")
    await call("SAPWrite", action="update", **REPORT, source=source, expectedHash=digest)
    assert "'hers'" in sim.source("PROG", "ZA")


async def test_the_hash_of_a_read_is_passed_on_by_small_edits(call, sim):
    await call("SAPRead", **ORDER)
    sim.as_user("ANNA").edit(*ORDER.values(), lambda x: x.replace("ENDLOOP.", 'ENDLOOP. " hers'))
    digest = await hash_of_read(call, **ORDER)
    edits = [{"old": "* 5 /", "new": "* 6 /"}]
    answer = await call("SAPWrite", action="replace", **ORDER, edits=edits, expectedHash=digest)
    digest = re.search(r"hash (\w+)", answer.text)[1]
    edit = {"action": "edit_method", **ORDER, "method": "total", "source": "    result = 1."}
    await call("SAPWrite", **edit, expectedHash=digest)
    assert "    result = 1." in sim.source(*ORDER.values())


async def test_a_deletion_takes_the_hash_of_a_read(call, sim, anna):
    await call("SAPRead", **REPORT)
    anna()
    digest = await hash_of_read(call, **REPORT)
    answer = await call("SAPWrite", action="delete", **REPORT, expectedHash=digest)
    assert answer.text.startswith("Deleted")


async def test_no_hash_is_named_for_an_outdated_text_or_an_unchanged_one(call, anna):
    await call("SAPRead", **REPORT)
    anna(activate=False)
    await hash_of_read(call, **REPORT)
    answer = await call("SAPRead", **REPORT)
    assert (answer.ok, answer.remark) == (True, "")
    same = await call("SAPWrite", action="update", **REPORT, source=TEXT.replace("'a'", "'hers'"))
    assert (same.ok, "hash" in same.text) == (True, False)


async def test_the_hash_of_another_part_counts_as_none(call, sim):
    await call("SAPRead", **ORDER)
    edits = [{"old": "CLASS ltcl_order DEFINITION", "new": "* Ours\nCLASS ltcl_order DEFINITION"}]
    answer = await call("SAPWrite", action="replace", **ORDER, include="testclasses", edits=edits)
    given = {"expectedHash": re.search(r"hash (\w+)", answer.text)[1], **ORDER}
    assert (
        await call("SAPWrite", action="edit_method", method="total", source="RETURN.", **given)
    ).ok
    assert (await call("SAPWrite", action="delete", **given)).ok
    assert not sim.exists(*ORDER.values())


@pytest.mark.usefixtures("anna")
async def test_a_chat_drops_its_own_line_beside_another_edit(call, sim):
    await call("SAPRead", **REPORT)
    await call("SAPWrite", action="update", **REPORT, source=TEXT.replace("za.", "za.\nBREAK me."))
    await call("SAPWrite", **OURS, expectedHash=await hash_of_read(call, **REPORT))
    assert sim.source("PROG", "ZA") == OURS["source"]
