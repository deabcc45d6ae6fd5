"""Installing abaplint, with a stand-in for npm, and life without it."""

import asyncio
import json
import os
import shutil
import sys

import pytest
from attrs import evolve

from adt_core import Storage, load_config
from adt_core._lint import presets, subjects
from adt_core._lint.node import install
from adt_core._session.auth.callback import plain_environment
from adt_core.errors import InvalidInput
from adt_core.ops.system import Component, Release
from adt_core.services.lint import LintUnavailable, install_abaplint

WORKS = """
core = pathlib.Path("node_modules/@abaplint/core")
core.mkdir(parents=True)
(core / "package.json").write_text("{}")
(core / "index.js").write_text('''module.exports = {Version: {}, Release: {}, LanguageVersion: {},
    Config: {getDefault: () => ({get: () => ({rules: {}})})}}''')
pathlib.Path("node_modules/json5.js").write_text("")
pathlib.Path("seen.json").write_text(json.dumps([sys.argv[1:], list(os.environ)]))
"""


@pytest.fixture
def folder():
    return install.folder_in(Storage().cache)


@pytest.fixture
def npm(tmp_path, monkeypatch):
    """Makes `npm` run the given Python code."""
    if not shutil.which("node"):
        pytest.skip("The stand-in for npm needs Node.js")
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def script(code):
        (tmp_path / "npm.py").write_text(f"import json, os, pathlib, sys, time\n{code}")
        (tmp_path / "npm").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$0.py" "$@"')
        (tmp_path / "npm").chmod(0o755)
        (tmp_path / "npm.cmd").write_text(f'@"{sys.executable}" "{tmp_path}/npm.py" %*')

    return script


def test_the_lock_pins_every_package_and_names_no_registry():
    packages = json.loads((install.SHIPPED / "package-lock.json").read_bytes())["packages"]
    assert packages.pop("")["dependencies"] == {"@abaplint/core": install.version()}
    assert packages["node_modules/@abaplint/core"]["version"] == install.version()
    assert all("integrity" in entry and "resolved" not in entry for entry in packages.values())


async def test_installations_that_race_leave_one(npm, folder, monkeypatch):
    monkeypatch.setenv("SAP_PASSWORD", "s3cret")
    npm(WORKS)
    await asyncio.gather(install.install(folder), install.install(folder), install.install(folder))
    assert list(folder.parent.iterdir()) == [folder]
    arguments, variables = json.loads((folder / "seen.json").read_text())
    assert arguments[:2] == ["ci", "--ignore-scripts"]
    assert "SAP_PASSWORD" not in variables


async def test_neither_npm_nor_a_browser_gets_a_secret(npm, folder, monkeypatch, tmp_path):
    secrets = ["dev_pw", "CI_KEY", "CI_PW", "OWN_PW", "ADT_MCP_API_KEYS", "ARC1_API_KEYS"]
    for name in [*secrets, "ADT_MCP_ADMIN_TOKEN"]:
        monkeypatch.setenv(name, "s3cret")
    monkeypatch.setenv("NPM_TOKEN", "theirs")
    (file := tmp_path / "config.toml").write_text(
        '[systems.DEV]\nurl = "http://127.0.0.1:1"\nuser = "ME"\npassword = "env:dev_pw"\n'
        '[callers.ci]\napi_key = "env:CI_KEY"\nsystems.DEV.password = "env:CI_PW"'
    )
    evolve(load_config(file).system("DEV"), password="env:OWN_PW")
    npm(WORKS)
    await install.install(folder)
    for seen in json.loads((folder / "seen.json").read_text())[1], plain_environment():
        assert {*secrets, "ADT_MCP_ADMIN_TOKEN", "NPM_TOKEN"} & set(seen) == {"NPM_TOKEN"}


@pytest.mark.skipif(sys.platform == "win32", reason="npm outlives npm.cmd, and keeps its folder")
async def test_an_interrupted_installation_leaves_nothing(npm, folder):
    npm(f"{WORKS}\ntime.sleep(60)")
    task = asyncio.ensure_future(install.install(folder))
    while not list(folder.parent.glob("*/*/seen.json")):  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    assert not install.is_installed(folder)
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
    assert list(folder.parent.iterdir()) == []


