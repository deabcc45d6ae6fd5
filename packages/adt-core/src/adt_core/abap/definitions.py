"""Replacing the definition of a class, while its implementation stays."""

from adt_core._util.wording import listing
from adt_core.abap._classes import Class, classes, find_class
from adt_core.abap.edits import require_closed
from adt_core.abap.outline import Block, Kind, outline
from adt_core.abap.statements import split
from adt_core.abap.text import to_lf
from adt_core.errors import InvalidInput

_HINT = "Send one CLASS ... DEFINITION ... ENDCLASS. block, without the implementation."


def replace_definition(source: str, definition: str, *, is_include: bool = False) -> str:
    """Return the source with this definition in place of that of the same class.

    For an include it may also be a whole text, if that has every class that the include has.
    """
    definition = to_lf(definition)
    old = _replaced(source, definition, is_include=is_include)
    if old is None:
        return definition
    [new] = outline(definition)
    above, below = definition[: new.start].strip("\n"), definition[new.end :].rstrip()
    before, after = source[: old.start], source[old.end :]
    if above.strip() and not before.rstrip().endswith(above.strip()):
        before += f"{above}\n"
    if not after.lstrip().startswith(below.strip()):
        after = below + ("" if after.startswith("\n") else "\n") + after
    result = before + definition[new.start : new.end] + after
    _check_methods(find_class(source, old.name), find_class(result, old.name))
    return result


def replaced_lines(source: str, definition: str, *, is_include: bool = False) -> range:
    """Return the lines that `replace_definition` drops, counted from 0."""
    old = _replaced(source, to_lf(definition), is_include=is_include)
    return old.lines if old else range(source.count("\n") + 1)


def _replaced(source: str, definition: str, *, is_include: bool) -> Block | None:
    """The block that the text stands for. None if it stands for the whole source."""
    given, statements = outline(definition), split(definition)
    existing = {(block.kind, block.name.upper()): block for block in outline(source)}
    for block in given:
        require_closed(block)
    is_one = len(given) == 1 and given[0].kind is Kind.DEFINITION
    is_alone = is_one and (statements[0].start, statements[-1].end) == (
        given[0].start,
        given[0].end,
    )
    if is_alone and (old := existing.get((Kind.DEFINITION, given[0].name.upper()))):
        require_closed(old)
        return old
    if not is_include:
        defined = listing([each.name for each in classes(source) if each.definition])
        raise InvalidInput(f"The text is not just the definition of {defined}.", hint=_HINT)
    kept = {(block.kind, block.name.upper()) for block in given}
    if lost := [
        f"the {old.kind} of {old.name}" for key, old in existing.items() if key not in kept
    ]:
        raise InvalidInput(
            f"As the whole include, the text would remove {listing(lost)}.",
            hint="Send the definition of one class that it has, or update the whole include.",
        )
    return None


def _check_methods(old: Class, new: Class) -> None:
    """Refuse a definition that no longer fits the implementation beside it."""
    if not new.implementation:
        return
    implemented = {each for method in new.methods for each in new.synonyms(method.name)}
    if missing := sorted(_concrete(new) - _concrete(old) - implemented):
        raise InvalidInput(
            f"The new definition declares {listing(missing)}, which the class does not implement.",
            hint="Use add_method, which adds both parts.",
        )
    if orphans := sorted((_concrete(old) - _concrete(new)) & implemented):
        raise InvalidInput(
            f"The class implements {listing(orphans)}, which the new definition drops or makes"
            " abstract.",
            hint="Use delete_method, which removes both parts.",
        )


def _concrete(owner: Class) -> set[str]:
    return {each.name for each in owner.declared if each.statement.words[2:3] != ["ABSTRACT"]}
