"""Refusing the arguments of a change that would have no effect."""

from collections.abc import Mapping

from adt_core.errors import InvalidInput


def refuse_options(options: Mapping[str, object], subject: object, *names: str) -> None:
    """Refuse those of `names` that are set, since they cannot apply to `subject`."""
    if given := [f"`{name}`" for name in names if options.get(name)]:
        raise InvalidInput(
            f"{' and '.join(given)} cannot apply to {subject}.", hint="Call again without that."
        )
