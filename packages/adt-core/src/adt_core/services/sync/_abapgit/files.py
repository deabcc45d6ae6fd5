"""Reading and writing the files of one object, whatever its type."""

from collections.abc import Mapping, Sequence

from attrs import evolve

from adt_core.objects import types
from adt_core.objects.refs import ObjectRef
from adt_core.objects.types import MAIN, ObjectType
from adt_core.ops import documents
from adt_core.ops.content import fields_part
from adt_core.ops.documents.fields import Values
from adt_core.ops.documents.properties import PropertiesCodec
from adt_core.services.sync._abapgit import (
    attributes,
    dictionary,
    functions,
    markup,
    number_ranges,
    plug_ins,
    programs,
    services,
    tables,
)
from adt_core.services.sync._abapgit.attributes import Attributes
from adt_core.services.sync._abapgit.format import (
    DEFINITION,
    Format,
    Subject,
    Texts,
    dump,
    load,
)
from adt_core.services.sync._abapgit.markup import FileNode, Spec

_TABLE = tables.TableFormat(
    template={}, unseen="indexes, documentation, a table's authorization group and load unit"
)
FORMATS: Mapping[ObjectType, Format] = {
    types.PROGRAM: programs.PROGRAM,
    types.INCLUDE: programs.INCLUDE,
    types.CLASS: programs.CLASS,
    types.INTERFACE: programs.INTERFACE,
    types.FUNCTION_GROUP: programs.FUNCTION_GROUP,
    types.GROUP_INCLUDE: programs.GROUP_INCLUDE,
    types.FUNCTION: functions.FUNCTION,
    types.TABLE: _TABLE,
    types.STRUCTURE: _TABLE,
    types.DOMAIN: dictionary.DOMAIN,
    types.DATA_ELEMENT: dictionary.DATA_ELEMENT,
    types.TABLE_TYPE: dictionary.TABLE_TYPE,
    types.LOCK_OBJECT: dictionary.LOCK_OBJECT,
    types.MESSAGE_CLASS: dictionary.MESSAGE_CLASS,
    types.DATA_DEFINITION: services.DATA_DEFINITION,
    types.ACCESS_CONTROL: services.ACCESS_CONTROL,
    types.METADATA_EXTENSION: services.METADATA_EXTENSION,
    types.BEHAVIOR_DEFINITION: services.BEHAVIOR_DEFINITION,
    types.SERVICE_DEFINITION: services.SERVICE_DEFINITION,
    types.SERVICE_BINDING: services.SERVICE_BINDING,
    types.TRANSFORMATION: services.TRANSFORMATION,
    types.ENHANCEMENT: services.BADI_IMPLEMENTATION,
    types.PLUG_IN: plug_ins.PLUG_IN,
    types.DOCUMENTATION: services.DOCUMENTATION,
    types.object_type("NROB"): number_ranges.NUMBER_RANGE,
}
# What SAP works out by itself, so that nothing is lost where it is not sent.
_DERIVED = frozenset(
    "ACTFLAG ADMINFIELD CLIDEP CLSDEFINT COMPTYPE DATATYPE DOMNAME FUNCNAME IMPL_SHORTTEXT_ID"  # noqa: SIM905
    " INCLUDES INTLEN INTTYPE LANGDEP LENG LENGTH LINKS MASK OUTPUTLEN PARENTNAME REFTYPE"
    " RESERVEDOM RESPONSIBLE ROWKIND ROWTYPEPOS SHLPORIGIN SOURCE_TYPE VALEXI WITH_UNIT_TESTS"
    " DD03P/DDTEXT DD03P/FIELDNAME DD03P/PRECFIELD SOTR_USE UNAME UDATE UTIME BINDING_CREATED"
    " RELEASE_SUPPORTED".split()
)


def can_stand_alone(ref: ObjectRef) -> bool:
    """Whether the XML is the whole object, so that it needs no source file."""
    return FORMATS[ref.type].parts(ref) in {(MAIN,), (DEFINITION,)}


def read(ref: ObjectRef, files: Sequence[str | None]) -> dict[str, str]:
    """The text of each part that the object's files hold. None stands for a missing file."""
    if files[0] is None:
        return {}
    return FORMATS[ref.type].read(ref, [markup.parse(t) if t else FileNode() for t in files])


def view(ref: ObjectRef, texts: Texts) -> dict[str, str]:
    """What of these texts the XML holds, as it would be read from there."""
    own = FORMATS[ref.type]
    read = own.read(ref, [markup.node_of(spec) for spec in own.write(Subject(ref), texts)])
    return {part: read[part] for part in texts}


def attributes_of(ref: ObjectRef, files: Sequence[str | None]) -> dict[str, str]:
    """The attributes in the files. There are none if their file is missing."""
    text = files[FORMATS[ref.type].attributes_in] if files else None
    return attributes.in_file(ref, markup.parse(text)) if text else {}


