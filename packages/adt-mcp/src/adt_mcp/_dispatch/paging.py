"""Cutting a long result into pages that are all taken from the same answer."""

from collections.abc import Hashable
from typing import Any

from attrs import define, evolve, field

from adt_core.errors import InvalidInput
from adt_mcp.reply import Reply, from_json, to_json

MAX_CHARACTERS = 60_000
_PAGE_SIZE = MAX_CHARACTERS - 200
"""The rest is room for the footer."""
_LEAST_SIZE = 100
"""JSON that is nested so deeply that less is left of a page is not split further."""
_KEPT = 16


@define
class _PagedReply:
    reply: Reply
    pages: list[Any]
    """Pieces of the text or, if that is JSON, of its value."""
    rest: list[str]
    """The pages with what was cut from the text. They follow the others."""
    served: set[int] = field(factory=set)


class Pager:
    """Keeps the latest long results, each under the call that produced it."""

    def __init__(self) -> None:
        self._results: dict[Hashable, _PagedReply] = {}
        self._unfinished: dict[Hashable, set[int]] = {}

    def open(self, key: Hashable, reply: Reply) -> Reply:
        """Keep a new result if it is long, and return its first page."""
        self._results.pop(key, None)
        self._unfinished.pop(reply.whole_of, None)
        pages: list[Any] = [reply.text]
        if len(reply.text) > MAX_CHARACTERS:
            value = from_json(reply.text)
            pages = _split(reply.text) if value is None else _split_json(value, _PAGE_SIZE)
        elif not reply.rest:
            reply.delivered()
            return reply
        rest = _split(reply.rest) if reply.rest else []
        if rest:
            reply = reply.noting(
                f"For what is cut here, repeat this call with page={len(pages) + 1}."
                " That runs nothing again."
            )
        self._results[key] = _PagedReply(reply, pages, rest)
        if len(self._results) > _KEPT:
            del self._results[next(iter(self._results))]
        return self.page(key, 1)

    def page(self, key: Hashable, number: int) -> Reply:
        if key not in self._results:
            raise InvalidInput(
                "This call has no long result, or a change has outdated it. Nothing was run.",
                hint="Repeat the call without `page`.",
            )
        result = self._results[key]
        count = len(result.pages)
        last = count + len(result.rest)
        if not 1 <= number <= last:
            raise InvalidInput(f"This result has pages 1 to {last}, not {number}.")
        if number > count:
            more = f"Repeat this call with page={number + 1} for more." if number < last else ""
            return Reply(result.rest[number - count - 1]).noting(more)
        result.served.add(number)
        if len(result.served) == count:
            result.reply.delivered()
        if result.reply.whole_of:
            self._unfinished[result.reply.whole_of] = set(range(1, count + 1)) - result.served
        if count == 1 and result.rest:
            return result.reply
        rest = f" Repeat this call with page={number + 1} for more." if number < count else ""
        footer = f"Page {number} of {count}; {len(result.reply.text)} characters in all.{rest}"
        page = result.pages[number - 1]
        if isinstance(page, str):
            return evolve(result.reply, text=f"{page}\n[{footer}]")
        members = None if result.reply.members is None else page
        return evolve(result.reply, text=to_json(page), members=members).noting(footer)

    def invalidate(self) -> None:
        """Forget the kept results, as a change has made them outdated."""
        self._results.clear()

    def require_fully_read(self, source: Hashable) -> None:
        if unread := self._unfinished.get(source):
            raise InvalidInput(
                f"You have not read page {min(unread)} of this source, so your text may be cut off."
                " Nothing was written.",
                hint="Read the remaining pages, or make a small edit such as edit_method.",
            )


def _split(text: str, size: int = _PAGE_SIZE) -> list[str]:
    """Split a text into pages, at line breaks where possible. Joined, they are the text."""
    pages, start = [], 0
    while len(text) - start > size:
        end = text.rfind("\n", start + size // 2, start + size) + 1 or start + size
        pages.append(text[start:end])
        start = end
    return [*pages, text[start:]]


def _split_json(value: Any, size: int) -> list[Any]:
    """Split a value into values of the same shape, each of at most `size` characters as JSON.

    Long arrays and texts go on in the next piece. The short members of an object are in each of
    its pieces, so that rows keep their columns, and findings their verdict.
    """
    length = len(to_json(value))
    if length <= size or size < _LEAST_SIZE:
        return [value]
    if isinstance(value, str):  # Escapes make it longer, and not evenly so.
        pieces = _split(value, len(value) * size // length * 9 // 10)
        return [each for piece in pieces for each in _split_json(piece, size)]
    if isinstance(value, list):
        return [list(piece.values()) for piece in _packed(dict(enumerate(value)), size)]
    if not isinstance(value, dict):
        return [value]
    short, used = {}, 0
    for key, cost in sorted(((k, _cost(k, v)) for k, v in value.items()), key=lambda x: x[1]):
        if used + cost <= size // 4:
            short[key], used = value[key], used + cost
    rests = _packed({k: v for k, v in value.items() if k not in short}, size - used)
    return [{k: whole[k] for k in value if k in whole} for whole in (short | x for x in rests)]


def _packed(members: dict[Any, Any], size: int) -> list[dict[Any, Any]]:
    """The members in their order, in as few objects of `size` characters as that allows."""
    pages: list[dict[Any, Any]] = [{}]
    used = 0
    for key, member in members.items():
        for piece in _split_json(member, size - _cost(key, "")):
            cost = _cost(key, piece)
            if pages[-1] and (key in pages[-1] or used + cost > size):
                pages.append({})
                used = 0
            pages[-1][key] = piece
            used += cost
    return pages


def _cost(key: object, member: object) -> int:
    return len(to_json({key: member}))
