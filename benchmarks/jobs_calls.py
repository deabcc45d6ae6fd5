"""The best calls of each server for the jobs of bench_jobs.py.

A job knows its task, and takes all else from the answers. Calls that do not depend on each other
are made side by side, for both servers.
"""

import json
import re
from asyncio import gather

import jobs_content as task
from jobs_content import CLASS, METHOD, NEW_LINES, STUDIED

_OWN = {"type": "CLAS", "name": CLASS}


class Calls:
    """`call` gives the text of a tool's answer, and fails if that is an error."""

    def __init__(self, call):
        self.call = call

    async def new_request(self, package):
        new = {"action": "create", "description": "Title of the log", "package": package}
        return re.search(r"\w{3}K9\d{5}", await self.call("SAPTransport", **new))[0]


class Ours(Calls):
    """adt-mcp."""

    async def understand(self):
        target = {"type": "CLAS", "name": STUDIED}
        return await gather(self.call("SAPRead", **target), self.call("SAPContext", **target))

    async def add_parameter(self, package):
        lines, uses, transport = await gather(
            self.call("SAPRead", **_OWN, grep=f"METHODS {METHOD}|set_list_header"),
            self.call("SAPNavigate", action="references", **_OWN, method=METHOD),
            self.new_request(package),
        )
        head = re.search(rf"METHODS {METHOD}\s+IMPORTING", lines)[0]
        title = re.search(r"set_list_header\( .* \)", lines)[0]
        items = [
            _OWN | {"edits": [_edit(head, task.with_parameter), _edit(title, task.with_title)]}
        ]
        for use in json.loads(uses):
            edits = [_edit(use["snippet"], task.with_argument)]
            items.append({"type": use["type"], "name": use["name"], "edits": edits})
        await self._write(items, transport, changeSet="title")
        return transport

    async def check(self, transport):
        _, verdict = await gather(
            self.call("SAPDiagnose", action="unittest", changeSet="title"),
            self.call("SAPTransport", action="gate", id=transport),
        )
        assert verdict.startswith("GO"), verdict

    async def take_back(self, _transport):
        await self.call("SAPWrite", action="undo", changeSet="title", activate=True)

    async def rename(self, transport):
        names = {"method": METHOD, "newName": task.NEW_NAME}
        await self.call(
            "SAPRefactor", action="rename", **_OWN, **names, transport=transport, activate=True
        )

    async def add_field(self, transport):
        objects = [":".join(key) for key in NEW_LINES]
        found = await self.call(
            "SearchSource", query=task.DECLARES_NEIGHBOUR, regex=True, objects=objects
        )
        items = []
        for each in json.loads(found)["results"]:
            key, [hit] = (each["type"][:4], each["name"]), each["hits"]
            edits = [_edit(hit["text"], task.NEW_FIELD[key])]
            items.append({"type": key[0], "name": key[1], "edits": edits})
        await self._write(items, transport)

    async def review(self, transport):
        return await gather(
            self.call("SAPTransport", action="diff", id=transport),
            self.call("SAPTransport", action="gate", id=transport),
        )

    async def _write(self, items, transport, **more):
        options = {"transport": transport, "activate": True, **more}
        await self.call("SAPWrite", action="batch_edit", objects=items, **options)


def _edit(old, change):
    return {"old": old, "new": change(old)}


def _classes(callers):
    return [CLASS, *(name for name, _ in callers)]


