"""The routes of `/mcp`, its OAuth metadata and `/health`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from mcp.server.auth.middleware.auth_context import AuthContextMiddleware
from mcp.server.context import ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from adt_mcp._dispatch.app import App
from adt_mcp._protocol.server import build_server
from adt_mcp._team.callers import SCOPES
from adt_mcp._team.hub import Hub
from adt_mcp._team.web.access import METADATA, AuthenticatedCaller, Authentication
from adt_mcp._team.web.guard import refusal
from adt_mcp._team.web.sessions import SessionQuotas

_ENDPOINTS = "/.well-known/oauth-authorization-server"
_CORS: dict[str, Any] = {  # Guard has checked the origin already.
    "allow_origin_regex": ".*",
    "allow_methods": ["GET", "POST", "DELETE"],
    "allow_headers": ["*"],
    "expose_headers": ["Mcp-Session-Id", "WWW-Authenticate", "Retry-After"],
}


async def health(_request: Request) -> Response:
    """The health check. It needs no key, so it reveals nothing and does not contact SAP."""
    return JSONResponse({"status": "ok"})


@asynccontextmanager
async def mcp_routes(hub: Hub) -> AsyncIterator[list[BaseRoute]]:
    """The routes of the MCP endpoint. Leaving the block ends all MCP sessions."""

    def app_of(context: ServerRequestContext[Any]) -> App:
        caller = context.request.scope.get("user") if context.request else None
        return (
            hub.app_within(caller.grant) if isinstance(caller, AuthenticatedCaller) else hub.app()
        )

    async def metadata(_request: Request) -> Response:
        if not hub.web.oidc:
            return refusal(404, "not_found", "This server takes no OAuth tokens.")
        described = {
            "resource": f"{hub.url}/mcp",
            "authorization_servers": [hub.web.oidc.issuer],
            "scopes_supported": list(SCOPES),
            "bearer_methods_supported": ["header"],
        }
        if hub.web.oidc.xsuaa:  # Asked for no scope, it grants all that the person has.
            described["authorization_servers"] = [hub.url]
            del described["scopes_supported"]
        return JSONResponse(described)

    async def endpoints(_request: Request) -> Response:
        """Where a client logs a person on at XSUAA, as RFC 8414 describes a server."""
        if not (hub.web.oidc and hub.web.oidc.xsuaa):
            return refusal(404, "not_found", "This server issues no tokens.")
        described = {
            "issuer": hub.url,
            "authorization_endpoint": f"{hub.web.oidc.issuer}/oauth/authorize",
            "token_endpoint": f"{hub.web.oidc.issuer}/oauth/token",
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["client_secret_basic", "client_secret_post"],
        }
        return JSONResponse(described)

    sessions = StreamableHTTPSessionManager(
        build_server(app_of, on_change=hub.listeners.append),
        # Guard checks Host and Origin for every route.
        security_settings=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        max_request_body_size=hub.web.max_body,
    )
    quotas = SessionQuotas(sessions.handle_request)
    endpoint = CORSMiddleware(Authentication(AuthContextMiddleware(quotas), hub), **_CORS)
    described = CORSMiddleware(Route("/{rest:path}", metadata), **_CORS)
    async with sessions.run():
        yield [
            Route("/mcp", endpoint),
            Route("/mcp/", endpoint),
            Route(METADATA, described),
            Route(f"{METADATA}/mcp", described),
            Route(_ENDPOINTS, CORSMiddleware(Route(_ENDPOINTS, endpoints), **_CORS)),
        ]
