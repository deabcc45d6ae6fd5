"""The service `client.dumps`."""

import builtins
import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from attrs import evolve, frozen

from adt_core._context.base import Service
from adt_core._repository.name_search import check_limit
from adt_core.errors import InvalidInput, LogonFailed, NotFound, SapError
from adt_core.objects.refs import Location
from adt_core.ops import dumps as ops
from adt_core.ops import dumps_text
from adt_core.ops.dumps import DumpEntry
from adt_core.ops.dumps_text import HIDDEN, NAMES, VARIABLES, WORDING, Chapter, Heading, holds_data
from adt_core.ops.periods import TimeBound
from adt_core.policy import setting
from adt_core.services.dumps._selection import WIDEST_ZONE, make_filter, select
from adt_core.wire.operation import Effect

_USUAL = tuple(name for name in NAMES.values() if name != VARIABLES)
_NO_WORDING = (
    "SAP's wording of an error is left out where it can quote business data. It needs"
    f" {setting('allow_data_preview')}."
)


@frozen
class DumpList:
    """Dumps, newest first."""

    dumps: tuple[DumpEntry, ...]
    truncated: bool
    """More than the limit match."""
    gap: str
    """Says which part of the period was not read. Empty if there is none."""
    notes: tuple[str, ...] = ()


@frozen(kw_only=True)
class DumpFamily:
    """The dumps with one runtime error in one program."""

    count: int
    users: tuple[str, ...]
    first: datetime
    """The time of the oldest of them, in UTC."""
    latest: DumpEntry


@frozen
class DumpFamilies:
    """Dumps by runtime error and program, the largest family first."""

    families: tuple[DumpFamily, ...]
    total: int
    """How many families there are, with those beyond the limit."""
    dump_count: int
    """How many dumps all of those have."""
    gap: str
    """Says which part of the period was not read. Empty if there is none."""
    notes: tuple[str, ...] = ()


@frozen(kw_only=True)
class Dump:
    """One short dump, with the chapters that were asked for."""

    id: str
    error: str
    """The runtime error, such as `COMPUTE_INT_ZERODIVIDE`."""
    exception: str
    """The exception class, if one was raised."""
    program: str
    user: str
    time: datetime
    host: str
    location: Location
    """Where the program ended, in the source as it was then."""
    chapters: tuple[Chapter, ...]
    other_chapters: dict[str, str]
    """The titles, by name, of the chapters that were not asked for."""
    text: str | None
    """The whole text, if it was asked for."""
    notes: tuple[str, ...]


