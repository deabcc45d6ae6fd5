"""The JSON schemas that a system serves for the source of its server-driven types."""

import json

from adt_core._context.base import ServiceContext
from adt_core.errors import InvalidInput, UnexpectedReply
from adt_core.objects.types import Content, ObjectType
from adt_core.ops.server_driven import read_schema


class _Schemas(dict[ObjectType, str]):
    """Those that were read. They change only with the release."""


async def schema_of(ctx: ServiceContext, type: ObjectType) -> str:
    """The text of a type's schema, which is a JSON object. SAP is asked once for each client."""
    if type.content is not Content.JSON:
        raise InvalidInput(f"The source of a {type.label} is not JSON, so it has no schema.")
    known = ctx.memory.state(_Schemas)
    if type not in known:
        text = await ctx.executor.run(read_schema(type))
        try:
            json.loads(text)["properties"]
        except (ValueError, LookupError, TypeError):
            raise UnexpectedReply(f"SAP's answer is no JSON schema for {type.name}.") from None
        known[type] = text
    return known[type]
