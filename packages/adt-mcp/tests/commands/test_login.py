"""`adt-mcp login`, `doctor` and `refresh_logon`."""

import asyncio
import io
import json
import sys

import pytest

from adt_core import Secret, store_secret
from adt_mcp import cli
from adt_testkit import OAuthServer

NO_PASSWORD = {"SAP_USER": "", "SAP_PASSWORD": ""}


@pytest.fixture
def command(environment, monkeypatch, capsys):
    """Runs a command in this process, with `typed` on its standard input."""

    async def run(*arguments, typed="", **variables):
        for name, value in (environment | variables).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode()), "cp1252"))
        code = await asyncio.to_thread(cli.main, arguments)
        return code, "".join(capsys.readouterr())

    return run


async def test_a_piped_password_is_utf_8_in_any_code_page(command, sim):
    sim.set_password(sim.user, "Grüße€")
    code, _ = await command("login", typed="\ufeffGrüße€\r\n", SAP_PASSWORD="keyring:DEV")
    assert (code, sim.failed_logons) == (0, 0)


async def test_a_password_is_stored_only_once_sap_has_accepted_it(command, sim):
    stored = {"SAP_PASSWORD": "keyring:DEV"}
    code, output = await command("login", typed="wrong\n", **stored)
    assert (code, "was not stored" in output, sim.failed_logons) == (2, True, 1)
    code, output = await command("doctor", **stored)
    assert (code, "adt-mcp login" in output) == (2, True)
    code, output = await command("login", "default", typed=f"{sim.password}\r\n", **stored)
    assert output == "Logged on to DEFAULT as DEVELOPER.\nThe password is stored as keyring:DEV.\n"
    code, output = await command("doctor", **stored)
    assert (code, "Logon method: password (keyring:DEV)" in output) == (0, True)
    assert "Removed" in (await command("login", "--forget", **stored))[1]
    assert (await command("doctor", **stored))[0] == 2
    assert (sim.failed_logons, sim.sessions) == (1, [])


async def test_login_says_how_to_use_a_password_that_had_no_reference(command, sim):
    _, output = await command("login", typed=sim.password)
    reference = output.rpartition("SAP_PASSWORD=")[2].rstrip(".\n")
    assert (await command("doctor", SAP_PASSWORD=reference))[0] == 0
    assert "--mode needs the setting sso" in (await command("login", "--mode", "cdp"))[1]


@pytest.mark.parametrize("sim", [{"tls": True}], indirect=True)
async def test_login_replaces_a_stored_passphrase_that_is_outdated(command, sim):
    files = sim.client_certificate(passphrase="new")
    variables = NO_PASSWORD | {
        "SAP_CA_FILE": str(sim.ca_file),
        "SAP_CLIENT_CERT": str(files.cert_file),
        "SAP_CLIENT_KEY": str(files.key_file),
        "SAP_CLIENT_KEY_PASSPHRASE": store_secret("P", "old"),
    }
    assert (await command("login", typed="new", **variables))[0] == 0
    assert Secret("keyring:P").reveal() == "new"


async def test_login_asks_before_it_would_send_a_stored_password_to_the_form(command):
    variables = {"SAP_SSO": "headless", "SAP_PASSWORD": store_secret("P", "old")}
    _, output = await command("login", ADT_MCP_BROWSER="/no/such/browser", **variables)
    assert "No password was given, so nothing was sent" in output


async def test_a_caller_logs_on_with_their_own(command, sim, tmp_path):
    sim.set_password("ANNA", "hers")
    (tmp_path / "c.toml").write_text(
        f'[systems.DEV]\nurl = "{sim.url}"\nuser = "TECH"\npassword = "keyring:TECH"\n'
        '[callers.anna]\nsubject = "a"\nsystems.DEV = {user = "ANNA", password = "keyring:A"}\n'
    )
    login = ("login", "--config", str(tmp_path / "c.toml"), "--caller")
    assert (
        "as ANNA.\nThe password is stored as keyring:A"
        in (await command(*login, "anna", typed="hers"))[1]
    )
    assert "No caller bob" in (await command(*login, "bob"))[1]


async def test_doctor_names_the_faults_of_cookies(command, sim, tmp_path):
    jar = sim.cookie_file(tmp_path / "cookies.txt")
    variables = NO_PASSWORD | {"SAP_COOKIE_FILE": str(jar), "SAP_USER": "ANNA"}
    code, output = await command("doctor", **variables)
    assert (code, "user is ANNA, but SAP logs on DEVELOPER" in output) == (0, True)
    sim.expire_sessions()
    code, output = await command("doctor", **variables)
    assert (code, "whose session has ended" in output) == (2, True)


async def test_refresh_logon_stops_retrying_before_the_user_is_locked(call, sim):
    assert json.loads((await call("SAPManage", action="refresh_logon")).text)["user"] == sim.user
    sim.set_password(sim.user, "changed")
    for _ in range(6):
        assert "not sent again" in (await call("SAPManage", action="refresh_logon")).text
    assert sim.failed_logons == 2


async def test_a_server_uses_the_logon_that_the_command_has_stored(environment, start_server, sim):
    async with OAuthServer(sim) as oauth:
        key = NO_PASSWORD | {"SAP_URL": "", "SAP_BTP_SERVICE_KEY": json.dumps(oauth.service_key)}
        login = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "adt_mcp", "login", "--no-browser"),
            env=environment | key,
            stdout=asyncio.subprocess.PIPE,
        )
        async for line in login.stdout:
            if line.startswith(b"http"):
                await oauth.visit(line.decode().strip())
        assert (await login.wait(), line.strip()) == (0, b"Logged on to DEFAULT as DEVELOPER.")
        server = await start_server(**key)
        assert (await server.call("SAPRead", type="CLAS", name="ZCL_ORDER")).ok
        assert "expiresAt" in (await server.call("SAPManage", action="refresh_logon")).text
        assert oauth.requests == {"authorize": 1, "authorization_code": 1, "refresh_token": 1}
