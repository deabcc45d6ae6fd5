"""Recording from a system that is logged on to without a password."""

import pytest

import adt_core
from adt_testkit import Cassette


@pytest.mark.parametrize("key", ["bearer_token", "cookie_string"])
async def test_neither_user_nor_secret_is_stored_and_it_replays(sim, tmp_path, key):
    cookies = "; ".join(map("=".join, sim.browser_cookies().items()))
    secret = sim.issue_token() if key == "bearer_token" else cookies
    policy, path = adt_core.Policy.permissive(), tmp_path / "c.json"
    real = adt_core.SystemConfig(url=sim.url, policy=policy, **{key: secret})
    sessions = set()
    for _ in ("record", "replay"):
        with Cassette(path, mode="once") as cassette:
            system = real if cassette.recording else cassette.system
            async with adt_core.connect(system, transport=cassette.transport(system)) as sap:
                await sap.objects.create("PROG", "ZNEW", "REPORT znew.", package="$TMP")
                sessions |= {session.id for session in sim.sessions}
        stored = path.read_text("utf-8")
        assert [text for text in (sim.user, secret, *sessions) if text in stored] == []
