"""SAPCompare: objects between systems and versions."""

from typing import TYPE_CHECKING, Literal

from attrs import evolve

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_mcp import tools
from adt_mcp.actions._shaped import Shaped
from adt_mcp.declare import Call, action, arg, arguments
from adt_mcp.render import compact, filled
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core import Client
    from adt_core.services.compare import Comparison, ObjectDiff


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

    max_objects: int = arg("", default=50, more="How many objects get their diffs shown.")

    def __attrs_post_init__(self) -> None:
        if self.max_objects < 0:
            raise InvalidInput("maxObjects must not be negative.")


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
        return _reply(await compare.systems(a, b, self.type, self.name, include=self.include))


@action(
    tools.COMPARE,
    "versions",
    needs=Effect.READ,
    example={"type": "CLAS", "name": "ZCL_ORDER"},
    listed="Draft, or from and to",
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
        return _reply(found)


@action(
    tools.COMPARE,
    "languages",
    needs=Effect.READ,
    may=Effect.DATA | Effect.SQL,
    example={"package": "ZSHOP", "language": "DE"},
    listed="Untranslated texts",
)
class CompareLanguages:
    """The texts that a package and its subpackages lack in a language.

    Descriptions, labels, fixed values and messages, each with its original, as JSON. They come from
    SAP's text tables, so table data must be readable. Translate them in SE63.
    """

    package: str = arg("", more="With its subpackages.")
    language: str = arg("", more="A code such as DE.")
    max_results: int = arg("", default=200, hidden=True, more="How many texts are listed.")

    async def run(self, call: Call) -> Reply:
        from adt_core.services import compare

        if self.max_results < 0:
            raise InvalidInput("maxResults must not be negative.")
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
    tools.READ,
    "diff",
    needs=Effect.READ,
    example={"action": "diff", "type": "CLAS", "name": "ZCL_ORDER"},
    hidden=True,
)
class ReadDiff:
    """Two versions of an object, as a diff.

    It is SAPCompare action=versions, in text. `action` picks it, as `type` is the object's.
    """

    action: Literal["diff"] = arg("", more="Always diff.")
    type: str = arg("", more="Object type.")
    name: str = arg("", more="Object name.")
    group: str | None = arg("", default=None, more="Function group. Looked up if left out.")
    include: str | None = arg("", default=None, more="Only this include of a class, or main.")
    old: str = arg("", default="active", name="from", more="As in SAPCompare, or a versionUri.")
    new: str = arg("", default="inactive", name="to", more="Likewise.")
    from_label: str | None = arg("", default=None, more="What the diff calls the old side.")
    to_label: str | None = arg("", default=None, more="What the diff calls the new side.")

    async def run(self, call: Call) -> Reply:
        from adt_core.services import compare

        found = await compare.versions(
            call.sap,
            self.type,
            self.name,
            old=self.old,
            new=self.new,
            include=self.include,
            group=self.group,
            old_label=self.from_label,
            new_label=self.to_label,
        )
        return evolve(_reply(found), as_json=None)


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
        return _reply(found, self.max_objects)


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
        return _reply(found, self.max_objects)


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
        return _reply(await compare.change_set(a, self.change_set, b), self.max_objects)


def _reply(found: "Comparison", shown: int = 1) -> Reply:
    labels = {
        "different": "different",
        "only_a": f"only in {found.a}",
        "only_b": f"only in {found.b}",
        "not_compared": "NOT COMPARED",
        "on_neither": "in neither",
        "same": "same",
    }
    totals = {str(status): count for status, count in found.totals.items()}
    counts = ", ".join(f"{totals[key]} {label}" for key, label in labels.items() if key in totals)
    changed = f"; +{found.added} -{found.removed} lines" if "different" in totals else ""
    lines = [f"{found.subject}, {found.a} (-) to {found.b} (+): {counts or 'no objects'}{changed}."]
    lines += found.notes
    for status, label in labels.items():
        for each in (each for each in found.objects if each.status == status):
            if status != "same" or each.note:
                sizes = "".join(
                    f" +{p.added} -{p.removed}"
                    if p.name == each.name
                    else f", {p.name} +{p.added} -{p.removed}"
                    for p in each.parts
                )
                note = f" ({each.note})" if each.note else ""
                lines.append(f"{label}: {each.name}{sizes}{note}")
                lines += (f"  ! {problem}" for problem in each.problems)
    different = [each for each in found.objects if each.parts]
    diffs = [part.diff for each in different[:shown] for part in each.parts]
    lines += diffs
    cut = f"Diffs of {shown} of {len(different)} objects. Raise maxObjects for more."
    cut = cut if len(different) > shown else ""
    lines += [f"[{cut}]"] if cut else []
    stats = {"added": found.added, "removed": found.removed, "complete": found.is_complete}
    data = {"totals": totals, **stats, "same": found.is_same, "comparison": found}
    value = {
        "identical": found.is_same,
        "from": found.a,
        "to": found.b,
        "stats": {"added": found.added, "removed": found.removed},
        "totals": totals,
        **({} if found.is_complete else {"complete": False}),
        "objects": [_object(x) for x in found.objects if x.status != "same" or x.note],
        "diff": "\n".join(diffs),
    }
    text = Reply("\n".join(lines), data, ok=totals.keys() != {"not_compared"})
    return text.or_json(value, *found.notes, cut)


def _object(found: "ObjectDiff") -> dict[str, object]:
    return filled(
        name=found.name,
        status=found.status,
        added=sum(part.added for part in found.parts),
        removed=sum(part.removed for part in found.parts),
        notCompared=found.problems,
        note=found.note,
    )
