"""The `$metadata` document of a V2 or V4 service, without its annotations for user interfaces."""

import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches

from attrs import frozen

from adt_core.errors import NotFound, UnexpectedReply
from adt_core.wire import xml
from adt_core.wire.xml import Node

_V2_LIMITS = {"creatable": "create", "updatable": "update", "deletable": "delete"}
_V4_LIMITS = {"Insertable": "create", "Updatable": "update", "Deletable": "delete"}
_COLLECTION = re.compile(r"Collection\((.*)\)")


@frozen
class EntityProperty:
    """A property or a parameter. `type` is like `String(10)`, `Decimal(15,2)` or `Message[]`."""

    name: str
    type: str


@frozen
class EntityNavigation:
    """A way to other entities."""

    name: str
    target: str
    """An entity set. It is empty where the metadata names none."""
    many: bool


@frozen(kw_only=True)
class ServiceOperation:
    """An action, a function, or a function import of V2."""

    name: str
    kind: str
    """`action` is called with POST, and `function` with GET."""
    parameters: tuple[EntityProperty, ...]
    returns: str


@frozen(kw_only=True)
class EntitySet:
    """An entity set or a singleton. Entities that another set contains are named `Set/Path`."""

    name: str
    keys: tuple[str, ...]
    properties: tuple[EntityProperty, ...]
    navigations: tuple[EntityNavigation, ...]
    operations: tuple[ServiceOperation, ...]
    forbids: tuple[str, ...]
    """Those of `create`, `update` and `delete` that the service never permits."""
    is_singleton: bool = False

    @property
    def has_drafts(self) -> bool:
        return "IsActiveEntity" in self.keys


@frozen(kw_only=True)
class ServiceModel:
    """What an OData service offers."""

    url: str
    """The path of the service."""
    version: str
    """`V2` or `V4`."""
    entity_sets: tuple[EntitySet, ...]
    operations: tuple[ServiceOperation, ...]
    """Those that belong to no entity set."""

    def entity_set(self, name: str) -> EntitySet:
        """The set of this name, in any letter case. Raises `NotFound` if there is none."""
        sets = {each.name: each for each in self.entity_sets}
        folded = {key.lower(): key for key in sets}
        if found := sets.get(name) or sets.get(folded.get(name.lower(), "")):
            return found
        close = [folded[key] for key in get_close_matches(name.lower(), folded, 12, cutoff=0)]
        raise NotFound(
            f"The service has no entity set {name[:120]!r}.",
            hint=f"The closest of its {len(sets)}: {', '.join(close) or 'none'}.",
        )


def decode_model(url: str, body: bytes) -> ServiceModel:
    root = xml.parse(body, "Edmx")
    document = _Document(root.children("DataServices/Schema"))
    if not document.containers:
        raise UnexpectedReply("The metadata of the service has no entity container.")
    return ServiceModel(
        url=url,
        version="V4" if root["Version"].startswith("4") else "V2",
        entity_sets=tuple(document.entity_sets()),
        operations=tuple(document.operations[""]),
    )


