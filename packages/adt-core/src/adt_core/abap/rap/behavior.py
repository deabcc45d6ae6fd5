"""What a behaviour definition says, as far as it bears on its implementation."""

from collections.abc import Iterator, Sequence

from attrs import evolve, frozen

from adt_core.abap.cds_tokens import CdsToken, TokenKind, after_group, key_at, tokenize, top_level
from adt_core.abap.text import to_lf
from adt_core.errors import InvalidInput

_KINDS = frozenset({"MANAGED", "UNMANAGED", "PROJECTION", "INTERFACE", "ABSTRACT", "EXTENSION"})
_MODIFIERS = frozenset(
    {
        *("USE", "EXTEND", "INTERNAL", "STATIC", "DEFAULT", "FACTORY", "REPEATABLE", "SAVE"),
        *("DRAFT", "DETERMINE", "INSTANCE"),
    }
)
_NAMED = frozenset({"ACTION", "FUNCTION", "DETERMINATION", "VALIDATION", "ASSOCIATION"})
_UNNAMED = frozenset({"CREATE", "UPDATE", "DELETE", "READ", "LOCK", "FIELD"})


@frozen
class Phrase:
    """The words of a clause outside its brackets, in upper case."""

    words: tuple[str, ...] = ()

    def __contains__(self, phrase: str) -> bool:
        return f" {phrase} " in f" {' '.join(self.words)} "


@frozen(kw_only=True)
class BehaviorMember:
    """A statement in the body of an entity. `kind` is its keyword, such as ACTION or UPDATE."""

    kind: str
    name: str = ""
    modifiers: frozenset[str] = frozenset()
    """The words before the keyword, such as STATIC."""
    options: frozenset[str] = frozenset()
    """What stands in its parentheses, such as PRECHECK or FEATURES:INSTANCE."""
    rest: Phrase = Phrase()
    """What follows the name."""
    members: tuple["BehaviorMember", ...] = ()
    """The create of an association, and the default function of an operation."""
    group: str = ""
    pool: str = ""
    """The class of its group."""


@frozen(kw_only=True)
class Entity:
    """One `define behavior` or `extend behavior`."""

    name: str
    alias: str
    """Its alias, or its name if it has none."""
    pool: str
    traits: Phrase
    authorization: frozenset[str]
    """The checks that it declares itself: GLOBAL, INSTANCE."""
    members: tuple[BehaviorMember, ...]

    def is_called(self, name: str) -> bool:
        return name.upper() in {self.name.upper(), self.alias.upper()}


@frozen(kw_only=True)
class Behavior:
    """A parsed behaviour definition. The names of classes are in upper case."""

    kind: str
    """managed, unmanaged, projection, interface, abstract or extension."""
    pool: str
    traits: Phrase
    entities: tuple[Entity, ...]

    @property
    def pools(self) -> tuple[str, ...]:
        """Every implementation class that it names."""
        named = [self.pool]
        for entity in self.entities:
            named += [entity.pool, *(member.pool for member in entity.members)]
        return tuple(dict.fromkeys(filter(None, named)))

    def entity(self, name: str) -> Entity | None:
        return next((entity for entity in self.entities if entity.is_called(name)), None)


def parse(source: str) -> Behavior:
    """Read a behaviour definition. Statements that need no implementation are passed over."""
    source = to_lf(source)
    tokens = tokenize(source)
    _check_brackets(source, tokens)
    statements = list(_statements(tokens))
    entities = [_entity(source, *each) for each in statements if _opens_entity(each[0], 0)]
    header = [token for head, _ in statements if not _opens_entity(head, 0) for token in head]
    kind = next((key for key in (key_at(header, 0), key_at(header, 1)) if key in _KINDS), "")
    if not kind or not entities:
        lacks = "`define behavior for`" if kind else "a header such as `managed;`"
        raise InvalidInput(f"The source is no behavior definition: it lacks {lacks}.")
    return Behavior(
        kind=kind.lower(), pool=_pool(header), traits=_phrase(header), entities=tuple(entities)
    )


def _refusal(source: str, token: CdsToken, problem: str) -> InvalidInput:
    line = source.count("\n", 0, token.start) + 1
    return InvalidInput(f"Line {line} of the behavior definition {problem}.")


def _check_brackets(source: str, tokens: Sequence[CdsToken]) -> None:
    """Refuse unbalanced brackets, which would silently give members to the wrong entity."""
    stack: list[CdsToken] = []
    for token in tokens:
        if token.key in {"(", "[", "{"}:
            stack.append(token)
        elif token.key in {")", "]", "}"} and (
            not stack or stack.pop().key + token.key not in {"()", "[]", "{}"}
        ):
            raise _refusal(source, token, f"has an unexpected {token.key}")
    if stack:
        raise _refusal(source, stack[-1], f"has a {stack[-1].key} that is never closed")


