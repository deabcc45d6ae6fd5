"""The sources of a managed business object, its projection and its service."""

from collections.abc import Iterator, Mapping, Sequence

from attrs import Factory, frozen

from adt_core.abap.rap import behavior, handlers, pool
from adt_core.abap.rap.design import Design, EntityDesign
from adt_core.abap.rap.tables import Field, Pairs
from adt_core.errors import InvalidInput

_CHANGED = "systemDateTime.lastChangedAt"
_LOCALLY_CHANGED = "systemDateTime.localInstanceLastChangedAt"
_STAMPS = frozenset({"timestampl", "tzntstmpl", "timestamp", "abap.utclong", "abap.dec(21,7)"})
_USERS = frozenset({"syuname", "uname", "xubname", "abap.char(12)"})
# What the runtime fills by itself: the annotation, its data element, or a name with plain types.
_ADMINISTRATIVE = (
    ("user.createdBy", "abp_creation_user", "created_by", _USERS),
    ("systemDateTime.createdAt", "abp_creation_tstmpl", "created_at", _STAMPS),
    ("user.lastChangedBy", "abp_lastchange_user", "last_changed_by", _USERS),
    (_CHANGED, "abp_lastchange_tstmpl", "last_changed_at", _STAMPS),
    (
        "user.localInstanceLastChangedBy",
        "abp_locinst_lastchange_user",
        "local_last_changed_by",
        _USERS,
    ),
    (_LOCALLY_CHANGED, "abp_locinst_lastchange_tstmpl", "local_last_changed_at", _STAMPS),
)
_DRAFT_ACTIONS = ("Edit", "Activate", "Discard", "Resume")
_NOT_SHOWN = ("abap.raw", "abap.lraw")
_LIST_COLUMNS = 8
_MAX_LABEL = 60


@frozen(kw_only=True)
class Generated:
    """An object of the service. A binding has no source."""

    type: str
    name: str
    description: str
    source: str = ""
    includes: Mapping[str, str] = Factory(dict)
    builds_on: str
    """A name that stays in its source however it is edited, and so marks it as this service's."""


def objects(design: Design, *, strict: str = "strict ( 2 )") -> list[Generated]:
    """Return the objects, each after those that it builds on."""
    root, nodes = design.root, design.nodes
    if design.draft and _CHANGED not in _administrative(root).values():
        raise InvalidInput(
            f"Draft handling needs a time of the last change in {root.table.name.upper()}.",
            hint="Add the field `last_changed_at : abp_lastchange_tstmpl`.",
        )

    def made(type: str, name: str, node: EntityDesign, source: str, builds_on: str) -> Generated:
        text = _label(node)
        return Generated(type=type, name=name, description=text, source=source, builds_on=builds_on)

    drafts = nodes if design.draft else ()
    definition = _behavior(design, strict)
    return [
        *(
            made("TABL", x.draft_table, x, _draft_table(x), x.elements[x.table.keys[0]])
            for x in drafts
        ),
        *(made("DDLS", x.view, x, _view(design, x), x.table.name) for x in nodes),
        *(made("DDLS", x.projection, x, _projection(design, x), x.view) for x in nodes),
        made("BDEF", root.view, root, definition, design.pool),
        _pool(design, definition),
        made("BDEF", root.projection, root, _projected_behavior(design, strict), root.projection),
        made("SRVD", design.service, root, _service(design), root.projection),
        made("SRVB", design.binding, root, "", design.service),
    ]


def _label(node: EntityDesign) -> str:
    return (node.table.label or node.alias)[:_MAX_LABEL].strip()


def _literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def _administrative(node: EntityDesign) -> dict[str, str]:
    """The annotation of each field that the runtime fills. Each annotation is given once."""
    found: dict[str, str] = {}
    fields = [field for field in node.table.fields if not field.is_key]
    for annotation, element, name, types in _ADMINISTRATIVE:
        typed = (field for field in fields if field.type == element)
        named = (field for field in fields if field.name == name and field.type in types)
        if field := next(typed, None) or next(named, None):
            found[field.name] = annotation
    return found


def _stamp(node: EntityDesign, *annotations: str) -> str:
    """The element of the first of these annotations that the entity has."""
    fields = {annotation: name for name, annotation in _administrative(node).items()}
    return next((node.elements[fields[each]] for each in annotations if each in fields), "")


def _ancestors(design: Design, node: EntityDesign) -> list[EntityDesign]:
    """The parent and, if that is not the root, the root."""
    return list(dict.fromkeys([node.parent, design.root])) if node.parent else []


def _keys_first(node: EntityDesign) -> list[Field]:
    return sorted(node.table.fields, key=lambda field: not field.is_key)


def _list(items: Sequence[Sequence[str]]) -> str:
    """An element list, from the lines of each element."""
    return "{\n" + ",\n".join("\n".join(f"  {line}" for line in item) for item in items) + "\n}"


