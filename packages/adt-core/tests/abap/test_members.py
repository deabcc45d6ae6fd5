import pytest
from hypothesis import given
from hypothesis import strategies as st

from adt_core.abap.members import (
    add_declaration,
    add_implementation,
    add_method,
    change_visibility,
    delete_method,
    needs_implementation,
    replace_declaration,
)
from adt_core.abap.outline import NoSuchUnit, declarations, methods, outline
from adt_core.abap.statements import split
from adt_core.errors import InvalidInput

DEFINITION = """CLASS zcl DEFINITION PUBLIC.
  PUBLIC SECTION.
    INTERFACES zif.
    ALIASES go FOR zif~run.
    "! About one
    METHODS one
      IMPORTING x TYPE i. " note
  PRIVATE SECTION.
    METHODS: a,
      "! About b
      b IMPORTING x TYPE i, " of b
      c.
ENDCLASS.
"""
NAMES = ["zif~run", "one", "a", "b", "c"]
BLOCKS = [f"  METHOD {name}.\n  ENDMETHOD.\n" for name in NAMES]
IMPLEMENTATION = "CLASS zcl IMPLEMENTATION.\n" + "\n".join(BLOCKS) + "ENDCLASS.\n"
SOURCE = DEFINITION + IMPLEMENTATION
ONE = '    "! About one\n    METHODS one\n      IMPORTING x TYPE i. " note\n'
B = '      "! About b\n      b IMPORTING x TYPE i, " of b\n'


def implemented(source, block):
    return source.removesuffix("ENDCLASS.\n") + f"\n{block}\nENDCLASS.\n"


def test_adds_at_the_end_with_the_indentation_of_the_source():
    declaration = '"! New\r\nCLASS-METHODS new\r\n  IMPORTING y TYPE i'
    result = add_method(SOURCE, declaration, "IF y = 1.\n* c\n  x( ).\nENDIF.")
    declared = SOURCE.replace(
        ONE, f'{ONE}    "! New\n    CLASS-METHODS new\n      IMPORTING y TYPE i.\n'
    )
    block = "  METHOD new.\n    IF y = 1.\n* c\n      x( ).\n    ENDIF.\n  ENDMETHOD."
    assert result == implemented(declared, block)


def test_adds_a_missing_section_in_order_and_an_abstract_method():
    section = "  PROTECTED SECTION.\n    METHODS new ABSTRACT IMPORTING y TYPE i.\n"
    result = add_method(
        SOURCE, "METHODS: new IMPORTING y TYPE i.", visibility="Protected", abstract=True
    )
    assert result == SOURCE.replace(ONE, ONE + section)


def test_an_interface_method_is_only_implemented():
    result = add_method(SOURCE, "zif~stop", "METHOD zif~stop.\n  x.\nENDMETHOD.")
    assert result == implemented(SOURCE, "  METHOD zif~stop.\n    x.\n  ENDMETHOD.")


def test_an_empty_class_gets_what_it_lacks():
    assert add_method("class l definition.\nendclass.", "l=>class_constructor") == (
        "class l definition.\n  public section.\n    class-methods class_constructor.\nendclass.\n"
        "\nclass l implementation.\n  method class_constructor.\n  endmethod.\nendclass."
    )


def test_an_interface():
    source = "INTERFACE zif PUBLIC.\nENDINTERFACE."
    assert add_method(source, "m") == source.replace("\n", "\n  METHODS m.\n")
    with pytest.raises(InvalidInput, match="cannot have a body"):
        add_method(source, "m", "x.")
    with pytest.raises(InvalidInput, match="all its methods are public"):
        add_method(source, "m", visibility="private")


def test_the_halves_of_a_class_in_two_includes():
    halves = add_declaration(DEFINITION, "new") + add_implementation(IMPLEMENTATION, "new", "x.")
    assert halves == add_method(SOURCE, "new", "x.")
    for name in NAMES:
        halves = delete_method(DEFINITION, name) + delete_method(IMPLEMENTATION, name)
        assert halves == delete_method(SOURCE, name)
    for half in (DEFINITION, IMPLEMENTATION):
        with pytest.raises(NoSuchUnit, match="is not in this source"):
            add_method(half, "new")
    assert needs_implementation("new")
    assert not needs_implementation("METHODS new ABSTRACT.")


