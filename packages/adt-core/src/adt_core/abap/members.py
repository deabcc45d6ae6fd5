"""Add, delete, move and redeclare the methods of a class or an interface.

Each function works on the global class of the source, or its only one, unless `local_class` or
a name of the form `class=>method` says otherwise. What is not in the source raises NoSuchUnit.
"""

from collections.abc import Sequence

from attrs import evolve

from adt_core.abap import _layout as layout
from adt_core.abap._classes import Class, find_class, find_member, sections
from adt_core.abap._declarations import Declaration, DeclaredMember, checked_name, parse_declaration
from adt_core.abap.edits import replace_method, require_closed
from adt_core.abap.outline import Block, Kind, NoSuchUnit, opened_kind, split_name
from adt_core.abap.statements import split
from adt_core.abap.text import to_lf
from adt_core.errors import InvalidInput

_VISIBILITIES = ("public", "protected", "private")
_STEP = "  "

_MAX_PLACES = 20
"""How often a method that is deleted may occur. The source is parsed anew after each removal."""


def class_name(declaration_or_name: str, local_class: str | None) -> str | None:
    """Return the class that a name of the form `class=>method` gives, or else `local_class`."""
    return _given(declaration_or_name, local_class)[2]


def needs_implementation(declaration_or_name: str, *, abstract: bool = False) -> bool:
    """Tell whether a class must implement the method, which it must unless that is abstract."""
    declaration = _given(declaration_or_name, None)[1]
    return not abstract and not (declaration and declaration.abstract)


def add_method(
    source: str,
    declaration_or_name: str,
    body: str | None = None,
    *,
    visibility: str = "public",
    abstract: bool = False,
    local_class: str | None = None,
) -> str:
    """Return the source with a new method at the end of its section and of the implementation.

    The method is given as a METHODS or CLASS-METHODS statement, or by its name. A bare name of
    the form `interface~method` is only implemented. `body` is read as by `replace_method`.
    """
    name, declaration, local_class = _given(declaration_or_name, local_class)
    owner = find_class(source, local_class)
    bodiless = owner.is_interface or not needs_implementation(
        declaration_or_name, abstract=abstract
    )
    if bodiless and body and body.strip():
        what = "of an interface" if owner.is_interface else "abstract"
        raise InvalidInput(f"Method {name} is {what}, so it cannot have a body.")
    if not bodiless:
        source = add_implementation(source, name, body, local_class=owner.name)
    if bodiless or declaration or "~" not in name:
        return add_declaration(
            source,
            declaration_or_name,
            visibility=visibility,
            abstract=abstract,
            local_class=owner.name,
        )
    return source


def add_declaration(
    source: str,
    declaration_or_name: str,
    *,
    visibility: str = "public",
    abstract: bool = False,
    local_class: str | None = None,
) -> str:
    """Return the source with the method declared, in a new section if that is missing."""
    name, declaration, local_class = _given(declaration_or_name, local_class)
    owner = find_class(source, local_class)
    definition = _definition(owner)
    for member in [*owner.declared, *(alias for alias, _ in owner.aliases)]:
        if member.name == name.upper():
            raise _exists(owner, name, member.statement.first_line)
    if declaration is None:
        if "~" in name:
            raise InvalidInput(
                f"{name} is declared by its interface, not by {owner.name}.",
                hint="To make it abstract, add ABSTRACT METHODS to the INTERFACES statement.",
            )
        keyword = "CLASS-METHODS" if name.upper() == "CLASS_CONSTRUCTOR" else "METHODS"
        declaration = parse_declaration(f"{_cased(source, definition, keyword)} {name}.")
    if abstract and not declaration.abstract:
        at = len(name) + declaration.rest.startswith("!")
        word = _cased(source, definition, "ABSTRACT")
        rest = f"{declaration.rest[:at]} {word}{declaration.rest[at:]}"
        declaration = evolve(declaration, rest=rest, abstract=True)
    if declaration.abstract and (owner.is_interface or declaration.keyword != "METHODS"):
        raise InvalidInput("Only an instance method of a class can be abstract.")
    return _declare(source, owner, declaration, _visibility(owner, visibility))


