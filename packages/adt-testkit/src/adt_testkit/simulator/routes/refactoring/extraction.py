"""Moving statements into a new method: which parameters that takes, and the changes to the text."""

from attrs import frozen

from adt_testkit.simulator.routes.navigation.symbols import Text
from adt_testkit.simulator.routes.refactoring.declarations import DATA, Declared, Sentence, outline
from adt_testkit.simulator.routes.refactoring.meanings import Meanings
from adt_testkit.simulator.wire import errors

Position = tuple[int, int]

_BLOCKS = {"IF", "CASE", "DO", "WHILE", "LOOP", "TRY"}
_BRANCHES = {"ELSE", "ELSEIF", "WHEN", "CATCH", "CLEANUP", "EXIT", "CONTINUE", "CHECK"}


@frozen
class Change:
    """A text that replaces a range."""

    text: Text
    start: Position
    end: Position
    old: str = ""
    new: str = ""


@frozen
class Parameter:
    """A variable that the statements share with the rest of their method."""

    name: str
    direction: str
    type: str


@frozen
class Extraction:
    """The statements of a range, within one method."""

    text: Text
    start: Position
    end: Position
    header: Sentence
    owner: Declared
    is_static: bool
    parameters: list[Parameter]

    @property
    def content(self) -> str:
        """The text of the range."""
        lines = self.text.source.split("\n")[self.start[0] - 1 : self.end[0]]
        lines[-1] = lines[-1][: self.end[1]]
        return "\n".join(lines)[self.start[1] :]

    def changes(self, name: str) -> list[Change]:
        """List the call, the implementation and the declaration of the new method."""
        signature = call = ""
        for direction, passed in (("importing", "EXPORTING"), ("changing", "CHANGING")):
            if own := [each for each in self.parameters if each.direction == direction]:
                signature += f"\n      {direction.upper()}"
                signature += "".join(f"\n        {each.name} TYPE {each.type}" for each in own)
                call += f" {passed}" + "".join(f" {each.name} = {each.name}" for each in own)
        home = self.owner.sentence.text
        definition = [each for each in outline(home).sentences if each.owner is self.owner]
        has_section = any(each.words == ["PRIVATE", "SECTION"] for each in definition)
        declaration = "" if has_section else "  PRIVATE SECTION.\n"
        declaration += f"    {'CLASS-' * self.is_static}METHODS {name}{signature}.\n"
        body = [each for each in outline(self.text).sentences if each.header is self.header]
        below, last = (body[-1].tokens[0].line + 1, 0), (definition[-1].tokens[0].line, 0)
        method = f"\n  METHOD {name}.\n{' ' * self.start[1]}{self.content}\n  ENDMETHOD.\n"
        return [
            Change(self.text, self.start, self.end, self.content, f"{name}({call} )."),
            Change(self.text, below, below, new=method),
            Change(home, last, last, new=declaration),
        ]


def extraction(meanings: Meanings, text: Text, start: Position, end: Position) -> Extraction:
    """Analyse a range, or refuse it."""
    every = outline(text).sentences
    chosen = [each for each in every if any(start <= t[1:] < end for t in each.tokens)]
    header = chosen[0].header if chosen else None
    owner = header and meanings.owner(header)
    if not (header and owner) or any(
        each.header is not header or each.words == ["ENDMETHOD"] for each in chosen
    ):
        raise errors.bad_request("The selection must lie within one method")
    if not all(start <= token[1:] < end for each in chosen for token in each.tokens):
        raise errors.bad_request("The selection must consist of complete statements")
    _require_closed(chosen)
    method = meanings.implemented(header)
    own = {*header.names.values(), *(method.inner.values() if method else ())}
    rest = [each for each in every if each.header is header and each not in chosen]
    inside, outside = _uses(meanings, chosen, own), _uses(meanings, rest, own)
    parameters = []
    for variable in inside:
        is_moved = variable.sentence in chosen
        if variable in outside if is_moved else True:
            parameters.append(_parameter(variable, is_moved=is_moved))
    is_static = bool(method and method.sentence.word(0) == "CLASS-METHODS")
    return Extraction(text, start, end, header, owner, is_static, parameters)


def _require_closed(sentences: list[Sentence]) -> None:
    depth = 0
    for first in (each.word(0) for each in sentences):
        depth += (first in _BLOCKS) - (first.startswith("END") and first[3:] in _BLOCKS)
        if depth < 0 or first == "RETURN" or (first in _BRANCHES and not depth):
            raise errors.bad_request(f"{first} leaves the selection")
    if depth:
        raise errors.bad_request("The selection must consist of complete blocks")


def _uses(meanings: Meanings, sentences: list[Sentence], own: set[Declared]) -> list[Declared]:
    found = (meanings.of(each, at) for each in sentences for at in range(len(each.tokens)))
    return [each for each in dict.fromkeys(found) if each and each in own]


def _parameter(variable: Declared, *, is_moved: bool) -> Parameter:
    """Whatever the method may change is passed as changing, which is safe for any statement."""
    sentence, name = variable.sentence, variable.token.text.lower()
    at = variable.index + 1 + (sentence.word(variable.index + 1) == ")")
    start = at + (3 if sentence.word(at + 1) == "REF" else 1)
    end = sentence.chain_end(start)
    is_simple = sentence.word(at) == "TYPE" and not {"OF", "TABLE"} & {
        *sentence.words[at : end + 2]
    }
    if is_moved or variable.kind != DATA or name.startswith("<") or not is_simple:
        raise errors.bad_request(f"{name.upper()} cannot be passed as a parameter")
    named = "REF TO " * (start > at + 1) + "".join(sentence.words[start : end + 1]).lower()
    is_fixed = variable.direction == "IMPORTING" or sentence.word(0) == "CONSTANTS"
    return Parameter(name, "importing" if is_fixed else "changing", named)