def test_several_classes():
    first, second = (SOURCE.replace(" PUBLIC.", ".").replace("zcl", name) for name in "pq")
    assert add_method(first + second, "n", local_class="Q") == first + add_method(second, "n")
    assert add_method(first + SOURCE, "n") == first + add_method(SOURCE, "n")
    assert delete_method(first + second, "p=>b") == delete_method(first, "b") + second
    with pytest.raises(InvalidInput, match="several classes: p, q"):
        add_method(first + second, "n")
    with pytest.raises(InvalidInput, match="ambiguous: p=>b, q=>b"):
        delete_method(first + second, "b")


@pytest.mark.parametrize(
    ("given_text", "options", "message"),
    [
        ("ONE", {}, "already has ONE"),
        ("b", {"abstract": True}, "already has b, in line 11"),
        ("go", {}, "already has go"),
        ("zif~run", {}, "already has"),
        ("a-b", {}, "not the name"),
        ("x" * 31, {}, "longer than 30"),
        ("new IMPORTING x TYPE i", {}, "starts with METHODS"),
        ("METHODS: x, y.", {}, "more than one"),
        ("METHODS x. ENDCLASS.", {}, "more than one"),
        ("METHODS x IMPORTING y TYPE c DEFAULT 'a.", {}, "unclosed literal"),
        ("CLASS-METHODS x.", {"abstract": True}, "Only an instance method"),
        ("METHODS x ABSTRACT.", {"body": "y."}, "cannot have a body"),
        ("x", {"body": "ENDMETHOD. METHOD y."}, "has ENDMETHOD"),
        ("x", {"visibility": "friend"}, "must be public"),
        ("x", {"local_class": "other"}, "no class or interface other"),
    ],
)
def test_refused_additions(given_text, options, message):
    with pytest.raises(InvalidInput, match=message):
        add_method(SOURCE, given_text, **options)


def test_a_broken_class_is_not_edited():
    with pytest.raises(InvalidInput, match="no period"):
        add_method(SOURCE.replace("      c.", "      c"), "new")
    with pytest.raises(InvalidInput, match="no complete ENDMETHOD"):
        delete_method(SOURCE.replace("one.\n  ENDMETHOD.", "one."), "one")


@pytest.mark.parametrize(
    ("name", "block", "old", "new"),
    [
        ("One", 1, ONE, ""),
        ("a", 2, "METHODS: a,", "METHODS:"),
        ("b", 3, B, ""),
        ("c", 4, 'i, " of b\n      c.', 'i. " of b'),
        *((name, 0, "    ALIASES go FOR zif~run.\n", "") for name in ["zif~run", "run", "go"]),
    ],
)
def test_deletes(name, block, old, new):
    kept = IMPLEMENTATION.replace(
        "\n".join(BLOCKS), "\n".join(BLOCKS[:block] + BLOCKS[block + 1 :])
    )
    assert delete_method(SOURCE, name) == DEFINITION.replace(old, new) + kept


@pytest.mark.parametrize(
    ("name", "text", "old", "new"),
    [
        ("one", "METHODS one.", "one\n      IMPORTING x TYPE i.", "one."),
        ("one", '"! New\nCLASS-METHODS one. " n', ONE, '    "! New\n    CLASS-METHODS one. " n\n'),
        ("b", "METHODS b\n  RAISING cx", "b IMPORTING x TYPE i,", "b\n        RAISING cx,"),
        ("b", '"! New\nMETHODS b.', B, '      "! New\n      b, " of b\n'),
        ("a", '"! New\nMETHODS a.', "METHODS: a,", 'METHODS:\n      "! New\n      a,'),
        (
            "b",
            "CLASS-METHODS b.",
            f"{B}      c.\n",
            '      c.\n    "! About b\n    CLASS-METHODS b.\n',
        ),
    ],
)
def test_replaces_a_declaration(name, text, old, new):
    assert replace_declaration(SOURCE, name, text) == SOURCE.replace(old, new)


def test_refused_declarations():
    with pytest.raises(InvalidInput, match="declares method two, not one"):
        replace_declaration(SOURCE, "one", "METHODS two.")
    with pytest.raises(NoSuchUnit, match="no declaration of method zif~run"):
        replace_declaration(SOURCE, "zif~run", "METHODS run.")


