"""What a system is: its release, its components and what it serves."""

from attrs import frozen

from adt_core._context.base import Service
from adt_core._repository.system import NOT_TOLD, installed_components, release_of
from adt_core.objects.types import TYPES
from adt_core.ops import system as ops
from adt_core.ops.system import Component, Identity, Platform

__all__ = ["Component", "Identity", "Platform", "System", "SystemInfo"]

_FIRST_WITH_ABAP_CLOUD = 757


@frozen(kw_only=True)
class SystemInfo:
    """A system as it describes itself. Old releases leave some of it open."""

    identity: Identity | None
    """The system id, client, user and language. None where SAP does not tell."""
    release: str | None
    """Of SAP_BASIS."""
    is_cloud: bool
    has_batch: bool
    """Whether it takes several requests in one round trip."""
    missing_types: tuple[str, ...]
    """The slash codes of the object types that this release does not serve."""
    product: str | None = None
    """Such as `S/4HANA 2023`, `ECC` or `NetWeaver`, inferred from the components."""
    support_package: str | None = None
    """The level of SAP_BASIS."""

    @property
    def has_abap_cloud(self) -> bool | None:
        """Whether the release has the language version ABAP for Cloud Development."""
        if not (self.release and self.release.isdecimal()):
            return self.is_cloud or None
        return self.is_cloud or int(self.release) >= _FIRST_WITH_ABAP_CLOUD


class System(Service):
    """Ask for the system's release, components and platform: `client.system`."""

    async def components(self) -> list[Component]:
        """List the installed software components.

        Returns:
            Each with its release and support package. The list is empty where SAP does not tell.

        Raises:
            LogonFailed: SAP did not accept the credentials.

        """
        return await installed_components(self._ctx)

    async def platform(self) -> Platform:
        """Read the kernel, the database and the operating system.

        Returns:
            As much of them as SAP tells, which may be nothing.

        Raises:
            LogonFailed: SAP did not accept the credentials.

        """
        try:
            return await self._ctx.executor.run(ops.platform())
        except NOT_TOLD:
            return Platform()

    async def info(self) -> SystemInfo:
        """Log on, and find out the release and the features. Use it to test a connection.

        Returns:
            What the system says, corrected by the settings `system_type` and `abap_release`.

        Raises:
            LogonFailed: SAP did not accept the credentials.
            Unreachable: No connection came about.

        """
        executor = self._ctx.executor
        identity, components = ops.identity(), ops.components()
        results = await executor.batch([identity, components])
        who, installed = results.get(identity), results.get(components)
        discovery = await executor.discovery()
        found = release_of(self._ctx.config, installed)
        return SystemInfo(
            identity=who if isinstance(who, Identity) else None,
            release=found.name,
            is_cloud=found.is_cloud,
            product=found.product,
            support_package=found.level or None,
            has_batch=bool(executor.has_batch),
            missing_types=tuple(
                row.code for row in TYPES if not (row.in_group or discovery.offers(row.collection))
            ),
        )

    def retry_logon(self) -> None:
        """Permit one more logon with a password that SAP has rejected."""
        self._ctx.executor.logon.allow_retry()
