"""Creating and deleting packages, and moving objects. Each change is read back."""

import re
from contextlib import suppress
from typing import get_args

from attrs import frozen

from adt_core._context.base import ServiceContext
from adt_core._repository import resolve
from adt_core._repository.identifying import identify
from adt_core._repository.packages import walk
from adt_core._repository.system import own_identity
from adt_core._write import outcome
from adt_core._write.checks import prechecks, transport_choice
from adt_core._write.checks.transport_choice import NAME_ONE, request_for
from adt_core._write.locking.scope import LockScope
from adt_core._write.outcome import Answer
from adt_core._write.review import confirm
from adt_core.choices import PackageType
from adt_core.errors import (
    AlreadyExists,
    Conflict,
    InvalidInput,
    NotFound,
    SapError,
    TransportError,
    UnexpectedReply,
    Unsupported,
)
from adt_core.objects import types
from adt_core.objects.refs import ObjectRef, locate, object_name
from adt_core.objects.types import ObjectType, object_type
from adt_core.ops import packages as ops
from adt_core.ops.metadata import read_info
from adt_core.ops.packages import PackageInfo
from adt_core.ops.transport_check import LOCAL_COMPONENTS, transport_check, transport_number
from adt_core.wire.operation import Effect

_ABAP_USER = re.compile(r"[^@\s]{1,12}")

_DELETED_OBJECTS = "Deleted objects stay in their package until their request is released."


@frozen
class PackageChange:
    """A change to a package, or a move between two, that reading back has confirmed."""

    summary: str
    transport: str | None = None
    """The request that records it. None for a local change."""
    notes: tuple[str, ...] = ()


async def create(
    ctx: ServiceContext,
    name: str,
    description: str,
    *,
    parent: str | None,
    software_component: str | None,
    transport_layer: str | None,
    type: PackageType,
    transport: str | None,
    responsible: str | None,
    record_changes: bool | None,
) -> PackageChange:
    name, parent = object_name(name), object_name(parent) if parent else ""
    description, named = description.strip(), transport_number(transport)
    if len(name) > types.PACKAGE.max_name:
        raise InvalidInput(f"A package name has at most {types.PACKAGE.max_name} characters.")
    if not 0 < len(description) <= types.PACKAGE.max_description:
        raise InvalidInput(f"A description has 1 to {types.PACKAGE.max_description} characters.")
    if type not in get_args(PackageType):
        raise InvalidInput(f"The package type is one of {', '.join(get_args(PackageType))}.")
    if responsible and not _ABAP_USER.fullmatch(responsible := responsible.strip().upper()):
        raise InvalidInput("The person responsible is an ABAP user of up to 12 characters.")
    _admit(ctx, *filter(None, (name, parent)))
    if await _find(ctx, name):
        raise AlreadyExists(f"Package {name} exists already.", hint="Choose another name.")
    above = await _existing(ctx, parent) if parent else None
    usual = above.software_component if above else "HOME" if named else "LOCAL"
    component = (software_component or ("LOCAL" if name[0] == "$" else usual)).strip().upper()
    model = above if above and above.software_component == component else None
    recorded = model.records_changes if model else component not in LOCAL_COMPONENTS
    recorded = recorded if record_changes is None else record_changes
    if recorded and not named:
        raise TransportError(f"A package of {component} needs a transport request.", hint=NAME_ONE)
    layer = transport_layer or (model.transport_layer if model else "")
    new = PackageInfo(
        name=name,
        description=description,
        parent=parent,
        type=type,
        software_component=component,
        transport_layer=layer.strip().upper(),
        records_changes=recorded,
        responsible=responsible or await _abap_user(ctx),
    )
    transport = await request_for(ctx, named) if recorded else None
    op = ops.create(new, ctx.config.language, transport)
    await ctx.executor.admit(op)
    details = (
        f"{description}\nBelow {parent or 'no package'}, in {component}, {transport or 'local'}"
        f"\nType {type}, transport layer {new.transport_layer or 'none'}"
    )
    await confirm(ctx, "create", f"package {name}", details, destructive=False)

    async def find(answer: Answer[None]) -> PackageInfo | None:
        """After a refusal, a package of this name would be a colleague's."""
        return None if answer.is_refusal else await _find(ctx, name)

    made = await outcome.send(ctx.executor, op, find, f"package {name}", not_made=UnexpectedReply)
    stored, notes = made.state, list(made.notes)
    compared = ["parent", "type", "software_component", "transport_layer"]
    compared += ["responsible"] if responsible else []
    notes += (
        f"SAP stored the {label.replace('_', ' ')} as {value or 'empty'}."
        for label in compared
        if (value := getattr(stored, label)) != getattr(new, label)
    )
    if stored and record_changes not in {None, stored.records_changes}:
        notes.append(f"SAP stored that changes are {'not ' if record_changes else ''}recorded.")
    if named and not recorded:
        notes.append(f"The package is local, so {named} was not used.")
    return PackageChange(f"Created package {name} in {component}.", transport, tuple(notes))


