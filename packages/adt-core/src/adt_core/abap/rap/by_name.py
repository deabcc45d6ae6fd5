"""What is tied to an element of an entity only by having its name, and so never spells it out."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from attrs import frozen

from adt_core.abap.cds_tokens import CdsToken, after_group, key_at, tokenize, top_level
from adt_core.abap.names import Splice
from adt_core.abap.statements import split

_MOVES = {"CORRESPONDING", "MOVE-CORRESPONDING"}
_READS = {("READ", "ENTITIES"), ("READ", "ENTITY")}
_RESPONSES = {"FAILED", "MAPPED", "REPORTED"}


@frozen
class Ties:
    """What a behavior definition matches with the element."""

    draft_table: str = ""
    mappings: tuple[tuple[str, Splice], ...] = ()
    """Each table or structure, with the change that maps its old field to the new name."""


def in_behavior(source: str, entity: str, old: str, new: str) -> Ties | None:
    """None if it defines no behavior for the entity, whose name is in upper case."""
    tokens = tokenize(source)
    outer = list(top_level(tokens))
    keys = [tokens[at].key for at in outer]
    starts = (i for i in range(len(keys)) if keys[i : i + 3] == ["BEHAVIOR", "FOR", entity])
    if (start := next(starts, None)) is None or "{" not in keys[start:]:
        return None
    end = keys.index("{", start)
    tables = {
        keys[i - 1]: tokens[outer[i + 1]].text for i in range(start, end) if keys[i] == "TABLE"
    }
    opening, pair = outer[end], f"{new} = {old};"
    body = tokens[opening + 1 : after_group(tokens, opening) - 1]
    mappings = dict(_mappings(body, old.upper(), pair))
    if (table := tables.get("PERSISTENT")) and table.upper() not in mappings:
        at = tokens[opening].end
        mappings[table.upper()] = at, at, f"\n  mapping for {table} corresponding {{ {pair} }}"
    by_name = tuple((name, change) for name, change in mappings.items() if change)
    return Ties(tables.get("DRAFT", "").upper(), by_name)


def _mappings(body: Sequence[CdsToken], old: str, pair: str) -> Iterator[tuple[str, Splice | None]]:
    """Each mapped type. It has a change if `corresponding` is what maps the element."""
    for at in top_level(body):
        if (body[at].key, key_at(body, at + 1)) == ("MAPPING", "FOR"):
            end = next((i for i in range(at, len(body)) if body[i].key in {"{", ";"}), at)
            keys, last = [each.key for each in body[at + 3 : after_group(body, end)]], body[end]
            text = f"{{ {pair}" if last.key == "{" else f" {{ {pair} }}"
            is_implied = "CORRESPONDING" in keys and old not in keys
            yield key_at(body, at + 2), (last.start, last.end, text) if is_implied else None


def in_abap(source: str, entity: str, *, is_key: bool) -> Iterator[int]:
    """The offset of each CORRESPONDING that may move the element. Only types would tell."""
    for statement in split(source):
        words = statement.words
        pairs = set(pairwise(words))
        is_mapped = {("FROM", "ENTITY"), ("TO", "ENTITY")} & pairs and "MAPPING" in words
        moves_only_keys = _READS & pairs or _RESPONSES.intersection(words[:1])
        is_all = entity in words and "*" in words
        if is_mapped or (moves_only_keys and not is_key) or ("SELECT" in words and not is_all):
            continue
        yield from (each.start for each in statement.tokens if each.text.upper() in _MOVES)
