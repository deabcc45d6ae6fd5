"""The MCP protocol, and serving it on stdio."""

import itertools
import os
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.models import InitializationOptions
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity
from mcp.shared.exceptions import MCPError

from adt_mcp._dispatch import review
from adt_mcp._dispatch.app import App
from adt_mcp._protocol.cancelling import LateCancellations
from adt_mcp._protocol.notifications import ChangeNotifier
from adt_mcp._protocol.signals import on_stop_signal
from adt_mcp._protocol.stdio import bounded_stdio
from adt_mcp._protocol.workflows.handlers import Handlers
from adt_mcp.reply import Reply

_FIRST_STATELESS_VERSION = "2026-07-28"
"""The first protocol version in which a server returns its question, and the client calls again."""

_INSTRUCTIONS = (
    "Tools for ABAP development on SAP systems that many people share. Read an object before you"
    " change it, and pass as expectedHash the hash from your last read or change of those lines."
    " A change is a draft until it is activated. SAPHelp explains each action."
)


class _ChangingServer(Server[Any]):
    """A server that declares in its handshake that its tools and prompts can change.

    The library's HTTP sessions ask the server for these options, and take none as an argument.
    """

    def create_initialization_options(
        self, notification_options: NotificationOptions | None = None, *args: Any, **kwargs: Any
    ) -> InitializationOptions:
        changing = NotificationOptions(prompts_changed=True, tools_changed=True)
        return super().create_initialization_options(
            notification_options or changing, *args, **kwargs
        )


def build_server(
    app: App | Callable[[ServerRequestContext[Any]], App],
    *,
    on_change: Callable[[Callable[[], Awaitable[None]]], object] | None = None,
) -> Server[Any]:
    """The MCP server for one app, or for a function that finds the app of each request.

    If the tools can change, `on_change` is given the function that tells the clients so.
    """
    notifier, late = ChangeNotifier(), LateCancellations()

    def app_of(context: ServerRequestContext[Any]) -> App:
        return app if isinstance(app, App) else app(context)

    async def list_tools(
        context: ServerRequestContext[Any], _params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        if context.protocol_version < _FIRST_STATELESS_VERSION:
            notifier.remember(_session_id(context), context.session)
        tools = app_of(context).tools()
        return types.ListToolsResult(tools=list(map(types.Tool.model_validate, tools)))

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        caller, session = app_of(context).caller, _session_id(context)
        with late.answering((caller, session, str(context.request_id))):
            return await _answer_call(app_of, context, params)

    async def cancelled(
        context: ServerRequestContext[Any], params: types.CancelledNotificationParams
    ) -> None:
        late.cancel((app_of(context).caller, _session_id(context), str(params.request_id)))

    workflows = Handlers(lambda context: app_of(context).catalog)
    server: Server[Any] = (_ChangingServer if on_change else Server)(
        "adt-mcp",
        version=version("adt-mcp"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=workflows.list_prompts,
        on_get_prompt=workflows.get_prompt,
        on_list_resources=workflows.list_resources,
        on_list_resource_templates=workflows.list_resource_templates,
        on_read_resource=workflows.read_resource,
        on_subscriptions_listen=notifier.listen if on_change else None,
        get_tool_input_schema=lambda _name: {},  # No parameter is mirrored in a header.
    )
    server.add_notification_handler(
        "notifications/cancelled", types.CancelledNotificationParams, cancelled
    )
    if on_change:
        on_change(notifier.announce)
    # It seals `request_state`, so that only a question that we asked can be answered.
    server.middleware.append(
        RequestStateBoundary(RequestStateSecurity.ephemeral(), default_audience="adt-mcp")
    )
    return server


async def _answer_call(
    app_of: Callable[[ServerRequestContext[Any]], App],
    context: ServerRequestContext[Any],
    params: types.CallToolRequestParams,
) -> types.CallToolResult | types.InputRequiredResult:
    steps = itertools.count(1)

    async def send_progress(step: str) -> None:
        await context.session.report_progress(next(steps), None, _encodable(step))

    async def run(answer: review.Answer | None) -> Reply:
        app = app_of(context)  # The caller's rights may change while a person thinks.
        arguments, can_ask = params.arguments or {}, _can_ask(context)
        return await app.call(params.name, arguments, send_progress, can_ask=can_ask, answer=answer)

    reply = await run(_returned_answer(params))
    while proposal := reply.proposal:  # Again if the text on SAP changed while the person thought.
        app = app_of(context)
        form = review.form(proposal, app.reviews.suggestion(app.caller, proposal))
        message = _encodable(review.describe(proposal))
        if context.protocol_version >= _FIRST_STATELESS_VERSION:
            question = types.ElicitRequestFormParams(message=message, requested_schema=form)
            requests: types.InputRequests = {"review": types.ElicitRequest(params=question)}
            return types.InputRequiredResult(input_requests=requests, request_state=proposal.token)
        try:
            result = await context.session.elicit_form(message, form, context.request_id)
        except MCPError as error:
            reply = Reply(f"Nothing was changed: asking for the review failed ({error}).", ok=False)
        else:
            reply = await run(_answer(proposal.token, result))
    texts = [reply.text, *filter(None, [reply.remark])]
    content: list[types.ContentBlock] = [types.TextContent(text=_encodable(t)) for t in texts]
    return types.CallToolResult(content=content, is_error=not reply.ok)


def _session_id(context: ServerRequestContext[Any]) -> str | None:
    """The id of the HTTP session, which tells apart agents with one key.

    Newer clients have none.
    """
    return context.request.headers.get("mcp-session-id") if context.request else None


def _can_ask(context: ServerRequestContext[Any]) -> bool:
    capabilities = context.session.client_capabilities
    elicitation = capabilities.elicitation if capabilities else None
    return elicitation is not None and (elicitation.form is not None or elicitation.url is None)


def _returned_answer(params: types.CallToolRequestParams) -> review.Answer | None:
    result = (params.input_responses or {}).get("review")
    if params.request_state and isinstance(result, types.ElicitResult):
        return _answer(params.request_state, result)
    return None


def _answer(token: str, result: types.ElicitResult) -> review.Answer:
    return review.from_form(token, result.content if result.action == "accept" else None)


def _encodable(text: str) -> str:
    """The text without lone surrogates, which would crash the server when it is sent."""
    return text.encode(errors="replace").decode()


async def serve_stdio(app: App, clean_up: Callable[[], Awaitable[None]]) -> None:
    """Serve until stdin closes or a signal arrives, clean up, and end the process."""
    await run_on_stdio(build_server(app), clean_up)


async def run_on_stdio(server: Server[Any], clean_up: Callable[[], Awaitable[None]]) -> None:
    async with bounded_stdio() as (incoming, outgoing):
        try:
            with anyio.CancelScope() as scope:
                on_stop_signal(scope.cancel)
                await server.run(incoming, outgoing, server.create_initialization_options())
        finally:
            with anyio.CancelScope(shield=True):
                await clean_up()
        with suppress(OSError):
            sys.stderr.flush()
        os._exit(0)  # The thread that reads stdin would hold up an ordinary exit.