def _opens_entity(tokens: Sequence[CdsToken], at: int) -> bool:
    return key_at(tokens, at) in {"DEFINE", "EXTEND"} and key_at(tokens, at + 1) == "BEHAVIOR"


def _statements(
    tokens: Sequence[CdsToken],
) -> Iterator[tuple[Sequence[CdsToken], Sequence[CdsToken]]]:
    """Yield the head of each statement, and what stands in the braces that end it, if any."""
    start = 0
    for at in top_level(tokens):
        if tokens[at].key in {";", "{"}:
            end = after_group(tokens, at)
            if start < at:
                yield tokens[start:at], tokens[at + 1 : end - 1]
            start = end
        elif start < at and _opens_entity(tokens, at):
            yield tokens[start:at], []
            start = at
    if start < len(tokens):
        yield tokens[start:], []


def _phrase(tokens: Sequence[CdsToken]) -> Phrase:
    outside = (tokens[at] for at in top_level(tokens))
    return Phrase(tuple(token.key for token in outside if token.kind is TokenKind.WORD))


def _after(tokens: Sequence[CdsToken], *words: str) -> int:
    """Return the index after the first occurrence of the words, or the end."""
    for at in top_level(tokens):
        if all(key_at(tokens, at + n) == word for n, word in enumerate(words)):
            return at + len(words)
    return len(tokens)


def _word(tokens: Sequence[CdsToken], at: int) -> str:
    return tokens[at].text if at < len(tokens) and tokens[at].kind is TokenKind.WORD else ""


def _pool(tokens: Sequence[CdsToken]) -> str:
    return _word(tokens, _after(tokens, "IN", "CLASS")).upper()


def _options(tokens: Sequence[CdsToken], at: int) -> tuple[frozenset[str], int]:
    """Read the parentheses at `at`, if there are any, and return the index after them."""
    if key_at(tokens, at) != "(":
        return frozenset(), at
    end = after_group(tokens, at)
    return frozenset("".join(token.key for token in tokens[at + 1 : end - 1]).split(",")), end


def _entity(source: str, head: Sequence[CdsToken], body: Sequence[CdsToken]) -> Entity:
    name, clauses = _word(head, 3), head[4:]
    if key_at(head, 2) != "FOR" or not name:
        raise _refusal(source, head[0], "names no entity")
    at = _after(clauses, "AUTHORIZATION")
    is_master = key_at(clauses, at) == "MASTER"
    checks, _ = _options(clauses, at + is_master)
    members = []
    for inner_head, inner_body in _statements(body):
        if key_at(inner_head, 0) == "GROUP":
            group, pool = _word(inner_head, 1), _pool(inner_head)
            members += [evolve(each, group=group, pool=pool) for each in _members(inner_body)]
        elif member := _member(inner_head, inner_body):
            members.append(member)
    return Entity(
        name=name,
        alias=_word(clauses, _after(clauses, "ALIAS")) or name,
        pool=_pool(clauses),
        traits=_phrase(clauses),
        authorization=checks & {"GLOBAL", "INSTANCE"},
        members=tuple(members),
    )


def _members(body: Sequence[CdsToken], depth: int = 0) -> tuple[BehaviorMember, ...]:
    return tuple(filter(None, (_member(*each, depth) for each in _statements(body))))


def _member(
    head: Sequence[CdsToken], body: Sequence[CdsToken], depth: int = 0
) -> BehaviorMember | None:
    at = 0
    modifiers = set()
    while key_at(head, at) in _MODIFIERS or key_at(head, at) == "KEY":
        modifiers.add(head[at].key)
        # `key` is followed by the key's name, and `save` by its phases.
        _, at = _options(head, at + 1 + (head[at].key == "KEY"))
    kind = key_at(head, at)
    if kind not in _NAMED and kind not in _UNNAMED:
        return None
    options, at = _options(head, at + 1)
    name = _word(head, at) if kind in _NAMED else ""
    at += bool(name)
    if "USE" in modifiers and key_at(head, at) == "AS":
        name, at = _word(head, at + 1), at + 2
    # The braces of the others hold triggers, or name members that are defined elsewhere.
    has_members = kind in {"ASSOCIATION", "CREATE", "ACTION", "FUNCTION"} and depth < 2
    return BehaviorMember(
        kind=kind,
        name=name,
        modifiers=frozenset(modifiers),
        options=options,
        rest=_phrase(head[at:]),
        members=_members(body, depth + 1) if has_members and "DETERMINE" not in modifiers else (),
    )
