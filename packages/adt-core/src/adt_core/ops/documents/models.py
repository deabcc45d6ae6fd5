"""Documents as a reader gets them."""

from typing import Any, TypeVar

from attrs import fields_dict, frozen

from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.ops.documents import CODECS
from adt_core.ops.documents.fields import plain
from adt_core.ops.metadata import is_active
from adt_core.ops.source import Version
from adt_core.wire import xml

H = TypeVar("H", bound="DocumentHeader")


@frozen(kw_only=True)
class DocumentHeader:
    """What every document has. `version` is not always the one that was asked for."""

    name: str
    description: str
    package: str
    changed_at: str
    changed_by: str
    version: Version
    has_draft: bool


def header(root: xml.Node) -> dict[str, Any]:
    """The arguments of a `DocumentHeader`."""
    return {
        "name": root["adtcore:name"].upper(),
        "description": root["adtcore:description"],
        "package": root.child("adtcore:packageRef")["adtcore:name"].upper(),
        "changed_at": root["adtcore:changedAt"],
        "changed_by": root["adtcore:changedBy"],
        "version": "active" if is_active(root) else "inactive",
        "has_draft": not is_active(root),
    }


def _values(row: types.ObjectType, root: xml.Node) -> dict[str, Any]:
    return CODECS[row](ObjectRef(row, root["adtcore:name"])).read(root)


def _model(kind: type[H], root: xml.Node, values: dict[str, Any], **converted: Any) -> H:
    """A model from the header, and from the values that are named like its fields."""
    names = {plain(name): name for name in fields_dict(kind)}
    own = {names[plain(key)]: value for key, value in values.items() if plain(key) in names}
    return kind(**own | header(root) | converted)


@frozen
class DomainValue:
    """One value of a domain, or with `high` a range."""

    low: str
    high: str
    description: str


@frozen(kw_only=True)
class Domain(DocumentHeader):
    """A domain (DOMA)."""

    data_type: str
    length: int
    decimals: int
    output_length: int
    conversion_exit: str
    sign_exists: bool
    lowercase: bool
    value_table: str
    fixed_values: tuple[DomainValue, ...]


def domain(root: xml.Node) -> Domain:
    values = _values(types.DOMAIN, root)
    fixed = tuple(DomainValue(**entry) for entry in values["fixedValues"])
    return _model(Domain, root, values, fixed_values=fixed)


@frozen(kw_only=True)
class DataElement(DocumentHeader):
    """A data element (DTEL). With a domain, the data type and lengths are the domain's."""

    type_kind: str
    type_name: str
    data_type: str
    length: int
    decimals: int
    short_label: str
    medium_label: str
    long_label: str
    heading_label: str
    search_help: str
    search_help_parameter: str
    set_get_parameter: str
    default_component_name: str
    change_document: bool


def data_element(root: xml.Node) -> DataElement:
    values = {name: kind.read(root) for name, kind in CODECS[types.DATA_ELEMENT].fields.items()}
    return _model(DataElement, root, values)


@frozen(kw_only=True)
class TableType(DocumentHeader):
    """A table type (TTYP). Only a built-in row type has a length."""

    row_type: str
    row_type_kind: str
    length: int | None
    decimals: int | None
    range_type: str
    access_type: str
    key_definition: str
    key_kind: str
    key_components: tuple[str, ...]


def table_type(root: xml.Node) -> TableType:
    values = _values(types.TABLE_TYPE, root)
    sizes = {name: values[name] or None for name in ("length", "decimals")}
    return _model(TableType, root, values | sizes, key_components=tuple(values["keyComponents"]))


@frozen
class LockedTable:
    """A secondary table of a lock object. One that only links two others has no `lock_mode`."""

    table_name: str
    lock_mode: str


@frozen
class LockParameter:
    """A key field of a lock object. The lock modules take it only if it is wanted."""

    parameter_wanted: bool
    parameter_name: str
    table_name: str
    field_name: str


@frozen(kw_only=True)
class LockObject(DocumentHeader):
    """A lock object (ENQU). Its modules exist once it has been activated."""

    allow_rfc: bool
    primary_table: str
    lock_mode: str
    secondary_tables: tuple[LockedTable, ...]
    lock_parameters: tuple[LockParameter, ...]
    lock_modules: tuple[str, ...]


def lock_object(root: xml.Node) -> LockObject:
    values, modules = _values(types.LOCK_OBJECT, root), root.children("content/lockModules/*")
    return _model(
        LockObject,
        root,
        values,
        secondary_tables=tuple(LockedTable(*each.values()) for each in values["secondaryTables"]),
        lock_parameters=tuple(LockParameter(*each.values()) for each in values["lockParameters"]),
        lock_modules=tuple(node["adtcore:name"] for node in modules),
    )


@frozen
class MessageText:
    """One message of a message class. `long_text` is None unless it was read."""

    number: str
    short_text: str
    documented: bool
    long_text: str | None = None


@frozen(kw_only=True)
class MessageClass(DocumentHeader):
    """A message class (MSAG). `total` also counts the messages that were not asked for."""

    total: int
    messages: tuple[MessageText, ...]


def message_class(root: xml.Node) -> MessageClass:
    messages = tuple(
        MessageText(node["msgno"], node["msgtext"], node["documented"] == "true")
        for node in root.children("messages")
    )
    return MessageClass(**header(root), total=len(messages), messages=messages)


