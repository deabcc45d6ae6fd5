"""`adt-mcp init`, with a person's answers in place of the terminal."""

import json
import os
import sys
import tomllib
from argparse import Namespace

import mcp
import pytest

from adt_core import load_config
from adt_core.errors import ConfigError, InvalidInput
from adt_mcp._commands import init
from adt_mcp._team.client_entries import client_files, write_entry
from adt_testkit import OAuthServer

ENTRY = {"command": "C:\\Jörg\\python.exe", "args": []}


@pytest.fixture
def answer(monkeypatch, tmp_path, capsys):
    """Runs the command. Each answer is `start of the question=what is typed`, in their order."""
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("SAPLOGON_LSXML_FILE", raising=False)
    monkeypatch.setattr(sys, "stdin", Namespace(isatty=lambda: True))

    async def run(*answers, demo=False, places=()):
        left = list(answers)

        def reply(prompt):
            if not left:
                raise EOFError
            question, _, typed = left.pop(0).partition("=")
            assert prompt.strip().startswith(question)
            return typed

        monkeypatch.setattr("builtins.input", reply)
        monkeypatch.setattr("getpass.getpass", reply)
        assert await init.run(Namespace(config=None, demo=demo, places=places)) == 0
        assert left == []
        return " ".join(capsys.readouterr().out.split())

    return run


def logon(sim, password=None, url=None):
    return (
        *("Logon=", f"URL={url or sim.url}", "Your logon will be sent=y", "Client=", "Language="),
        *(f"User={sim.user}", f"Password={password or sim.password}"),
    )


def stored(tmp_path):
    return [*tmp_path.glob("home/config.toml"), *tmp_path.glob("home/state/secrets/*")]


async def test_from_a_known_system_to_a_client_that_only_reads(answer, sim, tmp_path):
    saved = {"name": "Shop dev", "url": sim.url, "client": sim.client}
    (tmp_path / ".saptools").mkdir()
    (tmp_path / ".saptools/systems.json").write_text(json.dumps({"systems": {"": saved}}))
    output = await answer(
        *(
            "Which one=",
            "A short name=",
            "Logon=",
            "URL=",
            f"Your logon will be sent to {sim.url}=y",
        ),
        *("Client=", "Language=", f"User={sim.user}", f"Password={sim.password}"),
        *("May they also change=", "Client=3", "Write this=y"),
    )
    assert "SAP_BASIS" in output
    file = tmp_path / "home/config.toml"
    table = tomllib.loads(file.read_text())["systems"]["SHOP_DEV"]
    assert table.pop("password").startswith("keyring:")
    assert table == {
        "url": sim.url,
        "client": sim.client,
        "language": "EN",
        "user": sim.user,
        "read_only": True,
    }

    entry = json.loads((tmp_path / ".cursor/mcp.json").read_text())["mcpServers"]["adt"]
    entry["env"]["PYTHON_KEYRING_BACKEND"] = os.environ["PYTHON_KEYRING_BACKEND"]
    (tmp_path / "adt_mcp.py").write_text("raise SystemExit('A file of the open project ran.')")
    async with mcp.Client(mcp.StdioServerParameters(**entry, cwd=tmp_path)) as client:
        read = await client.call_tool("SAPRead", {"type": "CLAS", "name": "ZCL_ORDER"})
        assert "CLASS zcl_order" in read.content[0].text
        assert "SAPWrite" not in [tool.name for tool in (await client.list_tools()).tools]

    assert "has this entry already" in await answer("You have set up SHOP_DEV=", "Client=")


async def test_a_wrong_password_costs_one_attempt_and_stores_nothing(answer, sim, tmp_path):
    with pytest.raises(InvalidInput, match="No system was set up"):
        await answer("A short name=", *logon(sim, "wrong"), "What now=3")
    assert (sim.failed_logons, stored(tmp_path)) == (1, [])


async def test_nor_does_saving_it_anyway_cost_another(answer, sim):
    await answer("A short name=", *logon(sim, "wrong"), "What now=2", "May they=", "Client=")
    assert (sim.failed_logons, load_config().system("DEV").policy.read_only) == (1, True)


async def test_a_corrected_password_and_writes_to_named_packages(answer, sim):
    output = await answer(
        *("A short name=no name", "A short name=dev", *logon(sim, "wrong"), "What now="),
        *logon(sim, url=f"{sim.url}/sap/bc/ui2/flp?sap-client={sim.client}"),
        *("May they also change=Yes", "In which packages=$TMP, ZSHOP*", "Client=4"),
    )
    policy = load_config().system("DEV").policy
    assert (policy.read_only, policy.allow_writes) == (False, True)
    assert tuple(policy.allowed_packages) == ("$TMP", "ZSHOP*")
    assert "claude mcp add --scope user adt" in output
    assert sim.sessions == []


