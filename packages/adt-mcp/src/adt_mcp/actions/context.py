"""SAPContext."""

import re
from typing import TYPE_CHECKING

from adt_core import Effect
from adt_core.errors import InvalidInput
from adt_core.objects.types import DEPENDENCY_ROOTS, MAIN, Category, Content, object_type
from adt_mcp import tools
from adt_mcp.actions._index import abridged, index_summary
from adt_mcp.declare import Call, action, arg
from adt_mcp.render import compact, filled
from adt_mcp.reply import Reply

if TYPE_CHECKING:
    from adt_core.services.context import Consumer, DependencyContext, DependencyContract, Impact

_MAX_DEPS = 200
_MAX_LINES = 20
_USUAL_BUCKETS = {category.value for category in Category}
_TRAITS = re.compile(r" (inheriting from [\w/]+|abstract|final|create pr\w+|for testing)\b")


@action(tools.CONTEXT, "deps", needs=Effect.READ, example={"type": "CLAS", "name": "ZCL_ORDER"})
class Dependencies:
    """Declarations of what it, or a method, uses.

    Classes and interfaces are cut to the members that are used, and the types that those refer to.
    Function modules give their signature, and CDS its source without annotations. All is as SAP has
    it now, drafts included. A class counts with its local classes but not its tests, and a program
    with its includes. Supertypes come first, then customer objects. For one whole contract, use
    SAPRead section=public.
    """

    type: str = arg("", more=f"{', '.join(DEPENDENCY_ROOTS[:-1])} or {DEPENDENCY_ROOTS[-1]}.")
    name: str = arg("", more="Object name.")
    method: str | None = arg("", default=None, more="Only this method or FORM. Local: lcl_x=>run.")
    source: str | None = arg("Instead of SAP's text.", default=None)
    group: str | None = arg("", default=None, more="Of a FUNC. Looked up if left out.")
    max_deps: int = arg("", default=_MAX_DEPS, more="At most 200, over all levels.")
    whole: bool = arg(
        "", default=False, hidden=True, more="Whole public sections, of the types that it names."
    )
    depth: int = arg("1-3.", default=1)
    include_ktd: bool = arg("", default=True, more="Put its documentation (SKTD) first.")

    async def run(self, call: Call) -> Reply:
        found = await call.sap.context.dependencies(
            self.type,
            self.name,
            group=self.group,
            source=self.source,
            method=self.method,
            used_only=not self.whole,
            depth=self.depth,
            limit=self.max_deps,
            documentation=self.include_ktd,
        )
        return Reply(_contracts(found, self.method, self.max_deps), found)


def _contracts(found: "DependencyContext", method: str | None, limit: int) -> str:
    root, resolved = found.ref.name, len(found.contracts)
    subject = f"{method.upper()} of {root}" if method else root
    lines = [f"* === Dependency context for {subject} ({resolved} deps resolved) ==="]
    if any(each.used_only for each in found.contracts):
        lines.append("* Only used members (all: whole=true). No DDIC objects, no tests.")
    elif found.ref.type.content is Content.ABAP:
        lines.append("* No DDIC objects, no tests.")
    lines += [*(f"* {warning}" for warning in found.warnings), ""]
    if found.documentation:
        lines += [f"* --- Documentation of {root} ---", found.documentation, ""]
    if found.own:
        lines += [f"* --- {root} itself ---", found.own, ""]
    for each in found.contracts:
        lines += [*_contract(each), ""]
    absent = [each.name for each in found.unresolved if each.is_absent]
    lines += [f"* Unresolved {x.name}: {x.reason}" for x in found.unresolved if not x.is_absent]
    if absent:
        lines.append(f"* Unresolved, as no object has the name: {', '.join(absent)}")
    if found.omitted:
        advice = "raise maxDeps" if limit < _MAX_DEPS else "ask with method=, or less depth"
        lines.append(f"* Not read ({advice}): {', '.join(abridged(found.omitted))}")
    if found.standard:
        lines.append(f"* SAP standard, left out: {', '.join(abridged(found.standard))}")
    size = sum(each.text.count("\n") + 1 for each in found.contracts)
    lines.append(
        f"* Stats: {found.found} deps found, {resolved} resolved,"
        f" {len(found.unresolved)} failed, {size} lines"
    )
    return "\n".join(lines)