def add_implementation(
    source: str,
    declaration_or_name: str,
    body: str | None = None,
    *,
    local_class: str | None = None,
) -> str:
    """Return the source with the method implemented, after the last one of its class."""
    name, _, local_class = _given(declaration_or_name, local_class)
    owner = find_class(source, local_class)
    if owner.implementation is None:
        source = _with_implementation_part(source, owner)
        owner = find_class(source, owner.name)
    block = owner.implementation
    if block is None:
        raise NoSuchUnit(
            f"The implementation of {owner.name} is not in this source.",
            hint="An interface has none, and that of a local class may be in another include.",
        )
    require_closed(block)
    methods, names = owner.methods, owner.synonyms(name)
    for method in methods:
        if method.name.upper() in names:
            raise _exists(owner, name, method.start_line)

    indent, gap = layout.indent_at(source, block.start) + _STEP, ""
    if methods:
        require_closed(methods[-1])
        indent = layout.indent_at(source, methods[-1].start)
        gap = _gap_above(source, methods[-1].start) if len(methods) > 1 else "\n"
    opener, closer = _cased(source, block, "METHOD"), _cased(source, block, "ENDMETHOD")
    at = block.children[-1].end if block.children else block.body_start
    source = layout.insert_after(source, at, f"{gap}{indent}{opener} {name}.\n{indent}{closer}.")
    if not body or not body.strip():
        return source
    step = indent.removeprefix(layout.indent_at(source, block.start)) or _STEP
    return replace_method(source, name, _indented(body, indent, step), local_class=owner.name)


def replace_declaration(
    source: str, name: str, declaration: str, *, local_class: str | None = None
) -> str:
    """Return the source with a new declaration of one method.

    Its ABAP Doc stays unless the new text has its own. A member of a chain that changes between
    METHODS and CLASS-METHODS becomes a statement of its own after the chain.
    """
    owner, member = _declared(source, name, local_class)
    new = parse_declaration(declaration)
    if new.name.upper() != member.name:
        raise InvalidInput(
            f"The new text declares method {new.name}, not {member.name.lower()}.",
            hint="To rename a method, add the new one and delete the old one.",
        )
    if not member.chained or new.keyword == member.statement.keyword:
        return member.replaced(new)
    if not new.has_doc:
        old = member.declaration()
        new = evolve(new, above=new.above + layout.shifted(old.above, old.indent, new.indent))
    indent = layout.indent_at(source, member.chain[0].start)
    source = layout.insert_after(source, member.chain[-1].end, new.text(indent))
    members = find_class(source, owner.name).declared
    return next(m for m in members if m.statement.start == member.statement.start).removed()


def declaration_lines(source: str, name: str, *, local_class: str | None = None) -> range:
    """Return the lines of a method's METHODS statement, counted from 0."""
    statement = _declared(source, name, local_class)[1].statement
    return range(statement.first_line - 1, statement.last_line)


def change_visibility(
    source: str, name: str, visibility: str, *, local_class: str | None = None
) -> str:
    """Return the source with a declaration, and its ABAP Doc, at the end of another section."""
    owner, member = _declared(source, name, local_class)
    visibility = _visibility(owner, visibility)
    if visibility == member.visibility:
        return source
    source = member.removed()
    return _declare(source, find_class(source, owner.name), member.declaration(), visibility)


def delete_method(source: str, name: str, *, local_class: str | None = None) -> str:
    """Return the source without a method's declaration, ABAP Doc, aliases and implementation.

    The source need not hold all of them.
    """
    owner, found = find_member(source, name, local_class, declared=False)
    names = owner.synonyms(found)
    while True:
        methods = owner.methods
        members = [*owner.declared, *(alias for alias, _ in owner.aliases)]
        places = sum(m.name.upper() in names for m in methods) + sum(
            m.name in names for m in members
        )
        if places > _MAX_PLACES:
            raise InvalidInput(
                f"{owner.name} has {name} in {places} places; the limit is {_MAX_PLACES}.",
                hint="Replace the source as a whole.",
            )
        if method := next((m for m in methods if m.name.upper() in names), None):
            require_closed(method)
            first, last = method is methods[0], method is methods[-1]
            source = layout.cut(source, method.start, method.end, first=first, last=last)
        elif member := next((m for m in members if m.name in names), None):
            _definition(owner)
            source = member.removed()
        else:
            return source
        owner = find_class(source, owner.name)


def _given(text: str, local_class: str | None) -> tuple[str, Declaration | None, str | None]:
    """Return the method's name, its declaration unless the text is a bare name, and its class."""
    bare = to_lf(text).strip()
    if len(bare.split()) > 1 or ":" in bare:
        declaration = parse_declaration(text)
        return declaration.name, declaration, local_class
    owner, name = split_name(bare, local_class)
    return checked_name(bare[-len(name) :]), None, owner or None


