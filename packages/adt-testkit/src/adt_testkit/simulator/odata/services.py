"""The service of a binding: its path, its entity sets and its `$metadata`."""

import re
from collections.abc import Iterator

from attrs import frozen

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.documents import store
from adt_testkit.simulator.odata.entities import Entity, Link, active_source, bare, entity
from adt_testkit.simulator.sql.tables import Column
from adt_testkit.simulator.state.repository import MAIN, RepositoryObject
from adt_testkit.simulator.state.system import System
from adt_testkit.simulator.wire.xml import Markup, element

_EXPOSED = re.compile(r"(?i)\bexpose\s+([\w/]+)(?:\s+as\s+(\w+))?")
_VERBS = {"create": "Insert", "update": "Update", "delete": "Delete"}
_V2_VERBS = {"create": "sap:creatable", "update": "sap:updatable", "delete": "sap:deletable"}
_EDM = {"P": "Decimal", "F": "Double", "I": "Int32", "8": "Int64", "s": "Int16", "b": "Byte"}
ACTIVE = "IsActiveEntity"


@frozen
class Exposed:
    """An entity set, with what its behavior permits."""

    name: str
    entity: Entity
    verbs: frozenset[str]
    actions: tuple[str, ...]


@frozen
class Service:
    """What a published binding serves."""

    name: str
    is_v4: bool
    sets: dict[str, Exposed]

    def navigations(self, of: Exposed) -> dict[str, tuple[Link, Exposed]]:
        """Give the associations whose target is exposed too. V2 writes `_X` as `to_X`."""
        by_entity = {each.entity.name: each for each in self.sets.values()}
        return {
            name if self.is_v4 else re.sub("^_", "to_", name): (link, by_entity[link.target])
            for name, link in of.entity.links.items()
            if link.target in by_entity
        }


def path_of(binding: RepositoryObject) -> str:
    """Give the path of a binding's active service, or an empty text."""
    if not (active := binding.parts[MAIN].active):
        return ""
    values = store.load(active)
    group, service = (
        name[1:] if name.startswith("/") else f"sap/{name}"
        for name in (binding.name, values["service_name"] or binding.name)
    )
    version = values["version"]
    if values["odata_version"] == "V2":
        return f"/sap/opu/odata/{service}" + ("" if version == "0001" else f";v={version}")
    repository = "srvd" if values["category"] == "0" else "srvd_a2x"
    return f"/sap/opu/odata4/{group}/{repository}/{service}/{version}/".lower()


def published_at(system: System, path: str) -> Service | None:
    """Find the service that has this path."""
    for found in system.repository.objects.values():
        is_served = found.type is types.BINDING and found.published
        if is_served and path_of(found).rstrip("/").lower() == path.lower():
            return service_of(system, found)
    return None


def service_of(system: System, binding: RepositoryObject) -> Service:
    """Derive a service from the active sources as they are now."""
    values = store.load(binding.parts[MAIN].active or binding.parts[MAIN].newest)
    definition = bare(active_source(system, types.SERVICE, values["service_definition"]))
    behaviors = dict(_behaviors(system))
    sets = {}
    for name, alias in _EXPOSED.findall(definition):
        found, own = entity(system, name), alias or name.replace("/", "x")
        has_drafts, body = behaviors.get(found.name, (False, ""))
        if has_drafts:
            found.fields[ACTIVE] = Column(ACTIVE, "CHAR", 1, key=True)
            found.rows = [{**row, ACTIVE.upper(): "X"} for row in found.rows]
        verbs = re.findall(r"(?i)(?:^|;)\s*(?:use\s+)?(create|update|delete)\b", body)
        actions = re.findall(r"(?i)(?<!internal )\baction\s*(?:\([^)]*\))?\s*(\w+)", body)
        sets[own] = Exposed(own, found, frozenset(map(str.lower, verbs)), tuple(actions))
    name = (values["service_name"] or binding.name).upper()
    return Service(name, values["odata_version"] == "V4", sets)


def _behaviors(system: System) -> Iterator[tuple[str, tuple[bool, str]]]:
    """Each entity that has a behavior, whether with drafts, and what stands in its braces."""
    for found in system.repository.objects.values():
        if found.type is types.BEHAVIOR:
            text = active_source(system, types.BEHAVIOR, found.name)
            head, *parts = re.split(r"(?i)\bdefine\s+behavior\s+for\s+([\w/]+)", text)
            has_drafts = bool(re.search(r"(?i)\b(with|use)\s+draft\b", head))
            for name, body in zip(parts[::2], parts[1::2], strict=True):
                yield name.upper(), (has_drafts, body.partition("{")[2])


def edm_type(column: Column, *, is_v4: bool) -> str:
    """Name the type of a property, without `Edm.`."""
    if column.name == ACTIVE:
        return "Boolean"
    if column.type == "RAW":
        return "Guid" if column.length == 16 else "Binary"
    times = {"D": "Date", "T": "TimeOfDay"} if is_v4 else {"D": "DateTime", "T": "Time"}
    return (_EDM | times).get(column.kind, "String")