def _contract(contract: "DependencyContract") -> list[str]:
    """The heading of an excerpt stands for its first and last statement."""
    facts, lines = [contract.ref.type.name.lower()], contract.text.split("\n")
    if contract.used_only:
        facts += _TRAITS.findall(lines[0].lower())
        lines = [line.lstrip() for line in lines[1:-1] if line != "PUBLIC SECTION."]
    elif contract.methods is not None:
        facts.append(f"{contract.methods} methods")
    facts += [f"via {contract.via}"] if contract.depth > 1 else []
    return [f"* --- {contract.ref.name} ({', '.join(facts)}) ---", *lines]


@action(
    tools.CONTEXT,
    "impact",
    needs=Effect.READ,
    example={"name": "ZI_ORDER"},
    listed="What a change to a DDLS, TABL, DTEL, DOMA or field can break",
)
class ShowImpact:
    """What a view or a dictionary object builds on, and what a change to it can break.

    Consumers come from SAP's where-used index, sorted into buckets; an indirect one has `via`. For
    a field, a data element or a domain, each has the `lines` that name it and its own `fields` that
    are made of it. The sibling check looks at views of the same package and stem, and hints when
    only one side has metadata extensions.
    """

    name: str = arg("", more="Object name.")
    type: str | None = arg("", default=None, more="DDLS, TABL, DTEL, TTYP or DOMA. Looked up.")
    field: str | None = arg(
        "", default=None, aliases=("element", "column"), more="Only this one, of a table or view."
    )
    include_indirect: bool = arg("", default=True, more="Also the consumers of consumers.")
    sibling_check: bool | None = arg(
        "",
        default=None,
        more="Compare its metadata extensions with those of similarly named views. On for a view.",
    )
    sibling_max_candidates: int | None = arg("", default=None, more="4 by default, at most 10.")
    max_results: int = arg(
        "", default=100, least=1, more="Listed in each bucket. Counts are complete."
    )

    async def run(self, call: Call) -> Reply:
        siblings = self.sibling_max_candidates
        if self.sibling_check is not None:
            siblings = (4 if siblings is None else siblings) if self.sibling_check else 0
        found = await call.sap.context.impact(
            self.name,
            type=self.type,
            field=self.field,
            indirect=self.include_indirect,
            siblings=siblings,
        )
        return Reply.json(_impact(found, self.max_results))


def _impact(found: "Impact", limit: int) -> dict[str, object]:
    above = found.upstream
    upstream = {
        "tables": [{"name": name} for name in above.tables],
        "views": [{"name": name} for name in above.views],
        "associations": [{"name": x.target.upper(), "alias": x.name} for x in above.associations],
        "compositions": [{"name": x.target.upper(), "alias": x.name} for x in above.compositions],
    }
    for key, names in (("types", above.types), ("unresolved", above.unresolved)):
        upstream |= {key: [{"name": name} for name in names]} if names else {}
    counts = {bucket: len(rows) for bucket, rows in found.downstream.items() if rows}
    total = sum(counts.values())
    direct = sum(each.is_direct for rows in found.downstream.values() for each in rows)
    downstream: dict[str, object] = {
        bucket: [_consumer(each) for each in rows[:limit]]
        for bucket, rows in found.downstream.items()
        if rows or bucket in _USUAL_BUCKETS
    }
    summary = {"total": total, "direct": direct, "indirect": total - direct, "byBucket": counts}
    warnings = [*found.warnings]
    warnings += [
        f"{b} lists {limit} of {n}: raise maxResults." for b, n in counts.items() if n > limit
    ]
    if found.passed_over:
        warnings.append(
            "This code names no affected field, but may use the whole row, as SELECT * does:"
            f" {', '.join(abridged([each.name for each in found.passed_over]))}."
        )
    if found.truncated:
        warnings.append("The where-used list was cut, so there are more consumers than counted.")
    siblings = found.siblings and {
        "stem": found.siblings.stem,
        "maxCandidates": found.siblings.limit,
        "consideredCandidates": found.siblings.considered,
        "checkedCandidates": [
            {
                "name": each.name,
                "packageName": each.package,
                "metadataExtensions": each.metadata_extensions,
                "downstreamTotal": each.consumers,
            }
            for each in found.siblings.checked
        ],
    }
    return {
        "name": found.ref.name,
        "type": found.ref.type.name,
        **filled(field=found.field),
        "upstream": upstream,
        "downstream": downstream | {"summary": summary},
        "summary": {
            "upstreamCount": sum(map(len, upstream.values())),
            "downstreamTotal": total,
            "downstreamDirect": direct,
        },
        **filled(
            consistencyHints=[*found.hints], siblingExtensionAnalysis=siblings, warnings=warnings
        ),
    }


