"""From tables to the shape of a business object: its tree of entities, and every name."""

import re
from collections.abc import Iterator, Sequence

from attrs import Factory, define, frozen

from adt_core.abap.rap.tables import Pairs, TableDefinition
from adt_core.errors import InvalidInput

_MAX_NAME, _MAX_TABLE_NAME = 30, 16
_STEM = re.compile(r"[A-Z][A-Z0-9_]*")
_RESERVED = frozenset(
    {
        *("ALL", "AND", "AS", "ASSOCIATION", "BY", "CASE", "CAST", "CROSS", "DEFINE", "DISTINCT"),
        *("EXCEPT", "EXTEND", "FALSE", "FROM", "FULL", "GROUP", "HAVING", "INNER", "JOIN", "KEY"),
        *("LEFT", "NOT", "NULL", "ON", "OR", "OUTER", "RIGHT", "SELECT", "TRUE", "UNION", "VIEW"),
        *("WHEN", "WHERE"),
    }
)


@frozen
class Lookup:
    """An association to the check table of a foreign key."""

    name: str
    table: str
    pairs: Pairs


@define(eq=False, kw_only=True)
class EntityDesign:
    """An entity, and the table that stores it."""

    table: TableDefinition
    alias: str
    view: str
    projection: str
    draft_table: str
    elements: dict[str, str]
    """The name of the element for each field."""
    parent: "EntityDesign | None" = None
    to_parent: Pairs = ()
    to_root: Pairs = ()
    children: list["EntityDesign"] = Factory(list)
    lookups: list[Lookup] = Factory(list)

    @property
    def association(self) -> str:
        """The name of every association that leads here."""
        return f"_{self.alias}"

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else 0


@frozen(kw_only=True)
class Design:
    """A business object with its service. The root is the first of `nodes`."""

    nodes: tuple[EntityDesign, ...]
    pool: str
    service: str
    binding: str
    draft: bool
    ui: bool
    notes: tuple[str, ...]

    @property
    def root(self) -> EntityDesign:
        return self.nodes[0]


def design(
    tables: Sequence[TableDefinition],
    *,
    namespace: str = "",
    name: str | None = None,
    draft: bool = False,
    ui: bool = True,
    odata_version: str = "V4",
) -> Design:
    """Arrange the tables, of which the first is the root. `name` replaces its name in all names."""
    prefix = namespace or ("Y" if tables[0].name.startswith("y") else "Z")
    ordered = [tables[0], *sorted(tables[1:], key=lambda table: len(table.keys))]
    stems = _stems(ordered, name)
    aliases: set[str] = set()
    nodes: list[EntityDesign] = []
    for table, stem in zip(ordered, stems, strict=True):
        taken: set[str] = set()
        node = EntityDesign(
            table=table,
            alias=_identifier(stem, aliases, _MAX_NAME - 1),
            view=f"{prefix}I_{stem}",
            projection=f"{prefix}C_{stem}",
            draft_table=f"{prefix}{stem}"[: _MAX_TABLE_NAME - 2].rstrip("_") + "_D",
            elements={field.name: _identifier(field.name, taken) for field in table.fields},
        )
        if nodes:
            _attach(node, nodes)
        _shorten_apart(node, nodes, ordered)
        nodes.append(node)
    service = f"{prefix}{'UI' if ui else 'API'}_{stems[0]}"
    return Design(
        nodes=tuple(nodes),
        pool=f"{prefix}BP_I_{stems[0]}",
        service=service,
        binding=f"{service}_O{odata_version[-1]}",
        draft=draft,
        ui=ui,
        notes=tuple(note for node in nodes for note in _add_lookups(node, nodes)),
    )


def _stem(table: str) -> str:
    """The stem of each name: ZORDER_ITEM and /ACME/ORDER_ITEM both give ORDER_ITEM."""
    bare = table.rpartition("/")[2] if "/" in table else re.sub(r"^[yz]_*", "", table)
    return (bare or table).upper()


def _stems(tables: Sequence[TableDefinition], name: str | None) -> list[str]:
    root, *children = (_stem(table.name) for table in tables)
    if name is None:
        return [root, *children]
    name = name.strip().upper()
    if not _STEM.fullmatch(name):
        raise InvalidInput(
            f"{name!r} cannot be the middle of a name.",
            hint="Give letters, digits and _, such as SALES for ZI_SALES and ZC_SALES.",
        )
    return [name, *(f"{name}_{child.removeprefix(f'{root}_')}" for child in children)]


def _shorten_apart(
    node: EntityDesign, earlier: Sequence[EntityDesign], tables: Sequence[TableDefinition]
) -> None:
    """Number the draft table if its name, cut to the maximum length, is taken."""
    taken = {each.draft_table for each in earlier} | {table.name.upper() for table in tables}
    base, number = node.draft_table, 1
    while node.draft_table in taken:
        number += 1
        ending = f"{number}_D"
        node.draft_table = base[:-2][: _MAX_TABLE_NAME - len(ending)] + ending


