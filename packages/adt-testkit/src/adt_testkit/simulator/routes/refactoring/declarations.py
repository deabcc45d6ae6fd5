"""What an ABAP source declares, with the components and parameters of each declaration."""

from functools import cached_property, lru_cache

from attrs import Factory, define

from adt_testkit.simulator.routes.navigation.symbols import Text
from adt_testkit.simulator.routes.navigation.tokens import Token, chained

DATA, TYPE, METHOD, FORM, ALIAS = "data", "type", "method", "form", "alias"

_KINDS = {
    **dict.fromkeys(("DATA", "CLASS-DATA", "CONSTANTS", "STATICS", "FIELD-SYMBOLS"), DATA),
    **dict.fromkeys(("PARAMETERS", "SELECT-OPTIONS", "RANGES"), DATA),
    "TYPES": TYPE,
}
_SIGNATURES = {"METHODS", "CLASS-METHODS", "EVENTS", "CLASS-EVENTS"}
_DIRECTIONS = {"IMPORTING", "EXPORTING", "CHANGING", "RETURNING", "USING", "TABLES"}
_TYPING = {"TYPE", "LIKE", "STRUCTURE"}
_BEFORE_A_TYPE = {*_TYPING, "REF", "TO", "OF", "DEFAULT", "STANDARD", "=>", "-", "~"}

Names = dict[tuple[str, str], "Declared"]
"""By kind and name."""


@define(eq=False, slots=False)
class Sentence:
    """A statement, with the class and the procedure around it."""

    text: Text
    tokens: list[Token]
    owner: "Declared | str | None"
    """The class whose definition it stands in, or the name of the one that it implements."""
    header: "Sentence | None"
    """The statement that opens its procedure."""
    names: Names = Factory(dict)
    """Of a header: what its procedure declares."""

    @cached_property
    def words(self) -> list[str]:
        """The texts of its tokens."""
        return [token.text for token in self.tokens]

    def word(self, index: int) -> str:
        """Give a word, or nothing beyond either end."""
        return self.words[index] if 0 <= index < len(self.tokens) else ""

    def is_tight(self, index: int) -> bool:
        """Tell whether a token touches the one before it."""
        if not 0 < index < len(self.tokens):
            return False
        before, own = self.tokens[index - 1 : index + 1]
        return (before.line, before.end) == (own.line, own.column)

    def selects(self, index: int) -> bool:
        """Tell whether a token leads from a name to one of its components."""
        word = self.word(index)
        return word in {"->", "=>", "~"} or (word == "-" and self.is_tight(index))

    def chain_end(self, index: int) -> int:
        """Find the last name of the `a=>b-c` that starts at an index."""
        while self.selects(index + 1):
            index += 2
        return index

    def chain_start(self, index: int) -> int:
        """Find the first name of the `a=>b-c` that ends at an index."""
        while self.selects(index - 1):
            index -= 2
        return index

    def opener(self, index: int) -> int:
        """Find the bracket that is open at an index; -1 if none is."""
        depth = 0
        for at in range(index - 1, -1, -1):
            depth += (self.words[at] in {")", "]"}) - (self.words[at] in {"(", "["})
            if depth < 0:
                return at
        return -1

    def after(self, *marks: str) -> int:
        """Find the token after the first of these words; -1 if none occurs."""
        return next((at + 1 for at, word in enumerate(self.words) if word in marks), -1)


@define(eq=False)
class Declared:
    """A name with its place. `inner` holds its members, components or parameters."""

    kind: str
    sentence: Sentence
    index: int
    siblings: Names
    inner: Names = Factory(dict)
    includes: list[Sentence] = Factory(list)
    """The INCLUDE statements of a structure."""
    direction: str = ""
    """Of a parameter."""

    @property
    def token(self) -> Token:
        """Its name."""
        return self.sentence.tokens[self.index]

    @property
    def is_class(self) -> bool:
        """Whether it is a class or an interface."""
        return self.sentence.word(0) in {"CLASS", "INTERFACE"}


@define
class Outline:
    """All that one text declares."""

    sentences: list[Sentence] = Factory(list)
    names: Names = Factory(dict)
    declares: dict[Token, Declared] = Factory(dict)


