"""The systems of SAP Logon, Eclipse and the Fiori tools, in files as those write them."""

import json
from pathlib import Path

import pytest

from adt_core.config.importing import find_systems, split_address
from adt_core.errors import InvalidInput

LANDSCAPE = """<?xml version="1.0"?>
<Landscape version="1" generator="SAP GUI for Windows v8000.1.4.155">
  <Services>
    <Service type="SAPGUI" uuid="a" name="Prüfung &amp; Bau" systemid="DEV" mode="1"
      server="dev.example.com:3202" sncop="-1"><Memo xml:space="preserve">Winter1!</Memo></Service>
    <Service type="Reference" uuid="b" name="DEV 200" client="200" user="ANNA" link="a"/>
    <Service type="Reference" uuid="c" name="Of a removed entry" link="gone"/>
    <Service type="SAPGUI" uuid="d" name="Production" msid="m" server="PUBLIC" routerid="r"/>
    <Service type="FIORI" uuid="e" name="S4 web"
      url="https://me:Winter1!@s4.example.com:44380/sap/bc/ui2/flp?sap-client=300"/>
    <Service type="SEARCH" uuid="f" name="Search" url="https://search.example.com/"/>
  </Services>
  <Includes>{}</Includes>
</Landscape>"""
SERVERS = """<Landscape><Messageservers>
  <Messageserver uuid="m" name="PRD" host="prd.example.com" port="3601"/>
  <Messageserver uuid="n" name="QAS" host="qas.example.com" port="3600"/>
</Messageservers></Landscape>"""
PROJECTS = ".metadata/.plugins/org.eclipse.core.resources.semantic/.cache"


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Writes a file into the home folder of a new user."""
    for name in ("HOME", "USERPROFILE", "APPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("SAPLOGON_LSXML_FILE", raising=False)

    def save(name, text, encoding="utf-8"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding, newline="\r\n")
        return tmp_path / name

    return save


def landscape(*includes):
    return LANDSCAPE.format("".join(f'<Include url="{url}"/>' for url in includes))


def facts(found):
    return {(x.name, x.url, x.is_guess, x.client, x.user) for x in found.systems}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_sap_logon_with_shortcuts_logon_groups_and_web_entries(save, encoding):
    servers = save("SAP/Common/SAPUILandscapeGlobal.xml", SERVERS)
    save("SAP/Common/SAPUILandscape.xml", landscape(servers.as_uri()), encoding)
    found = find_systems()
    assert facts(found) == {
        ("DEV", "https://dev.example.com:44302", True, "", ""),
        ("DEV", "https://dev.example.com:44302", True, "200", "ANNA"),
        ("PRD", "https://prd.example.com", True, "", ""),
        ("QAS", "https://qas.example.com", True, "", ""),
        ("S4_WEB", "https://s4.example.com:44380", False, "300", ""),
    }
    assert "Prüfung & Bau" in [x.title for x in found.systems]
    assert [x.name for x in found.systems if "SAProuter" in str(x.notes)] == ["PRD"]
    assert "Winter1!" not in repr(found)
    assert (found.notes, found.elsewhere) == ((), ())


def test_an_include_in_another_folder_is_not_touched_until_it_is_named(save, monkeypatch):
    shared = save("share/all systems.xml", SERVERS).as_uri()
    includes = (shared, "file://server/share/all.xml", "https://intranet.example.com/all.xml")
    save("SAP/Common/SAPUILandscape.xml", landscape(*includes))
    touched, stat = [], Path.stat
    monkeypatch.setattr(Path, "stat", lambda p, **k: touched.append(p.name) or stat(p, **k))
    assert find_systems().elsewhere == includes
    assert not [name for name in touched if name.startswith("all")]

    found = find_systems([shared])
    assert ("QAS" in [x.name for x in found.systems], found.elsewhere) == (True, includes[1:])


def test_eclipse_projects_in_recent_workspaces_and_those_that_only_name_an_entry(save, tmp_path):
    save("SAP/Common/SAPUILandscape.xml", landscape())
    own = "#Mon Mar 30\nsystemId=NPL\nserver=/H/gate/S/3299/H/npl\nsystemNumber=01\nclient=001\n"
    save(f"my work/{PROJECTS}/NPL/.destination.properties", own)
    named = "systemId=DEV\nsystemConfiguration=Pr\\u00FCfung & Bau\nclient=100\nuser=BEN\n"
    save(f"eclipse-workspace/{PROJECTS}/A/.destination.properties", named)
    save(f"eclipse-workspace/{PROJECTS}/B/.destination.properties", named.replace("Bau", "X"))
    recent = f"{tmp_path.as_posix()}/my work\\n\\\\\\\\server\\\\work"
    prefs = "eclipse/java/eclipse/configuration/.settings/org.eclipse.ui.ide.prefs"
    save(prefs, "RECENT_WORKSPACES=" + recent.replace(":", "\\:"))
    found = find_systems()
    assert {(x.url, x.client, x.user) for x in found.systems if x.source == "Eclipse"} == {
        ("https://npl:44301", "001", ""),
        ("https://dev.example.com:44302", "100", "BEN"),
        ("", "100", "BEN"),
    }
    assert found.elsewhere == (r"\\server\work",)


def test_of_the_fiori_tools_only_abap_systems_count(save):
    systems = {
        "1": {"name": "Old one", "url": "https://old.example.com/", "client": "010"},
        "2": {
            "name": "Cloud",
            "url": "https://x.example.com",
            "connectionType": "abap_catalog",
            "authenticationType": "reentranceTicket",
            "systemInfo": {"systemId": "H01"},
        },
        "3": {"url": "https://y.example.com/odata/", "connectionType": "odata_service"},
        "4": None,
    }
    save(".saptools/systems.json", json.dumps({"systems": systems}), "utf-8-sig")
    save(".fioritools/systems.json", '{"systems": {"0": {"url": "https://removed.example.com"}}}')
    assert [(x.name, x.url, x.client, x.uses_browser) for x in find_systems().systems] == [
        ("H01", "https://x.example.com", "", True),
        ("OLD_ONE", "https://old.example.com", "010", False),
    ]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.xml", "<Landscape><Services>", "no element found: line 1"),
        ("a.xml", "<html/>", "no landscape file"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><Landscape>&b;</Landscape>', "entities"),
        ("a.json", "[]", 'no "systems"'),
        ("a.properties", "client=1", "no systemId"),
        ("a.ini", "", "no .xml"),
    ],
)
def test_a_faulty_file_is_named_and_the_others_count(save, name, text, cause):
    save("SAP/LogonServerConfigCache/copy.xml", SERVERS)
    found = find_systems([save(name, text)])
    [note] = found.notes
    assert (name in note, cause in note, len(found.systems)) == (True, True, 2)


@pytest.mark.parametrize(
    ("address", "parts"),
    [
        (" host:44300 ", ("https://host:44300", "")),
        ("HTTP://host/sap/bc/adt/", ("http://host", "")),
        ("https://proxy/dev/sap/bc/ui2/flp?sap-client=020#Home", ("https://proxy/dev", "020")),
        ("https://host/sapdev/", ("https://host/sapdev", "")),
    ],
)
def test_any_address_of_a_system_gives_its_url(address, parts):
    assert split_address(address) == parts


@pytest.mark.parametrize("address", ["", "ftp://host", "two words", "host:port", "https://[x"])
def test_what_is_no_address(address):
    with pytest.raises(InvalidInput):
        split_address(address)
