"""The MCP handlers for prompts and resources. Their files and code are loaded on first use."""

from collections.abc import Callable
from typing import Any

from attrs import frozen
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError

from adt_core.errors import InvalidInput
from adt_mcp._dispatch.catalog import Catalog

_Context = ServerRequestContext[Any]
_MARKDOWN = "text/markdown"


@frozen
class Handlers:
    """The handlers. `catalog_of` gives the actions that the caller of a request is offered."""

    catalog_of: Callable[[_Context], Catalog]

    async def list_prompts(
        self, context: _Context, _params: types.PaginatedRequestParams | None
    ) -> types.ListPromptsResult:
        from adt_mcp._protocol.workflows import prompting

        prompts = [
            types.Prompt(
                name=prompt.name,
                description=prompt.description,
                arguments=[
                    types.PromptArgument(name=x.name, description=x.doc, required=x.required)
                    for x in prompt.arguments
                ],
            )
            for prompt in prompting.offered(self.catalog_of(context))
        ]
        return types.ListPromptsResult(prompts=prompts)

    async def get_prompt(
        self, context: _Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        from adt_mcp._protocol.workflows import prompting

        catalog = self.catalog_of(context)
        try:
            prompt = prompting.find(params.name, catalog)
            text = prompt.render(params.arguments or {}, catalog)
        except InvalidInput as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from None
        message = types.PromptMessage(role="user", content=types.TextContent(text=text))
        return types.GetPromptResult(description=prompt.description, messages=[message])

    async def list_resources(
        self, _context: _Context, _params: types.PaginatedRequestParams | None
    ) -> types.ListResourcesResult:
        from adt_mcp._protocol.workflows import library

        resources = [
            types.Resource(
                uri=page.uri, name=page.path, description=page.description, mime_type=_MARKDOWN
            )
            for page in library.pages()
        ]
        return types.ListResourcesResult(resources=resources)

    async def list_resource_templates(
        self, _context: _Context, _params: types.PaginatedRequestParams | None
    ) -> types.ListResourceTemplatesResult:
        """An empty list. Clients ask every server that has resources for it."""
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read_resource(
        self, context: _Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        from adt_mcp._protocol.workflows import library, steps

        page = next((each for each in library.pages() if each.uri == params.uri), None)
        if page is None:
            raise MCPError(types.INVALID_PARAMS, f"There is no resource {params.uri[:200]!r}.")
        text = steps.with_limits(page.text, self.catalog_of(context))
        content = types.TextResourceContents(uri=page.uri, mime_type=_MARKDOWN, text=text)
        return types.ReadResourceResult(contents=[content])
