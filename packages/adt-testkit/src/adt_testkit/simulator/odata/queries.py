"""Answering a read of entities: its path, and the usual query options."""

import operator
import re
import uuid
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from attrs import Factory, define

from adt_testkit.simulator.odata.entities import Link, split
from adt_testkit.simulator.odata.services import Exposed, Service, edm_type
from adt_testkit.simulator.sql.tables import Column, Row
from adt_testkit.simulator.state.operations import Failure

_LITERAL = r"\w*'(?:[^']|'')*'|[\w.:+-]+"
_COMPARISON = re.compile(rf"\s*([\w/]+) (eq|ne|gt|ge|lt|le) ({_LITERAL})\s*(?:(and|or) |$)")
_KEY = re.compile(rf"(?:(\w+)=)?({_LITERAL})(?:,|$)")
_SEGMENT = re.compile(r"([\w$]+)(?:\((.+)\))?")


def bad_request(text: str, status: int = 400) -> Failure:
    """Make the failure with which the gateway itself refuses a request."""
    return Failure(status, "/IWCOR/CX_OD_BAD_REQUEST", text)


@define
class Query:
    """One request. `touched` has each set that was read, once for each time."""

    service: Service
    touched: list[Exposed] = Factory(list)

    def answer(self, segments: list[str], options: Mapping[str, str]) -> Any:
        """Give the JSON value, or the number for `$count`."""
        is_count = segments[-1] == "$count" and len(segments) > 1
        current, rows, is_single = self._follow(segments[:-1] if is_count else segments)
        if is_single and options.keys() & {"$top", "$skip", "$filter", "$orderby"}:
            raise bad_request("System query options are not allowed for a single entity")
        wrong = "$inlinecount" if self.service.is_v4 else "$count"
        if wrong in options:
            raise bad_request(f"Invalid system query option '{wrong}'")
        rows, total = self._selected(current, rows, options)
        if is_count:
            return total
        shown = [self._shown(current, row, options) for row in rows]
        if is_single:
            return None if not shown else shown[0] if self.service.is_v4 else {"d": shown[0]}
        counts = options.get("$count") == "true" or options.get("$inlinecount") == "allpages"
        if self.service.is_v4:
            counted = {"@odata.count": total} if counts else {}
            return {"@odata.context": f"$metadata#{current.name}", **counted, "value": shown}
        return {"d": ({"__count": str(total)} if counts else {}) | {"results": shown}}

    def _follow(self, segments: list[str]) -> tuple[Exposed, list[Row], bool]:
        current: Exposed | None = None
        rows, is_single = list[Row](), False
        for segment in segments:
            name, key = found.groups("") if (found := _SEGMENT.fullmatch(segment)) else ("", "")
            links = self.service.navigations(current) if current else {}
            if current is None and name in self.service.sets:
                current = self.service.sets[name]
                rows = current.entity.rows
                self.touched.append(current)
            elif current and is_single and rows and name in links:
                rows = self._linked(current, rows[0], *links[name])
                current, is_single = links[name][1], not links[name][0].many
            else:
                raise bad_request(f"Resource not found for the segment '{segment}'", 404)
            if key:
                rows, is_single = self._by_key(current, rows, key), True
        assert current  # noqa: S101
        return current, rows, is_single

    def _by_key(self, current: Exposed, rows: list[Row], key: str) -> list[Row]:
        keys = current.entity.keys
        given = {name or "".join(keys[:1]): value for name, value in _KEY.findall(key)}
        if given.keys() != set(keys):
            raise bad_request("Invalid key predicate")
        for name, value in given.items():
            rows = list(filter(self._test(current, name, "eq", value), rows))
        if not rows:
            raise bad_request(f"Resource not found for the segment '{current.name}'", 404)
        return rows

    def _linked(self, current: Exposed, row: Row, link: Link, target: Exposed) -> list[Row]:
        """A composition has the condition of its child's way back. Else equal keys count."""
        self.touched.append(target)
        back = (x for x in target.entity.links.values() if x.target == current.entity.name)
        own, its = ({x.upper(): c for x, c in y.entity.fields.items()} for y in (current, target))
        pairs = link.pairs or [(b, a) for each in back for a, b in each.pairs]
        pairs = [(a, b) for a, b in pairs if a in own and b in its]
        pairs = pairs or [(x, x) for x in own if x in its and own[x].key]
        return [
            other
            for other in target.entity.rows
            if all(own[a].stored(row.get(a)) == its[b].stored(other.get(b)) for a, b in pairs)
        ]

    def _selected(
        self, current: Exposed, rows: list[Row], options: Mapping[str, str]
    ) -> tuple[list[Row], int]:
        if condition := options.get("$filter"):
            rows = list(filter(self._condition(current, condition), rows))
        for term in reversed(split(options.get("$orderby", ""), ",")):
            column = self._column(current, term.split()[0])
            order = [(_comparable(column, row), index) for index, row in enumerate(rows)]
            order.sort(key=operator.itemgetter(0), reverse=term.endswith(" desc"))
            rows = [rows[index] for _, index in order]
        skip, top = (options.get(name, "0") for name in ("$skip", "$top"))
        if not (skip.isdecimal() and top.isdecimal()):
            raise bad_request("Invalid value for system query option '$top' or '$skip'")
        return rows[int(skip) :][: int(top) or None], len(rows)

    def _condition(self, current: Exposed, text: str) -> Callable[[Row], bool]:
        """Comparisons with `and` and `or`, without brackets or functions."""
        groups: list[list[Callable[[Row], bool]]] = [[]]
        at = 0
        while at < len(text):
            if not (found := _COMPARISON.match(text, at)):
                raise bad_request(f"Invalid token, or not simulated, at position {at + 1}")
            groups[-1].append(self._test(current, found[1], found[2], found[3]))
            groups += [[]] if found[4] == "or" else []
            at = found.end()
        return lambda row: any(all(test(row) for test in group) for group in groups)

    def _test(self, current: Exposed, name: str, verb: str, literal: str) -> Callable[[Row], bool]:
        column = self._column(current, name)
        kind = edm_type(column, is_v4=self.service.is_v4)
        text = re.sub(r"(?s)^\w*'(.*)'$", r"\1", literal).replace("''", "'")
        if kind in {"Date", "DateTime", "Guid"}:
            text = text.partition("T")[0].replace("-", "").upper()
        try:
            if literal.startswith("'") != (kind == "String"):
                raise ValueError(literal)  # noqa: TRY301
            value = {"true": "X", "false": ""}.get(
                literal, text.rstrip("mMdDL") if column.is_number else text
            )
            wanted = _comparable(column, {name.upper(): value})
        except ValueError:
            raise bad_request(f"Invalid value {literal} for the property '{name}'") from None
        return lambda row: getattr(operator, verb)(_comparable(column, row), wanted)

    def _column(self, current: Exposed, name: str) -> Column:
        if name not in current.entity.fields:
            raise bad_request(f"Property '{name}' not found in type '{current.name}Type'")
        return current.entity.fields[name]

    def _shown(self, current: Exposed, row: Row, options: Mapping[str, str]) -> dict[str, Any]:
        is_v4, links = self.service.is_v4, self.service.navigations(current)
        picked = split(options.get("$select", "*"), ",")
        names = (
            current.entity.fields
            if "*" in picked
            else [x for x in picked if x.partition("/")[0] not in links]
        )
        shown = {} if is_v4 else {"__metadata": {"type": f"{current.name}Type"}}
        values: dict[str, Any] = {
            x: _value(self._column(current, x), row, is_v4=is_v4) for x in names
        }
        values |= {} if is_v4 else {name: {"__deferred": {"uri": name}} for name in links}
        for item in split(options.get("$expand", ""), ","):
            name, _, rest = item.partition("(" if is_v4 else "/")
            if name not in links:
                raise bad_request(
                    f"Navigation property '{name}' not found in type '{current.name}Type'"
                )
            pairs = (each.partition("=")[::2] for each in split(rest[:-1], ";"))
            inner = dict(pairs) if is_v4 else {"$expand": rest}
            link, target = links[name]
            rows, _ = self._selected(target, self._linked(current, row, link, target), inner)
            many = [self._shown(target, each, inner) for each in rows]
            values[name] = (
                (many if is_v4 else {"results": many}) if link.many else next(iter(many), None)
            )
        return shown | values


def _comparable(column: Column, row: Row) -> Any:
    stored = column.stored(row.get(column.name.upper()))
    return Decimal(stored) if column.is_number else stored


def _value(column: Column, row: Row, *, is_v4: bool) -> Any:
    text = column.stored(row.get(column.name.upper()))
    match edm_type(column, is_v4=is_v4):
        case "Boolean":
            return bool(text)
        case "Guid":
            return str(uuid.UUID(text.zfill(32)))
        case "Date" | "DateTime":
            day = text.strip("0") and datetime.strptime(text, "%Y%m%d").replace(tzinfo=UTC)
            return (
                day and (f"{day:%Y-%m-%d}" if is_v4 else f"/Date({day.timestamp():.0f}000)/")
            ) or None
        case "TimeOfDay" | "Time":
            return ("{}:{}:{}" if is_v4 else "PT{}H{}M{}S").format(text[:2], text[2:4], text[4:])
        case "Decimal" | "Double":
            return float(text) if is_v4 else f"{Decimal(text):.{column.decimals}f}"
    return int(text) if column.is_number else text
