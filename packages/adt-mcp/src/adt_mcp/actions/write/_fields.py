"""The parameters for what is not source: fields, attributes and text elements."""

from typing import Any

import attrs

from adt_core.objects.types import ObjectType
from adt_mcp.declare import arg, arguments, parameters_of


@arguments
class FixedValue:
    """One value of a domain, or a range of them."""

    low: str = arg("", default="", more="The value, or the start of a range.")
    high: str | None = arg("", default=None, more="The end of a range.")
    description: str | None = arg("", default=None, more="Its short text.")


@arguments
class Message:
    """One message of a message class."""

    number: str = arg("", more="000 to 999.")
    short_text: str | None = arg("", default=None, more="Up to 73 characters.")
    long_text: str | None = arg("Not writable.", default=None)
    delete: bool | None = arg("", default=None, more="Remove this message.")


@arguments
class SecondaryTable:
    """A further table of a lock object."""

    table_name: str = arg("", more="It needs a foreign key to another of the tables.")
    lock_mode: str | None = arg("", default=None, more="E (the default), S, X or none.")


@arguments
class KeyField:
    """A parameter of a lock object."""

    field_name: str = arg("", more="A key field.")
    table_name: str | None = arg("", default=None, more="Default: the primary table.")
    parameter_name: str | None = arg("", default=None, more="Default: the field's name.")
    parameter_wanted: bool | None = arg("", default=None, more="false locks all its values.")


@arguments
class Implementation:
    """One BAdI implementation. What is left out of an existing one stays, as do its filters."""

    name: str = arg("", more="Of the implementation.")
    badi_definition: str | None = arg("", default=None, more="Needed for a new one.")
    implementing_class: str | None = arg("", default=None, more="Needed for a new one.")
    short_text: str | None = arg("", default=None, more="Its description.")
    active: bool | None = arg("", default=None, more="A new one is, unless false.")
    default: bool | None = arg("", default=None, more="It runs only if no other does.")
    delete: bool | None = arg("", default=None, more="Remove this implementation.")


def _field(more: str, doc: str = "") -> Any:
    return arg(doc, default=None, more=more)


def _hidden(more: str) -> Any:
    return arg("", default=None, more=more, hidden=True)


