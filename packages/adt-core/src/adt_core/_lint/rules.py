"""abaplint's configuration: the preset, then the user's file, then the rules of one call."""

import difflib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from attrs import define, evolve, field, frozen

from adt_core._lint import presets
from adt_core._lint.model import LintIssue, Preset, RuleSet
from adt_core._util.spelling import spelled
from adt_core.errors import InvalidInput

_SEVERITIES = ("Error", "Warning", "Info")
_KINDS = {bool: "true or false", int: "a whole number", str: "text", list: "a list"}
_KEYS = ("$schema", "global", "dependencies", "syntax", "rules", "rename", "targetRules")
_WORD_LISTS = ("globalConstants", "globalMacros", "ambigiousVoids")
_NO_LIMIT = 1_000_000
_FIXED_LIMITS = {"keyword_case": 100, "start_at_tab": 100}
_NEED_REPOSITORY = frozenset(
    """
    check_ddic check_include check_syntax check_text_elements check_transformation_exists
    description_empty global_class implement_methods local_testclass_consistency main_file_contents
    message_exists selection_screen_texts_missing superclass_final uncaught_exception unknown_types
    unused_ddic unused_methods unused_types xml_consistency
    """.split()  # noqa: SIM905
)
"""Rules that would report what is not in the source, such as a superclass, as missing."""


@frozen
class RuleCatalog:
    """What the installed abaplint knows."""

    rules: Mapping[str, Mapping[str, Any]]
    """With their default options."""
    versions: Collection[str]
    releases: Collection[str]
    languages: Collection[str]


