"""The part that an unqualified word plays in its statement, from the words around it."""

from adt_testkit.simulator.routes.refactoring.declarations import Sentence

Role = tuple[str, int]
"""What it is, and the index of the word that it belongs to, or -1."""

_KEYWORD: Role = "keyword", -1
_OPERAND: Role = "operand", -1

_CONSTRUCTORS = {"NEW", "VALUE", "CONV", "CAST", "REF", "COND", "SWITCH", "CORRESPONDING"}
_CONDITIONS = {"BOOLC", "XSDBOOL", "COND", "SWITCH"}
_COMPARISONS = {"=", "<", ">", "EQ", "NE", "LT", "GT", "LE", "GE", "CP", "NP", "CS", "NS", "IN"}
_CONNECTIVES = {"WHERE", "AND", "OR", "NOT", "("}
_BEFORE_OPERAND = {
    *_COMPARISONS,
    *("(", "@", "&", "+", "-", "*", "/", "|", "}", ",", "IF", "ELSEIF", "CASE", "WHEN", "WHILE"),
    *("CHECK", "ASSERT", "AND", "OR", "NOT", "INTO", "TO", "FROM", "AT", "CLEAR", "FREE", "LIKE"),
    *("APPEND", "INSERT", "SORT", "DELETE", "SPLIT", "CONCATENATE", "CONDENSE", "TRANSLATE"),
    *("USING", "CHANGING", "DEFAULT", "VALUE", "OF", "WITH", "BY", "ASSIGN", "OBJECT", "WRITE"),
}
_ALSO_NAMES = {
    *("DATA", "TYPE", "TYPES", "KEY", "VALUE", "TABLE", "LINE", "LINES", "TEXT", "INDEX", "ID"),
    *("NAME", "MESSAGE", "OBJECT", "LENGTH", "OFFSET", "RESULT", "COUNT", "MODE", "FIELD", "XML"),
    *("SOURCE", "LANGUAGE", "CLASS", "METHOD", "FUNCTION", "PROGRAM", "NUMBER", "DATE", "TIME"),
    *("INITIAL", "REF", "EMPTY", "STANDARD", "DEFAULT", "COMPONENT", "STRUCTURE", "EXCEPTION"),
    *("END", "BEGIN", "FIRST", "LAST", "ALL", "CASE", "TITLE", "SELECT", "DELETE", "INSERT"),
    *("UPDATE", "CREATE", "REPORT", "PACKAGE", "EVENT", "FILTER", "PUBLIC", "LEFT", "RIGHT"),
}
"""Words of the language that programs also use as names."""
_PHRASES = {
    *("INTO TABLE", "FROM TABLE", "IN TABLE", "DELETE TABLE", "OF TABLE", "LIKE LINE", "LIKE REF"),
    *("WITH KEY", "WITH TABLE", "USING KEY", "DEFAULT KEY", "WITH EMPTY", "WITH DEFAULT"),
    *("APPEND LINES", "INSERT LINES", "APPEND INITIAL", "INSERT INITIAL", "NOT INITIAL"),
    *("LIKE TABLE", "LIKE STANDARD", "ASSIGN COMPONENT", "OF STRUCTURE", "IN PROGRAM", "AT END"),
    *("AT FIRST", "AT LAST", "TO DATA", "FROM DATA", "INSERT REPORT", "DELETE REPORT"),
}
_TABLE_AFTER = {"LOOP": ("AT",), "READ": ("TABLE",), "SORT": ("SORT",)}
_COLUMN_LISTS = {"BY", "COMPARING", "TRANSPORTING", "KEY", "COMPONENTS"}
_CLAUSES = {*_COLUMN_LISTS, "WHERE", "INTO", "ASSIGNING", "FROM", "INDEX", "USING", "VALUE", "SET"}


def role(sentence: Sentence, at: int) -> Role:
    """Tell what a word is."""
    if found := _in_header(sentence, at):
        return found
    is_call = sentence.word(at + 1) == "(" and sentence.is_tight(at + 1)
    if _is_type(sentence, at):
        return "type", -1
    if is_call:
        is_keyword = sentence.word(at) in {"DATA", "VALUE"} and sentence.is_tight(at + 2)
        return _KEYWORD if is_keyword else ("call", -1)
    if sentence.word(at + 1) == "=" and (found := _assigned(sentence, at)):
        return found
    return _column(sentence, at) or (_KEYWORD if _is_keyword(sentence, at) else _OPERAND)


def _in_header(sentence: Sentence, at: int) -> Role | None:
    """The statements that name a procedure, or a parameter without a value."""
    first, before, words = sentence.word(0), sentence.word(at - 1), sentence.words
    is_called = words[:at] in (["CALL", "METHOD"], ["RAISE", "EVENT"])
    is_handler = words[:2] == ["SET", "HANDLER"] and not {"FOR", "ACTIVATION"} & {*words[:at]}
    found: Role | None = None
    if first in {"METHOD", "METHODS"} and at == 1:
        found = "method", -1
    elif is_called or (is_handler and at > 1):
        found = "call", -1
    elif first == "PERFORM" and at == 1:
        found = "form", 3 if sentence.word(2) == "(" else sentence.after("PROGRAM")
    elif words[2:4] == ["FOR", "EVENT"] and at > 3:
        of = sentence.after("OF")
        found = ("component", of) if at == 4 else ("type", -1) if at == of else ("parameter", 1)
    elif before == "PARAMETER" and sentence.word(at - 2) == "PREFERRED":
        found = "parameter", 1
    elif first == "INTERFACES" and at > 1 and before != "=":
        found = "component", 1
    return found


