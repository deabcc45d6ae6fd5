"""The order in which objects are created and activated: each after those that it uses."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from adt_core.abap import dependencies as uses
from adt_core.abap.cds_tokens import tokenize
from adt_core.errors import InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import LAST, Content, find_type

_USED_TYPE = re.compile(r'"(?:rowType|typeName|rangeType)": "([^"]+)"')


def in_activation_order(texts: Mapping[ObjectRef, Sequence[str]]) -> list[ObjectRef]:
    """Each object after those that it uses. In a cycle, types and names decide."""
    refs = sorted(texts, key=lambda ref: (ref.type.order, ref.name))
    by_name: dict[str, list[ObjectRef]] = defaultdict(list)
    for ref in refs:
        by_name[ref.name].append(ref)

    def needs(ref: ObjectRef) -> Iterator[ObjectRef]:
        for name in _names_in(ref, texts[ref]):
            for other in by_name.get(name, ()):
                is_peer = all(
                    own.type.is_dictionary and own.type.is_global_type for own in (ref, other)
                )
                if (
                    ref.type.content is Content.ABAP
                    or is_peer
                    or other.type.order <= ref.type.order
                ):
                    yield other

    ordered: dict[ObjectRef, None] = {}
    seen = set()
    stack: list[tuple[ObjectRef | None, Iterator[ObjectRef]]] = [(None, iter(refs))]
    while stack:
        owner, waiting = stack[-1]
        if first := next((each for each in waiting if each not in seen), None):
            seen.add(first)
            stack.append((first, needs(first)))
            continue
        stack.pop()
        if owner:
            if owner.container and owner.container in texts:
                ordered[owner.container] = None
            ordered[owner] = None
    return list(ordered)


def type_rank(type_name: str) -> int:
    """The place of a type, such as `DDLS`, in the order. Unknown types come last."""
    row = find_type(type_name)
    return row.order if row else LAST


def _names_in(ref: ObjectRef, texts: Sequence[str]) -> list[str]:
    if ref.type.content is Content.ABAP:
        with suppress(InvalidInput):
            return [each.name for each in uses.dependencies(*texts)]
    elif ref.type.content is Content.DDL:
        return [token.key for text in texts for token in tokenize(text)]
    elif ref.type.content is Content.DOCUMENT:
        return [name for text in texts for name in _USED_TYPE.findall(text)]
    return []
