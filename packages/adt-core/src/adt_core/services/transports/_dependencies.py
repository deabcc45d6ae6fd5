"""Whether all that a request needs will be there when it is imported."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence

from attrs import define, field

from adt_core._context.base import ServiceContext
from adt_core._repository import lookup, sources
from adt_core._repository.name_search import MAX_RESULTS
from adt_core._repository.offered import components
from adt_core._repository.where_used import references
from adt_core._util.spelling import spelled
from adt_core._util.tasks import gather
from adt_core._util.wording import listed
from adt_core.abap.dependencies import Dependency
from adt_core.errors import AdtError
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef, locate
from adt_core.objects.types import MAIN
from adt_core.ops.revisions import DRAFT
from adt_core.ops.transport_check import RequestHeader, transport_check
from adt_core.ops.transports import TransportRequest
from adt_core.services.revisions import Revisions
from adt_core.services.transports._contents import Contents, is_carried
from adt_core.services.transports._diff import read_feeds, span
from adt_core.services.transports._needs import Dependant, Needed, Needs, identified
from adt_core.services.transports._sourceless import Sourceless
from adt_core.services.transports._verdict import GateCheck, check_result


async def dependencies(
    ctx: ServiceContext,
    request: TransportRequest,
    contents: Contents,
    others: Sourceless,
    name: str,
    *,
    target: ServiceContext | None,
) -> GateCheck:
    """Judge by what the target has or, without one, by the requests of this system."""
    needs = Needs(ctx)
    users = await needs.of_objects(list(contents.packages), request.entries)
    users += others.users
    homes = {ref.container or ref: home for ref, home in contents.packages.items()}
    users += (
        Dependant(str(ref), [Dependency(home, (types.PACKAGE.name,))])
        for ref, home in homes.items()
        if home and not home.startswith("$")
    )
    judge = _Judge(ctx, request, needs, users)
    await needs.resolve(users, judge.locate_custom, standard_too=bool(target))
    reached = dict.fromkeys(each for user in users for each in user.reached)
    outside = [x for x in reached if not (x.ref and is_carried(request, x.ref))]
    named = {each for user in users for each, is_named in user.reached.items() if is_named}
    summary = f"{len(named.intersection(outside))} object(s) outside the request"
    if target:
        await judge.by_target(target, outside)
        await judge.deletions(target, others.deleted)
        summary += f", looked up on {target.config.name}"
    else:
        await judge.by_requests([each for each in outside if each.is_custom])
        summary += (
            f"; whether they have arrived was not checked: give {spelled('transports.gate.target')}"
        )
    summary += "; not checked: dynamic and remote calls"
    summary += ", RAP actions" * any(x.type == types.BEHAVIOR_DEFINITION.name for x in outside)
    found = check_result(name, summary, judge.failures, needs.gaps)
    if found.reasons or not judge.doubts:
        return found
    return GateCheck(name, "not checked", f"{listed(judge.doubts)}. {summary}")


@define
class _Judge:
    ctx: ServiceContext
    request: TransportRequest
    needs: Needs
    users: Sequence[Dependant]
    failures: list[str] = field(factory=list)
    doubts: list[str] = field(factory=list)
    """What the import meets in another form than here. Only a syntax check there would tell."""
    local: set[Needed] = field(factory=set)
    holders: dict[Needed, RequestHeader] = field(factory=dict)
    """The other open request that holds each."""
    _located: set[Needed] = field(factory=set)

    async def locate_custom(self, objects: Sequence[Needed]) -> None:
        outside = (x for x in objects if not (x.ref and is_carried(self.request, x.ref)))
        await self._locate([each for each in outside if each.is_custom])

    async def by_requests(self, objects: Sequence[Needed]) -> None:
        for each in filter(self.local.__contains__, objects):
            self._missing(each, f"is local (package {each.package})")
        refs = [x.ref for x in self.holders if x.ref and x.ref.type.version_feeds]
        feeds, _ = await read_feeds(self.ctx, refs)

        async def judge(needed: Needed, holder: RequestHeader) -> None:
            if not needed.ref or types.Verb.ACTIVATE not in needed.ref.type.verbs:
                if needed.type == types.PACKAGE.name:  # It has no versions, and rarely changes.
                    self._missing(needed, "may never have been transported")
                return
            if (feed := feeds.get((needed.ref, MAIN))) is None:
                self.needs.gaps.append(
                    f"{needed} is in the open request {holder}, and has no versions that show"
                    f" whether it is new. Give {spelled('transports.gate.target')}."
                )
                return
            own = span(feed, {holder.number, *holder.tasks}, is_open=True)
            if not any(each.id != DRAFT for each in feed) or (own and not own.base):
                self._missing(needed, "is new")
            elif own and own.base and needed in self.needs.offered:
                text = await Revisions(self.ctx).source(own.base.uri)
                self._compare(needed, needed.ref, text, "its last transported version")
            elif own:
                self._changed(needed)

        await gather(judge(*each) for each in self.holders.items())
        self.failures.sort()

    async def by_target(self, target: ServiceContext, objects: Sequence[Needed]) -> None:
        system = target.config.name
        hits = await lookup.named(target, dict.fromkeys(each.name for each in objects))
        there: dict[Needed, Needed | None] = {}
        for each in objects:
            if isinstance(found := hits[each.name], AdtError):
                raise found
            there[each] = identified(Dependency(each.name, (each.type,)), found)
        keys: dict[Needed, sources.Key] = {
            each: (twin.ref, MAIN, "active")
            for each, twin in there.items()
            if twin and twin.ref and each in self.needs.offered
        }
        texts = await sources.fetch(target, keys.values())
        await self._locate([each for each in objects if not there[each]])

        def judge() -> None:
            for each in objects:
                if not there[each]:
                    is_local = f" and is local (package {each.package})" * (each in self.local)
                    self._missing(each, f"is absent on {system}{is_local}")
                elif each not in keys:
                    self._changed(each)
                elif isinstance(text := texts[keys[each]], AdtError):
                    self.needs.gaps.append(f"{each} could not be read on {system}: {text.message}")
                else:
                    self._compare(each, keys[each][0], text.text, system)

        await asyncio.to_thread(judge)

    async def deletions(self, target: ServiceContext, deleted: Iterable[tuple[str, str]]) -> None:
        """What the import deletes must have no user there that stays as it is."""
        system = target.config.name
        for code, name in deleted:
            if isinstance(hits := (await lookup.named(target, [name]))[name], AdtError):
                raise hits
            kinds = tuple(row.name for row in types.family(code) if row is not types.PACKAGE)
            if not ((twin := identified(Dependency(name, kinds), hits)) and twin.ref):
                continue
            found = await references(target, twin.ref.uri, limit=MAX_RESULTS, fresh=True)
            refs = filter(None, (locate(usage.uri).ref for usage in found.usages))
            if names := [str(ref) for ref in refs if not is_carried(self.request, ref)]:
                self.failures.append(
                    f"The import deletes {twin}, which {listed(names)} on {system} still use(s)."
                    " Add them to this request, changed to do without it."
                )

    async def _locate(self, objects: Sequence[Needed]) -> None:
        """Find out which of them are local, and which another request holds."""
        new = [each for each in objects if each not in self._located]
        self._located.update(new)
        self.local.update(each for each in new if each.package.startswith("$"))
        ops = {x: transport_check(x.ref) for x in new if x.ref and x not in self.local}
        results = await self.ctx.executor.batch(ops.values())
        for needed, op in ops.items():
            if isinstance(check := results.get(op), AdtError):
                self.needs.gaps.append(f"The request of {needed} is unknown: {check.message}")
            elif other := [x for x in check.holders if x.number != self.request.number]:
                self.holders[needed] = other[0]
            elif check.is_local and needed.type != types.PACKAGE.name:
                self.local.add(needed)

    def _missing(self, needed: Needed, cause: str) -> None:
        if names := [user.label for user in self.users if user.reached.get(needed)]:
            self.failures.append(
                f"{needed} {cause}, and is needed by {listed(names)}. {self._cure(needed)}"
            )

    def _changed(self, needed: Needed) -> None:
        """For an object without members to compare, such as a data element."""
        is_named = any(user.reached.get(needed) for user in self.users)
        if is_named and needed.type != types.PACKAGE.name and (holder := self.holders.get(needed)):
            self.doubts.append(f"{needed} is changed in the open request {holder.number}")

    def _compare(self, needed: Needed, ref: ObjectRef, text: str, where: str) -> None:
        there = components(ref, text)
        if there == self.needs.offered[needed]:
            return
        lacking: Mapping[str, list[str]] = {
            user.label: members
            for user in self.users
            if needed in user.reached and (members := self.needs.lacking(user, needed, there))
        }
        using = (user for user in self.users if needed in user.reached)
        if names := [x for user in using for x in self.needs.differing(user, needed, there)]:
            self.doubts.append(f"{needed} declares {listed(names)} differently in {where}")
        if lacking:
            members = [member for own in lacking.values() for member in own]
            self.failures.append(
                f"{needed} lacks {listed(members)} in {where}, used by {listed(lacking)}."
                f" {self._cure(needed)}"
            )

    def _cure(self, needed: Needed) -> str:
        if needed in self.local:
            return (
                "Move it to a transportable package and add it to this request, or do without it."
            )
        if holder := self.holders.get(needed):
            return (
                f"It is in the open request {holder}: have that released and imported first,"
                " or move the object into this one."
            )
        return "Import the request that brings it first, or add it to this request."
