"""The service `client.rap`."""

from collections.abc import Sequence
from typing import Unpack

from adt_core._context.base import Service
from adt_core._write import bindings
from adt_core._write.bindings import Publication
from adt_core._write.checks import prechecks
from adt_core._write.model import WriteOptions
from adt_core._write.unused import refuse_options
from adt_core.errors import InvalidInput
from adt_core.objects import types
from adt_core.objects.naming import name_of, ref_of
from adt_core.objects.refs import ObjectRef
from adt_core.services.rap import _pools, _scaffold
from adt_core.services.rap._pools import HandlerReport
from adt_core.services.rap._scaffold import ScaffoldResult

_CATEGORIES = {"0": True, "UI": True, "1": False, "API": False, "WEBAPI": False}


class Rap(Service):
    """`client.rap`: behaviour pools, services generated from tables, and their publication."""

    async def missing_handlers(
        self,
        pool: str | ObjectRef,
        *,
        behavior: str | ObjectRef | None = None,
        alias: str | None = None,
    ) -> HandlerReport:
        """List the methods that a behaviour pool lacks, by the newest versions. This only reads.

        Args:
            pool: The class that implements the behaviour.
            behavior: The behaviour definition. By default the one that the class is FOR BEHAVIOR
                OF, so the pool of an extension needs it.
            alias: Limits it to this entity.

        Returns:
            The missing methods, and the local classes that they would need.

        Raises:
            InvalidInput: The class is no pool of this definition, or there is no such entity.
            NotFound: The class or the definition does not exist.

        """
        return await _pools.complete_pool(
            self._ctx, ref_of(pool, types.CLASS), behavior, alias, None
        )

    async def add_handlers(
        self,
        pool: str | ObjectRef,
        *,
        behavior: str | ObjectRef | None = None,
        alias: str | None = None,
        **options: Unpack[WriteOptions],
    ) -> HandlerReport:
        """Add the missing methods with empty bodies, and the local classes that they need.

        Args:
            pool: The class that implements the behaviour.
            behavior: The behaviour definition. By default the one that the class is FOR BEHAVIOR
                OF, so the pool of an extension needs it.
            alias: Limits it to this entity.
            **options: `transport`, `dry_run`, `activate`, `check`, `lint` and `preflight`, as for
                `objects.update`.

        Returns:
            What was missing. Its `change` is the result of the write.

        Raises:
            InvalidInput: The class is no pool of this definition, or there is no such entity.
            NotFound: The class or the definition does not exist.
            Refused: The policy or the reviewer does not allow the write.
            CheckFailed: The new text has syntax errors.
            ObjectLocked: Another session is editing the class.

        """
        refuse_options(options, "a class", "main_program")
        ctx = prechecks.begin(self._ctx, options)
        return await _pools.complete_pool(ctx, ref_of(pool, types.CLASS), behavior, alias, options)

    async def scaffold(
        self,
        table: str | ObjectRef,
        children: Sequence[str | ObjectRef] = (),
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

        Objects that exist are never written to.

        Args:
            table: The active table of the root entity.
            children: The tables of the entities below it.
            package: The package of the new objects.
            name: Replaces the root table's name in the names of all objects.
            draft: Add draft handling, with its tables.
            odata_version: `V2` or `V4`.
            category: `UI` or `API`.
            publish: Also publish the service binding.
            **options: `transport`, `dry_run`, `activate`, `check`, `lint` and `preflight`, as for
                `objects.update`. Here `dry_run` and `activate` are true by default.

        Returns:
            Every object with its source, and how far it was created, activated and published.

        Raises:
            InvalidInput: A table does not suit or has a draft, or a name gets too long.
            NotFound: A table does not exist.
            AlreadyExists: A name is taken by another object, or the service exists in another
                shape.
            Unsupported: The system has no RAP, or is older than SAP_BASIS 7.56.
            Refused: The policy or the reviewer does not allow the writes.

        """
        refuse_options(options, "the objects of a service", "main_program")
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
        below = [children] if isinstance(children, str | ObjectRef) else children
        request = _scaffold.ScaffoldRequest(
            tables=tuple(name_of(each, types.TABLE) for each in (table, *below)),
            package=package,
            name=name,
            draft=draft,
            odata_version=version,
            ui=ui,
            publish=publish,
        )
        return await _scaffold.scaffold(ctx, request, options)

    async def is_published(self, binding: str | ObjectRef) -> bool:
        """Tell whether the service of a binding is published.

        Args:
            binding: The service binding.

        Returns:
            True if all its services and versions are.

        Raises:
            NotFound: There is no such binding.

        """
        return await bindings.is_published(self._ctx, ref_of(binding, types.SERVICE_BINDING))

    async def publish(
        self, binding: str | ObjectRef, *, version: str | None = None, protocol: str | None = None
    ) -> Publication:
        """Publish the service of a binding. It can take minutes.

        Args:
            binding: An active service binding.
            version: Only the services of this version, such as `0001`. By default all.
            protocol: `OData V2` or `OData V4`. A binding for another one is refused.

        Returns:
            The state that was read back, and whether it changed.

        Raises:
            InvalidInput: The binding is inactive.
            NotFound: There is no such binding.
            Refused: The policy or the reviewer does not allow it.
            OutcomeUnknown: It was sent, and SAP does not show yet whether it is published.
            AdtError: SAP did not publish it.

        """
        return await bindings.set_published(
            self._ctx,
            ref_of(binding, types.SERVICE_BINDING),
            published=True,
            ask=True,
            version=version,
            protocol=protocol,
        )

    async def unpublish(
        self, binding: str | ObjectRef, *, version: str | None = None, protocol: str | None = None
    ) -> Publication:
        """Withdraw the service of a binding.

        Args:
            binding: The service binding.
            version: Only the services of this version, such as `0001`. By default all.
            protocol: `OData V2` or `OData V4`. A binding for another one is refused.

        Returns:
            The state that was read back, and whether it changed.

        Raises:
            NotFound: There is no such binding.
            Refused: The policy or the reviewer does not allow it.
            OutcomeUnknown: It was sent, and SAP does not show yet whether it is withdrawn.
            AdtError: SAP did not withdraw it.

        """
        return await bindings.set_published(
            self._ctx,
            ref_of(binding, types.SERVICE_BINDING),
            published=False,
            ask=True,
            version=version,
            protocol=protocol,
        )