async def test_a_service_key_after_a_try_with_a_password(answer, sim, tmp_path, monkeypatch):
    async with OAuthServer(sim) as oauth:
        opens = "import sys, urllib.request as u; u.urlopen(sys.argv[1])"
        monkeypatch.setattr("adt_core._session.auth.callback._OPEN", opens)
        (key := tmp_path / "key.json").write_text(json.dumps(oauth.service_key))
        output = await answer(
            *("A short name=", *logon(sim, "wrong"), "What now=", "Logon=5", "The file=missing"),
            *(f'The file="{key}"', "May they=", "Client="),
        )
    assert "SAP_BASIS" in output
    table = tomllib.loads((tmp_path / "home/config.toml").read_text())["systems"]["DEV"]
    assert table == {"language": "EN", "btp_service_key_file": str(key), "read_only": True}


async def test_nothing_goes_to_a_url_that_was_not_confirmed(answer, sim, tmp_path):
    with pytest.raises(InvalidInput, match="input ended"):
        await answer("A short name=", "Logon=", f"URL={sim.url}", "Your logon will be=", "URL=")
    assert (list(sim.requests), stored(tmp_path)) == ([], [])


@pytest.mark.parametrize(("typed", "is_offered"), [("", False), ("y", True)])
async def test_an_include_is_read_only_after_a_yes(answer, tmp_path, capsys, typed, is_offered):
    (shared := tmp_path / "share" / "all.xml").parent.mkdir()
    server = '<Messageserver name="QAS" host="qas.invalid"/>'
    shared.write_text(f"<Landscape><Messageservers>{server}</Messageservers></Landscape>")
    own = tmp_path / "own.xml"
    own.write_text(
        f'<Landscape><Includes><Include url="{shared.as_uri()}"/></Includes></Landscape>'
    )
    with pytest.raises(InvalidInput, match="input ended"):
        await answer(f"Read it={typed}", places=[own])
    assert ("qas.invalid" in capsys.readouterr().out) == is_offered


async def test_without_a_terminal_it_says_what_to_do(answer, monkeypatch):
    monkeypatch.setattr(sys, "stdin", Namespace(isatty=lambda: False))
    with pytest.raises(InvalidInput, match=r"(?s)needs a terminal.*adt-mcp --http"):
        await answer()


async def test_a_client_file_is_changed_only_after_a_yes_and_never_with_comments(answer, tmp_path):
    (tmp_path / "Packages/Claude_x1/LocalCache/Roaming/Claude").mkdir(parents=True)
    file, _ = client_files()["Claude Desktop"]
    assert "Claude_x1" in file.parts
    file.write_text(former := '{"mcpServers": {"adt-demo": {"env": {"KEY": "secret"}}}}')
    output = await answer("Client=", "Write this=", demo=True)
    assert ("would be replaced" in output, "secret" in output) == (True, False)
    assert file.read_text() == former

    file.write_text(former := '{\n// Mine\n"mcpServers": {}}')
    output = await answer("Client=", demo=True)
    assert ("has a comment, or is not JSON, in line 2" in output, "--demo" in output) == (
        True,
        True,
    )
    assert (file.read_text(), list(file.parent.iterdir())) == (former, [file])


@pytest.mark.parametrize(
    ("head", "replaced", "tail"),
    [
        ("{", "", '"n": 1e400, "n": 1.10, "t": "ü}\\""}'),
        ('\ufeff{\r\n\t"a": {"servers": 1},\r\n\t"servers" : {', "", '"b": {"adt": 1}}\r\n}\r\n'),
        ('{"servers": {"b": [1,2], "adt": ', '{"old": "}"}', ' , "c": null}, "inputs": []}'),
        ('{"servers": {', " ", "}}"),
    ],
)
def test_all_but_the_entry_stays_byte_for_byte(tmp_path, head, replaced, tail):
    (file := tmp_path / "mcp.json").write_bytes(before := (head + replaced + tail).encode())
    backup = write_entry(file, "servers", "adt", ENTRY)
    after = file.read_bytes()
    assert json.loads(after)["servers"]["adt"] == ENTRY
    assert (after.startswith(head.encode()), after.endswith(tail.encode())) == (True, True)
    assert after.count(b"\r\n") == after.count(b"\n") * ("\r" in head)
    assert backup.read_bytes() == before


@pytest.mark.parametrize(
    "content", [b'{"a": 1,}', b"[]", b'{"servers": null}', "{}".encode("utf-16"), b'{"a": "\xfc"}']
)
def test_a_file_that_is_not_understood_stays(tmp_path, content):
    (file := tmp_path / "mcp.json").write_bytes(content)
    with pytest.raises(ConfigError, match="stays as it is"):
        write_entry(file, "servers", "adt", ENTRY)
    assert file.read_bytes() == content
