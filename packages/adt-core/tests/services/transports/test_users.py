import pytest

from adt_core.ops import users
from adt_core.wire.http import Response


@pytest.fixture
def recorded(captures):
    return lambda name: Response(200, {}, (captures / "system" / name).read_bytes())


def test_recorded_users(recorded):
    assert users.decode_users(recorded("user.xml")) == {"DEVELOPER": "Developer User"}
    found = users.decode_users(recorded("users-search.xml"))
    assert list(found) == ["DEVELOPER", "ADMIN", "TESTUSER"]


def test_recorded_session(recorded):
    assert users.decode_inactivity_timeout(recorded("http-session.xml")) == 1800


@pytest.mark.parametrize(
    ("sim", "seconds"), [({"release": "816"}, 1800), ({"release": "750"}, None)], indirect=["sim"]
)
async def test_the_inactivity_timeout_opens_no_session(sim, sap, seconds):
    await sap.admin.ping()
    assert await sap.admin.inactivity_timeout() == seconds
    assert "x-sap-security-session" not in {name.lower() for name in sim.requests[-1].headers}