def _heading(node: EntityDesign) -> list[str]:
    return [
        "@AccessControl.authorizationCheck: #NOT_REQUIRED",
        f"@EndUserText.label: {_literal(_label(node))}",
    ]


def _condition(
    node: EntityDesign, name: str, pairs: Pairs, target: EntityDesign | None = None
) -> str:
    terms = (
        f"$projection.{node.elements[own]} = {name}.{target.elements[other] if target else other}"
        for own, other in pairs
    )
    return f"as {name}\n    on  " + "\n    and ".join(terms)


def _reference(node: EntityDesign, field: Field) -> list[str]:
    reference = field.reference
    if not reference or reference.field not in node.elements:
        return []
    return [reference.annotation(node.elements[reference.field])]


def _view(design: Design, node: EntityDesign) -> str:
    lines = _heading(node)
    lines.append(f"define {'' if node.parent else 'root '}view entity {node.view}")
    lines.append(f"  as select from {node.table.name}")
    for above in _ancestors(design, node):
        is_parent = above is node.parent
        pairs = node.to_parent if is_parent else node.to_root
        link = f"association {'to parent' if is_parent else '[1..1] to'} {above.view}"
        lines.append(f"  {link} {_condition(node, above.association, pairs, above)}")
    for child in node.children:
        is_single = set(child.table.keys) <= {own for own, _ in child.to_parent}
        cardinality = "[0..1]" if is_single else "[0..*]"
        lines.append(f"  composition {cardinality} of {child.view} as {child.association}")
    lines += [
        f"  association [0..1] to {each.table} {_condition(node, each.name, each.pairs)}"
        for each in node.lookups
    ]
    filled = _administrative(node)
    items = [
        [
            *_reference(node, field),
            *([f"@Semantics.{filled[field.name]}: true"] if field.name in filled else []),
            f"{'key ' * field.is_key}{field.name} as {node.elements[field.name]}",
        ]
        for field in _keys_first(node)
    ]
    items += [[each.association] for each in (*_ancestors(design, node), *node.children)]
    items += [[each.name] for each in node.lookups]
    return "\n".join([*lines, _list(items)])


def _facets(node: EntityDesign) -> list[str]:
    facets = [f"id: 'General', type: #IDENTIFICATION_REFERENCE, label: {_literal(_label(node))}"]
    facets += [
        f"id: '{child.alias}List', type: #LINEITEM_REFERENCE, label: {_literal(_label(child))},"
        f"\n      targetElement: '{child.association}'"
        for child in node.children
    ]
    rows = (
        f"  {{ purpose: #STANDARD, position: {10 * number},\n      {text} }}"
        for number, text in enumerate(facets, 1)
    )
    return ["@UI.facet: [", ",\n  ".join(rows), "]"]


def _projection(design: Design, node: EntityDesign) -> str:
    lines = _heading(node)
    if design.ui:
        label = _literal(_label(node))
        lines.append("@Metadata.allowExtensions: true")
        lines.append(f"@UI.headerInfo: {{ typeName: {label}, typeNamePlural: {label} }}")
    lines.append(f"define {'' if node.parent else 'root '}view entity {node.projection}")
    if not node.parent:
        lines.append("  provider contract transactional_query")
    lines.append(f"  as projection on {node.view}")
    items: list[list[str]] = []
    shown = 0
    technical = _administrative(node)
    for field in _keys_first(node):
        item = _facets(node) if design.ui and not items else []
        is_hidden = field.is_uuid or field.name in technical or field.type.startswith(_NOT_SHOWN)
        if design.ui and is_hidden:
            item.append("@UI.hidden: true")
        elif design.ui:
            shown += 1
            uses = ("lineItem", "identification")[shown > _LIST_COLUMNS :]
            item += [f"@UI.{use}: [{{ position: {10 * shown} }}]" for use in uses]
        if design.ui and not is_hidden and field.type.startswith("abap."):  # It brings no label.
            item.append(f"@EndUserText.label: '{field.name.replace('_', ' ').capitalize()}'")
        element = f"{'key ' * field.is_key}{node.elements[field.name]}"
        items.append([*item, *_reference(node, field), element])
    for above in _ancestors(design, node):
        kind = "parent " if above is node.parent else ""
        items.append([f"{above.association} : redirected to {kind}{above.projection}"])
    items += [
        [f"{child.association} : redirected to composition child {child.projection}"]
        for child in node.children
    ]
    return "\n".join([*lines, _list(items)])


def _block(head: Sequence[str], *paragraphs: Sequence[str]) -> str:
    body = ("\n".join(f"  {line}" for line in lines) for lines in paragraphs if lines)
    return "\n".join([*head, "{", "\n\n".join(body), "}"])


def _associations(design: Design, node: EntityDesign, use: str = "") -> list[str]:
    draft = " with draft;" if design.draft else ""
    down = [f"{use}association {x.association} {{ create;{draft} }}" for x in node.children]
    ending = f" {{{draft} }}" if draft else ";"
    return down + [f"{use}association {x.association}{ending}" for x in _ancestors(design, node)]


