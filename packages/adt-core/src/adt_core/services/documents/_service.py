"""The service `client.documents`."""

import json
import re
from collections.abc import Container, Iterator
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from attrs import evolve, frozen

from adt_core._context.base import Service
from adt_core._repository.identifying import identify
from adt_core._repository.resolve import for_changing
from adt_core._repository.schemas import schema_of
from adt_core._repository.service_addresses import addresses
from adt_core._repository.sources import Wanted
from adt_core._write.api_state import set_state
from adt_core._write.bindings import service_states
from adt_core._write.checks import prechecks
from adt_core._write.model import ChangeResult, WriteOptions
from adt_core.errors import InvalidInput, NotFound, Unsupported
from adt_core.objects import types
from adt_core.objects.naming import TypeName, name_of, named_or_searched, ref_of, takes_ref
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.objects.types import MAIN, ObjectType
from adt_core.ops import api_release, documents, filestore, server_driven, states
from adt_core.ops.content import read_content, read_text_pool
from adt_core.ops.documents import models, reads, text_elements
from adt_core.ops.documents.models import (
    AuthorizationField,
    DataElement,
    Domain,
    Enhancement,
    KnowledgeDocument,
    LockObject,
    MessageClass,
    ServiceBinding,
    TableType,
    Transaction,
    View,
)
from adt_core.ops.documents.text_elements import TextElement
from adt_core.ops.filestore import Application, FolderEntry
from adt_core.ops.metadata import is_active
from adt_core.ops.plug_ins import EnhancementOption, read_options
from adt_core.ops.server_driven import ServerDrivenObject
from adt_core.ops.states import ApiState, FeatureToggle
from adt_core.services.documents._classic import (
    SearchHelp,
    read_search_help,
    read_transaction,
    read_view,
)
from adt_core.services.documents._versions import DocumentVersion, choose
from adt_core.wire import xml

_RELEASABLE = [row for row in types.TYPES if row.has_api_state]
_WITH_TEXTS = [row for row in types.TYPES if row.text_pool]


@frozen
class TextElements:
    """The texts of a program, class or function group. A class has only symbols."""

    ref: ObjectRef
    symbols: tuple[TextElement, ...] = ()
    selections: tuple[TextElement, ...] = ()
    headings: tuple[TextElement, ...] = ()


def _message_lines(text: str, numbers: Container[str]) -> Iterator[range]:
    """The lines of a message class's editable text, without those of all other messages."""
    is_shown = True
    for index, line in enumerate(text.split("\n")):
        if found := re.fullmatch(r' +"number": "(.*)",?', line):
            is_shown = found[1] in numbers
        if is_shown or not line.startswith(" " * 6):
            yield range(index, index + 1)


