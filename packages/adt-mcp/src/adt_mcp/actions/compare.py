"""SAPCompare: objects between systems and versions."""

from typing import TYPE_CHECKING

from adt_core import Effect
from adt_mcp import tools
from adt_mcp.actions._comparison import comparison_reply
from adt_mcp.actions._shaped import Shaped
from adt_mcp.declare import Call, action, arg, arguments
from adt_mcp.render import compact
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core import Client


@arguments
class TwoSystems:
    """The two systems to compare. Diffs lead from A to B."""

    system_a: str | None = arg("", default=None, more="Left out, it is `system` or the default.")
    system_b: str = arg("", more="Its lines are the + lines.")

    def clients(self, call: Call) -> "tuple[Client, Client]":
        return call.on(self.system_a) if self.system_a else call.sap, call.on(self.system_b)


@arguments
class OneObject(Shaped):
    """An object with all its parts, or one of them."""

    type: str | None = arg("", default=None, more="Found by search if left out.")
    name: str = arg("", more="Object name.")
    include: str | None = arg("", default=None, more="Only this include of a class, or main.")


@arguments
class ManyObjects(Shaped, TwoSystems):
    """The parameters of a comparison of many objects. They limit the diffs shown, not the count."""

    max_objects: int = arg("", default=50, least=1, more="How many objects get their diffs shown.")


@action(
    tools.COMPARE,
    "systems",
    needs=Effect.READ,
    example={"type": "CLAS", "name": "ZCL_ORDER", "systemB": "PRD"},
    listed="",
)
class CompareSystems(TwoSystems, OneObject):
    """One object on two systems.

    Its active version on two systems: a class with its includes, a function group with its
    members, a dictionary object as its fields. Line endings and trailing blanks do not count.
    """

    async def run(self, call: Call) -> Reply:
        from adt_core.services import compare

        a, b = self.clients(call)
        return comparison_reply(
            await compare.systems(a, b, self.type, self.name, include=self.include)
        )


@action(
    tools.COMPARE,
    "versions",
    needs=Effect.READ,
    example={"type": "CLAS", "name": "ZCL_ORDER"},
    listed="Draft, or from/to",
)
class CompareVersions(OneObject):
    """An object's draft against its active version.

    Or any two versions on one system: `from` and `to` are active, inactive, previous, an id from
    SAPRead VERSIONS, or the number of the transport that a version was released in.
    """

    old: str = arg("", default="active", name="from", more="The older version.")
    new: str | None = arg(
        "", default=None, name="to", more="Left out: the draft if `from` is active, else active."
    )

    async def run(self, call: Call) -> Reply:
        from adt_core.services import compare

        new = self.new or ("inactive" if self.old.strip().lower() == "active" else "active")
        found = await compare.versions(
            call.sap, self.type, self.name, old=self.old, new=new, include=self.include
        )
        return comparison_reply(found)


@action(
    tools.COMPARE,
    "languages",
    needs=Effect.DATA,
    may=Effect.SQL,
    example={"package": "ZSHOP", "language": "DE"},
    listed="",
)
class CompareLanguages:
    """The texts that a package and its subpackages lack in a language.

    Descriptions, labels, fixed values and messages, each with its original, as JSON. They come from
    SAP's text tables, so table data must be readable. Translate them in SE63.
    """

    package: str = arg("", more="With its subpackages.")
    language: str = arg("", more="A code such as DE.")
    max_results: int = arg("", default=200, least=1, hidden=True, more="How many texts are listed.")

    async def run(self, call: Call) -> Reply:
        from adt_core.services import compare

        found = await compare.languages(call.sap, self.package, self.language)
        data = {
            "language": found.language,
            "checked": found.checked,
            "missingCount": len(found.missing),
            "notChecked": found.not_checked,
            "missing": compact(found.missing[: self.max_results]),
        }
        cut = {"notes": ["The list is cut. Raise maxResults."]}
        return Reply.json(data | (cut if len(found.missing) > self.max_results else {}), data=found)


@action(
    tools.COMPARE,
    "transport",
    needs=Effect.READ,
    example={"transport": "DEVK900001", "systemB": "QAS"},
    listed="",
)
class CompareTransport(ManyObjects):
    """A request's objects on two systems.

    Every object of a request or task of system A, whole and as it is active now on each system.
    """

    transport: str = arg("", more="Number of the request or task.")

    async def run(self, call: Call) -> Reply:
        from adt_core.services import compare

        found = await compare.transport(*self.clients(call), self.transport)
        return comparison_reply(found, self.max_objects)


@action(
    tools.COMPARE,
    "package",
    needs=Effect.READ,
    example={"package": "ZSHOP", "systemB": "PRD"},
    listed="",
)
class ComparePackage(ManyObjects):
    """A package on two systems.

    Every object that either system has in the package or below it, in its active version.
    """

    package: str = arg("", more="Package name.")

    async def run(self, call: Call) -> Reply:
        from adt_core.services import compare

        found = await compare.package(*self.clients(call), self.package)
        return comparison_reply(found, self.max_objects)


@action(
    tools.COMPARE, "change_set", needs=Effect.READ, example={"changeSet": "add-currency"}, listed=""
)
class CompareChangeSet(ManyObjects):
    """All that a change set has changed, as one diff for each object.

    That comes from the journal. With systemB, its objects are compared on two systems instead.
    """

    change_set: str = arg("", more="Its name, or the id of a batch.")
    system_b: str = arg("", default="", more="Its lines are the + lines.")

    async def run(self, call: Call) -> Reply:
        from adt_core.services import compare

        a = call.on(self.system_a) if self.system_a else call.sap
        b = call.on(self.system_b) if self.system_b else None
        return comparison_reply(await compare.change_set(a, self.change_set, b), self.max_objects)
