"""Finding lines by a caller's regular expression, under a time limit."""

import time
from collections.abc import Sequence

from adt_core.errors import InvalidInput, LimitExceeded

TIME_LIMIT = 2
MAX_PATTERN = 1000


def matching_lines(pattern: str, lines: Sequence[str]) -> list[int]:
    """The numbers of the lines that match, from 1. Letter case does not matter."""
    import regex

    if len(pattern) > MAX_PATTERN or regex.search(r"\{\d*,?\d{4,}|\}\)*[+?]?\)+\{", pattern):
        raise LimitExceeded(
            f"A pattern has at most {MAX_PATTERN} characters, and small repeat counts."
        )
    try:
        compiled = regex.compile(pattern, regex.IGNORECASE)
    except (regex.error, RecursionError) as error:
        raise InvalidInput(
            f"{pattern!r} is not a regular expression: {error}.",
            hint=r"Put \ before characters such as ( and * to find them as they are.",
        ) from None
    deadline = time.monotonic() + TIME_LIMIT
    try:
        return [
            number
            for number, line in enumerate(lines, 1)
            if compiled.search(line, timeout=max(deadline - time.monotonic(), 1e-6))
        ]
    except TimeoutError:
        raise LimitExceeded(f"The pattern ran over the limit of {TIME_LIMIT} s.") from None
