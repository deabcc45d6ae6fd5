"""The objects, packages and transports that a raw change names. In doubt, it names none."""

import re
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree import ElementTree as ET

from attrs import frozen

from adt_core.errors import AdtError
from adt_core.objects import types
from adt_core.objects.refs import ADT, ObjectRef, locate
from adt_core.ops.raw_request import canonical, parameters
from adt_core.wire.http import Request

LISTS = {f"{ADT}/activation", f"{ADT}/activation/runs", f"{ADT}/deletion/delete"}
_OWN_PARAMETERS = {"method", "preauditrequested", "corrnr", "lockhandle", "version"}
_PARTS = re.compile(r"(?:/source/main|/includes(?:/\w+)?)?")
_TEXT_POOL = re.compile(rf"{ADT}/textelements/(\w+)/([^/]+)(?:/source/\w+)?")
_TRANSPORT = re.compile(r"(?<![A-Z0-9])[A-Z][A-Z0-9]{2}K[A-Z0-9]\d{5}(?![A-Z0-9])")
_TRANSPORT_FIELD = re.compile(r"corrnr|trkorr|transport(?:number|request)?", re.IGNORECASE)
_ODD_XML = re.compile(rb"<!DOCTYPE|\x00|<\?xml[^>]*encoding\s*=\s*+[\"'](?!utf-8)", re.IGNORECASE)


@frozen
class RawScope:
    """The existing objects that are changed, and the packages that something is put into."""

    targets: tuple[ObjectRef, ...] = ()
    packages: tuple[str, ...] = ()


def scope_of(request: Request) -> RawScope | None:
    """The objects and packages that a request changes. None unless all of them are known."""
    if parameters(request).keys() - _OWN_PARAMETERS:
        return None
    try:
        if request.path in LISTS:
            return _listed(request.body)
        return _created(request) or _addressed(request)
    except (AdtError, UnicodeError):
        return None


def transports_of(request: Request, *, anywhere: bool) -> tuple[str, ...]:
    """The transport numbers in the fields meant for them, or `anywhere` in the request."""
    fields = list(request.query)
    if not _is_source(request):
        for element in elements(request.body) or ():
            fields += [(_local(element.tag), "".join(element.itertext())), *_attributes(element)]
    found = [value for name, value in fields if _TRANSPORT_FIELD.fullmatch(name)]
    if anywhere:
        texts = [unquote(request.path), *(value for _, value in fields)]
        found += _TRANSPORT.findall(" ".join(texts).upper())
        found += _TRANSPORT.findall(request.body.decode(errors="replace").upper())
        found += re.findall(r"(?i)/transportrequests/([^/]+)", unquote(request.path))
    return tuple(dict.fromkeys(filter(None, (number.strip().upper() for number in found))))


def debugged_users(request: Request) -> set[str] | None:
    """The users whom a call of the debugger names. None if its body cannot be read."""
    found, fields = elements(request.body), list(request.query)
    for element in found or ():
        fields += [(_local(element.tag), element.text or ""), *_attributes(element)]
    named = {value.strip().upper() for name, value in fields if name.lower().endswith("user")}
    return None if found is None and b"<" in request.body else named - {""}


def elements(body: bytes) -> list[ET.Element] | None:
    """All elements, the root first. None if it is not XML that every parser reads alike."""
    if _ODD_XML.search(body):
        return None
    try:
        return list(ET.fromstring(body.lstrip()).iter())  # noqa: S314 - It has no DOCTYPE.
    except ET.ParseError:
        return None


def names_objects(body: bytes) -> bool:
    """Whether a body for the transport organizer may add or remove entries."""
    found = elements(body)
    return bool(body) if found is None else any("object" in _local(e.tag) for e in found)


def _local(name: str) -> str:
    return name.rpartition("}")[2].lower()


def _attributes(element: ET.Element) -> Iterator[tuple[str, str]]:
    return ((_local(name), value) for name, value in element.items() if value)


def _values(element: ET.Element, *names: str) -> list[str]:
    return [value for name, value in _attributes(element) if name in names]


def _is_source(request: Request) -> bool:
    return request.method == "PUT" and bool(
        re.search(r"/source/\w+$|/oo/classes/[^/]+/includes/\w+$", request.path)
    )


def _object_at(uri: str) -> ObjectRef | None:
    path = canonical(re.split(r"[?#]", uri)[0])
    if pool := _TEXT_POOL.fullmatch(path):
        rows = (row for row in types.TYPES if row.text_pool == pool[1])
        return next((ObjectRef(row, unquote(pool[2])) for row in rows), None)
    ref = locate(path).ref
    if ref is None or ref.type is types.PACKAGE:
        return None
    own = canonical(ref.uri)
    return ref if path.lower().startswith(own) and _PARTS.fullmatch(path[len(own) :]) else None


def _with_groups(*refs: ObjectRef) -> tuple[ObjectRef, ...]:
    return tuple(dict.fromkeys(each for ref in refs for each in (ref, ref.container) if each))


def _describes(element: ET.Element, ref: ObjectRef) -> bool:
    """Whether the names and types in an element are those of `ref`.

    SAP may go by name and type in place of the URI, so they must mean the same object.
    """
    names = (re.split(r"[\s=]", name.strip().upper())[0] for name in _values(element, "name"))
    kinds = (kind[:4].upper() for kind in _values(element, "type") if "/" in kind or kind.isupper())
    return set(names) <= {ref.name} and set(kinds) <= {ref.type.directory_type}


def _listed(body: bytes) -> RawScope | None:
    refs: list[ObjectRef] = []
    for element in (elements(body) or [])[1:]:
        if _local(element.tag) == "transportnumber" and not element.attrib:
            continue
        found = [_object_at(uri) for uri in _values(element, "uri")]
        if len(found) != 1 or not found[0] or not _describes(element, found[0]):
            return None
        parents = [uri for uri in _values(element, "parenturi") if "/packages/" not in uri]
        found += map(_object_at, parents)
        if not all(found):
            return None
        refs += filter(None, found)
    return RawScope(_with_groups(*refs)) if refs else None


def _homes(found: list[ET.Element]) -> RawScope | None:
    """Where a metadata document says that its object belongs."""
    packages, groups = [], []
    for element in found:
        packages += _values(element, "packagename")
        if _local(element.tag) == "packageref":
            packages += _values(element, "name")
            packages += (unquote(uri.rpartition("/")[2]) for uri in _values(element, "uri"))
        elif _local(element.tag) == "containerref":
            named = [_object_at(uri) for uri in _values(element, "uri")]
            if len(named) != 1 or not named[0] or not _describes(element, named[0]):
                return None
            groups.append(named[0])
    return RawScope(tuple(groups), tuple(dict.fromkeys(name.strip().upper() for name in packages)))


def _created(request: Request) -> RawScope | None:
    member = _object_at(f"{request.path}/x") if request.method == "POST" else None
    if not member or canonical(member.collection_uri) != request.path.lower():
        return None
    homes = _homes(elements(request.body) or [])
    if homes and member.container:
        return RawScope(_with_groups(member.container, *homes.targets), homes.packages)
    return homes if homes and homes.packages else None


def _addressed(request: Request) -> RawScope | None:
    ref = _object_at(request.path)
    if ref is None:
        return None
    if not request.body or _is_source(request):
        return RawScope(_with_groups(ref))
    found = elements(request.body)
    if not found or not (request.path.endswith("/includes") or _describes(found[0], ref)):
        return None
    homes = _homes(found)
    return homes and RawScope(_with_groups(ref, *homes.targets), homes.packages)