class _Document:
    def __init__(self, schemas: list[Node]) -> None:
        self._namespaces = {x["Alias"]: x["Namespace"] for x in schemas if x["Alias"]}
        self.containers = [each for x in schemas for each in x.children("EntityContainer")]
        self._named = {
            f"{schema['Namespace']}.{each['Name']}": each
            for schema in schemas
            for each in (*schema.children("EntityType"), *schema.children("Association"))
        }
        self._annotations: dict[str, list[Node]] = defaultdict(list)
        """By the set that they are for, whose target is `Container/Set`."""
        names = {each["Name"] for each in self.containers}
        for each in (each for x in schemas for each in x.children("Annotations")):
            container, _, member = each["Target"].partition("/")
            if _simple(container) in names:
                self._annotations[member] += each.children("Annotation")
        self._ends = {
            (self._full(each["Association"]), near["Role"], near["EntitySet"]): far["EntitySet"]
            for each in self._members("AssociationSet")
            for near in each.children("End")
            for far in each.children("End")
            if far["Role"] != near["Role"]
        }
        self.operations: dict[str, list[ServiceOperation]] = defaultdict(list)
        """By the entity type that they are for."""
        for owner, operation in self._operations(schemas):
            self.operations[owner if owner in self._named else ""].append(operation)

    def entity_sets(self) -> Iterator[EntitySet]:
        for node in (*self._members("EntitySet"), *self._members("Singleton")):
            yield from self._sets(node, "", (self._full(node["EntityType"] or node["Type"]),))

    def _sets(self, node: Node, path: str, above: tuple[str, ...]) -> Iterator[EntitySet]:
        """The set at `path` below `node`, and those that it contains. Its type ends `above`."""
        name, types = f"{node['Name']}/{path}".rstrip("/"), self._with_bases(above[-1])
        bound = {x["Path"]: x["Target"] for x in node.children("NavigationPropertyBinding")}
        navigations, contained = [], list[EntitySet]()
        for link in (each for x in types.values() for each in x.children("NavigationProperty")):
            own, kind = link["Name"], self._full(link["Type"])
            target, many = bound.get(path + own, ""), link["Type"].startswith("Collection(")
            if link["Relationship"]:
                association = self._full(link["Relationship"])
                ends = self._named.get(association, Node("")).children("End")
                many = any(x["Role"] == link["ToRole"] and x["Multiplicity"] == "*" for x in ends)
                target = self._ends.get((association, link["FromRole"], name), "")
            elif link["ContainsTarget"] == "true" and kind not in above:
                target = f"{name}/{own}"
                contained += self._sets(node, f"{path}{own}/", (*above, kind))
            navigations.append(EntityNavigation(own, re.sub(r"^[^/]*\.\w+/", "", target), many))
        yield EntitySet(
            name=name,
            keys=tuple(
                key["Name"] for x in types.values() for key in x.children("Key/PropertyRef")
            ),
            properties=tuple(_property(p) for x in types.values() for p in x.children("Property")),
            navigations=tuple(navigations),
            operations=tuple(each for kind in types for each in self.operations[kind]),
            forbids=() if path else self._forbidden(node),
            is_singleton=node.name == "Singleton" and not path,
        )
        yield from contained

    def _operations(self, schemas: list[Node]) -> Iterator[tuple[str, ServiceOperation]]:
        for node in (x for y in schemas for x in (*y.children("Action"), *y.children("Function"))):
            parameters = node.children("Parameter")
            owner = parameters.pop(0)["Type"] if parameters and node["IsBound"] == "true" else ""
            returns = node.child("ReturnType")["Type"]
            yield self._full(owner), _operation(node, node.name.lower(), parameters, returns)
        for node in self._members("FunctionImport"):
            if not node["Function"]:  # In V4, it only names a function.
                kind = "function" if node["HttpMethod"].upper() == "GET" else "action"
                operation = _operation(node, kind, node.children("Parameter"), node["ReturnType"])
                yield self._full(node["action-for"]), operation

    def _forbidden(self, node: Node) -> tuple[str, ...]:
        annotations = (*node.children("Annotation"), *self._annotations[node["Name"]])
        never = {
            _V4_LIMITS.get(value["Property"])
            for each in annotations
            if each["Term"].endswith("Restrictions") and not each["Qualifier"]
            for value in each.children("Record/PropertyValue")
            if value["Bool"] == "false"
        }
        return tuple(v for name, v in _V2_LIMITS.items() if node[name] == "false" or v in never)

    def _with_bases(self, name: str) -> dict[str, Node]:
        found: dict[str, Node] = {}
        while name in self._named and name not in found:
            found = {name: self._named[name], **found}
            name = self._full(self._named[name]["BaseType"])
        return found

    def _members(self, name: str) -> list[Node]:
        return [each for container in self.containers for each in container.children(name)]

    def _full(self, name: str) -> str:
        """The name of a type, or of a collection's items, with the namespace for an alias."""
        prefix, dot, simple = _COLLECTION.sub(r"\1", name).rpartition(".")
        return f"{self._namespaces.get(prefix, prefix)}{dot}{simple}"


def _simple(name: str) -> str:
    return _COLLECTION.sub(r"\1[]", name).rpartition(".")[2]


def _property(node: Node) -> EntityProperty:
    size = ",".join(filter(None, (node["MaxLength"] or node["Precision"], node["Scale"])))
    return EntityProperty(node["Name"], _simple(node["Type"]) + (size and f"({size})"))


def _operation(node: Node, kind: str, parameters: list[Node], returns: str) -> ServiceOperation:
    return ServiceOperation(
        name=node["Name"],
        kind=kind,
        parameters=tuple(map(_property, parameters)),
        returns=_simple(returns),
    )
