"""Renaming an element of a CDS entity, in its definition and in the sources that use it.

A view that selects the element keeps its own name for it, so that nothing beyond it changes.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from attrs import frozen

from adt_core.abap import cds
from adt_core.abap.cds_tokens import (
    CdsToken,
    TokenKind,
    group_ends,
    key_at,
    tokenize,
    top_level,
    without_annotations,
)
from adt_core.abap.names import Splice, spelt_like
from adt_core.abap.statements import Statement, split

_NAMING_ELEMENTS = {
    *("ASSOCIATION", "CURRENCYCODE", "UNITOFMEASURE"),
    *("SEMANTICKEY", "REPRESENTATIVEKEY", "VALUE", "CRITICALITY", "BY", "GROUPBY", "URL"),
    *("IMAGEURL", "MIMETYPE", "FILENAME"),
}
"""The annotations whose value names an element, beside those that end in `Element`."""
_BEFORE_OTHER_NAMES = {
    *("=", "ACTION", "FUNCTION", "DETERMINATION", "VALIDATION", "EVENT", "ALIAS", "TABLE", "FOR"),
    *("PARAMETER", "CLASS", "EXTERNAL", "CONTROL"),
}
_SQL_CLAUSES = {
    "SELECT",
    "FIELDS",
    "FROM",
    "WHERE",
    "GROUP",
    "HAVING",
    "ORDER",
    "INTO",
    "APPENDING",
}
_MAX_DEPTH = 20
_COMPARISON = re.compile(r"[=<>]|EQ|NE|LT|GT|LE|GE|LIKE")


@frozen
class ElementRename:
    """An element's new name. `entity`, `old` and the names of the views are in upper case."""

    entity: str
    old: str
    new: str
    views: Mapping[str, cds.CdsDefinition]
    """Those through which a path can lead to the entity."""

    def _target(self, view: cds.CdsDefinition | None, name: str, depth: int = 0) -> str:
        """The entity that a name leads to within a view: a source, or an association."""
        if view is None or depth > _MAX_DEPTH:
            return ""
        own = {(each.alias or each.name).upper(): each.name.upper() for each in view.sources}
        links = (*view.associations, *view.compositions)
        sources = [self.views.get(each) for each in own.values()]
        own |= {each.name.upper(): each.target.upper() for each in links}
        # A path follows the source's association, even if this view redirects that.
        inherited = next(filter(None, (self._exposed(x, name, depth + 1) for x in sources)), "")
        is_projection = any(each.relation == "projection" for each in view.sources)
        return (inherited if is_projection else "") or own.get(name) or inherited

    def _exposed(self, view: cds.CdsDefinition | None, name: str, depth: int = 0) -> str:
        """The target of an association that a view has among its elements."""
        for link in (*view.associations, *view.compositions) if view else ():
            if link.name.upper() == name:
                return link.target.upper()
        for element in view.elements if view else ():
            if element.name.upper() == name:
                tokens = tokenize(element.expression)
                return self._reached(view, _path(tokens, len(tokens) - 1), depth)
        return ""

    def _reached(self, view: cds.CdsDefinition | None, steps: Sequence[str], depth: int = 0) -> str:
        target = self._target(view, steps[0], depth)
        for step in steps[1:]:
            target = self._exposed(self.views.get(target), step, depth + 1)
        return target

    def _renamed(self, token: CdsToken, suffix: str = "") -> Splice:
        return token.start, token.end, self.new + suffix

    def in_definition(self, source: str) -> list[Splice]:
        """The changes to the entity's own source."""
        everything, definition = tokenize(source), cds.parse(source)
        tokens = without_annotations(everything)
        around = _brackets(tokens)
        is_link = any(
            (key_at(tokens, index - 1), token.key, around[index]) == ("AS", self.old, -1)
            for index, token in enumerate(tokens)
        )
        found = list(self._in_annotations(everything, is_own=True))
        for index, token in enumerate(tokens):
            if token.key != self.old:
                continue
            before, after = key_at(tokens, index - 1), key_at(tokens, index + 1)
            is_listed = key_at(tokens, around[index]) == "{" and after in {",", "}", ":"}
            is_declared = before in {"AS", "VIRTUAL"} or (definition.is_typed and after == ":")
            is_own = key_at(tokens, index - 2) == "$PROJECTION" if before == "." else is_link
            if is_own or (is_listed and is_declared):
                found.append(self._renamed(token))
            elif is_listed and not definition.is_typed:
                found.append((token.end, token.end, f" as {self.new}"))
        if self.entity in {each.target.upper() for each in definition.associations}:
            appended = {end for start, end, _ in found if start == end}
            found += [
                each for each in self._in_view(source, tokens, own=True) if each[1] not in appended
            ]
        return found

    def in_user(self, source: str) -> list[Splice]:
        """The changes to a view, a behavior definition, a metadata extension or a role."""
        everything = tokenize(source)
        tokens = without_annotations(everything)
        keys = [token.key for token in tokens]
        is_own = keys[:1] == ["ANNOTATE"] and keys[2:3] == [self.entity]
        found = list(self._in_annotations(everything, is_own=is_own))
        if is_own:
            return found + [self._renamed(token) for token in tokens[3:] if token.key == self.old]
        if ("BEHAVIOR", "FOR") in pairwise(keys):
            return found + list(self._in_sections(tokens, ("BEHAVIOR", "FOR")))
        if ("GRANT", "SELECT") in pairwise(keys):
            return found + list(self._in_sections(tokens, ("SELECT", "ON")))
        return found + list(self._in_view(source, tokens, own=False))

    def _in_annotations(self, tokens: Sequence[CdsToken], *, is_own: bool) -> Iterator[Splice]:
        """The `element` of a value help is one of the entity that it names."""
        for annotation in (token for token in tokens if token.kind is TokenKind.ANNOTATION):
            key = named = ""
            for token in tokenize(annotation.text.replace("@", " ")):
                value = token.text.strip("'").upper() if token.kind is TokenKind.LITERAL else ""
                key = token.key if token.kind is TokenKind.WORD else key
                named = value if value and key == "NAME" else named
                is_foreign = key == "ELEMENT" and "VALUEHELP" in annotation.text.upper()
                is_ours = named == self.entity if is_foreign else is_own
                if (
                    value == self.old
                    and (key in _NAMING_ELEMENTS or key.endswith("ELEMENT"))
                    and is_ours
                ):
                    yield (
                        annotation.start + token.start + 1,
                        annotation.start + token.end - 1,
                        self.new,
                    )

    def _in_sections(self, tokens: list[CdsToken], opening: tuple[str, str]) -> Iterator[Splice]:
        """A behavior definition and a role have a section for each entity."""
        entity, around = "", _brackets(tokens)
        for index, token in enumerate(tokens):
            before = key_at(tokens, index - 1)
            if (key_at(tokens, index - 2), before) == opening:
                entity = token.key
            elif token.key == self.old and before == ".":
                path = _path(tokens, index - 2)
                if self._reached(self.views.get(entity), path) == self.entity:
                    yield self._renamed(token)
            elif token.key == self.old and entity == self.entity:
                is_of_aspect = key_at(tokens, around[index] - 2) == "ASPECT"
                if not is_of_aspect and before not in _BEFORE_OTHER_NAMES:
                    yield self._renamed(token)

    def _in_view(self, source: str, tokens: list[CdsToken], *, own: bool) -> Iterator[Splice]:
        unions = [i for i in top_level(tokens) if tokens[i].key in {"UNION", "EXCEPT", "INTERSECT"}]
        for start, end in pairwise([0, *unions, len(tokens)] if tokens else []):
            branch = tokens[start:end]
            definition = cds.parse(source[branch[0].start : branch[-1].end])
            yield from self._in_branch(branch, definition, own=own)

    def _in_branch(
        self, tokens: list[CdsToken], definition: cds.CdsDefinition, *, own: bool
    ) -> Iterator[Splice]:
        sources = [each for each in definition.sources if each.name.upper() == self.entity]
        is_extension = any(each.relation == "extends" for each in sources)
        is_selected = any(each.relation != "extends" for each in sources)
        around = _brackets(tokens)
        defines = any(
            (key_at(tokens, i - 1), tokens[i].key) == ("AS", self.old) for i in top_level(tokens)
        )
        for index in (index for index, token in enumerate(tokens) if token.key == self.old):
            before, opener = key_at(tokens, index - 1), around[index]
            if before == "." or key_at(tokens, opener) == "[":
                path = _path(tokens, index - 2 if before == "." else opener - 1)
                is_ours = self._reached(definition, path) == self.entity
                is_ours |= is_extension and path == ["$PROJECTION"]
            else:
                is_ours = is_selected and not defines and before not in {"AS", ":", "VIRTUAL"}
            is_item = key_at(tokens, opener) == "{" and key_at(tokens, index + 1) in {",", "}", ":"}
            if is_ours:
                yield self._renamed(
                    tokens[index], f" as {tokens[index].text}" * (is_item and not own)
                )

    def in_abap(self, source: str) -> list[Splice]:
        """The changes that need no knowledge of types: `entity-element`, and columns in SELECT."""
        found: list[Splice] = []
        for statement in split(source):
            words = statement.words
            for token in statement.tokens:
                if token.text.upper() == f"{self.entity}-{self.old}":
                    start = token.end - len(self.old)
                    found.append(
                        (start, token.end, spelt_like(source[start : token.end], self.new))
                    )
            if "SELECT" in words[:1] and words.count("SELECT") == 1:
                found += self._in_select(statement)
        return found

    def _in_select(self, statement: Statement) -> Iterator[Splice]:
        """A result that is declared inline keeps the names of its components."""
        words = [*statement.words, "", ""]
        ways = {
            words[index + 2] if words[index + 1] == "AS" else word
            for index, word in enumerate(words)
            if word == self.entity and words[index - 1] in {"FROM", "JOIN"}
        }
        forms = {self.old, *(f"{way}~{self.old}" for way in ways)} if ways else set()
        is_inline = not {("@", "DATA"), ("@", "FINAL")}.isdisjoint(pairwise(words))
        clause, depth, kept = "", 0, False
        for index, token in enumerate(statement.tokens):
            before, word, after = words[index - 1], words[index], words[index + 1]
            clause = word if word in _SQL_CLAUSES else clause
            depth += (word == "(") - (word == ")")
            is_host = before == "@" or ("@" not in words and _COMPARISON.fullmatch(before))
            is_target = clause in {"INTO", "APPENDING"}
            if word not in forms or before == "AS" or is_target or (is_host and "~" not in word):
                continue
            is_result = clause in {"SELECT", "FIELDS"} and not depth and after != "AS"
            if (is_result and "CORRESPONDING" in words) or (kept and clause == "ORDER"):
                continue
            old = token.text[-len(self.old) :]
            kept |= is_result and is_inline
            alias = f" AS {old}" * (is_result and is_inline)
            yield token.end - len(old), token.end, spelt_like(old, self.new) + alias


def _path(tokens: Sequence[CdsToken], end: int) -> list[str]:
    """The names of the `a._b[filter]._c` that ends at an index."""
    openers = {after - 1: start for start, after in group_ends(tokens).items()}
    steps: list[str] = []
    while not steps or key_at(tokens, end + 1) == ".":
        while end in openers:
            end = openers[end] - 1
        steps.insert(0, key_at(tokens, end))
        end -= 2
    return steps


def _brackets(tokens: Sequence[CdsToken]) -> list[int]:
    """For each token the index of the innermost bracket around it, or -1."""
    around, opened = [], [-1]
    for index, token in enumerate(tokens):
        if token.key in {")", "]", "}"} and len(opened) > 1:
            opened.pop()
        around.append(opened[-1])
        if token.key in {"(", "[", "{"}:
            opened.append(index)
    return around
