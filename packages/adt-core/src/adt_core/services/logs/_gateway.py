"""One error of SAP Gateway, with its places in today's source."""

from attrs import evolve, frozen

from adt_core._context.base import ServiceContext
from adt_core._repository.positions import line_finders
from adt_core.errors import NotFound
from adt_core.objects.refs import Location, locate
from adt_core.ops import gateway_log as ops
from adt_core.policy import setting
from adt_core.wire.operation import Effect

_SEARCHED = 100
NO_TEXTS = (
    "The texts of errors can quote business data, and are left out without"
    f" {setting('allow_data_preview')}."
)


@frozen(kw_only=True)
class GatewayFrame:
    """A call that was active when the error was logged."""

    number: int
    event: str
    program: str
    name: str
    location: Location


@frozen(kw_only=True)
class GatewayException:
    """An exception, and where it was raised."""

    type: str
    text: str
    program: str
    location: Location


@frozen(kw_only=True)
class GatewayError:
    """One entry of the gateway's error log."""

    id: str
    type: str
    short_text: str
    transaction_id: str
    user: str
    time: str
    """By the system's clock, as SAP writes it."""
    package: str
    request_kind: str
    service: dict[str, str]
    """Its name, version and more, by SAP's labels."""
    location: Location
    """Where the first cause was raised, or else the top of the stack."""
    exceptions: tuple[GatewayException, ...]
    """From the outermost to its first cause."""
    stack: tuple[GatewayFrame, ...]
    """The innermost call first."""
    extract: str
    """SAP's extract of the source, with the line marked."""
    context: str | None
    """The request's URL, the attributes of the exceptions and more, if they were asked for."""
    notes: tuple[str, ...]


async def read_error(ctx: ServiceContext, id: str, type: str, *, full: bool) -> GatewayError:
    kind, key = ops.id_parts(id)
    entry, notes = id.strip(), []
    if not kind:  # A transaction id is not the key of its entries on every system.
        newest = await ctx.executor.run(ops.feed(_SEARCHED))
        wanted = type.replace(" ", "").lower()
        found = [x.id for x in ops.of_request(newest, key) if x.id.lower().startswith(wanted)]
        if found:
            entry, (kind, key) = found[0], ops.id_parts(found[0])
            notes += [f"The same request also logged {', '.join(found[1:])}."] * bool(found[1:])
        else:
            kind = ops.id_parts(f"{type.title().replace(' ', '') or 'FrontendError'}/{key}")[0]
    try:
        page = await ctx.executor.run(ops.page(kind, key))
    except NotFound as error:
        error.hint = f"List the errors. A transaction id is found among the newest {_SEARCHED}."
        raise
    calls, causes = [x.uri for x in page.frames], [x.uri for x in reversed(page.exceptions)]
    finder = await line_finders(ctx, [*calls, *causes])

    def place(uri: str) -> Location:
        return evolve(locate(uri), line=finder(uri).line(uri), column=None)

    if page.unread:
        notes.append(
            "SAP's page is not of the known shape, so the context is all of its text."
            if full
            else "SAP's page is not of the known shape. Its text is given only in full, as there"
            " is no telling where business data stands in it."
        )
    header, exceptions = page.header, page.exceptions
    if not ctx.executor.allows(Effect.DATA):
        header, exceptions = header | {"text": ""}, tuple(evolve(x, text="") for x in exceptions)
        notes.append(NO_TEXTS)
    return GatewayError(
        id=entry,
        type=header.get("type") or kind,
        short_text=header.get("text", ""),
        transaction_id=header.get("transaction", ""),
        user=header.get("user", ""),
        time=header.get("time", ""),
        package=header.get("package", ""),
        request_kind=header.get("kind", ""),
        service=page.service,
        location=place(next(filter(None, (*causes, *calls[:1])), "")),
        exceptions=tuple(
            GatewayException(type=x.type, text=x.text, program=x.program, location=place(x.uri))
            for x in exceptions
        ),
        stack=tuple(
            GatewayFrame(
                number=x.number,
                event=x.event,
                program=x.program,
                name=x.name,
                location=place(x.uri),
            )
            for x in page.frames
        ),
        extract=page.extract,
        context=(page.unread or page.context) if full else None,
        notes=tuple(notes),
    )