def _contents(subject: Subject, texts: Texts, values: Attributes) -> list[Spec]:
    own = FORMATS[subject.ref.type]
    specs = list(own.write(subject, texts))
    specs[own.attributes_in] = attributes.put(specs[own.attributes_in], values)
    return specs


def written(
    subject: Subject,
    files: Sequence[str | None],
    texts: Texts,
    sources: Texts,
    values: Attributes,
) -> list[str]:
    """The files with these parts and attributes changed, given the object's new sources."""
    ref, own = subject.ref, FORMATS[subject.ref.type]
    old, kept = read(ref, files), attributes_of(ref, files)
    before = _contents(subject, old, kept) if old else [None] * len(files)
    after = _contents(evolve(subject, sources=sources), {**old, **texts}, {**kept, **values})
    return [
        markup.patched(text, was, now) if text else markup.document(now, _serializer(ref, name))
        for name, text, was, now in zip(own.files(ref), files, before, after, strict=True)
    ]


def _serializer(ref: ObjectRef, file: str) -> str:
    """It is named only in the object's main file."""
    return ref.type.directory_type if file.count(".") == 2 else ""


def without(subject: Subject, files: Sequence[str | None]) -> list[str | None]:
    """The files once the object is gone. Only a function group's stays, for its other members."""
    ref, own = subject.ref, FORMATS[subject.ref.type]
    before = own.write(subject, read(ref, files))
    return [
        markup.patched(text, was, None) if text and ref.group and _serializer(ref, name) else None
        for name, text, was in zip(own.files(ref), files, before, strict=True)
    ]


def to_send(ref: ObjectRef, part: str, text: str, stored: str, iso_language: str = "") -> str:
    """The part as SAP takes it: what it has `stored`, with the values that the file has changed."""
    if part != fields_part(ref):
        return FORMATS[ref.type].to_send(text, stored, iso_language)
    codec = documents.CODECS.get(ref.type, PropertiesCodec)(ref)
    values = load(stored) or codec.blank()
    seen = load(view(ref, {part: stored})[part]) if stored else {}
    for name, value in load(text).items():
        if value == seen.get(name):
            continue
        if isinstance(value, list):
            values[name] = [_entry(ref, each, values[name]) for each in value]
        else:
            values[name] = value and codec.fields[name].check(name, value)
    return dump(values)


def _entry(ref: ObjectRef, entry: object, stored: Sequence[Values]) -> object:
    """An entry of a list keeps the values that the file lacks. Its first value is its key."""
    if not isinstance(entry, dict):
        return entry
    key = next(iter(entry))
    old = next((each for each in stored if each[key] == entry[key]), None)
    return old | entry if old else entry | FORMATS[ref.type].entry_defaults


def not_in_xml(ref: ObjectRef, part: str, stored: str) -> list[str]:
    """What SAP's text of a part has that the XML cannot hold."""
    if part != fields_part(ref):
        return FORMATS[ref.type].unexpressed(ref, stored)
    again = load(to_send(ref, part, view(ref, {part: stored})[part], ""))
    lost = []
    for name, value in load(stored).items():
        if isinstance(value, list) and len(value) == len(again[name]):
            pairs = (p for p in zip(value, again[name], strict=True) if isinstance(p[0], dict))
            lost += [key for one, other in pairs for key in one if one[key] != other.get(key)]
        elif value != again[name] and value:
            lost.append(name)
    return list(dict.fromkeys(lost))


def not_in_adt(subject: Subject, files: Sequence[str | None], given: Attributes) -> list[str]:
    """The elements that are not sent to SAP, as `SECTION` or `SECTION/FIELD`, except `given`."""
    ref, lost = subject.ref, []
    for text, spec in zip(files, _contents(subject, read(ref, files), given), strict=True):
        file, sent = markup.parse(text) if text else FileNode(), markup.node_of(spec)
        known, sections = set(sent.leaves()), {child.tag for child in sent.children}
        if ref.group and sections & {"FUNCTIONS", "INCLUDES"}:  # The rest is of other objects.
            rows = [r for r in file.at("FUNCTIONS").children if r.name("FUNCNAME") == ref.name]
            file = FileNode(children=[FileNode("FUNCTIONS", children=rows)])
        for path, value in file.leaves():
            steps = path.split("/")
            is_derived = not _DERIVED.isdisjoint([*steps, "/".join(steps[-2:])])
            is_of_member = steps[0] == "FUNCTIONS" and not ref.group
            if (path, value) not in known and not (is_derived or is_of_member):
                lost.append(f"{steps[0]}/{steps[-1]}" if steps[0] in sections else steps[0])
    return list(dict.fromkeys(lost))
