"""Looking at a stopped program."""

from collections.abc import Sequence

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.positions import LineFinder
from adt_core._repository.sources import fetch
from adt_core.errors import AdtError, InvalidInput, NotFound, Unsupported
from adt_core.objects.refs import locate
from adt_core.ops import debugger as ops
from adt_core.ops import debugger_variables as variable_ops
from adt_core.ops.debugger_variables import Variable
from adt_core.ops.source import Version
from adt_core.ops.where_used import member_in
from adt_core.services.debugger._logons import DebuggerLogon
from adt_core.services.debugger._model import StackFrame

_ACTIVE: Version = "active"
_AROUND = 3
_GLOBALS = "@GLOBALS"
_HAS_PARTS = {"structure", "objectref", "dataref", "object", "scope"}


def variable_id(name: str) -> str:
    if not name.strip() or len(name) > 500 or not name.strip().isprintable():
        raise InvalidInput(f"{name[:60]!r} is not the name of a variable.")
    return name.strip().upper()


@frozen
class Inspector:
    """Reads through the session that is attached."""

    ctx: ServiceContext
    logon: DebuggerLogon

    async def stack(
        self, selected: int | None = None
    ) -> tuple[list[StackFrame], StackFrame, list[str]]:
        """All frames, the selected or innermost one, and its source if that can be read."""
        try:
            entries = await self.logon.run(self.ctx, ops.stack())
        except (NotFound, Unsupported) as error:
            if ops.subtype(error) == "noSessionAttached":
                raise
            entries = await self.logon.run(self.ctx, ops.stack(by_post=True))
        chosen = next((each for each in entries if each.position == selected), entries[0])
        line_finders = await self._sources([x for x in entries if x is chosen or member_in(x.uri)])
        frames = {
            entry: StackFrame(
                position=entry.position,
                event=f"{entry.event_type} {entry.event}".strip(),
                location=evolve(locate(entry.uri), line=_line(entry, line_finders.get(entry))),
                include=entry.include or entry.program,
                include_line=entry.include_line,
            )
            for entry in entries
        }
        lines = line_finders[chosen].lines if chosen in line_finders else []
        return list(frames.values()), frames[chosen], lines

    async def in_scope(self) -> list[Variable]:
        """Parameters and locals; where there are none, as in an event block, the globals."""
        roots = (await self._children(["@ROOT"])).get("@ROOT", [])
        scopes = [each.id for each in roots if each.kind == "scope"]
        found = [each for each in roots if each.kind != "scope"]
        found += await self.read([x for x in scopes if not x.startswith("@")])  # ME, on 8.16.
        near = [ident for ident in scopes if ident in {"@PARAMETERS", "@LOCALS"}]
        for group in (near, [ident for ident in scopes if ident == _GLOBALS]):
            children = await self._children(group)
            if own := [each for ident in group for each in children.get(ident, [])]:
                return found + own
        return found

    async def read(self, ids: Sequence[str]) -> list[Variable]:
        """These variables, in this order. One that SAP does not know has the kind `unknown`."""
        plain = [ident for ident in ids if not ident.startswith("@")]
        found = await self.logon.run(self.ctx, variable_ops.variables(plain)) if plain else []
        known = {each.id.upper(): each for each in found}
        return [
            known.get(ident)
            or Variable(id=ident, name=ident, kind="unknown" if ident in plain else "scope")
            for ident in ids
        ]

    async def expand(self, found: list[Variable], offset: int, limit: int) -> list[Variable]:
        """Add the parts of each, and to a table a page of rows with their parts."""
        pages = {
            each.id: [
                f"{each.id.removesuffix('[]')}[{row}]"
                for row in range(offset + 1, min(offset + limit, each.rows) + 1)
            ]
            for each in found
            if each.kind == "table"
        }
        row_ids = [ident for page in pages.values() for ident in page]
        rows = dict(zip(row_ids, await self.read(row_ids), strict=True))
        parts = await self._children(
            [each.id for each in (*found, *rows.values()) if each.kind in _HAS_PARTS]
        )

        def whole(each: Variable) -> Variable:
            page = [whole(rows[ident]) for ident in pages.get(each.id, ())]
            return evolve(each, children=tuple(page or parts.get(each.id, ())))

        return [whole(each) for each in found]

    async def _children(self, ids: Sequence[str]) -> dict[str, list[Variable]]:
        op = variable_ops.children(dict.fromkeys(ids))
        return await self.logon.run(self.ctx, op) if ids else {}

    async def _sources(self, entries: list[ops.StackEntry]) -> dict[ops.StackEntry, LineFinder]:
        places = {entry: locate(entry.uri) for entry in entries}
        keys = {entry: (at.ref, at.part, _ACTIVE) for entry, at in places.items() if at.ref}
        try:
            texts = await fetch(self.ctx, set(keys.values()))
        except AdtError:  # The position and the variables are worth having without the source.
            return {}
        read = {entry: texts[key] for entry, key in keys.items()}
        return {
            entry: LineFinder(x.text) for entry, x in read.items() if not isinstance(x, AdtError)
        }


def excerpt(lines: list[str], line: int | None) -> tuple[tuple[int, str], ...]:
    numbers = range(max(1, line - _AROUND), min(len(lines), line + _AROUND) + 1) if line else ()
    return tuple((number, lines[number - 1]) for number in numbers)


def _line(entry: ops.StackEntry, finder: LineFinder | None) -> int | None:
    if not member_in(entry.uri):
        return locate(entry.uri).line
    return finder.line(entry.uri) if finder else None