@define
class LintConfiguration:
    """The rules and the syntax for one lint. A faulty file or override is an `InvalidInput`."""

    _catalog: RuleCatalog
    preset: Preset
    notes: list[str] = field(factory=list, init=False)
    _rules: dict[str, dict[str, Any]] = field(factory=dict, init=False)
    _syntax: dict[str, Any] = field(factory=dict, init=False)

    def __attrs_post_init__(self) -> None:
        self._syntax["version"] = self.preset.abap_version
        for name, severity in presets.severities(self.preset).items():
            self._rules[name] = self._defaults(name) | {"severity": severity}

    @property
    def rule_set(self) -> RuleSet:
        return RuleSet(
            preset=self.preset,
            enabled=dict(sorted(self._rules.items())),
            disabled=tuple(sorted(self._catalog.rules.keys() - self._rules.keys())),
            notes=tuple(self.notes),
        )

    def notes_on(self, issues: Iterable[LintIssue]) -> tuple[str, ...]:
        """The notes, with the rules that have stopped counting."""
        stopped = []
        for (name, _), count in Counter((issue.rule, issue.part) for issue in issues).items():
            limit = self._rules.get(name, {}).get("maxIssuesPerFile", _NO_LIMIT)
            if count >= min(limit if limit > 0 else 10, _FIXED_LIMITS.get(name, _NO_LIMIT)):
                stopped.append(f"{name} stopped after {count} issues; there may be more.")
        return (*self.notes, *dict.fromkeys(stopped))

    def for_abaplint(self, *, without: Collection[str] = ()) -> dict[str, Any]:
        """The JSON for abaplint. With an empty error namespace, unknown globals are no errors."""
        return {
            "global": {"files": ""},
            "syntax": self._syntax | {"errorNamespace": "^$"},
            "rules": {name: rule for name, rule in self._rules.items() if name not in without},
        }

    def add_file(self, document: object) -> None:
        """Apply an `abaplint.json`. Rules that cannot run here are left out, with a note."""
        top = _members(document, "The top level")
        if unknown := [key for key in top if key not in _KEYS]:
            raise InvalidInput(
                f"{unknown[0]!r} is not a key of abaplint's configuration.",
                hint=_near(unknown[0], _KEYS) or 'Rules go under "rules".',
            )
        self._add_syntax(_members(top.get("syntax", {}), "syntax"))
        rules = _by_name(top.get("rules", {}))
        wanted = {name for name, value in rules.items() if value is not False}
        for names, reason in (
            (wanted - self._catalog.rules.keys(), "this abaplint has no such rule"),
            (wanted & _NEED_REPOSITORY, "they need a whole repository"),
        ):
            if names:
                self.notes.append(f"NOT RUN, since {reason}: {', '.join(sorted(names))}.")
        usable = self._catalog.rules.keys() - _NEED_REPOSITORY
        self.add_rules({name: value for name, value in rules.items() if name in usable})

    def add_rules(self, rules: object) -> None:
        for name, value in _by_name(rules).items():
            if name not in self._catalog.rules:
                raise InvalidInput(
                    f"abaplint has no rule {name!r}.",
                    hint=_near(name, self._catalog.rules)
                    or f"{spelled('lint.rules')} names them all.",
                )
            if value is False:
                self._rules.pop(name, None)
            elif value is True or isinstance(value, Mapping):
                rule = self._rules.get(name) or self._defaults(name)
                self._rules[name] = rule | ({} if value is True else self._options(name, value))
            else:
                raise InvalidInput(f"Rule {name} takes true, false or options, not {value!r}.")

    def _defaults(self, name: str) -> dict[str, Any]:
        defaults = dict(self._catalog.rules[name])
        if "maxIssuesPerFile" in defaults:  # Or it stops at ten, and does not say so.
            defaults["maxIssuesPerFile"] = _NO_LIMIT
        return defaults

    def _options(self, name: str, given: Mapping[str, Any]) -> dict[str, Any]:
        defaults, options = self._catalog.rules[name], {}
        spellings = {key.lower(): key for key in defaults}
        for spelt, value in given.items():
            key = spellings.get(spelt.lower(), spelt)
            kind = type(defaults.get(key))
            options[key] = value
            if key == "severity":
                options[key] = _one_of(value, _SEVERITIES, f"{name}.severity")
            elif kind in _KINDS and type(value) is not kind:
                raise InvalidInput(f"{name}.{key} must be {_KINDS[kind]}, not {value!r}.")
            elif key not in defaults:  # abaplint lists only the options that have a default.
                self.notes.append(
                    f"{name} may have no option {key}. {_near(key, defaults)}".strip()
                )
        return options

    def _add_syntax(self, syntax: Mapping[str, Any]) -> None:
        for key, value in syntax.items():
            if key == "version":
                self._set_version(value)
            elif key in _WORD_LISTS:
                if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
                    raise InvalidInput(f"syntax.{key} must be a list of names.")
                self._syntax[key] = value
            elif key != "errorNamespace":
                raise InvalidInput(
                    f"syntax has no key {key!r}.", hint=_near(key, ["version", *_WORD_LISTS])
                )

    def _set_version(self, value: object) -> None:
        """Checked here, since abaplint takes a version that it does not know for the newest."""
        known = self._catalog
        if isinstance(value, Mapping):
            release = _one_of(value.get("release"), known.releases, "syntax.version.release")
            language = _one_of(value.get("language"), known.languages, "syntax.version.language")
            self._syntax["version"] = {"release": release, "language": language}
            label = f"{release} {language}"
        else:
            self._syntax["version"] = label = _one_of(value, known.versions, "syntax.version")
        origin = f"{self.preset.origin}; syntax from the configuration file"
        self.preset = evolve(self.preset, abap_version=label, origin=origin)


def _members(value: object, label: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InvalidInput(f"{label} must be an object.")
    return value


def _by_name(rules: object) -> dict[str, Any]:
    return {name.strip().lower(): value for name, value in _members(rules, "rules").items()}


def _one_of(value: object, choices: Collection[str], label: str) -> str:
    for choice in choices:
        if choice.lower() == str(value).strip().lower():
            return choice
    raise InvalidInput(f"{label} must be one of {', '.join(choices)}, not {value!r}.")


def _near(word: str, known: Collection[str]) -> str:
    near = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f"Did you mean {near[0]}?" if near else ""
