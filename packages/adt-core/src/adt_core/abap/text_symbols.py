"""The text symbols of a program, class or function group, in ADT's `KEY=text` format."""

import re
from collections.abc import Iterator

from attrs import frozen

from adt_core.abap.text import to_lf, width
from adt_core.errors import InvalidInput, LimitExceeded

_MAX_LENGTH = 255
_KEY = re.compile(r"\w{3}", re.ASCII)
_LENGTH = re.compile(r"@MaxLength\s*:\s*([0-9]{1,9})", re.IGNORECASE)
_FORMAT_HINT = "Write one KEY=text line for each symbol, optionally after a line @MaxLength:40."


@frozen
class _Symbol:
    key: str
    text: str
    max_length: int = 0
    annotations: tuple[str, ...] = ()


def merge_symbols(current: str, given: str) -> str:
    """Return the symbols of `current` with those of `given` added or changed, sorted by key.

    `KEY=` without a text removes a symbol. One that is given without @MaxLength keeps the length
    that it has, and every length grows to hold its text.
    """
    symbols = {symbol.key: symbol for _, symbol in _read(current, "current")}
    seen: set[str] = set()
    for number, symbol in _read(given, "given"):
        before = symbols.pop(symbol.key, None)
        if symbol.key in seen:
            raise InvalidInput(f"Line {number} gives text symbol {symbol.key} a second time.")
        seen.add(symbol.key)
        _check(symbol, number, exists=before is not None)
        if symbol.text:
            before = before or symbol
            length = symbol.max_length or before.max_length
            symbols[symbol.key] = _Symbol(symbol.key, symbol.text, length, before.annotations)
    if not seen:
        raise InvalidInput("No text symbol is given.", hint=_FORMAT_HINT)
    return "\n".join(_written(symbols[key]) for key in sorted(symbols))


def _read(text: str, which: str) -> Iterator[tuple[int, _Symbol]]:
    """Yield each symbol with the number of its line."""
    length, annotations, pending = 0, [], 0
    for number, line in enumerate(map(str.strip, to_lf(text).split("\n")), 1):
        key, equals, value = line.partition("=")
        if found := _LENGTH.fullmatch(line):
            length, pending = int(found[1]), number
        elif line.startswith("@") and which == "current":
            annotations.append(line)
        elif equals:
            yield number, _Symbol(key.strip().upper(), value, length, tuple(annotations))
            length, annotations, pending = 0, [], 0
        elif line:
            raise InvalidInput(
                f"Line {number} of the {which} text symbols cannot be read: {line[:80]}",
                hint=_FORMAT_HINT,
            )
    if pending:
        raise InvalidInput(
            f"No symbol follows @MaxLength in line {pending} of the {which} text symbols.",
            hint=_FORMAT_HINT,
        )


def _check(symbol: _Symbol, number: int, *, exists: bool) -> None:
    if not exists and not _KEY.fullmatch(symbol.key):
        raise InvalidInput(
            f"The key {symbol.key[:40]!r} in line {number} is not three letters, digits"
            " or underscores.",
            hint="For TEXT-001, write 001=Your text.",
        )
    if (length := _length(symbol)) > _MAX_LENGTH:
        raise LimitExceeded(
            f"Text symbol {symbol.key} has a length of {length}; the limit is {_MAX_LENGTH}."
        )


def _length(symbol: _Symbol) -> int:
    units = width(symbol.text)
    return max(symbol.max_length, units, 1)


def _written(symbol: _Symbol) -> str:
    lines = [f"@MaxLength:{_length(symbol)}", *symbol.annotations, f"{symbol.key}={symbol.text}"]
    return "\n".join(lines) + "\n"
