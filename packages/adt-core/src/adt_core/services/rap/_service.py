"""The service `client.rap`."""

from collections.abc import Sequence
from typing import Unpack

from adt_core._context.base import Service
from adt_core._write import bindings
from adt_core._write.bindings import Publication
from adt_core._write.checks import prechecks
from adt_core._write.model import WriteOptions
from adt_core.errors import InvalidInput
from adt_core.objects.refs import ObjectRef
from adt_core.services.rap import _pools, _scaffold
from adt_core.services.rap._pools import HandlerReport
from adt_core.services.rap._scaffold import ScaffoldResult

_CATEGORIES = {"0": True, "UI": True, "1": False, "API": False, "WEBAPI": False}


class Rap(Service):
    """`client.rap`."""

    async def missing_handlers(
        self, pool: str, *, behavior: str | None = None, alias: str | None = None
    ) -> HandlerReport:
        """The methods that a behaviour pool lacks, by the newest versions. This only reads.

        `behavior` is needed for the pool of an extension. `alias` limits it to one entity.
        """
        return await _pools.complete_pool(self._ctx, ObjectRef("CLAS", pool), behavior, alias, None)

    async def add_handlers(
        self,
        pool: str,
        *,
        behavior: str | None = None,
        alias: str | None = None,
        **options: Unpack[WriteOptions],
    ) -> HandlerReport:
        """Add the missing methods with empty bodies, and the local classes that they need."""
        ctx = prechecks.begin(self._ctx, options)
        return await _pools.complete_pool(ctx, ObjectRef("CLAS", pool), behavior, alias, options)

    async def scaffold(
        self,
        table: str,
        children: Sequence[str] = (),
        *,
        package: str = "$TMP",
        name: str | None = None,
        draft: bool = False,
        odata_version: str = "V4",
        category: str = "UI",
        publish: bool = False,
        **options: Unpack[WriteOptions],
    ) -> ScaffoldResult:
        """Build a managed service on tables. It is a dry run unless `dry_run=False` is given.

        The objects are activated unless `activate=False`. `category` is UI or API.
        """
        options = {"dry_run": True, "activate": True, **options}
        ctx = prechecks.begin(self._ctx, options)
        version = f"V{odata_version.strip().upper().removeprefix('V')}"
        ui = _CATEGORIES.get(category.replace(" ", "").upper())
        if version not in {"V2", "V4"}:
            raise InvalidInput(f"The OData version is V2 or V4, not {odata_version!r}.")
        if ui is None:
            raise InvalidInput(f"The category is 0 (UI) or 1 (API), not {category!r}.")
        if publish and not options["activate"]:
            raise InvalidInput(
                "Only an active binding can be published, so `publish` needs `activate`."
            )
        request = _scaffold.ScaffoldRequest(
            tables=(table, *([children] if isinstance(children, str) else children)),
            package=package,
            name=name,
            draft=draft,
            odata_version=version,
            ui=ui,
            publish=publish,
        )
        return await _scaffold.scaffold(ctx, request, options)

    async def is_published(self, binding: str) -> bool:
        """Whether the service of a binding is published."""
        return await bindings.is_published(self._ctx, ObjectRef("SRVB", binding))

    async def publish(self, binding: str) -> Publication:
        """Publish the service of an active binding. It can take minutes."""
        return await bindings.set_published(
            self._ctx, ObjectRef("SRVB", binding), published=True, ask=True
        )

    async def unpublish(self, binding: str) -> Publication:
        """Withdraw the service of a binding."""
        return await bindings.set_published(
            self._ctx, ObjectRef("SRVB", binding), published=False, ask=True
        )
