"""Finding lines by a caller's regular expression, under a time limit."""

import math
import re
import time
from collections.abc import Sequence

from adt_core.errors import InvalidInput, LimitExceeded

TIME_LIMIT = 2
MAX_PATTERN = 1000

_MAX_UNROLLED = 1_000_000
_REPEAT = re.compile(r"(\)?)(?:\{(\d++)(?:,\d*+)?\}|\+)")
_IGNORES_TEXT = re.compile(r"\(\?(?:#|[\w^-]*x)")


def _unrolled_size(pattern: str) -> int:
    """An upper bound for the size of the compiled pattern.

    The compiler copies what must repeat, and no time limit stops it.
    """
    is_loose = bool(_IGNORES_TEXT.search(pattern))  # Then any repeat may be that of a group.
    groups, single = [], 1
    for closer, count in _REPEAT.findall("".join(pattern.split())):
        copies = int(count or 1) + 1
        if closer or is_loose:
            groups.append(copies)
        else:
            single = max(single, copies)
    return len(pattern) * single * math.prod(groups)


def matching_lines(
    pattern: str, lines: Sequence[str], *, case_sensitive: bool = False
) -> list[int]:
    """The numbers of the lines that match, from 1."""
    import regex

    if len(pattern) > MAX_PATTERN or _unrolled_size(pattern) > _MAX_UNROLLED:
        raise LimitExceeded(
            f"A pattern has at most {MAX_PATTERN} characters, and small repeat counts."
        )
    try:
        compiled = regex.compile(pattern, 0 if case_sensitive else regex.IGNORECASE)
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
    except MemoryError:
        raise LimitExceeded("The pattern ran over the limit of memory for one match.") from None
