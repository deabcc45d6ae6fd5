"""A bare HTTP client for the simulator: it does nothing that a test does not ask for."""

from contextlib import AsyncExitStack
from types import SimpleNamespace
from xml.etree import ElementTree as ET

import aiohttp
import pytest
from yarl import URL

from adt_testkit import Simulator

CORE = 'xmlns:adtcore="http://www.sap.com/adt/core"'
STATEFUL = {"X-sap-adt-sessiontype": "stateful"}


def object_set(uris):
    rows = "".join(f'<adtcore:objectReference adtcore:uri="/sap/bc/adt/{uri}"/>' for uri in uris)
    references = f"<adtcore:objectReferences>{rows}</adtcore:objectReferences>"
    return f'<objectSet kind="inclusive">{references}</objectSet>'


class Wire:
    def __init__(self, sim, http):
        self.sim, self.http, self.cookies, self.token = sim, http, {}, None

    def fork(self):
        """The same logon, without its context."""
        other = Wire(self.sim, self.http)
        other.cookies = {k: v for k, v in self.cookies.items() if k != "sap-contextid"}
        other.token = self.token
        return other

    async def send(self, method, path, body=None, headers=None):
        fields = {
            "Accept": "*/*",
            "X-CSRF-Token": self.token,
            "Cookie": "; ".join(f"{name}={value}" for name, value in self.cookies.items()),
        } | (headers or {})
        url = self.sim.url + (path if path.startswith("/") else f"/sap/bc/adt/{path}")
        async with self.http.request(
            method,
            URL(url, encoded=True),
            data=body.encode() if isinstance(body, str) else body,
            headers={name: value for name, value in fields.items() if value},
            skip_auto_headers=["Accept", "Content-Type"],
        ) as reply:
            self.cookies |= {name: morsel.value for name, morsel in reply.cookies.items()}
            text = (await reply.read()).decode()
            return SimpleNamespace(status=reply.status, headers=reply.headers, text=text)

    async def get(self, path, headers=None):
        return await self.send("GET", path, headers=headers)

    async def post(self, path, body, media_type="application/*"):
        return await self.send("POST", path, body, {"Content-Type": media_type})

    async def log_on(self, user="DEVELOPER", password=Simulator.password, client="100"):
        basic = aiohttp.encode_basic_auth(user, password)
        headers = {"Authorization": basic, "X-CSRF-Token": "fetch"}
        headers["x-sap-security-session"] = "create"
        reply = await self.get(f"core/discovery?sap-client={client}", headers)
        self.token = reply.headers.get("x-csrf-token")
        return reply

    async def try_lock(self, uri, headers=STATEFUL):
        return await self.send("POST", f"{uri}?_action=LOCK&accessMode=MODIFY", None, headers)

    async def lock(self, uri, headers=STATEFUL):
        reply = await self.try_lock(uri, headers)
        assert reply.status == 200, reply.text
        return reply.text.split("<LOCK_HANDLE>")[1][:40]

    async def unlock(self, uri, handle):
        return await self.send("POST", f"{uri}?_action=UNLOCK&lockHandle={handle}", None, STATEFUL)

    async def put(self, uri, handle, text, query=""):
        headers = STATEFUL | {"Content-Type": "text/plain; charset=utf-8"}
        return await self.send("PUT", f"{uri}?lockHandle={handle}{query}", text, headers)

    async def write(self, uri, text, query=""):
        handle = await self.lock(uri)
        reply = await self.put(f"{uri}/source/main", handle, text, query)
        await self.unlock(uri, handle)
        return reply

    async def activate(self, *uris, preaudit="true"):
        full = (uri if uri.startswith("/") else f"/sap/bc/adt/{uri}" for uri in uris)
        rows = "".join(f'<adtcore:objectReference adtcore:uri="{uri}"/>' for uri in full)
        body = f"<adtcore:objectReferences {CORE}>{rows}</adtcore:objectReferences>"
        return await self.post(f"activation?method=activate&preauditRequested={preaudit}", body)

    async def check(self, uri, content=None, version="inactive"):
        artifacts = (
            f'<c:artifacts><c:artifact c:uri="/sap/bc/adt/{uri}/source/main">'
            f"<c:content>{content}</c:content></c:artifact></c:artifacts>"
        )
        body = (
            f'<c:checkObjectList xmlns:c="http://www.sap.com/adt/checkrun" {CORE}>'
            f'<c:checkObject adtcore:uri="/sap/bc/adt/{uri}" c:version="{version}">'
            f"{artifacts if content else ''}</c:checkObject></c:checkObjectList>"
        )
        return await self.post("checkruns?reporters=abapCheckRun", body)

    async def transport_check(self, uri, package=""):
        body = (
            '<asx:abap xmlns:asx="http://www.sap.com/abapxml"><asx:values><DATA>'
            f"<DEVCLASS>{package}</DEVCLASS><URI>/sap/bc/adt/{uri}</URI>"
            "</DATA></asx:values></asx:abap>"
        )
        return await self.post("cts/transportchecks", body, "application/vnd.sap.as+xml")

    async def unit(self, *uris, risks="harmless", more=""):
        levels = " ".join(f'{risk}="true"' for risk in risks.split())
        body = (
            f'<a:runConfiguration xmlns:a="http://www.sap.com/adt/aunit" {CORE}>{more}<options>'
            f'<testRiskLevels {levels}/><testDurations short="true"/></options>'
            f"<adtcore:objectSets>{object_set(uris)}</adtcore:objectSets></a:runConfiguration>"
        )
        return await self.post("abapunit/testruns", body)

    async def atc(self, *uris, variant="", worklist=None):
        """Run, and give the run's reply with the worklist's as `worklist`."""
        key = worklist or (await self.send("POST", f"atc/worklists?checkVariant={variant}")).text
        body = (
            f'<a:run xmlns:a="http://www.sap.com/adt/atc" {CORE}>'
            f"<objectSets>{object_set(uris)}</objectSets></a:run>"
        )
        reply = await self.post(f"atc/runs?worklistId={key}", body)
        reply.worklist = await self.get(f"atc/worklists/{key}")
        return reply

    async def create(self, collection, root, name, package="$TMP", more=""):
        namespace, _, tag = root.rpartition("/")
        holder = "containerRef" if collection.startswith("functions/groups/") else "packageRef"
        body = (
            f'<p:{tag} xmlns:p="http://www.sap.com/{namespace}" {CORE} adtcore:name="{name}"'
            f' adtcore:description="a &lt;b&gt; &amp; &quot;c&quot;" {more}>'
            f'<adtcore:{holder} adtcore:name="{package}"/></p:{tag}>'
        )
        return await self.post(collection, body)


@pytest.fixture
async def start_wire():
    """Start a simulator with the given options, and give a client that is logged on to it."""
    async with AsyncExitStack() as stack:

        async def start(*, log_on=True, **options):
            sim = await stack.enter_async_context(Simulator(**options))
            http = aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar())
            client = Wire(sim, await stack.enter_async_context(http))
            if log_on:
                await client.log_on()
            return client

        yield start


@pytest.fixture
async def wire(start_wire):
    return await start_wire()


@pytest.fixture
def names():
    """Gives every path to an element or attribute of a document, with namespaces."""

    def walk(node, above):
        path = f"{above} {node.tag}"
        yield from (path, *(f"{path} @{name}" for name in node.attrib))
        for child in node:
            yield from walk(child, path)

    return lambda text: set(walk(ET.fromstring(text), ""))
