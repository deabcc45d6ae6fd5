"""Finding the place of a new source code plug-in among those that its program offers."""

from attrs import evolve

from adt_core._context.base import ServiceContext
from adt_core.errors import InvalidInput
from adt_core.ops import documents, plug_ins
from adt_core.ops.documents.properties import OPTION
from adt_core.ops.lifecycle import CreationHeader

_LISTED = 60


async def placed(ctx: ServiceContext, header: CreationHeader) -> CreationHeader:
    """The header with its option, if it is that of a plug-in."""
    if header.option or not header.ref.type.is_hooked:
        return header
    wanted = documents.values_of(header.ref, header.document)[OPTION]
    host = plug_ins.host_of(wanted)
    options = await ctx.executor.run(plug_ins.read_options(host))
    if found := next((each for each in options if each.full_name.upper() == wanted), None):
        return evolve(header, option=found)
    lines = [f"{each.full_name}  {each.description}" for each in options[:_LISTED]]
    more = [f"and {len(options) - _LISTED} more"] if len(options) > _LISTED else []
    raise InvalidInput(
        "\n".join([f"{host} has no enhancement option {wanted}. It has:", *lines, *more])
    )
