"""What Windows does differently. Each test runs everywhere, unless it says why not."""

import asyncio
import os
import ssl
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from adt_core import Storage, SystemConfig
from adt_core._gate import files, journal
from adt_core._lint.node import install
from adt_core._session.tls import tls_context
from adt_core._util import disk, programs, windows_paths
from adt_core.config.storing import write_text
from adt_core.errors import InvalidInput, LimitExceeded, Refused, StorageError

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="It needs Windows' own calls")
ROOTS = [PureWindowsPath(r"C:\work"), PureWindowsPath(r"\\files\abap\shop")]


def test_ids_keep_their_order_within_one_tick_of_the_clock(monkeypatch):
    class Stopped(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime(2026, 1, 1, tzinfo=UTC)

    monkeypatch.setattr(journal, "datetime", Stopped)
    ids = [journal.new_id() for _ in range(300)]
    assert ids == sorted(set(ids))


@pytest.mark.parametrize("change", [lambda path: write_text(path, "new"), disk.remove])
def test_a_file_is_changed_once_its_reader_has_closed_it(tmp_path, monkeypatch, change):
    (path := tmp_path / "entry.json").write_text("old")
    with path.open() as reader:
        monkeypatch.setattr(disk.time, "sleep", lambda _: reader.close())
        change(path)
    left = [file.read_text() for file in tmp_path.iterdir()]
    assert left == ([] if change is disk.remove else ["new"])


def test_a_file_that_stays_in_use_keeps_its_text_and_is_named(tmp_path, monkeypatch):
    attempts = []

    def in_use(*_):
        attempts.append(1)
        raise PermissionError(13, "Access is denied")

    (path := tmp_path / "entry.json").write_text("old")
    monkeypatch.setattr(disk, "PAUSES", (0, 0))
    monkeypatch.setattr(Path, "replace", in_use)
    with pytest.raises(StorageError, match=r"entry\.json cannot be written.*denied"):
        write_text(path, "new")
    assert (len(attempts), [file.read_text() for file in tmp_path.iterdir()]) == (3, ["old"])


def test_lines_that_are_appended_at_once_all_arrive(tmp_path):
    path, start = tmp_path / "audit.jsonl", threading.Barrier(4)

    def add(writer):
        start.wait()
        for number in range(100):
            disk.append(path, f"{writer} {number}\n".encode())

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(4)))
    expected = [f"{writer} {number}" for writer in range(4) for number in range(100)]
    assert sorted(path.read_text().splitlines()) == sorted(expected)


def test_our_files_are_private_in_a_folder_that_is_not(tmp_path, is_private):
    (shared := tmp_path / "shared").mkdir()
    write_text(shared / "secret.json", "first")
    write_text(shared / "secret.json", "second")
    disk.append(shared / "audit.jsonl", b"line\n")
    disk.private_folder(shared / "shown")
    disk.private_folder(shared / "shown")
    assert [is_private(path) for path in shared.iterdir()] == [True] * 3


def test_a_file_is_no_private_folder(tmp_path):
    (tmp_path / "state").touch()
    with pytest.raises(FileExistsError):
        disk.private_folder(tmp_path / "state")


@pytest.mark.parametrize(
    "name",
    ["nul", "src/aux/zcl_a.clas.abap", "Con.clas.abap", "com1 .txt", "a.abap:x", "a.", "a ", "a?"],
)
def test_names_that_windows_cannot_store_are_refused(name):
    with pytest.raises(InvalidInput, match="Windows cannot have a file or folder named"):
        windows_paths.check_name(ROOTS[0] / name, ROOTS)


@pytest.mark.parametrize(
    "name", ["auxiliary", "../work/#ns#con.abap", "zcon.nul", ".abapgit.xml", r"\\FILES\abap\shop"]
)
def test_other_names_pass(name):
    assert windows_paths.check_name(ROOTS[0] / name, ROOTS) is None


@pytest.mark.parametrize("name", [r"\\other\abap\a", "//files/hr/a", r"\\.\pipe\a", r"\\?\C:\work"])
def test_another_share_is_refused_by_its_name_alone(name):
    with pytest.raises(Refused, match="holds no file root"):
        windows_paths.check_name(ROOTS[0] / name, ROOTS)


def test_a_long_path_is_refused_unless_windows_takes_it(monkeypatch):
    folder = PureWindowsPath("C:/", "f" * 235)
    monkeypatch.setattr(windows_paths, "has_long_paths", lambda: False)
    windows_paths.check_length(folder / ("n" * 20))
    for path in (folder / ("n" * 21), folder / "fffff" / "n"):  # The second, for its draft.
        with pytest.raises(LimitExceeded, match=r"too long for this Windows, by 1 "):
            windows_paths.check_length(path)
    monkeypatch.setattr(windows_paths, "has_long_paths", lambda: True)
    windows_paths.check_length(folder / ("n" * 200))


@on_windows
def test_a_callers_path_is_judged_so(tmp_path, monkeypatch):
    storage = Storage(file_roots=(tmp_path,))
    monkeypatch.setattr(windows_paths, "has_long_paths", lambda: False)
    with pytest.raises(InvalidInput, match="named 'aux'"):
        files.confined(storage, "src/aux/a.abap")
    with pytest.raises(LimitExceeded, match="too long for this Windows"):
        files.confined(storage, "n" * 250)
    with pytest.raises(Refused, match="own files"):
        files.confined(storage, "HOME/CONFIG.TOML")


async def test_a_self_signed_server_is_trusted_through_its_own_certificate(tmp_path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=sap")
    years = (datetime(year, 1, 1, tzinfo=UTC) for year in (2020, 2120))
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, *years)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("sap")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    (ca_file := tmp_path / "sap.pem").write_bytes(certificate.public_bytes(pem))
    (tmp_path / "key.pem").write_bytes(key.private_bytes(pem, pkcs8, serialization.NoEncryption()))
    theirs = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    theirs.load_cert_chain(ca_file, tmp_path / "key.pem")
    ours = tls_context(SystemConfig(url="https://sap", user="A", password="b", ca_file=ca_file))
    async with await asyncio.start_server(
        lambda _, writer: writer.close(), "127.0.0.1", ssl=theirs
    ) as server:
        address = server.sockets[0].getsockname()
        _, writer = await asyncio.open_connection(*address, ssl=ours, server_hostname="sap")
        writer.close()
        with pytest.raises(ssl.SSLCertVerificationError):
            await asyncio.open_connection(*address, ssl=ours, server_hostname="other")


def test_npm_is_the_command_file_on_the_path(tmp_path, monkeypatch):
    (installed := tmp_path / "node js").mkdir()
    for name in ("npm.cmd", "node.exe", "node js/npm", "node js/npm.cmd", "node js/node.js"):
        (tmp_path / name).touch(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join(["", ".", f'"{installed}"']))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        found = list(map(programs.find_program, ("npm", "node")))
    assert found == [str(installed / "npm.cmd"), None]


@on_windows
def test_a_loop_that_cannot_start_programs_is_named(tmp_path):
    with (
        asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner,
        pytest.raises(install.LintUnavailable, match="SelectorEventLoop"),
    ):
        runner.run(install.install(tmp_path / "abaplint"))
