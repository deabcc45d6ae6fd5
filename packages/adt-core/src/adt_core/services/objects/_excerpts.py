"""The pieces of a source that a read gives, and finding methods among its parts."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property

from attrs import frozen

from adt_core._repository.sources import Source
from adt_core._util.spelling import spelled
from adt_core.abap import outline
from adt_core.abap.outline import Block, NoSuchUnit
from adt_core.errors import InvalidInput
from adt_core.objects.types import MAIN


@frozen
class Excerpt:
    """Some lines of a source, counted from 1 within its part. Both ends are included."""

    source: Source
    start_line: int
    end_line: int
    owner: str = ""
    """For a method, the class that implements it."""
    name: str = ""
    """For a method, its name."""

    @property
    def text(self) -> str:
        return "\n".join(self.source.lines[self.start_line - 1 : self.end_line])


@frozen
class Matches:
    """What `grep` found."""

    excerpts: tuple[Excerpt, ...]
    searched: tuple[Source, ...]
    """The texts that were searched. One that `has_draft` may have other matches there."""


@frozen
class MethodInfo:
    """A method in a listing."""

    owner: str
    """The class or interface that has it."""
    name: str
    visibility: str
    """Empty if this part only implements it."""
    signature: str
    lines: str
    """Where it is implemented, such as `12-20`. Empty if this part only declares it."""


@frozen
class Outline:
    """The structure of one source part."""

    source: Source

    @cached_property
    def blocks(self) -> list[Block]:
        """The classes, methods, forms and other blocks, with their lines."""
        return outline.outline(self.source.text)

    @cached_property
    def methods(self) -> list[MethodInfo]:
        """The declared methods, then those that are only implemented here."""
        text = self.source.text
        blocks = {(b.owner.lower(), b.name.lower()): b for b in outline.methods(text)}
        lines = {key: f"{block.start_line}-{block.end_line}" for key, block in blocks.items()}
        declared = [
            MethodInfo(d.owner, d.name, d.visibility, d.signature, lines.pop(key, ""))
            for d in outline.declarations(text)
            for key in [(d.owner.lower(), d.name.lower())]
        ]
        return declared + [
            MethodInfo(blocks[key].owner, blocks[key].name, "", f"METHOD {blocks[key].name}", span)
            for key, span in lines.items()
        ]


def draft_hint(source: Source) -> str:
    """A hint to look in the draft, for something that the active text lacks."""
    if source.version == "active" and source.has_draft:
        draft = spelled("objects.read.version", "inactive")
        return f"This is the active version. There is a draft too: read it with {draft}."
    return ""


def locate_methods(
    parts: Sequence[Source], methods: Sequence[str], local_class: str | None
) -> list[Excerpt]:
    """Find methods by name: in the global class first, else in exactly one local class."""
    finder = cache(outline.method_finder)
    return [_locate(finder, parts, method, local_class) for method in methods]


def _locate(
    finder: Callable[[str], Callable[[str, str | None], Block]],
    parts: Sequence[Source],
    method: str,
    local_class: str | None,
) -> Excerpt:
    found, misses = [], []
    for source in parts:
        try:
            block = finder(source.text)(method, local_class)
        except NoSuchUnit as miss:
            misses += [f"{source.part}: {miss.hint}"] if source.has_code else []
            continue
        found.append(Excerpt(source, block.start_line, block.end_line, block.owner, block.name))
        if source.part == MAIN:
            break
    if len(found) > 1:
        listed = ", ".join(f"{e.owner}=>{e.name} in {e.source.part}" for e in found)
        raise InvalidInput(
            f"The method name {method} is ambiguous: {listed}.", hint="Name its class."
        )
    if not found:
        misses += list(dict.fromkeys(filter(None, map(draft_hint, parts))))
        raise NoSuchUnit(f"{parts[0].ref} implements no method {method}.", hint="\n".join(misses))
    return found[0]