def metadata(service: Service) -> Markup:
    """Write the document in the shape that RAP gives it."""
    plain = service.name.strip("/").lower()
    namespace = (
        f"com.sap.gateway.srvd.{plain.replace('/', '.')}.v0001"
        if service.is_v4
        else f"cds_{plain.replace('/', 'x')}"
    )
    parts = [(_v4 if service.is_v4 else _v2)(service, namespace, x) for x in service.sets.values()]
    container = element(
        "EntityContainer", {"Name": "Container"}, *(x for _, own in parts for x in own)
    )
    members = [*(x for own, _ in parts for x in own), container]
    if service.is_v4:
        spaces = {"xmlns:edmx": "http://docs.oasis-open.org/odata/ns/edmx", "Version": "4.0"}
        about = {"xmlns": "http://docs.oasis-open.org/odata/ns/edm", "Alias": "SAP__self"}
    else:
        spaces = {
            "xmlns:edmx": "http://schemas.microsoft.com/ado/2007/06/edmx",
            "xmlns:m": "http://schemas.microsoft.com/ado/2007/08/dataservices/metadata",
            "xmlns:sap": "http://www.sap.com/Protocols/SAPData",
            "Version": "1.0",
        }
        about = {"xmlns": "http://schemas.microsoft.com/ado/2008/09/edm"}
    schema = element("Schema", {"Namespace": namespace}, about, *members)
    return element("edmx:Edmx", spaces, element("edmx:DataServices", schema))


def _type(service: Service, of: Exposed, links: list[Markup]) -> Markup:
    keys = element("Key", *(element("PropertyRef", {"Name": name}) for name in of.entity.keys))
    fields = (_property("Property", service, column) for column in of.entity.fields.values())
    return element("EntityType", {"Name": f"{of.name}Type"}, keys, *fields, *links)


def _property(tag: str, service: Service, column: Column) -> Markup:
    kind, length = edm_type(column, is_v4=service.is_v4), str(column.length)
    sizes = {
        "String": {"MaxLength": length},
        "Decimal": {"Precision": length, "Scale": str(column.decimals)},
    }
    about = {"Name": column.name, "Type": f"Edm.{kind}"}
    return element(tag, about, sizes.get(kind) if column.length else None)


def _v4(service: Service, namespace: str, of: Exposed) -> tuple[list[Markup], list[Markup]]:
    """The members of the schema, and those of the container."""
    own, links, bindings = f"{namespace}.{of.name}Type", [], []
    for name, (link, target) in service.navigations(of).items():
        kind = f"{namespace}.{target.name}Type"
        about = {"Name": name, "Type": f"Collection({kind})" if link.many else kind}
        links.append(element("NavigationProperty", about))
        bindings.append(element("NavigationPropertyBinding", {"Path": name, "Target": target.name}))
    it = element("Parameter", {"Name": "_it", "Type": own})
    actions = [element("Action", {"Name": name, "IsBound": True}, it) for name in of.actions]
    limits = (
        element(
            "Annotation",
            {"Term": f"SAP__capabilities.{word}Restrictions"},
            element(
                "Record",
                element("PropertyValue", {"Property": f"{word.rstrip('e')}able", "Bool": False}),
            ),
        )
        for verb, word in _VERBS.items()
        if verb not in of.verbs
    )
    annotations = element("Annotations", {"Target": f"SAP__self.Container/{of.name}"}, *limits)
    listed = element("EntitySet", {"Name": of.name, "EntityType": own}, *bindings)
    return [_type(service, of, links), *actions, annotations], [listed]


def _v2(service: Service, namespace: str, of: Exposed) -> tuple[list[Markup], list[Markup]]:
    own, links, schema = f"{namespace}.{of.name}Type", [], []
    limits = {name: False for verb, name in _V2_VERBS.items() if verb not in of.verbs}
    container = [element("EntitySet", {"Name": of.name, "EntityType": own}, limits)]
    for name, (link, target) in service.navigations(of).items():
        simple = f"assoc_{of.name}_{name}"
        about = {"Name": name, "Relationship": f"{namespace}.{simple}"}
        links.append(element("NavigationProperty", about, {"FromRole": "From", "ToRole": "To"}))
        ends = (("From", of, "1"), ("To", target, "*" if link.many else "0..1"))
        typed = (
            {"Role": r, "Type": f"{namespace}.{x.name}Type", "Multiplicity": n} for r, x, n in ends
        )
        schema.append(element("Association", {"Name": simple}, *(element("End", x) for x in typed)))
        sets = (element("End", {"Role": role, "EntitySet": x.name}) for role, x, _ in ends)
        about = {"Name": simple, "Association": f"{namespace}.{simple}"}
        container.append(element("AssociationSet", about, *sets))
    keys = [_property("Parameter", service, of.entity.fields[name]) for name in of.entity.keys]
    posted = {"m:HttpMethod": "POST", "sap:action-for": own}
    container += (element("FunctionImport", {"Name": name}, posted, *keys) for name in of.actions)
    return [_type(service, of, links), *schema], container