class Documents(Service):
    """Read what is not plain source: `client.documents`.

    `objects.update` changes the writable types by their `fields`. Such a change is based on what
    was read here.
    """

    async def domain(self, name: str | ObjectRef, *, version: Wanted = "active") -> Domain:
        """Read a domain.

        Args:
            name: The name or the `ObjectRef` of the domain.
            version: `active`, or `inactive` or `auto` for the draft if there is one.

        Returns:
            Its data type, length, output properties and fixed values.

        Raises:
            NotFound: There is no such object.

        """
        return (await self._read_seen(types.DOMAIN, name, version)).decoded(models.domain)

    async def data_element(
        self, name: str | ObjectRef, *, version: Wanted = "active"
    ) -> DataElement:
        """Read a data element.

        Args:
            name: The name or the `ObjectRef` of the data element.
            version: `active`, or `inactive` or `auto` for the draft if there is one.

        Returns:
            Its domain or data type, and its labels.

        Raises:
            NotFound: There is no such object.

        """
        return (await self._read_seen(types.DATA_ELEMENT, name, version)).decoded(
            models.data_element
        )

    async def table_type(self, name: str | ObjectRef, *, version: Wanted = "active") -> TableType:
        """Read a table type.

        Args:
            name: The name or the `ObjectRef` of the table type.
            version: `active`, or `inactive` or `auto` for the draft if there is one.

        Returns:
            Its row type, access kind and key.

        Raises:
            NotFound: There is no such object.

        """
        return (await self._read_seen(types.TABLE_TYPE, name, version)).decoded(models.table_type)

    async def lock_object(self, name: str | ObjectRef, *, version: Wanted = "active") -> LockObject:
        """Read a lock object.

        Args:
            name: The name or the `ObjectRef` of the lock object.
            version: `active`, or `inactive` or `auto` for the draft if there is one.

        Returns:
            Its tables, its parameters and the function modules that SAP has generated.

        Raises:
            NotFound: There is no such object.

        """
        return (await self._read_seen(types.LOCK_OBJECT, name, version)).decoded(models.lock_object)

    async def service_binding(
        self, name: str | ObjectRef, *, version: Wanted = "active"
    ) -> ServiceBinding:
        """Read a service binding.

        Args:
            name: The name or the `ObjectRef` of the service binding.
            version: `active`, or `inactive` or `auto` for the draft if there is one.

        Returns:
            Its protocol and services, and whether it is published, with their URLs if so.

        Raises:
            NotFound: There is no such object.

        """
        found = await self._read_seen(types.SERVICE_BINDING, name, version)
        binding = found.decoded(models.service_binding)
        if not binding.published:
            return binding
        states = await service_states(self._ctx, ref_of(name, types.SERVICE_BINDING))
        found_at = {(x.service, x.version): x for x in addresses(self._ctx, states)}
        services = tuple(
            evolve(each, url=at.url, preview=at.preview) if at else each
            for each in binding.services
            for at in [found_at.get((each.service_name, each.service_version))]
        )
        published = all(each.published for each in states.values())
        return evolve(binding, published=published, services=services)

    async def knowledge_document(
        self, name: str | ObjectRef, *, version: Wanted = "active"
    ) -> KnowledgeDocument:
        """Read a knowledge transfer document.

        Args:
            name: The name or the `ObjectRef` of the knowledge transfer document.
            version: `active`, or `inactive` or `auto` for the draft if there is one.

        Returns:
            Its text as Markdown, and the object that it documents.

        Raises:
            NotFound: There is no such object.

        """
        found = await self._read_seen(types.DOCUMENTATION, name, version)
        return found.decoded(models.knowledge_document)

    async def documentation(self, name: str | ObjectRef) -> str | None:
        """Read an object's knowledge transfer document, if any. No later change is based on it.

        Args:
            name: The name or the `ObjectRef` of the documented object.

        Returns:
            The Markdown, or None if there is none or the release has no such documents.

        Raises:
            SapError: SAP refused the request.

        """
        name = name_of(name, *types.TYPES)
        try:
            found = await self._read(ObjectRef(types.DOCUMENTATION, name), "active")
        except (NotFound, Unsupported):
            return None
        return found.decoded(models.knowledge_document).markdown or None

    async def message_class(
        self,
        name: str | ObjectRef,
        *,
        numbers: Container[int] | None = None,
        max_long_texts: int = 50,
    ) -> MessageClass:
        """Read a message class.

        Args:
            name: The name or the `ObjectRef` of the message class.
            numbers: Only these messages, such as `range(10, 20)`. By default, all.
            max_long_texts: How many long texts to read. Each is a request to SAP.

        Returns:
            The class with its messages. A long text that was not read is None.

        Raises:
            NotFound: There is no such object.

        """
        ref = ref_of(name, types.MESSAGE_CLASS)
        found = await self._read(ref, "auto")
        whole = found.decoded(models.message_class)
        messages = [
            message
            for message in whole.messages
            if numbers is None or (message.number.isdecimal() and int(message.number) in numbers)
        ]
        ops = reads.long_texts(ref, found.root)
        wanted = [m.number for m in messages if m.number in ops][: max(max_long_texts, 0)]
        read = await self._ctx.executor.run_each({number: ops[number] for number in wanted})
        texts = {number: text for number, text in read.items() if isinstance(text, str)}
        self._record_seen(ref, found, None if numbers is None else {m.number for m in messages})
        return evolve(
            whole, messages=tuple(evolve(m, long_text=texts.get(m.number)) for m in messages)
        )

    async def authorization_field(self, name: str | ObjectRef) -> AuthorizationField:
        """Read an authorization field.

        Args:
            name: The name or the `ObjectRef` of the authorization field.

        Returns:
            Its data element and check table.

        Raises:
            NotFound: There is no such object.

        """
        found = await self._read(ref_of(name, types.AUTHORIZATION_FIELD), "auto")
        return found.decoded(models.authorization_field)

    async def enhancement(
        self, name: str | ObjectRef, *, version: Wanted = "active"
    ) -> Enhancement:
        """Read an enhancement implementation.

        Args:
            name: The name or the `ObjectRef` of the enhancement implementation.
            version: `active`, or `inactive` or `auto` for the draft if there is one.

        Returns:
            Its BAdI implementations or, for a source code plug-in, its source.

        Raises:
            NotFound: There is no such object.

        """
        name = object_name(name_of(name, *types.ENHANCEMENTS))
        try:
            ref = await for_changing(self._ctx, types.ENHANCEMENT, name, None)
        except Unsupported:
            read = partial(reads.other_enhancement, name)
            return (await choose(self._ctx, read, xml.parse, version)).decoded(models.enhancement)
        if not ref.type.is_hooked:
            return (await self._read_seen(ref.type, name, version)).decoded(models.enhancement)
        found = (await self._read(ref, version)).decoded(models.enhancement)
        source = await self._ctx.executor.run(read_content(ref, MAIN, found.version))
        self._ctx.baselines.saw(ref, MAIN, source.text)
        return evolve(found, source=source.text)

    @takes_ref
    async def enhancement_options(self, type: TypeName, name: str) -> tuple[EnhancementOption, ...]:
        """List the places at which a source code plug-in can run.

        Args:
            type: `PROG`, `FUGR` or `CLAS`, or an `ObjectRef` in place of `type` and `name`.
            name: Such as `ZORDER_REPORT`, in any letter case.

        Returns:
            The options. A `full_name` is the field `enhancementOption` of a new plug-in.

        Raises:
            NotFound: There is no such object.

        """
        return await self._ctx.executor.run(read_options(ObjectRef(type, name)))

    async def transaction(self, code: str) -> Transaction:
        """Read a transaction. Its program comes from table TSTC, if reading data is permitted.

        Args:
            code: Such as `SE38` or `F.01`.

        Returns:
            The transaction. If its program and screen are missing, `left_out` says why.

        Raises:
            NotFound: There is no such transaction.

        """
        return await read_transaction(self._ctx, reads.transaction_code(name_of(code)))

    async def view(self, name: str) -> View:
        """Read a dictionary view. Its fields come from table DD27S, if reading data is permitted.

        Args:
            name: That of a classic view. A CDS view is source, which `objects.read` gives.

        Returns:
            The view. If its fields are missing, `left_out` says why.

        Raises:
            NotFound: There is no such view.

        """
        return await read_view(self._ctx, object_name(name_of(name)))

    async def search_help(self, name: str) -> SearchHelp:
        """Read a search help. ADT does not serve these, so it comes from the dictionary's tables.

        Args:
            name: In any letter case.

        Returns:
            Its active version: what it selects from, its parameters and the helps that it includes.

        Raises:
            NotFound: There is no such active search help.
            Refused: Neither table data nor SQL may be read.

        """
        return await read_search_help(self._ctx, object_name(name_of(name)))

    async def feature_toggle(self, name: str) -> FeatureToggle:
        """Read the states of a feature toggle.

        Args:
            name: The toggle's id, in any letter case.

        Returns:
            Its state for each client and user.

        Raises:
            NotFound: There is no such toggle.
            Unsupported: The release has no feature toggles in ADT.

        """
        return await self._ctx.executor.run(states.feature_toggle(name_of(name)))

    async def server_driven(
        self, type: TypeName, name: str, *, version: Wanted = "auto"
    ) -> ServerDrivenObject:
        """Read the header and the source of a server-driven object.

        Args:
            type: Such as `NROB`, `APLO`, `EVTB` or `DSFD`.
            name: In any letter case.
            version: `active`, or `inactive` or `auto` for the draft if there is one.

        Returns:
            Its header and its source, which `objects.update` replaces.

        Raises:
            NotFound: There is no such object.
            InvalidInput: The type is not server-driven.

        """
        ref = ObjectRef(type, name_of(name))
        if not ref.type.is_server_driven:
            known = ", ".join(row.name for row in types.SERVER_DRIVEN)
            raise InvalidInput(f"The type is one of {known}, not {ref.type.name}.")
        root = (await self._read(ref, version)).root
        read = read_content(ref, MAIN, "active" if is_active(root) else "inactive")
        source = (await self._ctx.executor.run(read)).text
        self._ctx.baselines.saw(ref, MAIN, source)
        return evolve(server_driven.header(root), source=source)

    async def schema(self, type: TypeName) -> dict[str, Any]:
        """Read the JSON schema that this system has for the source of a type.

        Args:
            type: One whose source is JSON, such as `NROB`.

        Returns:
            The schema, which describes each value.

        Raises:
            InvalidInput: The type's source is not JSON.
            Unsupported: The release has no such type.

        """
        return dict(json.loads(await schema_of(self._ctx, types.object_type(type))))

    async def api_state(
        self,
        type: TypeName | ObjectRef | None = None,
        name: str | None = None,
        *,
        group: str | None = None,
    ) -> ApiState:
        """Read whether an object is released as an API.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`. A single string
                is the name, and its type is searched for.
            name: Such as `ZCL_ORDER`, in any letter case.
            group: The function group of a module or include. By default it is searched for.

        Returns:
            Its state under each release contract, with any successors.

        Raises:
            NotFound: There is no such object, or its type cannot be released.
            InvalidInput: No type is given, and several objects have this name.

        """
        kind, name, group = named_or_searched(type, name, group)
        ref = await identify(self._ctx, kind, name, _RELEASABLE, group)
        try:
            return await self._ctx.executor.run(states.api_state(ref.uri))
        except NotFound as error:
            error.hint = f"Either there is no {ref}, or a {ref.type.label} cannot be released."
            raise

    async def set_api_state(
        self,
        type: TypeName | ObjectRef | None = None,
        name: str | None = None,
        *,
        state: str = "RELEASED",
        contract: str = "C1",
        use_in_cloud: bool | None = None,
        use_in_key_user_apps: bool | None = None,
        group: str | None = None,
        transport: str | None = None,
        dry_run: bool = False,
    ) -> ChangeResult:
        """Release an object as an API, or take that back. It is reviewed as destructive.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`. A single string
                is the name, and its type is searched for.
            name: Such as `ZCL_ORDER`, in any letter case.
            state: `RELEASED`, `NOT_RELEASED`, or another that SAP offers for the object.
            contract: `C0` to `C4`.
            use_in_cloud: Whether ABAP Cloud may use it. By default as it is, or as SAP proposes.
            use_in_key_user_apps: The same for key user apps.
            group: The function group of a module. By default it is searched for.
            transport: The request to record it in. By default, the one that holds the object.
            dry_run: Have SAP validate the change, and write nothing.

        Returns:
            The change, as read back. It is in force at once, and `changes.undo` takes it back.

        Raises:
            InvalidInput: The object lacks this contract, or SAP does not offer this state.
            CheckFailed: SAP's validation finds an error.
            Unsupported: The change would remove successors or API catalogs.

        """
        options = WriteOptions(transport=transport, dry_run=dry_run)
        kind, name, group = named_or_searched(type, name, group)
        ctx, part = prechecks.begin(self._ctx, options, name), api_release.part_of(contract)
        ref = await identify(ctx, kind, name, _RELEASABLE, group)
        flags = {"useInCloud": use_in_cloud, "useInKeyUserApps": use_in_key_user_apps}
        return await set_state(ctx, ref, part, state, flags=flags, options=options)

    async def text_elements(
        self, type: TypeName | ObjectRef | None = None, name: str | None = None
    ) -> TextElements:
        """Read the newest text elements of a program, class or function group.

        Args:
            type: The object type, or an `ObjectRef` in place of `type` and `name`. A single string
                is the name, and its type is searched for.
            name: Such as `ZCL_ORDER`, in any letter case.

        Returns:
            Its text symbols, selection texts and list headings.

        Raises:
            NotFound: There is no such object.
            InvalidInput: The type has no text elements, or several objects have this name.

        """
        kind, name, group = named_or_searched(type, name)
        ref = await identify(self._ctx, kind, name, _WITH_TEXTS, group)
        text_elements.pool_uri(ref)  # Refuses a type without text elements.
        ops = read_text_pool(ref)
        results = await self._ctx.executor.batch(ops.values())
        pool = {category: results[op] for category, op in ops.items()}
        self._ctx.baselines.saw_all((ref, category, each.text) for category, each in pool.items())
        return TextElements(
            ref, *(text_elements.parse_elements(each.body.decode()) for each in pool.values())
        )

    async def ui5_applications(self, pattern: str = "*") -> list[Application]:
        """List the UI5 applications in the system's repository.

        Args:
            pattern: A name in any letter case, in which `*` stands for any text.

        Returns:
            The applications that match.

        Raises:
            SapError: SAP refused the request.

        """
        found = await self._ctx.executor.run(filestore.applications())
        return [each for each in found if fnmatchcase(each.name, pattern.strip().upper())]

    async def ui5_content(self, application: str, path: str = "") -> list[FolderEntry] | bytes:
        """Read a folder or a file of a UI5 application.

        Args:
            application: Its name, as `ui5_applications` lists it.
            path: Such as `i18n/i18n.properties`. By default, the top folder.

        Returns:
            The entries of a folder, or the bytes of a file.

        Raises:
            NotFound: There is no such application or path.
            InvalidInput: The path leaves the application.

        """
        return await self._ctx.executor.run(filestore.content(application, path))

    async def _read(self, ref: ObjectRef, version: Wanted) -> DocumentVersion:
        read, parse = partial(documents.read_document, ref), partial(documents.root_of, ref)
        return await choose(self._ctx, read, parse, version)

    async def _read_seen(
        self, row: ObjectType, name: str | ObjectRef, version: Wanted
    ) -> DocumentVersion:
        ref = ref_of(name, row)
        found = await self._read(ref, version)
        self._record_seen(ref, found)
        return found

    def _record_seen(
        self, ref: ObjectRef, found: DocumentVersion, messages: Container[str] | None = None
    ) -> None:
        text = documents.editable_text(ref, found.body)
        lines = None if messages is None else list(_message_lines(text, messages))
        self._ctx.baselines.saw(ref, MAIN, text, lines)