async def delete(ctx: ServiceContext, name: str, transport: str | None) -> PackageChange:
    name, named = object_name(name), transport_number(transport)
    _admit(ctx, name)
    found = await _existing(ctx, name)
    [contents] = (await walk(ctx, name, recursive=False)).packages
    if inside := [*contents.subpackages, *(hit.name for hit in contents.objects)]:
        raise InvalidInput(
            f"Package {name} is not empty. It holds {len(inside)}: {', '.join(inside[:10])}.",
            hint="Delete or move its objects and subpackages first.",
        )
    named = await request_for(ctx, named) if found.records_changes else None
    details = f"{found.description}\nIt is empty. This is not journalled. Transport: {named or '-'}"
    await confirm(ctx, "delete", f"package {name}", details, destructive=True)

    ref = ObjectRef(types.PACKAGE, name)
    async with ctx.memory.turn(ref), ctx.executor.stateful() as executor:
        lock_scope = LockScope(executor, await executor.run(ops.lock(name)))

        async def is_gone(answer: Answer[None]) -> bool:
            if answer.failure and answer.failure.may_be_running:
                await lock_scope.wait_for_sap()
            return await _find(ctx, name) is None

        try:
            transport = prechecks.transport_under(lock_scope.lock, named)
            if found.records_changes and not transport:
                raise TransportError(f"Package {name} needs a transport request.", hint=NAME_ONE)
            op = ops.delete(lock_scope.lock, transport)
            what = f"the deletion of package {name}"
            gone = await outcome.send(
                executor, op, is_gone, what, in_order=True, not_made=UnexpectedReply
            )
        except SapError as error:
            if error.status == 400 and found.records_changes:
                error.hint = error.hint or _DELETED_OBJECTS
            raise
        finally:
            await lock_scope.release()
    notes = list(gone.notes)
    if lock_scope.unlock_failed and not executor.context_has_ended:
        notes.append(f"Package {name} may still be locked. See SM12.")
    return PackageChange(f"Deleted package {name}.", transport, tuple(notes))


async def move(
    ctx: ServiceContext,
    name: str | None,
    to: str,
    *,
    type: str | ObjectType | None,
    uri: str | None,
    expected: str | None,
    transport: str | None,
) -> PackageChange:
    to, named = object_name(to), transport_number(transport)
    _admit(ctx, to)
    ref = await _movable(ctx, type, name, uri)
    info = await ctx.executor.run(read_info(ref))
    await ctx.executor.admit(ops.move(info, to, None))
    if info.package == to:
        return PackageChange(f"{ref} is in package {to} already. Nothing was changed.")
    if expected and object_name(expected) != info.package:
        raise Conflict(f"{ref} is in package {info.package}, not in {object_name(expected)}.")
    check = transport_check(ref)
    answer = (await ctx.executor.batch([check])).get(check)
    transport = await transport_choice.choose(ctx, ref, answer, named)
    recorded: bool | None = None
    with suppress(Unsupported):  # 7.50 does not serve packages, so its preview has to judge.
        recorded = (await _existing(ctx, to)).records_changes
    transport = transport or (None if recorded is False else await request_for(ctx, named))
    offered = await ctx.executor.run(ops.preview_move(info, to, transport))
    if transport and offered and offered != transport:
        raise TransportError(f"SAP would record the move in {offered}, not in {transport}.")
    if recorded and not (transport or offered):
        raise TransportError(f"Package {to} needs a transport request.", hint=NAME_ONE)
    op = ops.move(info, to, transport or offered or None)
    await ctx.executor.admit(op)
    details = f"From {info.package} to {to}. Transport: {op.transport or '-'}"
    await confirm(ctx, "move", str(ref), details, destructive=False)

    async def has_moved(_: object) -> bool:
        return (await ctx.executor.run(read_info(ref))).package == to

    async with ctx.memory.turn(ref):
        what = f"the move of {ref}"
        moved = await outcome.send(ctx.executor, op, has_moved, what, not_made=UnexpectedReply)
    return PackageChange(f"Moved {ref} from {info.package} to {to}.", op.transport, moved.notes)


async def _movable(
    ctx: ServiceContext, type: str | ObjectType | None, name: str | None, uri: str | None
) -> ObjectRef:
    if uri:
        ref = locate(uri.strip()).ref
        if ref is None:
            raise InvalidInput(f"{uri[:200]!r} is not the URI of an object of a known type.")
        other_type = type and object_type(type).name != ref.type.name
        if other_type or (name and object_name(name) != ref.name):
            raise InvalidInput(f"The URI is that of {ref}, which is not the object named.")
    elif not name:
        raise InvalidInput("Name the object to move, or give its URI.")
    elif type:
        ref = await resolve.for_changing(ctx, type, name, None)
    else:
        ref = await identify(ctx, None, name, types.TYPES)
    if ref.container:
        raise InvalidInput(f"{ref} goes where its group goes. Move {ref.container}.")
    if ref.type is types.PACKAGE:
        raise InvalidInput("A package cannot be moved this way.", hint="Use transaction SE21.")
    return ref


def _admit(ctx: ServiceContext, *names: str) -> None:
    ctx.executor.require(Effect.WRITE)
    with ctx.executor.auditing_refusals():
        for name in names:
            ctx.executor.policy.check_package(name, "this change")


async def _find(ctx: ServiceContext, name: str) -> PackageInfo | None:
    try:
        return await ctx.executor.run(ops.read_package(name))
    except NotFound:
        return None
    except Unsupported as error:
        error.hint = "This release does not serve packages through ADT. Use transaction SE21."
        raise


async def _existing(ctx: ServiceContext, name: str) -> PackageInfo:
    if found := await _find(ctx, name):
        return found
    raise NotFound(f"There is no package {name}.")


async def _abap_user(ctx: ServiceContext) -> str:
    """The caller's ABAP user name. SAP refuses a mail address as the person responsible."""
    if not _ABAP_USER.fullmatch(user := (await own_identity(ctx)).user):
        raise Unsupported("SAP does not tell the ABAP user that would be responsible.")
    return user