def _consumer(consumer: "Consumer") -> dict[str, object]:
    lines = [line if part == MAIN else f"{part}:{line}" for part, line in consumer.lines]
    return filled(
        name=consumer.name,
        type=consumer.type,
        relation=consumer.relation.value in {"INCLUDES", "EXTENDS"} and consumer.relation.value,
        indirect=not consumer.is_direct,
        via=consumer.via,
        fields=[*consumer.fields],
        lines=lines[:_MAX_LINES],
        moreLines=len(lines[_MAX_LINES:]),
    )


@action(tools.CONTEXT, "usages", needs=Effect.READ, example={"name": "ZIF_ORDER"})
class ListUsages:
    """Who uses it.

    For classes, interfaces and function modules the index of SAPManage warmup answers, for the
    packages that it covers and as of its age. Else SAP's where-used list does. The relation is the
    same either way.
    """

    name: str = arg("", more="Object name.")
    type: str | None = arg("", default=None, more="Needed only if several objects have the name.")
    max_results: int = arg("", default=100, more="At most 5,000.")
    live: bool = arg("Skip the index.", default=False)

    async def run(self, call: Call) -> Reply:
        found = await call.sap.context.usages(
            self.type, self.name, limit=self.max_results, live=self.live
        )
        notes = [*found.notes]
        if found.index:
            notes.append("Users in other packages, and later changes, are missing: see live=true.")
        if found.truncated:
            notes.append(f"Only {len(found.users)} are listed: raise maxResults.")
        return Reply.json(
            {
                "name": found.name,
                "usageCount": found.total,
                "usages": [
                    {"fromId": user.name, "type": user.type, "relation": user.relation.value}
                    for user in found.users
                ],
                "source": "index" if found.index else "live",
                **filled(index=found.index and index_summary(found.index), notes=notes),
            }
        )


@action(tools.CONTEXT, "structure", needs=Effect.READ, example={"name": "ZORDERS"}, listed="")
class ShowStructure:
    """The includes and appends of a table.

    Of an active table or structure, as a tree. Appends come from SAP's where-used list. A node
    with a `problem` was not expanded.
    """

    name: str = arg("", more="Table or structure.")
    type: str = arg("", default="TABL", more="Only TABL.")

    async def run(self, call: Call) -> Reply:
        if object_type(self.type).name != "TABL":
            raise InvalidInput(f"structure is for TABL, not for {self.type}.")
        found = await call.sap.context.structure(self.name)
        kinds = [node.kind for node in found.tree.walk()]
        summary = {
            "includes": kinds.count("include"),
            "appends": kinds.count("append"),
            "unresolved": sum(bool(node.problem) for node in found.tree.walk()),
        }
        head = {"name": found.tree.structure, "type": "TABL", "summary": summary}
        return Reply.json(head | compact(found))