@arguments
class DocumentFields:
    """The fields of all such types. One that is left out keeps its value."""

    data_type: str | None = _field("CHAR, NUMC, DEC, INT4, DATS, STRING and so on.", "DOMA, DTEL.")
    length: int | None = _field("DOMA, DTEL, TTYP. Types such as DATS and INT4 need none.")
    decimals: int | None = _field("DOMA, DTEL, TTYP.")
    output_length: int | None = _field("DOMA. Follows the length if left out.")
    conversion_exit: str | None = _field("DOMA, such as ALPHA.")
    sign_exists: bool | None = _field("DOMA.")
    lowercase: bool | None = _field("DOMA.")
    fixed_values: list[FixedValue] | None = _field("DOMA.", "Replaces all.")
    value_table: str | None = _field("DOMA.")
    type_kind: str | None = _field("DTEL: domain or predefinedAbapType. Inferred if left out.")
    type_name: str | None = _field("Or the type that a reference points to.", "DTEL's domain.")
    domain_name: str | None = _field("DTEL: the same as typeName with typeKind domain.")
    short_label: str | None = _field("DTEL, up to 10 characters.")
    medium_label: str | None = _field("DTEL, up to 20 characters.")
    long_label: str | None = _field("DTEL, up to 40 characters.")
    heading_label: str | None = _field("DTEL, up to 55 characters.")
    search_help: str | None = _field("DTEL.")
    search_help_parameter: str | None = _field("DTEL.")
    set_get_parameter: str | None = _field("DTEL.")
    default_component_name: str | None = _field("DTEL.")
    change_document: bool | None = _field("DTEL.")
    row_type: str | None = _field("A built-in type or the name of a dictionary type.", "TTYP.")
    row_type_kind: str | None = _field("TTYP: builtin, structure, or one that SAPRead prints.")
    access_type: str | None = _field("TTYP: standard, sorted or hashed.")
    key_kind: str | None = _field("TTYP: unique or nonUnique.")
    key_components: list[str] | None = _field("TTYP: the fields of the primary key.")
    messages: list[Message] | None = _field("shortText has up to 73 characters.", "By number.")
    service_definition: str | None = _field("Needed to create one.", "SRVB.")
    binding_type: str | None = _field("SRVB: ODATA, or in full such as `OData V4 - UI`.")
    odata_version: str | None = _field("SRVB; V2 if left out.", "V2, V4.")
    category: str | None = _field("SRVB; 0 if left out.", "0 UI, 1 Web API.")
    version: str | None = _field("SRVB: the service's version, 0001 if left out.")
    ref_object_type: str | None = _field("Such as DDLS or BDEF.", "What an SKTD documents.")
    ref_object_name: str | None = arg("", default=None, hidden=True, more="SKTD: its own name.")
    ref_object_description: str | None = arg(
        "", default=None, hidden=True, more="SKTD: the description of what it documents."
    )
    primary_table: str | None = _field("Its key fields become the parameters.", "ENQU.")
    lock_mode: str | None = _hidden("ENQU: E (write, the default), S (read) or X (exclusive).")
    allow_rfc: bool | None = arg(
        "", default=None, name="allowRFC", hidden=True, more="ENQU: its modules are remote."
    )
    secondary_tables: list[SecondaryTable] | None = _hidden("ENQU. Replaces all.")
    lock_parameters: list[KeyField] | None = _hidden("ENQU. Replaces all.")
    enhancement_spot: str | None = _hidden("ENHO: the spot whose BAdIs it implements.")
    badi_implementations: list[Implementation] | None = _hidden("ENHO. Merged by name.")
    clear: list[str] | None = _field("A blank value counts as left out.", "Fields to empty.")

    @property
    def fields(self) -> dict[str, object]:
        """The fields that were given, under their published names."""
        given = _given(self, DocumentFields)
        # No length is 0, but models fill unused numbers with it.
        return {k: v for k, v in given.items() if v != 0 or k not in {"length", "outputLength"}}


@arguments
class Attributes:
    """The fields of objects that have source. One that is left out keeps its value."""

    processing_type: str | None = _field(
        "Or normal. Parameters need byValue.", "FUNC: rfc, update."
    )
    update_task_kind: str | None = _hidden(
        "Of an update module: startImmediate (the default), immediateStartNoRestart, startDelayed."
    )
    fix_point_arithmetic: bool | None = _hidden("PROG, FUGR. A new one has it, unless false.")
    enhancement_option: str | None = _hidden(
        "ENHO: the place of a new source code plug-in, from SAPRead type=ENHANCEMENT_OPTIONS."
    )

    def attributes_for(self, row: ObjectType) -> dict[str, object]:
        """The given ones. Only a module gets `processingType`: models fill in unused ones too."""
        given = _given(self, Attributes)
        return {k: v for k, v in given.items() if row.has_signature or k != "processingType"}


@arguments
class TextLines:
    """Text elements, each kind as lines of `KEY=text`."""

    selection_texts: str | None = _hidden("PROG, FUGR: lines such as P_BUKRS=Company code.")
    text_symbols: str | None = _hidden("PROG, FUGR, CLAS: lines such as 001=Open orders.")
    headings: str | None = _hidden("PROG, FUGR: lines such as listHeader=Open orders.")

    @property
    def text_elements(self) -> dict[str, str]:
        return {
            "symbols": self.text_symbols or "",
            "selections": self.selection_texts or "",
            "headings": self.headings or "",
        }


def _given(holder: object, cls: type) -> dict[str, object]:
    values = {p.name: getattr(holder, p.attribute) for p in parameters_of(cls)}
    return {name: _plain(value) for name, value in values.items() if value is not None}


def _plain(value: object) -> object:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return _given(value, type(value)) if attrs.has(type(value)) else value
