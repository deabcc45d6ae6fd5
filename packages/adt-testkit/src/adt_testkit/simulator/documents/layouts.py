"""What follows `packageRef` in the document of each type."""

from attrs import evolve, frozen

from adt_testkit.simulator import object_types as types
from adt_testkit.simulator.documents.schema import Shape, Slot

DATA_ELEMENTS = "http://www.sap.com/adt/dictionary/dataelements"
LABELS = {"short": 10, "medium": 20, "long": 40, "heading": 55}


@frozen
class Layout:
    """`hidden` are values that the document does not show."""

    prefix: str
    namespace: str
    shape: Shape
    hidden: tuple[str, ...] = ()


def _layout(row: types.ObjectType, *content: Shape, hidden: tuple[str, ...] = ()) -> Layout:
    return Layout(row.root.partition(":")[0], row.namespace, Shape("", content), hidden)


def _value(name: str, key: str, default: str | int = "", size: int = 30) -> Shape:
    return Shape(name, Slot(key, default, size))


def _flag(name: str, key: str) -> Shape:
    return Shape(name, Slot(key, default=False))


def _named(name: str, key: str) -> Shape:
    return Shape(name, (), {"adtcore:name": Slot(key, "", 40)})


def _sizes(length: str = "length", decimals: str = "decimals") -> tuple[Shape, ...]:
    return _value(length, "length", 0, 6), _value(decimals, "decimals", 0, 6)


_FIXED_VALUE = Shape(
    "fixValue",
    (
        _value("position", "position", 0, 4),
        _value("low", "low", "", 10),
        _value("high", "high", "", 10),
        _value("text", "text", "", 60),
    ),
    each="fixed_values",
)
_DOMAIN = (
    Shape("typeInformation", (_value("datatype", "data_type"), *_sizes())),
    Shape(
        "outputInformation",
        (
            _value("length", "output_length", 0, 6),
            _value("style", "style", 0, 2),
            _value("conversionExit", "conversion_exit", "", 5),
            _flag("signExists", "sign_exists"),
            _flag("lowercase", "lowercase"),
            _flag("ampmFormat", "ampm_format"),
        ),
    ),
    Shape(
        "valueInformation",
        (
            _named("valueTableRef", "value_table"),
            _flag("appendExists", "append_exists"),
            Shape("fixValues", (_FIXED_VALUE,)),
        ),
    ),
)
_DATA_ELEMENT = (
    _value("typeKind", "type_kind", "domain"),
    _value("typeName", "type_name"),
    _value("dataType", "data_type"),
    *_sizes("dataTypeLength", "dataTypeDecimals"),
    *(
        shape
        for size, limit in LABELS.items()
        for shape in (
            _value(f"{size}FieldLabel", f"{size}_label", "", limit),
            _value(f"{size}FieldLength", f"{size}_length", limit, 2),
            _value(f"{size}FieldMaxLength", f"{size}_max_length", limit, 2),
        )
    ),
    _value("searchHelp", "search_help"),
    _value("searchHelpParameter", "search_help_parameter"),
    _value("setGetParameter", "set_get_parameter", "", 20),
    _value("defaultComponentName", "default_component_name"),
    _flag("deactivateInputHistory", "deactivate_input_history"),
    _flag("changeDocument", "change_document"),
    _flag("leftToRightDirection", "left_to_right"),
    _flag("deactivateBIDIFiltering", "deactivate_bidi_filtering"),
)
_EDITABLE = {"isVisible": "true", "isEditable": "true"}
_COMPONENTS = Shape(
    "components", (Shape("component", (), {"name": Slot("name")}, each="key_components"),)
)
_SECONDARY_KEY = Shape(
    "secondaryKey",
    (_COMPONENTS,),
    {"identifier": Slot("name"), "access": Slot("access", "nonUniqueSorted")},
    each="further_keys",
)
_TABLE_TYPE = (
    Shape(
        "rowType",
        (
            _value("typeKind", "type_kind", "predefinedAbapType"),
            _value("typeName", "type_name"),
            Shape("builtInType", (_value("dataType", "data_type", "CHAR"), *_sizes())),
            _value("rangeType", "range_type"),
        ),
    ),
    _value("initialRowCount", "initial_row_count", 0, 5),
    _value("accessType", "access_type", "standard"),
    Shape(
        "primaryKey",
        (
            _value("definition", "key_definition", "standard"),
            _value("kind", "key_kind", "nonUnique"),
            _COMPONENTS,
            _value("alias", "key_alias"),
        ),
        _EDITABLE,
    ),
    Shape(
        "secondaryKeys",
        (_value("allowed", "secondary_keys", "notSpecified"), _SECONDARY_KEY),
        _EDITABLE,
    ),
)
_MESSAGE: dict[str, Slot | str] = {
    "msgno": Slot("number", "", 3),
    "msgtext": Slot("text", "", 73),
    "selfexplainatory": Slot("self_explanatory", default=True),
    "documented": Slot("documented", default=False),
    "adtcore:name": "",
}
MESSAGE = Shape("messages", (), _MESSAGE, each="messages")
_SERVICE = Shape(
    "services",
    (
        Shape(
            "content",
            (_named("serviceDefinition", "service_definition"),),
            {"version": Slot("version", "0001", 4), "releaseState": "NOT_RELEASED"},
        ),
    ),
    {"name": Slot("service_name", "", 40)},
)
_BINDING = (
    _SERVICE,
    evolve(_SERVICE, each="further_services"),
    Shape(
        "binding",
        (_named("implementation", "implementation"),),
        {
            "type": Slot("binding_type", "ODATA"),
            "version": Slot("odata_version", "V4", 2),
            "category": Slot("category", "0", 1),
        },
    ),
)
_DOCUMENTATION = (
    Shape("refObject", (), {"adtcore:type": Slot("ref_type"), "adtcore:name": Slot("ref_name")}),
    Shape(
        "element",
        (
            _value("id", "id", "", 255),
            _value("text", "text", "", 2**30),
            Shape("parent"),
            Shape("shortText", (), {"text": Slot("short_text", "", 400)}),
        ),
        {"canHaveDocumentation": "true", "longTextObligation": "optional"},
        each="nodes",
    ),
)
_AUTHORIZATION_FIELD = (
    _value("fieldName", "field_name"),
    _value("rollName", "data_element"),
    _value("checkTable", "check_table"),
    _value("exitFB", "exit_function"),
    _value("domname", "domain"),
    _value("outputlen", "output_length", 0, 6),
    _value("convexit", "conversion_exit"),
    _value("orglvlinfo", "org_level", "Field is not defined as Organizational level."),
)
_LOCK_OBJECT = (
    _flag("allowRFC", "allow_rfc"),
    Shape("primaryTable", (_value("tableName", "table"), _value("lockMode", "mode", "E", 1))),
    Shape(
        "secondaryTables",
        (
            Shape(
                "secondaryTable",
                (_value("tableName", "table"), _value("lockMode", "mode", "E", 1)),
                each="secondary_tables",
            ),
        ),
    ),
    Shape(
        "lockParameters",
        (
            Shape(
                "lockParameter",
                (
                    _flag("parameterWanted", "wanted"),
                    _value("parameterName", "name"),
                    _value("tableName", "table"),
                    _value("fieldName", "field"),
                ),
                each="parameters",
            ),
        ),
    ),
    Shape(
        "lockModules", (Shape("lockModule", (), {"adtcore:name": Slot("name")}, each="modules"),)
    ),
)
_FILTER = Shape(
    "filterToken",
    (),
    {
        "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
        "xsi:type": "enho:Filter",
        "filterName": Slot("name"),
        "comparator": Slot("comparator", "="),
        "value": Slot("value"),
    },
)
_IMPLEMENTATION = Shape(
    "badiImplementation",
    (
        _named("enhancementSpot", "spot"),
        _named("badiDefinition", "badi"),
        _named("implementingClass", "implementing_class"),
        Shape("filterTree", (_FILTER,), each="filters"),
    ),
    {
        "name": Slot("name"),
        "shortText": Slot("text"),
        "example": Slot("example", default=False),
        "default": Slot("default", default=False),
        "active": Slot("active", default=True),
        "customizingLock": Slot("customizing_lock", "", 1),
    },
    each="implementations",
)