def test_changes_visibility():
    assert change_visibility(SOURCE, "one", "PUBLIC") == SOURCE
    moved = SOURCE.replace(ONE, "").replace("      c.\n", f"      c.\n{ONE}")
    assert change_visibility(SOURCE, "one", "private") == moved
    alone = '    "! About b\n    METHODS b IMPORTING x TYPE i. " of b\n'
    assert change_visibility(SOURCE, "b", "public") == SOURCE.replace(B, "").replace(
        ONE, ONE + alone
    )


GAPS = [" ", "\n", "\n\n  ", '\n  "! doc, x.\n  ', ' " c.\n\t', "\n* METHODS z.\n", " ##NEEDED\n"]


def layouts(gaps=GAPS):
    """The same class, with any gap wherever `_` stands."""
    template = (
        "CLASS k DEFINITION._PUBLIC SECTION._METHODS:_a,_b_IMPORTING x TYPE i,_c._METHODS_d._"
        "PRIVATE SECTION._CLASS-METHODS:_e._DATA f._ENDCLASS._CLASS k IMPLEMENTATION._"
        + "".join(f"METHOD {name}._ENDMETHOD._" for name in "abcde")
        + "ENDCLASS."
    )
    parts = template.split("_")
    return st.binary(min_size=len(parts), max_size=len(parts)).map(
        lambda picks: "".join(p + gaps[n % len(gaps)] for p, n in zip(parts, picks, strict=True))
    )


def code(source, without=""):
    assert all(block.closed for block in [*outline(source), *methods(source)])
    assert all(statement.terminator for statement in split(source))
    return [s.words for s in split(source) if s.words[1:2] != [without.upper()]]


@given(
    layouts(GAPS[1:]),
    st.sampled_from(["new", '"! Doc\nMETHODS new\n IMPORTING x TYPE i. " c', "zif~new"]),
    st.sampled_from([None, "x.\n* c", '" c\nMETHOD new. x. ENDMETHOD.']),
    st.sampled_from(["public", "private"]),
)
def test_add_then_delete_is_the_identity(source, declaration, body, visibility):
    added = add_method(source, declaration, body, visibility=visibility)
    assert len(methods(added)) == 6
    assert delete_method(added, "new") == source


@given(layouts(), st.sampled_from("abcde"))
def test_delete_leaves_all_other_code(source, name):
    expected = code(source, name)
    expected.remove(["ENDMETHOD"])
    result = delete_method(source, name)
    assert sorted(code(result)) == sorted(expected)


@given(
    layouts(),
    st.sampled_from("abcde"),
    st.sampled_from(["", '"! new\n', "* new\n"]),
    st.sampled_from(["METHODS", "CLASS-METHODS", "METHODS:"]),
    st.sampled_from(["", ".", '. " new', ' " new']),
)
def test_a_new_declaration_leaves_all_other_code(source, name, above, keyword, end):
    result = replace_declaration(source, name, f"{above}{keyword} {name}\n RAISING cx{end}")
    assert code(result, name) == code(source, name)
    assert [keyword.rstrip(":"), name.upper(), "RAISING", "CX"] in code(result)
    assert result.count("new") == (above + end).count("new")


@given(layouts(), st.sampled_from("abcde"), st.sampled_from(["public", "protected", "private"]))
def test_a_move_changes_one_visibility(source, name, visibility):
    def facts(text):
        return {d.name: (d.visibility, d.signature.split()) for d in declarations(text)}

    result = change_visibility(source, name, visibility)
    assert facts(result) == facts(source) | {name: (visibility, facts(source)[name][1])}
    assert [w for w in code(result, name) if w[0] != "PROTECTED"] == code(source, name)
    assert result.count('"! doc') == source.count('"! doc')


def test_a_method_that_is_declared_over_and_over_is_not_deleted():
    def source(times):
        return f"CLASS a DEFINITION.\nPUBLIC SECTION.\n{'METHODS: m, n.' * times}\nENDCLASS."

    assert "m" not in delete_method(source(20), "m").split("SECTION")[1]
    with pytest.raises(InvalidInput, match="in 21 places"):
        delete_method(source(21), "m")