def _is_type(sentence: Sentence, at: int) -> bool:
    if sentence.word(at - 1) in _CONSTRUCTORS:
        return sentence.word(sentence.chain_end(at) + 1) == "("
    lead = at - 1
    while sentence.word(lead) in {"TO", "REF", "OF", "LINE", "TABLE", "RANGE"}:
        lead -= 1
    lead -= sentence.word(lead) in {"STANDARD", "SORTED", "HASHED"}
    is_typed = sentence.word(lead) == "TYPE" and not sentence.selects(lead - 1) and lead > 0
    is_value = sentence.word(0) in {"MESSAGE", "DESCRIBE"} or sentence.word(at + 1) == "="
    is_inside = lead == at - 1 or sentence.word(at - 1) in {"TO", "OF"}
    return is_typed and is_inside and not is_value


def _assigned(sentence: Sentence, at: int) -> Role | None:
    """A word before `=` that is a parameter or a component."""
    opener = sentence.opener(at)
    while opener >= 0 and not sentence.is_tight(opener):
        opener = sentence.opener(opener)
    if opener < 0:
        return _passed(sentence, at)
    head = opener - 1
    operator = sentence.word(sentence.chain_start(head) - 1)
    if {operator, sentence.word(head)} & _CONDITIONS:
        return None
    if operator == "NEW":
        return "created", head
    is_data = sentence.word(opener) == "[" or operator in {"VALUE", "CORRESPONDING"}
    return ("component" if is_data else "parameter"), head


def _passed(sentence: Sentence, at: int) -> Role | None:
    """A parameter of a statement that has no brackets around them."""
    lists = ("EXPORTING", "IMPORTING", "CHANGING", "RECEIVING", "EXCEPTIONS", "TABLES")
    callee = sentence.after(*lists) - 2
    match sentence.words:
        case ["CALL", "METHOD", *_] | ["RAISE", "EVENT", *_]:
            return "parameter", callee
        case ["CREATE", "OBJECT", *_] | ["RAISE", *_]:
            return "created", callee
        case ["CALL", "FUNCTION", *_]:
            return "function", 2
        case ["CALL" | "EXPORT" | "IMPORT" | "SUBMIT" | "GET", *_] if at:
            return _KEYWORD
    return None


def _table(sentence: Sentence) -> int:
    """The last word of the table that a statement works on."""
    first = sentence.word(0)
    if first in {"DELETE", "MODIFY"}:
        start = sentence.after("FROM") if sentence.word(1) == "ADJACENT" else 1
        return sentence.chain_end(start + (sentence.word(start) == "TABLE"))
    if first in {"TYPES", "DATA", "CLASS-DATA", "STATICS"}:
        return 1
    return sentence.chain_end(sentence.after(*_TABLE_AFTER[first])) if first in _TABLE_AFTER else -1


def _column(sentence: Sentence, at: int) -> Role | None:
    """A component that a statement names without its table, or a column in ABAP SQL."""
    first, before = sentence.word(0), sentence.word(at - 1)
    clause = next((word for word in reversed(sentence.words[:at]) if word in _CLAUSES), "")
    if before == "@" or (before in {"(", "+"} and sentence.is_tight(at)):
        return None
    if first in {"SELECT", "UPDATE"}:
        is_host = before in {*_COMPARISONS, "LIKE", "TO"} or clause == "INTO" or before == "TABLE"
        return None if is_host or (first, before) == ("UPDATE", "FROM") else _KEYWORD
    if (table := _table(sentence)) < 0 or at <= table:
        return None
    is_listed = clause in _COLUMN_LISTS and before != "=" and sentence.word(at) not in _CLAUSES
    is_compared = clause == "WHERE" and before in _CONNECTIVES
    return ("component", table) if is_listed or is_compared else None


def _is_keyword(sentence: Sentence, at: int) -> bool:
    word, before, after = (sentence.word(at + step) for step in (0, -1, 1))
    if sentence.selects(at + 1) or after in {"=", "?", "["}:
        return False
    if at == 0 or word not in _ALSO_NAMES:
        return at == 0
    is_phrase = f"{before} {word}" in _PHRASES and after not in {"", ")", "TO"}
    is_table = before == "TABLE" and word != "KEY"
    return is_phrase or not (before in _BEFORE_OPERAND or is_table or after == "IS")


def source_of(sentence: Sentence, at: int) -> int:
    """Find the last word of what gives its type to the variable that is declared inline."""
    if sentence.word(at + 2) in {"=", "?"}:
        return len(sentence.tokens) - 1
    if sentence.word(at - 3) == "=":
        return at - 4
    return 1 if sentence.word(0) == "CATCH" else _table(sentence) if at > 1 else -1
