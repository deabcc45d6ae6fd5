"""Cutting a long result into pages that are all taken from the same answer."""

from collections.abc import Hashable

from attrs import define, evolve, field

from adt_core.errors import InvalidInput
from adt_mcp.reply import Reply

MAX_CHARACTERS = 60_000
_FOOTER_ROOM = 200
_KEPT = 16


@define
class _PagedReply:
    reply: Reply
    pages: list[str]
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
        if len(reply.text) <= MAX_CHARACTERS:
            reply.delivered()
            return reply
        self._results[key] = _PagedReply(reply, _split(reply.text))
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
        if not 1 <= number <= count:
            raise InvalidInput(f"This result has pages 1 to {count}, not {number}.")
        result.served.add(number)
        if len(result.served) == count:
            result.reply.delivered()
        if result.reply.whole_of:
            self._unfinished[result.reply.whole_of] = set(range(1, count + 1)) - result.served
        rest = f" Repeat this call with page={number + 1} for more." if number < count else ""
        footer = f"[Page {number} of {count}; {len(result.reply.text)} characters in all.{rest}]"
        return evolve(result.reply, text=f"{result.pages[number - 1]}\n{footer}")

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


def _split(text: str) -> list[str]:
    """Split a text into pages, at line breaks where possible. Joined, they are the text."""
    size, pages, start = MAX_CHARACTERS - _FOOTER_ROOM, [], 0
    while len(text) - start > size:
        end = text.rfind("\n", start + size // 2, start + size) + 1 or start + size
        pages.append(text[start:end])
        start = end
    return [*pages, text[start:]]