@frozen
class BoundService:
    """One version of one service of a binding."""

    service_name: str
    service_version: str
    service_definition: str
    release_state: str
    url: str = ""
    """Where it is called, if it is published."""
    preview: str = ""
    """The link to SAP's Fiori elements preview, if it is published for UI."""


@frozen(kw_only=True)
class ServiceBinding(DocumentHeader):
    """A service binding (SRVB)."""

    binding_type: str
    odata_version: str
    binding_category: str
    published: bool
    binding_created: bool
    contract: str
    services: tuple[BoundService, ...]


def service_binding(root: xml.Node) -> ServiceBinding:
    binding = root.child("binding")
    return ServiceBinding(
        **header(root),
        binding_type=binding["type"],
        odata_version=binding["version"],
        binding_category={"0": "UI", "1": "Web API"}.get(binding["category"], binding["category"]),
        published=root["published"] == "true",
        binding_created=root["bindingCreated"] == "true",
        contract=root["contract"],
        services=tuple(
            BoundService(
                service["name"],
                content["version"],
                content.child("serviceDefinition")["adtcore:name"],
                content["releaseState"],
            )
            for service in root.children("services")
            for content in service.children("content")
        ),
    )


@frozen(kw_only=True)
class KnowledgeDocument(DocumentHeader):
    """A knowledge transfer document (SKTD).

    In `markdown`, a node's text follows a line `<!-- node: ID -->`.
    """

    ref_object_type: str
    markdown: str
    nodes: tuple[str, ...]
    """The ids of the parts of the object that can be documented."""


def knowledge_document(root: xml.Node) -> KnowledgeDocument:
    values, head = _values(types.DOCUMENTATION, root), header(root)
    ids = (element.text("id").strip() for element in root.children("element"))
    return KnowledgeDocument(
        **head,
        ref_object_type=values["refObjectType"],
        markdown="\n".join(values["source"]),
        nodes=tuple(node for node in ids if node.upper() not in {"", head["name"]}),
    )


@frozen(kw_only=True)
class AuthorizationField(DocumentHeader):
    """An authorization field (AUTH). `roll_name` is its data element."""

    roll_name: str
    check_table: str
    domain_name: str
    output_length: int
    conversion_exit: str
    exit_function_module: str
    org_level_info: str


def authorization_field(root: xml.Node) -> AuthorizationField:
    content = root.child("content")
    return AuthorizationField(
        **header(root),
        roll_name=content.text("rollName"),
        check_table=content.text("checkTable"),
        domain_name=content.text("domname"),
        output_length=xml.number(content.text("outputlen")),
        conversion_exit=content.text("convexit"),
        exit_function_module=content.text("exitFB"),
        org_level_info=content.text("orglvlinfo"),
    )


@frozen
class NamedObject:
    """An object of any type."""

    type: str
    name: str


@frozen(kw_only=True)
class BadiImplementation:
    """One entry of an enhancement implementation."""

    name: str
    short_text: str
    implementing_class: str
    badi_definition: str
    enhancement_spot: str
    active: bool
    default: bool
    example: bool = False
    has_filter: bool = False


@frozen(kw_only=True)
class Enhancement(DocumentHeader):
    """An enhancement implementation (ENHO). Only a plug-in has `source` and options."""

    technology: str
    referenced_objects: tuple[NamedObject, ...]
    badi_implementations: tuple[BadiImplementation, ...]
    enhancement_spot: str = ""
    enhancement_options: tuple[str, ...] = ()
    source: str | None = None


def enhancement(root: xml.Node) -> Enhancement:
    common = root.child("contentCommon")
    used = common.children("usages/referencedObject/objectReference")
    return Enhancement(
        **header(root),
        technology=common["toolType"],
        enhancement_spot=_values(types.ENHANCEMENT, root)["enhancementSpot"],
        enhancement_options=tuple(n["full_name"] for n in root.descendants("hookImplementation")),
        referenced_objects=tuple(
            dict.fromkeys(NamedObject(node["adtcore:type"], node["adtcore:name"]) for node in used)
        ),
        badi_implementations=tuple(
            BadiImplementation(
                name=node["name"],
                short_text=node["shortText"],
                implementing_class=node.child("implementingClass")["adtcore:name"],
                badi_definition=node.child("badiDefinition")["adtcore:name"],
                enhancement_spot=node.child("enhancementSpot")["adtcore:name"],
                active=node["active"] == "true",
                default=node["default"] == "true",
                example=node["example"] == "true",
                has_filter=bool(node.child("filterTree/*")),
            )
            for node in root.descendants("badiImplementation")
        ),
    )


@frozen(kw_only=True)
class Transaction(DocumentHeader):
    """A transaction (TRAN).

    ADT does not serve its program, so that is read from a table. If that fails, `left_out` says
    why.
    """

    program: str | None = None
    screen: str | None = None
    left_out: str | None = None


@frozen
class ViewField:
    """A field of a view, and where it comes from."""

    name: str
    table: str
    field: str
    key: bool


@frozen(kw_only=True)
class View(DocumentHeader):
    """A dictionary view.

    ADT does not serve its fields, so they are read from a table. If that fails, `left_out` says
    why.
    """

    fields: tuple[ViewField, ...] | None = None
    left_out: str | None = None
