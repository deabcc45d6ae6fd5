"""The service `client.logs`."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Generic, TypeVar

from attrs import evolve, frozen

from adt_core._context.base import Service
from adt_core._repository.name_search import check_limit
from adt_core._repository.system import one_user
from adt_core.abap.sql import Filter
from adt_core.errors import InvalidInput, NotFound, Unsupported
from adt_core.ops import gateway_log
from adt_core.ops.gateway_log import GatewayEntry, SystemMessage
from adt_core.ops.periods import TimeBound, period
from adt_core.services.logs._application import ApplicationLog, LogHeader, list_logs, read_log
from adt_core.services.logs._authorizations import AuthorizationCheck, read_checks
from adt_core.services.logs._gateway import NO_TEXTS, GatewayError, read_error
from adt_core.wire.operation import Effect, Operation

T = TypeVar("T")

_MOST_ERRORS = 200
_NO_ERRORS = (
    "No entry does not prove that no request failed. SAP logs no error that an application"
    " answers as a business message or that arises before the gateway, deletes old entries, and"
    " on a separate hub keeps some there."
)
_NO_MESSAGES = "No message does not prove that no downtime is planned: only SM02 was read."
_NO_CHECKS = (
    "No entry does not prove that no check failed. SAP records checks only while the profile"
    " parameter auth/auth_user_trace is Y, or F with a filter in STUSERTRACE, and ADT cannot read"
    " it. SU53 shows a user's last failed checks without it."
)
_OLD_CHECKS = "Each distinct check is stored once, with its first time, so entries may be old."
_NO_LOGS = (
    "No entry does not prove a run without errors: a program may write no log or fail to save it,"
    " and SAP deletes expired logs."
)


@frozen
class LogList(Generic[T]):
    """Entries of a log, newest first."""

    entries: tuple[T, ...]
    truncated: bool
    """More than the limit match."""
    caveat: str
    """What this result does not prove. An empty list always has one."""


class Logs(Service):
    """What the system logs, apart from dumps and profiler traces: `client.logs`."""

    async def gateway_errors(
        self,
        *,
        user: str | None = None,
        since: TimeBound = None,
        until: TimeBound = None,
        limit: int = 20,
    ) -> LogList[GatewayEntry]:
        """List the newest errors of OData requests, as transaction /IWFND/ERROR_LOG does.

        Args:
            user: Only this user's. By default those of all users.
            since: The earliest day or time, also as `YYYYMMDD`, `YYYYMMDDhhmmss` or ISO 8601.
                Without a zone it is in UTC, like the log.
            until: The latest day or time, inclusive, in the same forms.
            limit: The most entries to give, 1 to 200.

        Returns:
            The entries. Their texts can quote business data, and need `allow_data_preview`.

        Raises:
            InvalidInput: A time, the user or the limit is malformed.
            Unsupported: The system does not serve this log.

        """
        check_limit(limit, _MOST_ERRORS, "errors")
        who, (first, last) = _user(user), _in_utc(since, until)
        found = await self._feed(gateway_log.feed(limit + 1, who, first, last), "/IWFND/ERROR_LOG")
        # A release that ignores a condition must not make its entries look like matches.
        kept = [x for x in found if who in {"", x.user.upper()} and _is_within(x.time, first, last)]
        listed = _listed(kept[:limit], len(kept) > limit, _NO_ERRORS)
        if len(kept) < len(found) > limit:
            caveat = f"SAP ignored a filter, so only its newest {len(found)} entries were searched."
            listed = LogList(tuple(kept), truncated=False, caveat=caveat)
        if not kept or self._ctx.executor.allows(Effect.DATA):
            return listed
        entries = tuple(evolve(each, short_text="") for each in listed.entries)
        return evolve(listed, entries=entries, caveat=f"{listed.caveat} {NO_TEXTS}".strip())

    async def gateway_error(
        self, id: str, *, type: str | None = None, full: bool = False
    ) -> GatewayError:
        """Read one error of an OData request, with its places in the source.

        Args:
            id: From `gateway_errors`, the entry's URL, or the transaction id of a failed request.
            type: With a transaction id, `Frontend Error` or `Backend Error`. By default the
                backend's entry, if there is one.
            full: Also give the context, which holds business data.

        Returns:
            The error. Its texts are empty without `allow_data_preview`.

        Raises:
            NotFound: The log has no such entry.
            InvalidInput: The id is malformed.
            Refused: `full` is set, and `allow_data_preview` is off.

        """
        if full:
            self._ctx.executor.require(Effect.DATA)
        return await read_error(self._ctx, id, (type or "").strip(), full=full)

    async def system_messages(
        self,
        *,
        user: str | None = None,
        since: TimeBound = None,
        until: TimeBound = None,
        limit: int = 20,
    ) -> LogList[SystemMessage]:
        """List the messages to all users, as transaction SM02 does.

        Args:
            user: Only those of this author.
            since: The earliest day or time, as in `gateway_errors`.
            until: The latest day or time, inclusive.
            limit: The most messages to give.

        Returns:
            The messages.

        Raises:
            InvalidInput: A time, the user or the limit is malformed.
            Unsupported: The system does not serve them.

        """
        check_limit(limit)
        who, (first, last) = _user(user), _in_utc(since, until)
        found = await self._feed(gateway_log.system_messages(), "SM02")
        kept = [
            x for x in found if who in {"", x.author.upper()} and _is_within(x.time, first, last)
        ]
        kept.sort(key=lambda each: each.time.timestamp() if each.time else 0, reverse=True)
        return _listed(kept[:limit], len(kept) > limit, _NO_MESSAGES)

    async def authorization_trace(
        self,
        *,
        user: str | None = None,
        object: str | None = None,
        only_failures: bool = False,
        limit: int = 50,
    ) -> LogList[AuthorizationCheck]:
        """List the checks that transaction STUSERTRACE has recorded. It needs `allow_data_preview`.

        Args:
            user: Only this user's. By default those of all users.
            object: Only this authorization object. `*` stands for any text.
            only_failures: Leave out the checks that passed.
            limit: The most checks to give.

        Returns:
            The checks, by the time when each was first seen.

        Raises:
            InvalidInput: The user or the limit is malformed.
            SapError: The system lacks the table or hides it, as old and cloud systems do.

        """
        check_limit(limit)
        filters = _filters(USERNAME=_user(user), OBJECT=object)
        filters += [("RC", "<>", "0")] if only_failures else []
        found, more = await read_checks(self._ctx, filters, limit)
        return LogList(tuple(found), more, _OLD_CHECKS if found else _NO_CHECKS)

    async def application_logs(
        self,
        *,
        object: str | None = None,
        subobject: str | None = None,
        user: str | None = None,
        since: TimeBound = None,
        until: TimeBound = None,
        limit: int = 20,
    ) -> LogList[LogHeader]:
        """List application logs, as transaction SLG1 does. It needs `allow_data_preview`.

        Args:
            object: Only those of this log object. `*` stands for any text.
            subobject: The same for the subobject.
            user: Only this user's. By default those of all users.
            since: The earliest day, by the system's clock, also as `YYYYMMDD` or ISO 8601.
            until: The latest day. Days count whole.
            limit: The most logs to give.

        Returns:
            The logs, without their messages.

        Raises:
            InvalidInput: A day, the user or the limit is malformed.
            SapError: The system hides the table, as cloud systems do.

        """
        check_limit(limit)
        filters = _filters(OBJECT=object, SUBOBJECT=subobject, ALUSER=_user(user))
        days = zip((">=", "<="), period(since, until), strict=True)
        filters += [("ALDATE", operator, f"{day:%Y%m%d}") for operator, day in days if day]
        return _listed(*await list_logs(self._ctx, filters, limit), _NO_LOGS)

    async def application_log(
        self, number: str, *, only_failures: bool = False, limit: int = 50, offset: int = 0
    ) -> ApplicationLog:
        """Read the messages of an application log. It needs `allow_data_preview`.

        Args:
            number: From `application_logs`. Leading zeros may be left out.
            only_failures: Only errors and terminations.
            limit: The most messages to give.
            offset: How many to skip.

        Returns:
            The log, with its messages in their order.

        Raises:
            NotFound: There is no such log, or the user may not see it.
            Unsupported: SAP's service for this, APL_LOG_MANAGEMENT_SRV, is not registered.

        """
        check_limit(limit)
        return await read_log(self._ctx, number, limit, offset, only_failures=only_failures)

    async def _feed(self, op: Operation[T], transaction: str) -> T:
        try:
            return await self._ctx.executor.run(op)
        except (NotFound, Unsupported) as error:
            hint = f"ADT does not serve it on this system. Transaction {transaction} shows it."
            raise Unsupported(error.text, status=error.status, hint=hint) from None


def _listed(entries: Iterable[T], more: bool, if_empty: str) -> LogList[T]:  # noqa: FBT001
    found = tuple(entries)
    return LogList(found, more, "" if found else if_empty)


def _user(name: str | None) -> str:
    if (name or "").strip() in {"", "*"}:
        return ""
    user = one_user(name or "")
    if {"(", ")"} & set(user):  # They would end the condition of a feed.
        raise InvalidInput(f"{user!r} is not the name of one SAP user.")
    return user


def _filters(**masks: str | None) -> list[Filter]:
    """`_` in a mask matches any one character too, which only widens it."""
    given = ((column, (mask or "").strip().upper()) for column, mask in masks.items())
    return [
        (column, "LIKE", mask.replace("*", "%")) if "*" in mask else (column, "=", mask)
        for column, mask in given
        if mask
    ]


def _in_utc(since: TimeBound, until: TimeBound) -> list[datetime | None]:
    return [x.replace(tzinfo=x.tzinfo or UTC) if x else None for x in period(since, until)]


def _is_within(time: datetime | None, first: datetime | None, last: datetime | None) -> bool:
    second = time and time.replace(microsecond=0)
    return not second or (first or second) <= second <= (last or second)