def _operations(node: EntityDesign, use: str = "") -> list[str]:
    return [f"{use}{name};" for name in ("create", "update", "delete")[bool(node.parent) :]]


def _field_control(node: EntityDesign) -> Iterator[str]:
    inherited = {own for own, _ in (*node.to_parent, *node.to_root)}
    groups: dict[str, list[str]] = {}
    filled = _administrative(node)
    for field in node.table.fields:
        if field.name in inherited or field.name in filled:
            control = "readonly"
        elif field.is_key and field.is_uuid:
            control = "numbering : managed, readonly"
        elif field.is_key:
            control = "mandatory : create, readonly : update"
        else:
            continue
        groups.setdefault(control, []).append(node.elements[field.name])
    for control, names in groups.items():
        separator = ", " if len("".join(names)) < _MAX_LABEL else ",\n    "
        yield f"field ( {control} ) {separator.join(names)};"


def _behavior(design: Design, strict: str) -> str:
    header = [f"managed implementation in class {design.pool.lower()} unique;", f"{strict};"]
    parts = ["\n".join(header + ["with draft;"] * design.draft)]
    for node in design.nodes:
        head = [f"define behavior for {node.view} alias {node.alias}"]
        head.append(f"persistent table {node.table.name}")
        head += [f"draft table {node.draft_table.lower()}"] * design.draft
        actions = []
        if node.parent:
            master = design.root.association
            head += [f"lock dependent by {master}", f"authorization dependent by {master}"]
        else:
            head.append("lock master")
            if design.draft:
                head.append(f"total etag {_stamp(node, _CHANGED)}")
                actions = [f"draft action {name};" for name in _DRAFT_ACTIONS]
                actions.append("draft determine action Prepare;")
            head.append("authorization master ( global )")
        if stamp := _stamp(node, _LOCALLY_CHANGED, _CHANGED):
            head.append(f"etag master {stamp}")
        pairs = [f"  {element} = {name};" for name, element in node.elements.items()]
        # `corresponding` lets the table have fields that the entity lacks, such as later appends.
        mapping = [f"mapping for {node.table.name} corresponding", "{", *pairs, "}"]
        fields, links = list(_field_control(node)), _associations(design, node)
        parts.append(_block(head, _operations(node), fields, actions, links, mapping))
    return "\n\n".join(parts)


def _projected_behavior(design: Design, strict: str) -> str:
    parts = ["\n".join(["projection;", f"{strict};"] + ["use draft;"] * design.draft)]
    for node in design.nodes:
        head = [f"define behavior for {node.projection} alias {node.alias}"]
        head += ["use etag"] * bool(_stamp(node, _LOCALLY_CHANGED, _CHANGED))
        names = (*_DRAFT_ACTIONS, "Prepare") if design.draft and not node.parent else ()
        actions = [f"use action {name};" for name in names]
        links = _associations(design, node, "use ")
        parts.append(_block(head, _operations(node, "use "), actions, links))
    return "\n\n".join(parts)


def _pool(design: Design, definition: str) -> Generated:
    name, view = design.pool.lower(), design.root.view
    parsed = behavior.parse(definition)
    return Generated(
        type="CLAS",
        name=design.pool,
        description=f"Behavior of {view}",
        source=f"CLASS {name} DEFINITION PUBLIC ABSTRACT FINAL FOR BEHAVIOR OF {view.lower()}.\n"
        f"ENDCLASS.\n\nCLASS {name} IMPLEMENTATION.\nENDCLASS.",
        includes=pool.complete(parsed, handlers.required(parsed), {}).texts,
        builds_on=view,
    )


def _service(design: Design) -> str:
    exposed = (f"  expose {node.projection} as {node.alias};" for node in design.nodes)
    label = f"@EndUserText.label: {_literal(_label(design.root))}"
    return "\n".join([label, f"define service {design.service} {{", *exposed, "}"])


def _draft_table(node: EntityDesign) -> str:
    """A draft table has a field for each element, under the element's name."""
    name, client = node.draft_table.lower(), node.table.client
    lines = [
        f"@EndUserText.label : {_literal(f'Drafts of {node.view}')}",
        "@AbapCatalog.enhancement.category : #EXTENSIBLE_ANY",
        "@AbapCatalog.tableCategory : #TRANSPARENT",
        "@AbapCatalog.deliveryClass : #A",
        "@AbapCatalog.dataMaintenance : #RESTRICTED",
        f"define table {name} {{",
        *(["  key mandt : mandt not null;"] if client else []),
    ]
    for field in _keys_first(node):
        if field.reference and (unit := node.elements.get(field.reference.field)):
            lines.append(f"  {field.reference.annotation(f'{name}.{unit.lower()}')}")
        declaration = f"{node.elements[field.name].lower()} : {field.type}"
        lines.append(f"  key {declaration} not null;" if field.is_key else f"  {declaration};")
    return "\n".join([*lines, '  "%admin" : include sych_bdl_draft_admin_inc;', "}"])
