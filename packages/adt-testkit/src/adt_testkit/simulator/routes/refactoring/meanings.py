"""Which declaration a word of a statement stands for, through types, inheritance and aliases.

A table counts as its line and a data reference as its target: only their components matter here.
"""

from collections.abc import Callable, Iterator

from attrs import Factory, define

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.routes.navigation.symbols import Text
from adt_testkit.simulator.routes.refactoring import roles
from adt_testkit.simulator.routes.refactoring.declarations import (
    ALIAS,
    DATA,
    FORM,
    METHOD,
    TYPE,
    Declared,
    Names,
    Sentence,
    outline,
)
from adt_testkit.simulator.state.repository import MAIN, Repository, RepositoryObject

_ANY = (DATA, METHOD, TYPE, ALIAS)
_TYPE_WORDS = {"REF", "TO", "LINE", "OF", "TABLE", "STANDARD", "SORTED", "HASHED", "RANGE"}


@define
class Meanings:
    """Resolves words. `texts` gives the versions of an object's parts that count."""

    repository: Repository
    texts: Callable[[RepositoryObject], list[Text]]
    _units: dict[RepositoryObject, Names] = Factory(dict)
    _shapes: dict[Declared, Declared | None] = Factory(dict)

    def of(self, sentence: Sentence, at: int) -> Declared | None:
        """Find the declaration of the word at an index."""
        if not 0 <= at < len(sentence.tokens):
            return None
        word = sentence.word(at)
        if declared := outline(sentence.text).declares.get(sentence.tokens[at]):
            return declared
        if sentence.word(at + 1) in {"~", "=>"}:
            return self._type(sentence, word)
        if sentence.selects(at - 1):
            return self.member(self._shape_at(sentence, at - 2), word)
        return self._unqualified(sentence, at)

    def _unqualified(self, sentence: Sentence, at: int) -> Declared | None:
        word, found = sentence.word(at), None
        match roles.role(sentence, at):
            case "operand", _:
                found = self.visible(sentence, word, DATA) or self._type(sentence, word)
            case "type", _:
                found = self._type(sentence, word)
            case "method", _:
                found = self.member(self.owner(sentence), word, METHOD)
            case "call", _:
                found = self.member(self.owner(sentence), word, METHOD)
                found = found or self.visible(sentence, word, DATA)
            case "form", program:
                found = self._form(sentence, word, sentence.word(program))
            case "parameter", callee:
                found = self._parameter(self.of(sentence, callee), word)
            case "function", literal:
                found = self._parameter(self._module(sentence.word(literal).strip("'")), word)
            case "component", holder:
                found = self.member(self._shape_at(sentence, holder), word)
            case "created", holder:
                shape = self._shape_at(sentence, holder)
                found = self._parameter(self.member(shape, "CONSTRUCTOR"), word)
        return found

    def _module(self, name: str) -> Declared | None:
        item = self.repository.objects.get(("FUNC", name))
        return self._unit(item).get((FORM, name)) if item else None

    def _unit(self, item: RepositoryObject) -> Names:
        """The global names of all that is compiled with an object."""
        if item not in self._units:
            objects = self.repository.objects
            is_part = item.group or item.type is types.INCLUDE
            items = [item, *(self.repository.main_programs(item) if is_part else ())]
            for each in items:
                included = sorted(each.parts[MAIN].newest.included) if MAIN in each.parts else ()
                found = (objects.get(("PROG", name)) for name in included)
                items += [other for other in found if other and other not in items]
            texts = [text for each in reversed(items) for text in self.texts(each)]
            self._units[item] = {k: v for text in texts for k, v in outline(text).names.items()}
        return self._units[item]

    def _class(self, sentence: Sentence, name: str) -> Declared | None:
        if local := self._unit(sentence.text.item).get((TYPE, name)):
            return local
        item = self.repository.objects.get(("CLAS", name))
        mains = [text for text in self.texts(item) if text.part == MAIN] if item else []
        return outline(mains[0]).names.get((TYPE, name)) if mains else None

    def _type(self, sentence: Sentence, name: str) -> Declared | None:
        return self.visible(sentence, name, TYPE) or self._class(sentence, name)

    def _form(self, sentence: Sentence, name: str, program: str) -> Declared | None:
        item = self.repository.objects.get(("PROG", program)) if program else sentence.text.item
        return self._unit(item).get((FORM, name)) if item else None

    def owner(self, sentence: Sentence) -> Declared | None:
        """Find the class around a statement."""
        owner = sentence.owner
        return self._class(sentence, owner) if isinstance(owner, str) else owner

    def lineage(self, start: Declared | None) -> Iterator[Declared]:
        """Walk from a class through its superclasses, or a structure through its includes."""
        queue = [start] if start else []
        for each in queue:
            yield each
            head = each.sentence
            above = [self._shape_at(one, one.chain_end(2)) for one in each.includes]
            if each.is_class and "INHERITING" in head.words:
                above.append(self._class(head, head.word(head.after("INHERITING") + 1)))
            queue += [other for other in above if other and other not in queue]

    def member(self, holder: Declared | None, name: str, *kinds: str) -> Declared | None:
        """Look up a component. An alias is one, whatever it stands for."""
        for each in self.lineage(holder):
            for kind in (*kinds, ALIAS) if kinds else _ANY:
                if found := each.inner.get((kind, name)):
                    return found
        return None

    def _real(self, found: Declared | None) -> Declared | None:
        seen = set()
        while found and found.kind == ALIAS and found not in seen:
            seen.add(found)
            found = self.of(found.sentence, len(found.sentence.tokens) - 1)
        return found

    def _parameter(self, method: Declared | None, name: str) -> Declared | None:
        if not (method := self._real(method)):
            return None
        head = method.sentence
        if head.words[2:4] == ["FOR", "EVENT"] and name in head.words[4:]:
            method = self._real(self.of(head, head.chain_end(4)))
        return method.inner.get((DATA, name)) if method else None

    def implemented(self, header: Sentence) -> Declared | None:
        """Find the declaration of the method that a METHOD statement opens."""
        is_method = header.word(0) == "METHOD"
        return self._real(self.of(header, header.chain_end(1))) if is_method else None

    def visible(self, sentence: Sentence, name: str, kind: str) -> Declared | None:
        """Look up a name that has no qualifier, the nearest first."""
        if header := sentence.header:
            local = header.names.get((kind, name))
            if local and local.token[1:] <= sentence.tokens[-1][1:]:
                return local
            if kind == DATA and (parameter := self._parameter(self.implemented(header), name)):
                return parameter
        found = self.member(self.owner(sentence), name, kind)
        return found or self._unit(sentence.text.item).get((kind, name))

    def _shape_at(self, sentence: Sentence, at: int) -> Declared | None:
        """The class or structure of the expression that ends at an index."""
        word = sentence.word(at)
        if word in {"ME", "SUPER"} and not sentence.selects(at - 1):
            return next(iter([*self.lineage(self.owner(sentence))][word == "SUPER" :]), None)
        if word in {")", "]"}:
            return self._shape_at(sentence, sentence.opener(at) - 1)
        if word == "*":
            return self._shape_at(sentence, at - 2)
        if word == "#":
            is_assigned = sentence.word(at - 2) == "="
            return self._shape_at(sentence, at - 3) if is_assigned else None
        if word == "TABLE_LINE":
            role, holder = roles.role(sentence, at)
            return self._shape_at(sentence, holder) if role == "component" else None
        return self._shape(self._real(self.of(sentence, at)))

    def _shape(self, found: Declared | None) -> Declared | None:
        if found and found not in self._shapes:
            self._shapes[found] = None  # A declaration may refer to itself.
            self._shapes[found] = self._declared_shape(found)
        return self._shapes[found] if found else None

    def _declared_shape(self, found: Declared) -> Declared | None:
        sentence, at = found.sentence, found.index
        if found.is_class or sentence.word(at - 2) == "BEGIN":
            return found
        if found.kind == METHOD:
            results = (each for each in found.inner.values() if each.direction == "RETURNING")
            return self._shape(next(results, None))
        at += 1 + (sentence.word(at + 1) == ")")
        if sentence.word(at) not in {"TYPE", "LIKE", "STRUCTURE", "IN"}:
            return self._shape_at(sentence, roles.source_of(sentence, found.index))
        at += 1
        while sentence.word(at) in _TYPE_WORDS and not sentence.selects(at + 1):
            at += 1
        return self._shape_at(sentence, sentence.chain_end(at))