@lru_cache(maxsize=2048)
def outline(text: Text) -> Outline:
    """Read the declarations of a text."""
    reader = _Reader(text)
    for tokens in chained(text.parsed.tokens):
        reader.read(tokens)
    return reader.found


@define
class _Reader:
    text: Text
    found: Outline = Factory(Outline)
    owner: Declared | str | None = None
    header: Sentence | None = None
    structures: list[Declared] = Factory(list)

    def read(self, tokens: list[Token]) -> None:
        sentence = Sentence(self.text, tokens, self.owner, self.header)
        self.found.sentences.append(sentence)
        if not (sentence.word(1) == "=" or sentence.is_tight(1)):
            self._block(sentence)
            self._member(sentence)
        for at, word in enumerate(sentence.words):
            if word in {"DATA", "FINAL", "FIELD-SYMBOL"} and sentence.word(at + 1) == "(":
                if sentence.is_tight(at + 2) and not sentence.selects(at - 1):
                    self._declare(DATA, sentence, at + 2)
            elif word == "FOR" and sentence.word(at + 2) == "IN" and sentence.opener(at) >= 0:
                self._declare(DATA, sentence, at + 1)

    def _declare(
        self, kind: str, sentence: Sentence, index: int, names: Names | None = None
    ) -> Declared:
        if names is None:
            names = self.owner.inner if isinstance(self.owner, Declared) else self.found.names
            names = self.header.names if self.header else names
            names = self.structures[-1].inner if self.structures else names
        new = names.setdefault((kind, sentence.word(index)), Declared(kind, sentence, index, names))
        self.found.declares[sentence.tokens[index]] = new
        return new

    def _block(self, sentence: Sentence) -> None:
        match sentence.words:
            case ["CLASS", name, "IMPLEMENTATION"]:
                self.owner = name
            case ["CLASS" | "INTERFACE", _, *rest] if not {"DEFERRED", "LOAD", "LOCAL"} & {*rest}:
                self.owner = self._declare(TYPE, sentence, 1, self.found.names)
            case ["METHOD", _, *_]:
                self.header = sentence
            case ["FORM" | "FUNCTION", _, *_]:
                form = self._declare(FORM, sentence, 1, self.found.names)
                self._parameters(form, untyped=True)
                self.header, sentence.names = sentence, form.inner
            case ["ENDMETHOD" | "ENDFORM" | "ENDFUNCTION"]:
                self.header = None
            case ["ENDCLASS" | "ENDINTERFACE"]:
                self.owner = None

    def _member(self, sentence: Sentence) -> None:
        match sentence.words:
            case [first, "END", "OF", _, *_] if first in _KINDS and self.structures:
                self.found.declares[sentence.tokens[3]] = self.structures.pop()
            case [first, "BEGIN", "OF", _, *_] if first in _KINDS:
                kind = DATA if self.structures else _KINDS[first]
                self.structures.append(self._declare(kind, sentence, 3))
            case [first, _, *_] if first in _KINDS:
                self._declare(DATA if self.structures else _KINDS[first], sentence, 1)
            case ["INCLUDE", "TYPE" | "STRUCTURE", *_] if self.structures:
                self.structures[-1].includes.append(sentence)
            case ["ALIASES", _, *_]:
                self._declare(ALIAS, sentence, 1)
            case [first, _, *rest] if first in _SIGNATURES and "REDEFINITION" not in rest:
                method = self._declare(METHOD, sentence, 1)
                self._parameters(method, untyped=False)

    def _parameters(self, of: Declared, *, untyped: bool) -> None:
        sentence, direction = of.sentence, ""
        for at, word in enumerate(sentence.words[2:], 2):
            before, following = sentence.word(at - 1), sentence.word(at + 1)
            if word in _DIRECTIONS | {"RAISING", "EXCEPTIONS"} and following not in _TYPING:
                direction = word
            elif direction in _DIRECTIONS and word[0].isidentifier():
                is_bare = untyped and not {word, before} & _BEFORE_A_TYPE and following != "("
                is_typed = following in _TYPING and before not in _BEFORE_A_TYPE
                if before == "(" or is_typed or (is_bare and word not in {"OPTIONAL", "TABLE"}):
                    self._declare(DATA, sentence, at, of.inner).direction = direction