class Arc1(Calls):
    """ARC-1, after its tool descriptions and skills."""

    async def understand(self):
        """By default it gives 20 dependencies. An interface that it overlooks is read singly."""
        target = {"type": "CLAS", "name": STUDIED}
        source, context = await gather(
            self.call("SAPRead", **target), self.call("SAPContext", **target, maxDeps=100)
        )
        for name in task.undescribed(source, context):
            context += f"--- {name} ({await self.call('SAPRead', type='INTF', name=name)})"
        return source, context

    async def add_parameter(self, package):
        async def find():
            lines = await self.call("SAPRead", **_OWN, grep=f"METHODS {METHOD}")
            text = re.sub(r"(?m)^>? *\d+: ", "", lines)
            self.signature = re.search(rf"(?s)CLASS-METHODS {METHOD}\s.*?\.", text)[0]
            line, before = re.search(rf"> *(\d+): (.*){METHOD}", lines).groups()
            return await self._callers(line, len(before))

        self.bodies, self.body, transport = await gather(
            find(), self._body(CLASS, METHOD), self.new_request(package)
        )
        await self._save(transport, task.with_parameter, task.with_title, task.with_argument)
        return transport

    async def check(self, _transport):
        """It has no gate, and its activation has checked the syntax."""
        await self._test(_classes(self.bodies))

    async def take_back(self, transport):
        """It has no undo. The old texts are still at hand."""
        await self._save(transport, str, str, str)

    async def rename(self, transport):
        """No edit of a part can rename a method, so its class is written whole."""
        source = await self.call("SAPRead", **_OWN)
        source = source[source.index("CLASS ") :]
        before = source[: source.index(METHOD)].split("\n")
        renamed = {"source": task.with_new_name(source), "transport": transport}
        bodies, _ = await gather(
            self._callers(len(before), len(before[-1])),
            self.call("SAPWrite", action="update", **_OWN, **renamed),
        )
        await gather(*(self._edit(*k, task.with_new_call(x), transport) for k, x in bodies.items()))
        await self._activate(("CLAS", name) for name in _classes(bodies))

    async def add_field(self, transport):
        async def add(kind, name):
            source = await self.call("SAPRead", type=kind, name=name)
            new = {"source": task.NEW_FIELD[kind, name](source), "transport": transport}
            await self.call("SAPWrite", action="update", type=kind, name=name, **new)

        await gather(*(add(*key) for key in NEW_LINES))
        await self._activate(NEW_LINES)

    async def review(self, transport):
        """As its skill sap-transport-review does, and with the unit tests."""

        async def diff(name):
            feed = await self.call("SAPRead", type="VERSIONS", name=name, objectType="CLAS")
            sides = {"from": json.loads(feed)["revisions"][1]["id"], "to": "active"}
            return await self.call("SAPRead", action="diff", type="CLAS", name=name, **sides)

        request = json.loads(await self.call("SAPTransport", action="get", id=transport))
        names = [each["name"] for own in request["tasks"] for each in own["objects"]]
        checks, *diffs = await gather(self._test(names), *map(diff, names))
        return "\n".join(diffs), "\n".join(checks)

    async def _callers(self, line, column):
        """The body of each calling method. A position in `uri` keeps other users out."""
        uri = f"/sap/bc/adt/oo/classes/{CLASS.lower()}/source/main#start={line},{column}"
        found = await self.call("SAPNavigate", action="references", uri=uri)
        methods = [
            (each["parentUri"].rpartition("/")[2].upper(), each["name"])
            for each in json.loads(found)["references"]
            if "usageInformation" in each
        ]
        return dict(zip(methods, await gather(*(self._body(*x) for x in methods)), strict=True))

    async def _body(self, name, method):
        text = await self.call("SAPRead", type="CLAS", name=name, method=method)
        return re.search(r"(?s)\bMETHOD \S+\.\n(.*)\n *ENDMETHOD", text)[1]

    async def _edit(self, name, method, source, transport, action="edit_method"):
        target = {"type": "CLAS", "name": name, "method": method}
        await self.call("SAPWrite", action=action, **target, source=source, transport=transport)

    async def _save(self, transport, signature, body, caller):
        async def own():
            new = signature(self.signature)
            await self._edit(CLASS, METHOD, new, transport, "edit_method_signature")
            await self._edit(CLASS, METHOD, body(self.body), transport)

        edits = (self._edit(*key, caller(text), transport) for key, text in self.bodies.items())
        await gather(own(), *edits)
        await self._activate(("CLAS", name) for name in _classes(self.bodies))

    async def _activate(self, keys):
        await self.call("SAPActivate", objects=[{"type": t, "name": name} for t, name in keys])

    async def _test(self, names):
        targets = [{"type": "CLAS", "name": name} for name in names]
        return await gather(
            *(self.call("SAPDiagnose", action=a, **x) for x in targets for a in ("unittest", "atc"))
        )
