"""Selection texts and list headings, as texts that can be compared and merged.

Such a text has one `KEY=text` line for each entry that is set. SAP's own form also lists the
entries that are not, and so changes with the program's source and with the dictionary.
"""

import re
from collections.abc import Iterator, Mapping

from adt_core.abap.text import to_lf, width
from adt_core.errors import InvalidInput

SELECTIONS, HEADINGS = "selections", "headings"
FROM_DICTIONARY = "@DDICReference"
"""In place of a selection text: the label of the field's data element."""
NO_TEXT = "?..."
"""What SAP shows for a field without a selection text."""

_FIELD = re.compile(r"[\w/%$#*&<>-]{1,8}", re.ASCII)
_LONGEST_SELECTION = 30
_HEADINGS = {"listHeader": 71, **{f"columnHeader_{n}": 255 for n in range(1, 5)}}
_HEADING_KEYS = {key.upper(): key for key in _HEADINGS}
_HINTS = {
    SELECTIONS: "Write one line such as P_BUKRS=Company code for each field, or"
    f" P_BUKRS={FROM_DICTIONARY} for the dictionary's label.",
    HEADINGS: "Write lines such as listHeader=Open orders, or columnHeader_1= to columnHeader_4=.",
}


def editable(category: str, text: str) -> str:
    """The entries that are set, from SAP's form or from ours."""
    return _written({key: value for _, key, value in _read(category, text, strict=False)})


def merge_texts(category: str, current: str, given: str) -> str:
    """The entries of `current`, with those of `given` added or changed. `KEY=` removes one."""
    texts = {key: value for _, key, value in _read(category, current, strict=False)}
    seen = set()
    for number, key, value in _read(category, given, strict=True):
        if key in seen:
            raise InvalidInput(f"Line {number} gives {key} a second time.")
        seen.add(key)
        _check(category, key, value, exists=key in texts)
        texts[key] = value
    if not seen:
        raise InvalidInput(f"No {category} are given.", hint=_HINTS[category])
    return _written(texts)


def for_sap(category: str, text: str, labels: Mapping[str, str]) -> str:
    """The text in the form that SAP takes. `labels` has the texts that it showed, by key."""
    texts = {key: value for _, key, value in _read(category, text, strict=False)}
    if category == HEADINGS:
        return "\n".join(f"{key}={texts.get(key, '')}" for key in _HEADINGS)
    # An entry needs some text, although SAP puts the dictionary's label in its place.
    return "\n\n".join(
        f"{value}\n{key:8}={labels.get(key) or key}"
        if value == FROM_DICTIONARY
        else f"{key:8}={value}"
        for key, value in texts.items()
    )


def _read(category: str, text: str, *, strict: bool) -> Iterator[tuple[int, str, str]]:
    """Yield the line number, key and text of each entry. Blanks before a text are part of it."""
    marked = 0
    for number, line in enumerate(to_lf(text).split("\n"), 1):
        key, equals, value = line.rstrip().partition("=")
        key = key.strip().upper()
        if category == SELECTIONS and key == FROM_DICTIONARY.upper() and not equals:
            marked = number
        elif equals:
            if category == HEADINGS:
                key = _HEADING_KEYS.get(key, key)
            elif marked or value.strip().upper() == FROM_DICTIONARY.upper():
                value = FROM_DICTIONARY
            elif value == NO_TEXT:
                value = ""
            yield number, key, value
            marked = 0
        elif key and strict:
            raise InvalidInput(
                f"Line {number} of the {category} cannot be read: {line[:80]}",
                hint=_HINTS[category],
            )
    if marked and strict:
        raise InvalidInput(
            f"No field follows {FROM_DICTIONARY} in line {marked}.", hint=_HINTS[category]
        )


def _check(category: str, key: str, value: str, *, exists: bool) -> None:
    if not (key in _HEADINGS if category == HEADINGS else exists or _FIELD.fullmatch(key)):
        what = "a heading" if category == HEADINGS else "a field's name of up to 8 characters"
        raise InvalidInput(f"{key[:40]!r} is not {what}.", hint=_HINTS[category])
    if (length := width(value)) > (limit := _HEADINGS.get(key, _LONGEST_SELECTION)):
        raise InvalidInput(f"The text of {key} has {length} characters; the limit is {limit}.")


def _written(texts: Mapping[str, str]) -> str:
    """Empty lines part the entries, so that changes to neighbours merge."""
    keys = sorted(texts, key=lambda key: (key != "listHeader", key))
    return "\n\n".join(f"{key}={texts[key]}" for key in keys if texts[key])
