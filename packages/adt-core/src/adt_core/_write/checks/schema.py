"""Checking JSON source against the schema that the system serves. Only new faults block."""

import asyncio
import json
import re
from decimal import Decimal
from functools import partial

from adt_core._context.base import ServiceContext
from adt_core._repository.schemas import schema_of
from adt_core._util.spelling import spelled
from adt_core._write.checks.syntax import introduced
from adt_core._write.model import PartChange, WriteOptions
from adt_core.abap import json_source
from adt_core.errors import CheckFailed, InvalidInput, SapError, UnexpectedReply
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import Verb
from adt_core.policy import setting

_MOST_FAULTS = 20
_LONGEST_FAULT = 200


class _Exact(Decimal):
    """A number that is a multiple of 0.1 when it looks like one, which a float often is not."""

    __repr__ = Decimal.__str__


_load = partial(json.loads, parse_float=_Exact)


class _UnusableError(Exception):
    """The schema cannot judge this source."""


async def check(
    ctx: ServiceContext, ref: ObjectRef, change: PartChange, options: WriteOptions
) -> list[str]:
    """Raise the faults that the change introduces, and return notes on it."""
    json_source.parse(change.after)
    _require_logon_language(ctx, ref, change)
    notes = [] if Verb.ACTIVATE in ref.type.verbs else [f"{ref} has no draft: a write is live."]
    if not options.get("preflight", True):
        return notes
    try:
        new = await asyncio.to_thread(_new_faults, await schema_of(ctx, ref.type), change)
    except (SapError, UnexpectedReply, _UnusableError) as error:
        return [*notes, f"It was not checked against SAP's schema. {error}"]
    if new:
        more = [f"and {len(new) - _MOST_FAULTS} more"] if len(new) > _MOST_FAULTS else []
        first = f"The change to {ref} was not written, as it does not fit SAP's schema:"
        raise CheckFailed(
            "\n".join([first, *new[:_MOST_FAULTS], *more]),
            hint="Correct it. If this check is wrong, set"
            f" {spelled('objects.update.preflight', value=False)}.",
        )
    return notes


def _require_logon_language(ctx: ServiceContext, ref: ObjectRef, change: PartChange) -> None:
    """SAP files the texts under the logon language, whichever the source states."""
    old, new = (json_source.header(x, "originalLanguage") for x in (change.before, change.after))
    if len(new) == 2 and new.upper() not in {old.upper(), ctx.config.language}:
        raise InvalidInput(
            f"The source of {ref} names the original language {new}, but SAP would store its texts"
            f" under the logon language {ctx.config.language}.",
            hint=f"Correct it, or set {setting('language')} to {new.upper()}.",
        )


def _new_faults(schema: str, change: PartChange) -> list[str]:
    new = _faults(schema, change.after)
    try:
        return introduced(_faults(schema, change.before), new, str) if new else []
    except (ValueError, _UnusableError):  # There is no old source to speak of.
        return new


def _faults(schema_text: str, source: str) -> list[str]:
    from jsonschema import Draft202012Validator, SchemaError, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    schema, values = _load(schema_text), _load(source)
    kind = validators.validator_for(schema, Draft202012Validator)
    try:
        kind.check_schema(schema)
        # A registry without a way to retrieve: no reference is ever fetched.
        errors = list(kind(schema, registry=Registry()).iter_errors(values))
    except (SchemaError, Unresolvable, ArithmeticError, RecursionError, re.error) as error:
        raise _UnusableError(f"The schema is unusable: {str(error).splitlines()[0]}") from None
    # SAP takes older versions of a format too, and serves only the newest schema.
    if any(list(e.path) == ["formatVersion"] and isinstance(e.instance, str) for e in errors):
        raise _UnusableError("That describes another version of the format.")
    return [f"{error.json_path}: {error.message[:_LONGEST_FAULT]}" for error in errors]