def _exists(owner: Class, name: str, line: int) -> InvalidInput:
    return InvalidInput(
        f"{owner.name} already has {name}, in line {line}.",
        hint="Change its body or its declaration instead, or choose another name.",
    )


def _definition(owner: Class) -> Block:
    if owner.definition is None:
        raise NoSuchUnit(
            f"The definition of {owner.name} is not in this source.",
            hint="That of a local class may be in another include.",
        )
    require_closed(owner.definition)
    for member in owner.members:
        end = member.chain[-1]
        if end.terminator != "." or end.end > owner.definition.body_end:
            raise InvalidInput(
                f"The statement in line {end.first_line} has an unclosed literal or no period.",
                hint="Repair that first, by replacing its text.",
            )
    return owner.definition


def _declared(source: str, name: str, local_class: str | None) -> tuple[Class, DeclaredMember]:
    owner, found = find_member(source, name, local_class, declared=True)
    _definition(owner)
    return owner, next(member for member in owner.declared if member.name == found)


def _visibility(owner: Class, given: str) -> str:
    visibility = given.strip().lower()
    if visibility not in _VISIBILITIES:
        raise InvalidInput(f"The visibility must be public, protected or private, not {given!r}.")
    if owner.is_interface and visibility != "public":
        raise InvalidInput(f"{owner.name} is an interface, so all its methods are public.")
    return visibility


def _cased(source: str, block: Block, keyword: str) -> str:
    """Write a keyword in the letter case of the block's first one."""
    return keyword.lower() if source[block.start].islower() else keyword


def _gap_above(source: str, at: int) -> str:
    return "\n" * layout.blank_lines_before(source, layout.doc_start(source, at)).count("\n")


def _declare(source: str, owner: Class, declaration: Declaration, visibility: str) -> str:
    """Append to a section. There, all types that the declaration may use are known."""
    definition = _definition(owner)
    parts = sections(definition)
    outer = layout.indent_at(source, definition.start)
    section_indent = layout.indent_at(source, parts[0].start) if parts else outer + _STEP
    own = [member for member in owner.members if member.visibility == visibility]
    if model := _model(own) or _model(owner.members):
        indent = layout.indent_at(source, model.chain[0].start)
    elif owner.is_interface:
        indent = outer + _STEP
    else:
        indent = section_indent + (section_indent.removeprefix(outer) or _STEP)
    text = declaration.text(indent)
    if own and model:
        text = _gap_above(source, model.chain[0].start) + text

    rank = _VISIBILITIES.index(visibility)
    earlier = [part for part in parts if _VISIBILITIES.index(part.name) <= rank]
    if owner.is_interface:
        at = max(s.end for s in split(source[: definition.body_end]))
    elif section := next((part for part in parts if part.name == visibility), None):
        at = section.end
    else:
        at = earlier[-1].end if earlier else definition.body_start
        header = _cased(source, definition, f"{visibility.upper()} SECTION")
        text = f"{section_indent}{header}.\n{text}"
    return layout.insert_after(source, at, text)


def _model(members: Sequence[DeclaredMember]) -> DeclaredMember | None:
    """Return the last member that starts a line, whose layout a new one follows."""
    starting = (m for m in reversed(members) if layout.starts_line(m.source, m.chain[0].start))
    return next(starting, None)


def _with_implementation_part(source: str, owner: Class) -> str:
    """Give a class that had nothing to implement its implementation part."""
    definition = _definition(owner)
    elsewhere = any(m.statement.keyword == "INTERFACES" for m in owner.members) or any(
        "ABSTRACT" not in member.statement.words[2:3] for member in owner.declared
    )
    if owner.is_interface or elsewhere:
        return source
    indent = layout.indent_at(source, definition.start)
    opener, word, closer = _cased(source, definition, "CLASS IMPLEMENTATION ENDCLASS").split()
    part = f"\n{indent}{opener} {owner.name} {word}.\n{indent}{closer}."
    return layout.insert_after(source, definition.end, part)


def _indented(body: str, indent: str, step: str) -> str:
    """Move a body, or a whole block, to the depth of a method. SQL stays as it is."""
    body = to_lf(body)
    statements = split(body)
    if not statements or any(statement.native for statement in statements):
        return body
    whole = opened_kind(statements[0]) is Kind.METHOD
    old = layout.indent_at(body, statements[0].start)
    return layout.shifted(body, old, indent if whole else indent + step)