class Dumps(Service):
    """Short dumps, as transaction ST22 shows them: `client.dumps`.

    SAP lists those of today and the seven days before, and of about 24 hours on 7.50. The short
    text and the chapters that explain an error can quote business data. Unless the error is one
    of the code alone, they are left out without `allow_data_preview`, as `notes` then say.
    """

    async def list(
        self,
        *,
        user: str | None = None,
        error: str | None = None,
        program: str | None = None,
        host: str | None = None,
        since: TimeBound = None,
        until: TimeBound = None,
        limit: int = 20,
    ) -> DumpList:
        """List the newest dumps. Masks take `*`, and ignore letter case.

        Args:
            user: A mask for the user. By default all users.
            error: A mask for the runtime error.
            program: A mask for the terminated program, or for its class or function group.
            host: A mask for the application server or its host.
            since: The earliest day or time, also as `YYYYMMDD`, `YYYYMMDDhhmmss` or ISO 8601.
                Without a zone, it is by the system's clock.
            until: The latest day or time, inclusive, in the same forms.
            limit: The most dumps to give.

        Returns:
            The dumps, newest first. `gap` says if a part of the period was not read.

        Raises:
            InvalidInput: A time is malformed, the period ends before it starts, or `limit` is not 1
                to 5000.

        """
        check_limit(limit)
        wanted = make_filter(user, error, program, host, since=since, until=until)
        found, gap = await select(self._ctx, wanted, limit + 1)
        shown = tuple(map(self._shown, found[:limit]))
        return DumpList(shown, len(found) > limit, gap, self._notes(shown))

    async def families(
        self,
        *,
        user: str | None = None,
        error: str | None = None,
        program: str | None = None,
        host: str | None = None,
        since: TimeBound = None,
        until: TimeBound = None,
        limit: int = 20,
    ) -> DumpFamilies:
        """Count dumps by runtime error and program. Masks take `*`, and ignore letter case.

        Args:
            user: A mask for the user. By default all users.
            error: A mask for the runtime error.
            program: A mask for the terminated program, or for its class or function group.
            host: A mask for the application server or its host.
            since: The earliest day or time, as in `list`.
            until: The latest day or time, inclusive.
            limit: The most families to give.

        Returns:
            The families, the largest first. `gap` says if a part of the period was not read.

        Raises:
            InvalidInput: A time is malformed, the period ends before it starts, or `limit` is not 1
                to 5000.

        """
        check_limit(limit)
        wanted = make_filter(user, error, program, host, since=since, until=until)
        found, gap = await select(self._ctx, wanted, None)
        groups: dict[tuple[str, str], list[DumpEntry]] = {}
        for dump in found:
            groups.setdefault((dump.error, dump.program), []).append(dump)
        families = tuple(
            DumpFamily(
                count=len(dumps),
                users=tuple(sorted({dump.user for dump in dumps})),
                first=dumps[-1].time,
                latest=self._shown(dumps[0]),
            )
            for dumps in sorted(groups.values(), key=len, reverse=True)[:limit]
        )
        notes = self._notes(each.latest for each in families)
        return DumpFamilies(families, len(groups), len(found), gap, notes)

    async def read(
        self, id: str, chapters: str | Iterable[str] = (), *, full: bool = False
    ) -> Dump:
        """Read one dump.

        `variables`, and other chapters that list values, hold business data. They are left out, of
        the `full` text too, unless `chapters` names them.

        Args:
            id: From `list` or `families`.
            chapters: Names such as `callStack`, SAP's keys such as `kap5`, or titles. By default
                those that locate the fault.
            full: Also give the whole text.

        Returns:
            The dump. Where the system serves no single dumps, it is the summary, as `notes` say.

        Raises:
            NotFound: There is no such dump.
            InvalidInput: The id is malformed, or the dump has no such chapter.
            Refused: A chapter holds business data, and `allow_data_preview` is off.

        """
        executor, key = self._ctx.executor, ops.dump_id(id)
        listed = [chapters] if isinstance(chapters, str) else chapters
        asked = [word.strip() for item in listed for word in item.split(",") if word.strip()]
        head_op, text_op = ops.head(key), ops.text(key, Effect.READ)
        notes = []
        try:
            if asked:  # Only the dump's own titles tell which chapters are meant.
                head = await executor.run(head_op)
                if any(holds_data(_chapter_name(word, head.headings)) for word in asked):
                    text_op = ops.text(key)
                text = await executor.run(text_op)
            else:
                results = await executor.batch([head_op, text_op])
                head, text = results[head_op], results[text_op]
            found = dumps_text.chapters(text, head.headings)
        except LogonFailed:
            raise
        except SapError as error:
            (head, found), text = await self._from_feed(key, error), None
            notes.append(f"Only the summary can be read. For the whole dump: {error.message}")
        names = [_chapter_name(word, head.headings) for word in asked]
        shown = [chapter for chapter in found if chapter.name in (names or _USUAL)]
        expected = names or [each.name for each in head.headings if each.name in _USUAL]
        if absent := [name for name in expected if name not in {each.name for each in shown}]:
            notes.append(f"Not in the text that SAP gave: {', '.join(dict.fromkeys(absent))}.")
        elif not shown:
            notes.append("SAP's text has none of the usual chapters.")
        hidden = {each.name for each in head.headings if holds_data(each.name)} - set(names)
        if self._is_withheld(head.error):
            hidden |= WORDING
            kept = (each for each in shown if names or each.name not in WORDING)
            shown = [evolve(each, text=HIDDEN) if each.name in WORDING else each for each in kept]
        if full and text is not None:
            text = dumps_text.without_data(text, head.headings, hidden)
            if text is None:
                notes.append(
                    "The full text is withheld: there is no telling where business data stands"
                    " in it. Ask for its chapters by name."
                )
        given = {each.name for each in shown}
        return Dump(
            id=key,
            error=head.error,
            exception=head.exception,
            program=head.program,
            user=head.user,
            time=head.time,
            host=head.host,
            location=ops.position(head.uri),
            chapters=tuple(shown),
            other_chapters={each.name: each.title for each in found if each.name not in given},
            text=text if full else None,
            notes=(*notes, *self._notes([head])),
        )

    def _is_withheld(self, error: str) -> bool:
        return dumps_text.may_quote_data(error) and not self._ctx.executor.allows(Effect.DATA)

    def _shown(self, dump: DumpEntry) -> DumpEntry:
        return evolve(dump, short_text="") if self._is_withheld(dump.error) else dump

    def _notes(self, dumps: Iterable[DumpEntry | ops.Head]) -> tuple[str, ...]:
        return (_NO_WORDING,) * any(self._is_withheld(each.error) for each in dumps)

    async def _from_feed(self, id: str, cause: SapError) -> tuple[ops.Head, builtins.list[Chapter]]:
        """A dump from its summary in the feed, for a system that serves no single dumps."""
        when, item = ops.id_parts(id)[0], None
        for margin in (timedelta(), WIDEST_ZONE):  # SAP may read the times as UTC.
            if when and not item:
                op = ops.feed(ops.PAGE, (), when - margin, when + margin)
                items = await self._ctx.executor.run(op)
                item = next((each for each in items if each.entry.id.lower() == id.lower()), None)
        if item is None:
            if isinstance(cause, NotFound):
                cause.hint = "Take the id from the list of dumps, with all its %20."
            raise cause
        entry, summary = item.entry, item.summary
        found = dumps_text.summary_chapters(summary)
        if entry.short_text:
            found.insert(0, Chapter(NAMES["kap0"], "Short Text", entry.short_text))
        head = ops.Head(
            error=entry.error,
            exception=dumps_text.exception(summary),
            program=entry.program,
            user=entry.user,
            time=entry.time,
            host=entry.host,
            uri=dumps_text.termination(summary),
            headings=tuple(Heading(each.name, each.title, 0) for each in found),
        )
        return head, found


def _chapter_name(word: str, headings: Sequence[Heading]) -> str:
    """A chapter is named by our name, by SAP's technical one, or by its title in this dump."""
    known = [*headings, *(Heading(key, "", 0) for key in NAMES)]
    for each in known:
        if _plain(word) in {_plain(text) for text in (each.name, each.key, each.title) if text}:
            return each.name
    names = ", ".join(dict.fromkeys(each.name for each in known))
    raise InvalidInput(f"A dump has no chapter {word[:60]!r}. There are: {names}.")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