async def test_a_failed_or_abandoned_installation_leaves_nothing(npm, folder):
    npm(f"{WORKS}\nsys.exit('npm error ENOTFOUND')")
    with pytest.raises(LintUnavailable, match="ENOTFOUND"):
        await install.install(folder)
    assert list(folder.parent.iterdir()) == []

    abandoned = folder.parent / "unfinished-1"
    abandoned.mkdir()
    os.utime(abandoned, (0, 0))
    npm(WORKS)
    await install.install(folder)
    assert list(folder.parent.iterdir()) == [folder]


@pytest.mark.parametrize("lost", ["index.js", "package.json"])
async def test_a_damaged_installation_is_repaired(npm, folder, lost):
    npm(WORKS)
    await install.install(folder)
    file = folder / "node_modules/@abaplint/core" / lost
    file.unlink()
    assert await install_abaplint(Storage()) == folder
    assert file.exists()


async def test_without_node_lint_says_how_to_get_it_and_the_rest_works(sap, folder, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(LintUnavailable, match=r"(?s)Node\.js 18.*nodejs\.org.*--setup-lint"):
        await sap.lint.check("WRITE 1.")
    assert await sap.lint.format("write 1.") == "WRITE 1."
    assert (await sap.objects.create("PROG", "ZA", "REPORT za.")).notes == ()
    [note] = (await sap.objects.create("PROG", "ZB", "REPORT zb.", lint=True)).notes
    assert note.startswith("NOT LINTED: abaplint is not installed")
    assert not folder.parent.exists()

    (folder / "node_modules/@abaplint/core").mkdir(parents=True)
    (folder / "node_modules/@abaplint/core/package.json").touch()
    [note] = (await sap.objects.create("PROG", "ZC", "REPORT zc.")).notes
    assert note.startswith("NOT LINTED: abaplint needs Node.js")


@pytest.mark.parametrize(
    "given", [{}, {"source": " \n"}, {"name": "ZX"}, {"type": "DOMA", "name": "Z"}]
)
async def test_a_call_without_anything_to_lint_installs_nothing(sap, folder, given):
    with pytest.raises(InvalidInput):
        await sap.lint.check(**given)
    assert not folder.parent.exists()


@pytest.mark.parametrize(
    ("release", "level", "syntax"),
    [
        ("701", "", "v700"),
        ("731", "", "v702"),
        ("740", "0004", "v740sp02"),
        ("740", "0007", "v740sp05"),
        ("740", "0022", "v740sp08"),
        ("758", "0002", "v758"),
        ("920", "", "v816"),
    ],
)
def test_the_syntax_of_a_release(release, level, syntax):
    preset = presets.for_release(
        Release({"SAP_BASIS": Component("SAP_BASIS", release, "", level, "")})
    )
    assert (preset.name, preset.abap_version) == ("onprem", syntax)


@pytest.mark.parametrize(
    ("text", "file"),
    [
        ('* Ours\n"! Doc\nclass /A/CL_B definition\n  public\n  final.', "#a#cl_b.clas.abap"),
        ("CLASS lcl DEFINITION CREATE PUBLIC.\nPUBLIC SECTION.", "zsource.prog.abap"),
        ("INTERFACE zif_a PUBLIC.", "zif_a.intf.abap"),
        ("DEFINE view.\nEND-OF-DEFINITION.", "zsource.prog.abap"),
        ("@A.b: 'c'\ndefine root view entity Z as", "zsource.ddls.asddls"),
        ("annotate entity Z with {}", "zsource.ddlx.asddlxs"),
    ],
)
def test_a_source_gets_the_file_name_of_its_kind(text, file):
    assert subjects.subject(subjects.guess_type(text), None, {"main": text}).files[0].name == file


def test_the_rule_file_is_relative_to_the_configuration(tmp_path):
    path = tmp_path / "config.toml"
    path.write_text(
        '[systems.DEV]\nurl = "https://dev.example.com"\nuser = "ME"\npassword = "env:P"\n'
        'abaplint_config = "abaplint.jsonc"\nlint_before_write = false'
    )
    system = load_config(path).system()
    assert (system.abaplint_config, system.lint_before_write) == (
        tmp_path / "abaplint.jsonc",
        False,
    )
