"""Source text as SAP stores it, and the limits that it must keep."""

import hashlib
import re

from adt_core.errors import InvalidInput, LimitExceeded

MAX_SOURCE_BYTES = 16 * 1024 * 1024
MAX_LINE_LENGTH = 255

_NOT_TEXT = re.compile(r"[\x00\ud800-\udfff]")


def to_lf(text: str) -> str:
    """Drop the byte order mark, and end every line with LF."""
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def normalize(text: str, *, keep_blanks: bool = False) -> str:
    """Return the text without BOM, CR, blanks at line ends and empty lines at its end.

    `keep_blanks` is for CDS, where SAP keeps them, so that untouched lines stay as they are.
    """
    whole = to_lf(text)
    text = whole.rstrip(" \n")
    if keep_blanks and text:
        return whole.rstrip("\n")
    if " \n" not in text:
        return text
    return "\n".join([line.rstrip(" ") for line in text.split("\n")])


def source_hash(text: str) -> str:
    """Return 16 hex digits that are the same for all texts that SAP would store alike."""
    return hashlib.sha256(normalize(text).encode(errors="surrogatepass")).hexdigest()[:16]


def width(text: str) -> int:
    """Return the length in UTF-16 units, as ABAP counts: an emoji takes two places."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def is_template(text: str) -> bool:
    """Tell whether this is only the comment with which SAP fills an unused class include."""
    return all(line.startswith('*"*') for line in text.split("\n") if line)


def within_limits(text: str, *, abap: bool, keep_blanks: bool = False) -> str:
    """Return the normalized text, or refuse it. One far too large is not even cut into lines."""
    if len(text) > MAX_SOURCE_BYTES:
        least = to_lf(text).rstrip(" \n")
        if len(least) - least.count(" ") > MAX_SOURCE_BYTES:
            raise _too_large()
    text = normalize(text, keep_blanks=keep_blanks)
    check_limits(text, abap=abap)
    return text


def _too_large() -> LimitExceeded:
    return LimitExceeded("The source is over the limit of 16 MiB.")


def check_limits(text: str, *, abap: bool) -> None:
    """Refuse a text that SAP cannot store whole. With `abap`, the length of lines counts too."""
    if len(text) > MAX_SOURCE_BYTES or len(text.encode(errors="replace")) > MAX_SOURCE_BYTES:
        raise _too_large()
    if found := _NOT_TEXT.search(text):
        number = to_lf(text[: found.start()]).count("\n") + 1
        what = "a NUL character" if found[0] == "\0" else "a lone surrogate"
        raise InvalidInput(
            f"Line {number} holds {what} (U+{ord(found[0]):04X}), which is not text.",
            hint="Check that the source was saved and read as UTF-8.",
        )
    if not abap:
        return
    for number, line in enumerate(normalize(text).split("\n"), 1):
        if (length := width(line)) > MAX_LINE_LENGTH:
            raise LimitExceeded(
                f"Line {number} has {length} characters;"
                f" the limit of an ABAP line is {MAX_LINE_LENGTH}.",
                hint="Break the line between two words, or split a long literal with &&.",
            )
