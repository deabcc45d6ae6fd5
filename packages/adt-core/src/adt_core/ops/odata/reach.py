"""Which entity sets a request can show or test, judged by the metadata of its service."""

import re
from urllib.parse import unquote

from attrs import evolve, frozen

from adt_core.errors import InvalidInput, Refused
from adt_core.ops.odata.metadata import EntitySet, ServiceModel
from adt_core.ops.odata.urls import ODataUrl

_SEGMENT = re.compile(r"([\w$][\w.]*)(\((?:'[^']*'|[^'()/\\])*\))?")


@frozen
class Reach:
    """A request that only reads. Its `url` spells the path as the metadata does."""

    url: ODataUrl
    is_collection: bool
    sets: tuple[EntitySet, ...]
    unbound: tuple[str, ...]
    """The navigations that it follows to where the metadata names no set."""


def reach(model: ServiceModel, url: ODataUrl) -> Reach:
    """Raise unless the request reads entities. Rather a set too many is named than one too few."""
    sets = {each.name: each for each in model.entity_sets}
    operations = (*model.operations, *(x for each in model.entity_sets for x in each.operations))
    runs = {each.name.lower() for each in operations}
    segments, first, is_collection = _path(model, url, runs)
    # Strings are searched too: a word in one costs a check, and a misread quote would hide one.
    text = " ".join([*url.segments, *(value for _, value in url.options)])
    text = f"{text} {unquote(text)}".lower()
    for name in re.findall(r"\.(\w+)\s*\(", text):
        if name in runs:
            raise _runs_code(name)
    words = set(re.findall(r"\$?\w+", text))
    takes_all = "*" in dict(url.options).get("$expand", "").replace("%2A", "*").replace("%2a", "*")
    found = [first, *(x for x in sets.values() if "$root" in words and x.name.lower() in words)]
    unbound = []
    for each in found:  # The loop also visits what it appends.
        for link in (x for x in each.navigations if takes_all or x.name.lower() in words):
            if link.target not in sets:
                unbound.append(f"{each.name}/{link.name}")
            elif sets[link.target] not in found:
                found.append(sets[link.target])
    return Reach(evolve(url, segments=segments), is_collection, tuple(found), tuple(unbound))


def _path(
    model: ServiceModel, url: ODataUrl, runs: set[str]
) -> tuple[tuple[str, ...], EntitySet, bool]:
    """The segments as the service spells them, the first set, and whether they give a list."""
    steps = [_step(each) for each in url.segments]
    if not steps:
        raise InvalidInput("The URL names the service, but none of its entity sets.")
    (name, key), *rest = steps
    if name.rpartition(".")[2].lower() in runs - {x.name.lower() for x in model.entity_sets}:
        raise _runs_code(name)
    first = model.entity_set(name)
    segments, is_collection = [first.name + key], not (key or first.is_singleton)
    current: EntitySet | None = first
    for name, key in rest:
        links = {x.name.lower(): x for x in current.navigations} if current else {}
        own = {x.name.lower(): x.name for x in current.properties} if current else {}
        if link := links.get(name.lower()):
            segments.append(link.name + key)
            is_collection = link.many and not key
            current = next((x for x in model.entity_sets if x.name == link.target), None)
        elif not key and (plain := (own | {"$count": "$count"}).get(name.lower())):
            segments.append(plain)
            is_collection, current = False, None
        elif name.rpartition(".")[2].lower() in runs:
            raise _runs_code(name)
        else:
            known = ", ".join(x.name for x in links.values()) or "none"
            raise InvalidInput(
                f"After {segments[-1]}, {name!r} is no navigation, property or $count.",
                hint=f"The navigations there: {known}.",
            )
    return tuple(segments), first, is_collection


def _step(segment: str) -> tuple[str, str]:
    found = _SEGMENT.fullmatch(segment)
    if not found or re.search(r"[/\\]\.\.?[/\\]", unquote(segment)):
        raise InvalidInput(f"{segment[:120]!r} is not a name with an optional key in brackets.")
    if found[1].startswith("$") and found[1] != "$count":
        raise InvalidInput(
            f"{found[1]} is not called from here.",
            hint="Name an entity set. Of a $batch, take the URL of one GET in its body.",
        )
    return found[1], found[2] or ""


def _runs_code(name: str) -> Refused:
    return Refused(
        f"{name} is a function or an action, which can change data even with GET. It was not run.",
        hint="Only entity sets are read. Call it from the app, or in /IWFND/GW_CLIENT.",
    )
