"""Cutting a long result into pages that are all taken from the same answer."""

from collections.abc import Hashable

from attrs import define, evolve, field

from adt_core.errors import InvalidInput
from adt_mcp.reply import Reply

MAX_CHARACTERS = 60_000
_FOOTER_ROOM = 200
_KEPT = 16


@define
class _Book:
    reply: Reply
    pages: list[str]
    served: set[int] = field(factory=set)


class Pager:
    """Keeps the latest long results, each under the call that produced it."""

    def __init__(self) -> None:
        self._books: dict[Hashable, _Book] = {}
        self._unfinished: dict[Hashable, set[int]] = {}

    def open(self, key: Hashable, reply: Reply) -> Reply:
        """The first page of a new result."""
        self._books.pop(key, None)
        self._unfinished.pop(reply.whole_of, None)
        if len(reply.text) <= MAX_CHARACTERS:
            reply.delivered()
            return reply
        self._books[key] = _Book(reply, _split(reply.text))
        if len(self._books) > _KEPT:
            del self._books[next(iter(self._books))]
        return self.page(key, 1)

    def page(self, key: Hashable, number: int) -> Reply:
        if key not in self._books:
            raise InvalidInput(
                "This call has no long result, or a change has outdated it. Nothing was run.",
                hint="Repeat the call without `page`.",
            )
        book = self._books[key]
        count = len(book.pages)
        if not 1 <= number <= count:
            raise InvalidInput(f"This result has pages 1 to {count}, not {number}.")
        book.served.add(number)
        if len(book.served) == count:
            book.reply.delivered()
        if book.reply.whole_of:
            self._unfinished[book.reply.whole_of] = set(range(1, count + 1)) - book.served
        rest = f" Repeat this call with page={number + 1} for more." if number < count else ""
        footer = f"[Page {number} of {count}; {len(book.reply.text)} characters in all.{rest}]"
        return evolve(book.reply, text=f"{book.pages[number - 1]}\n{footer}")

    def outdate(self) -> None:
        """After a change, a further page has to come from a new answer."""
        self._books.clear()

    def require_fully_read(self, source: Hashable) -> None:
        if unread := self._unfinished.get(source):
            raise InvalidInput(
                f"You have not read page {min(unread)} of this source, so your text may be cut off."
                " Nothing was written.",
                hint="Read the remaining pages, or make a small edit such as edit_method.",
            )


def _split(text: str) -> list[str]:
    """Pages end at a line break where there is one, and add up to the text."""
    size, pages, start = MAX_CHARACTERS - _FOOTER_ROOM, [], 0
    while len(text) - start > size:
        end = text.rfind("\n", start + size // 2, start + size) + 1 or start + size
        pages.append(text[start:end])
        start = end
    return [*pages, text[start:]]
