"""The Git and launchpad decoders on recorded replies, and the mask."""

import json
import re

import pytest

from adt_core import errors
from adt_core.ops import abapgit, gcts, launchpad
from adt_core.ops.gcts_abapgit import Mask, Repository, RepositoryHandle
from adt_core.wire.http import Response


def recorded(captures, name):
    return Response(200, body=(captures / name).read_bytes())


def test_gcts_recordings(captures):
    system = gcts.system().finish(recorded(captures, "git/gcts-system.json"))
    assert (system.vsid, system.version, system.checks["tp"]) == ("A4H", "2.7.1", "GREEN")
    [known] = gcts.repositories().finish(recorded(captures, "git/gcts-repositories.json"))
    url = "https://github.com/example/arc1.git"
    assert known.repository == Repository(backend="gcts", id="ZARC1", url=url, branch="main")


async def test_abapgit_recording_and_the_simulators_names(captures, sap):
    reply = recorded(captures, "git/abapgit-repos-cloud.xml")
    one, two = abapgit.repositories().finish(reply)
    first = one.repository
    assert (first.id, first.package, first.branch) == ("000000000001", "/NS/EXAMPLE", "main")
    assert (first.status, first.imported_at) == ("E", "20260101120500.123456")
    assert abapgit.log(one).request.path.endswith("1/log/" + "0123456789ABCDEF" * 2)
    assert (two.repository.status_text, two.repository.imported_at) == ("Linked", "")

    await sap.git.clone("https://git.example.com/demo/hello.git", package="$TMP")
    op = abapgit.repositories()
    ours = await sap.run(type(op)(op.request, lambda response: response.text, op.effect))
    names = [set(re.findall(r'<\w+:(\w+)|\s(\w+)="', text)) for text in (ours, reply.text)]
    assert names[0] <= names[1]


def test_launchpad_recordings(captures):
    catalogs = launchpad.catalogs().finish(recorded(captures, "flp/catalogs.json"))
    last = catalogs[-1]
    assert (len(catalogs), last.domain_id, last.chip_count) == (26, "ZPRA_MF_BC_UPD", 4)
    groups = launchpad.groups().finish(recorded(captures, "flp/pages.json"))
    assert groups[1] == launchpad.TileGroup("/UI2/SAP_KPIMOD_TCG_S", "KPI Modeler")
    assert 0 < len(groups) < 79  # Other pages are not groups.
    chip = launchpad.decode_tile(recorded(captures, "flp/chip.json"))
    assert (chip.chip_id, chip.url) == ("X-SAP-UI2-CHIP:/SSB/COMPARISON_MM_TILE", "")


@pytest.mark.parametrize(
    "tail",
    ["//evil/x", "/sap/bc/adt/abapgit/repos/1/log/../pull", "/sap/bc/adt/abapgit/repos/2/log"],
)
def test_a_log_link_is_confined(tail):
    with pytest.raises(errors.UnexpectedReply, match="not followed"):
        abapgit.log(RepositoryHandle(Repository(backend="abapgit", id="1", url=""), Mask(), tail))


@pytest.mark.parametrize(
    "text",
    ["at https://u:s3cr@t@host/x", "https://h/x?k=s3cr", "cut: s3cr-and-mo", '"X_PWD": "s3cr"'],
)
def test_the_mask(text):
    assert "s3cr" not in Mask(("s3cr-and-more",))(text)


def test_stored_settings_are_hidden():
    config = {"CLIENT_VCS_AUTH_TOKEN": "s3cr", "URI": "https://a:s3cr@h/r", "DIR": "src/"}
    rows = [{"key": key, "value": value} for key, value in config.items()]
    user = gcts.user().finish(Response(200, body=json.dumps({"user": {"config": rows}})))
    assert list(user.config.values()) == ["***", "https://***@h/r", "src/"]
