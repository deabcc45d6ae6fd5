"""Whether the services of a binding are published, and where."""

import re
from urllib.parse import urlencode

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core.errors import NotFound, SapError, Unsupported
from adt_core.ops.bindings import Binding, ServiceState, read_published


@frozen(kw_only=True)
class ServiceAddress:
    """Where a published service is called."""

    service: str
    version: str
    url: str
    preview: str
    """The link to SAP's Fiori elements preview, for a browser. Only a binding for UI has one."""


async def service_state(ctx: ServiceContext, binding: Binding) -> ServiceState:
    """The state of one service. The binding's flag counts only as a fallback."""
    if not binding.collection:
        return ServiceState(binding.published)
    try:
        return await ctx.executor.run(read_published(binding))
    except (NotFound, Unsupported):
        return ServiceState(binding.published)
    except SapError as error:
        if binding.is_active or error.leaves_doubt:
            raise
        return ServiceState(binding.published)


def addresses(
    ctx: ServiceContext, states: dict[Binding, ServiceState]
) -> tuple[ServiceAddress, ...]:
    """Those of the published services whose path SAP tells."""
    config = ctx.config
    logon = urlencode({"sap-client": config.client, "sap-ui-language": config.language})
    # The ABAP environment of BTP serves browsers on a host of their own.
    site = re.sub(r"\.abap(?=\.[\w-]+\.hana\.ondemand\.com\b)", ".abap-web", config.url)
    return tuple(
        ServiceAddress(
            service=binding.service,
            version=binding.service_version,
            url=f"{config.url}{state.path}?sap-client={config.client}",
            preview=state.preview
            and site
            + state.preview
            + (f"&{logon}" if "?" in state.preview else f"?{logon}#app-preview"),
        )
        for binding, state in states.items()
        if state.path
    )