def _identifier(name: str, taken: set[str], limit: int = _MAX_NAME) -> str:
    """A CDS name, such as OrderID for order_id, that differs from others in more than case."""
    words = re.findall(r"[a-z0-9]+", name.lower())
    wish = "".join(word.upper() if word in {"id", "uuid"} else word.capitalize() for word in words)
    if not wish[:1].isalpha() or wish.upper() in _RESERVED:
        wish = f"X{wish}"
    found, number = wish[:limit], 1
    while found.upper() in taken:
        number += 1
        found = wish[: limit - len(str(number))] + str(number)
    taken.add(found.upper())
    return found


def _usable(table: TableDefinition, pairs: Pairs) -> Pairs:
    """The pairs without that of the client, which CDS handles by itself."""
    return tuple(pair for pair in pairs if table.field(pair[0]))


def _join(child: TableDefinition, other: TableDefinition) -> Pairs:
    """The fields of `child` that hold the whole key of `other`: by a foreign key, or by name."""
    foreign = (field.foreign_key for field in child.fields if field.foreign_key)
    joins = (_usable(child, key.pairs) for key in foreign if key.table == other.name)
    whole = [pairs for pairs in joins if {theirs for _, theirs in pairs} == set(other.keys)]
    if whole:
        return max(whole, key=lambda pairs: all(own in child.keys for own, _ in pairs))
    return tuple((key, key) for key in other.keys) if all(map(child.field, other.keys)) else ()


def _by_convention(child: TableDefinition, field: str, other: TableDefinition) -> Pairs:
    """Tables with UUID keys commonly call their links parent_uuid and root_uuid."""
    return ((field, other.keys[0]),) if child.field(field) and len(other.keys) == 1 else ()


def _attach(node: EntityDesign, earlier: Sequence[EntityDesign]) -> None:
    table, root = node.table, earlier[0]
    links = [
        (each, pairs)
        for each in earlier
        # Two tables with the same key are siblings, unless one of them is the root.
        if (pairs := _join(table, each.table))
        and (each is root or {own for own, _ in pairs} != set(table.keys))
    ]
    if table.field("parent_uuid"):
        named = [link for link in links if link[1][0][0] == "parent_uuid"]
        direct = [each for each in earlier if each.parent is root]
        above = direct[-1] if direct and table.field("root_uuid") else root
        pairs = _by_convention(table, "parent_uuid", above.table)
        links = named or ([(above, pairs)] if pairs else links)
    if not links:
        raise InvalidInput(
            f"Nothing ties {table.name.upper()} to {root.table.name.upper()} or another child.",
            hint="A child needs a foreign key to its parent, fields named like the parent's key"
            f" ({', '.join(root.table.keys)}), or a field parent_uuid.",
        )
    parent, node.to_parent = max(
        links, key=lambda link: (all(own in table.keys for own, _ in link[1]), link[0].depth)
    )
    node.parent = parent
    parent.children.append(node)
    node.to_root = node.to_parent if parent is root else _to_root(node, parent, root)


def _to_root(node: EntityDesign, parent: EntityDesign, root: EntityDesign) -> Pairs:
    table, mine = node.table, {theirs: own for own, theirs in node.to_parent}
    if all(own in mine for own, _ in parent.to_root):
        return tuple((mine[own], key) for own, key in parent.to_root)
    pairs = _by_convention(table, "root_uuid", root.table) or _join(table, root.table)
    if not pairs:
        raise InvalidInput(
            f"{table.name.upper()} does not hold the key of {root.table.name.upper()}, which"
            " locks it.",
            hint=f"Add the fields {', '.join(root.table.keys)}, or a field root_uuid.",
        )
    return pairs


def _add_lookups(node: EntityDesign, nodes: Sequence[EntityDesign]) -> Iterator[str]:
    """Give the node its associations to check tables, and yield notes on what is left out."""
    table, inside = node.table, {each.table.name for each in nodes}
    taken = {each.alias.upper() for each in nodes}
    for field in table.fields:
        where = f"{table.name}.{field.name}".upper()
        if field.reference and field.reference.table:
            raise InvalidInput(
                f"The currency or unit of {where} is in another table,"
                f" {field.reference.table.upper()}. A view entity needs it among its own elements."
            )
        key = field.foreign_key
        if not key or key.table in inside:
            continue
        pairs = _usable(table, key.pairs)
        if not pairs:
            yield f"No association for {where}: its foreign key is more than equal fields."
        elif not key.table.startswith(("y", "z", "/")):
            yield f"No association for {where}: use a released view of SAP's {key.table.upper()}."
        else:
            name = _identifier(re.sub(r"_(uu)?id$", "", field.name), taken, _MAX_NAME - 1)
            node.lookups.append(Lookup(f"_{name}", key.table, pairs))