def _enhancement(tool: str, prefix: str, *content: Shape) -> tuple[Shape, Shape]:
    """`prefix` is that of its usages, which differs between the two kinds."""
    named = {"adtcore:type": Slot("ref_type"), "adtcore:name": Slot("ref_name")}
    declared = {"xmlns:enhcore": "http://www.sap.com/abapsource/enhancementscore"}
    usage = Shape(
        f"{prefix}referencedObject", (Shape(f"{prefix}objectReference", (), named),), declared
    )
    common = Shape("contentCommon", (Shape("usages", (usage,)),), {"toolType": tool})
    return common, Shape("contentSpecific", content)


_BADI = Shape("badiTechnology", (Shape("badiImplementations", (_IMPLEMENTATION,)),))
_HOOK = Shape("hookImplementation", (), {"id": "1", "full_name": Slot("option")})

LAYOUTS = {
    types.DOMAIN: _layout(types.DOMAIN, Shape("content", _DOMAIN)),
    types.DATA_ELEMENT: Layout(
        "dtel",
        DATA_ELEMENTS,
        Shape("", (Shape("dataElement", _DATA_ELEMENT, {"xmlns:dtel": DATA_ELEMENTS}),)),
    ),
    types.TABLE_TYPE: _layout(types.TABLE_TYPE, *_TABLE_TYPE),
    types.MESSAGE_CLASS: _layout(types.MESSAGE_CLASS, MESSAGE),
    types.BINDING: _layout(types.BINDING, *_BINDING),
    types.DOCUMENTATION: _layout(types.DOCUMENTATION, *_DOCUMENTATION),
    types.AUTHORIZATION_FIELD: _layout(
        types.AUTHORIZATION_FIELD, Shape("content", _AUTHORIZATION_FIELD)
    ),
    types.LOCK_OBJECT: _layout(
        types.LOCK_OBJECT, Shape("content", _LOCK_OBJECT), hidden=("was_updated",)
    ),
    types.BADI_IMPLEMENTATION: _layout(
        types.BADI_IMPLEMENTATION, *_enhancement("BADI_IMPL", "enhcore:", _BADI)
    ),
    types.PLUG_IN: _layout(
        types.PLUG_IN,
        *_enhancement("HOOK_IMPL", "", Shape("hookTechnology", (_HOOK,))),
        hidden=("source",),
    ),
    types.DATABASE_VIEW: _layout(types.DATABASE_VIEW),
    types.TRANSACTION: _layout(types.TRANSACTION),
}
