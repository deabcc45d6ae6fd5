"""The service `client.lint`."""

import re
from collections.abc import Sequence
from pathlib import Path

from adt_core._context.base import Service
from adt_core._context.memory import Memory
from adt_core._context.report_files import ReportFile, claim
from adt_core._lint import presets, subjects
from adt_core._lint.engine import Engine, ask_or_install
from adt_core._lint.model import FixReport, LintReport, RuleOverrides, RuleSet
from adt_core._lint.node import install
from adt_core._lint.node.worker import Worker
from adt_core._lint.rules import LintConfiguration
from adt_core._repository import resolve, sources
from adt_core._write import outcome
from adt_core._write.review import confirm
from adt_core.abap.text import check_limits, to_lf
from adt_core.choices import Style
from adt_core.config import Storage
from adt_core.errors import InvalidInput, UnexpectedReply
from adt_core.objects import types
from adt_core.objects.naming import TypeName, named, wrong_naming
from adt_core.objects.refs import ObjectRef, object_name
from adt_core.objects.types import MAIN, Content, ObjectType, object_type
from adt_core.ops import formatter
from adt_core.ops.formatter import FormatterSettings
from adt_core.services.lint import _many
from adt_core.services.lint._many import LintRun
from adt_core.services.objects import Objects
from adt_core.wire.operation import Effect

_REPORT = re.compile(r'\{.{0,200}"name": "abaplint"|\s*\Z', re.DOTALL)


class Lint(Service):
    """`client.lint`: abaplint, and SAP's pretty printer. The first lint installs abaplint."""

    async def check(
        self,
        source: TypeName | ObjectRef | None = None,
        name: str | None = None,
        *,
        type: TypeName | ObjectRef | None = None,
        include: str | None = None,
        group: str | None = None,
        rules: RuleOverrides | None = None,
    ) -> LintReport:
        """Lint a text, or the newest version of a stored object.

        Args:
            source: The text. For a stored object, its type before `name`, or its `ObjectRef`.
            name: The object's name.
            type: The object type or an `ObjectRef`, as a keyword. Beside a text, this and `name`
                only say what it is; left out, that is guessed.
            include: A class include, such as `testclasses`. By default, all those of a stored
                class.
            group: The function group of a module or an include. It is looked up if left out.
            rules: By rule name: False turns it off, True turns it on, and a mapping also gives its
                options.

        Returns:
            The issues. It is `ok` if none of them is an error.

        Raises:
            InvalidInput: abaplint cannot read this type, the text is empty, or a rule is unknown.
            NotFound: There is no such object.
            ConfigError: The configured abaplint file is faulty.
            LintUnavailable: abaplint cannot be installed or run.

        """
        row, name, group, texts = _given(source, type, name, group, include)
        subjects.require_lintable(row)
        engine, configuration = await self._configured(rules)
        if row and name and not texts:
            ref = await resolve.for_reading(self._ctx, row, name, group)
            wanted = [row.part(include)] if include else row.parts
            row, texts = ref.type, await self._stored(ref, wanted)
        subject = subjects.subject(row, name and object_name(name), texts)
        issues = await engine.lint(subject, configuration)
        return LintReport(
            issues=issues,
            preset=configuration.preset,
            notes=configuration.notes_on(issues),
        )

    async def check_all(
        self,
        objects: Sequence[ObjectRef] = (),
        *,
        package: str | None = None,
        folder: str | Path | None = None,
        rules: RuleOverrides | None = None,
    ) -> LintRun:
        """Lint some objects, a package or a folder. abaplint sees one object at a time.

        Args:
            objects: Objects in their newest version. A function group stands for its members too.
            package: In place of `objects`: all in this package and below it.
            folder: Alone, its files are linted. Beside `objects` or `package`, it gives the paths.
            rules: By rule name: False turns it off, True turns it on, and a mapping also gives its
                options.

        Returns:
            Each file with its issues. It is `ok` if all could be read, and no issue is an error.

        Raises:
            InvalidInput: The scope is missing or faulty, or a rule is unknown.
            NotFound: There is no such package.
            ConfigError: The configured abaplint file is faulty.
            LintUnavailable: abaplint cannot be installed or run.

        """
        from adt_core.services.sync import Sync

        if (objects and package) or not (objects or package or folder):
            raise InvalidInput("Give one of: objects, a package, a folder.")
        paths = await Sync(self._ctx).paths(folder, package=package)
        engine, configuration = await self._configured(rules)
        if folder and not (objects or package):
            texts = await _many.from_folder(self._ctx, folder, paths)
        else:
            texts = await _many.from_sap(self._ctx, objects, package)
        return await _many.lint_all(engine, configuration, texts, paths)

    def report_file(self, name: str | Path) -> ReportFile:
        """Reserve a file for a SARIF report before a lint, and remove an earlier report there.

        Args:
            name: A path under the file roots.

        Returns:
            The file, to `write` the report to.

        Raises:
            Conflict: The file exists, and is no lint report.
            Refused: The path is outside the file roots.

        """
        return claim(self._ctx, name, _REPORT, "lint report")

    async def fix(
        self,
        source: TypeName | ObjectRef | None = None,
        name: str | None = None,
        *,
        type: TypeName | ObjectRef | None = None,
        include: str | None = None,
        group: str | None = None,
        rules: RuleOverrides | None = None,
    ) -> FixReport:
        """Apply abaplint's fixes to one text, until none is left. Nothing is saved.

        Args:
            source: The text. For a stored object, its type before `name`, or its `ObjectRef`.
            name: The object's name.
            type: The object type or an `ObjectRef`, as a keyword. Beside a text, this and `name`
                only say what it is; left out, that is guessed.
            include: A class include, such as `testclasses`. By default, the main source.
            group: The function group of a module or an include. It is looked up if left out.
            rules: By rule name: False turns it off, True turns it on, and a mapping also gives its
                options.

        Returns:
            The fixed text, and the issues that remain in it.

        Raises:
            InvalidInput: abaplint cannot read this type, the text is empty, or a rule is unknown.
            NotFound: There is no such object.
            ConfigError: The configured abaplint file is faulty.
            LintUnavailable: abaplint cannot be installed or run.

        """
        row, name, group, texts = _given(source, type, name, group, include)
        subjects.require_lintable(row)
        engine, configuration = await self._configured(rules)
        ref = None
        if row and name and not texts:
            self._ctx.executor.require(Effect.READ, "SAPRead.source")
            stored = await self._read(row, name, include, group)
            ref, row, texts = stored.ref, stored.ref.type, {stored.part: stored.text}
        subject = subjects.subject(row, name and object_name(name), texts)
        text, applied, issues = await engine.fix(subject, configuration)
        return FixReport(
            source=text,
            applied=len(applied),
            fixed_rules=tuple(sorted(set(applied))),
            ref=ref,
            issues=issues,
            preset=configuration.preset,
            notes=configuration.notes_on(issues),
        )

    async def rules(self, rules: RuleOverrides | None = None) -> RuleSet:
        """Tell which rules a lint would run.

        Args:
            rules: By rule name: False turns it off, True turns it on, and a mapping also gives its
                options.

        Returns:
            The rules of the system's preset, changed by the configured file and by `rules`.

        Raises:
            InvalidInput: A rule is unknown, or an option has the wrong type.
            ConfigError: The configured abaplint file is faulty.
            LintUnavailable: abaplint cannot be installed or run.

        """
        _, configuration = await self._configured(rules)
        return configuration.rule_set

    async def format(
        self,
        source: TypeName | ObjectRef | None = None,
        name: str | None = None,
        *,
        type: TypeName | ObjectRef | None = None,
        include: str | None = None,
        group: str | None = None,
    ) -> str:
        """Have SAP's pretty printer format ABAP, by the stored settings. Nothing is saved.

        Args:
            source: The text. For a stored object, its type before `name`, or its `ObjectRef`.
            name: The object's name.
            type: The object type or an `ObjectRef`, as a keyword. Beside a text, this and `name`
                only say what it is; left out, that is guessed.
            include: A class include, such as `testclasses`. By default, the main source.
            group: The function group of a module or an include. It is looked up if left out.

        Returns:
            The formatted text.

        Raises:
            InvalidInput: The text is empty or is not ABAP.
            NotFound: There is no such object.

        """
        row, name, group, texts = _given(source, type, name, group, include)
        if row and row.content is not Content.ABAP:
            raise InvalidInput(f"SAP's pretty printer is for ABAP, not for a {row.label}.")
        if row and name and not texts:
            self._ctx.executor.require(Effect.READ, "SAPRead.source")
            stored = await self._read(row, name, include, group)
            texts = {stored.part: stored.text}
        [text] = texts.values()
        check_limits(text, abap=True)
        return await self._ctx.executor.run(formatter.pretty_print(text))

    async def formatter_settings(self) -> FormatterSettings:
        """Read the settings of SAP's pretty printer.

        Returns:
            Whether it indents, and the letter case that it uses.

        Raises:
            SapError: SAP refuses the request.

        """
        return await self._ctx.executor.run(formatter.read_settings())

    async def set_formatter_settings(
        self, *, indentation: bool | None = None, style: Style | None = None
    ) -> FormatterSettings:
        """Change the settings of SAP's pretty printer. One that is left out stays as it is.

        Args:
            indentation: Whether it indents.
            style: The letter case of keywords and names, such as `keywordUpper`.

        Returns:
            The settings that SAP holds afterwards.

        Raises:
            InvalidInput: Neither is given, or the style is unknown.
            Refused: Writes are not allowed, or the reviewer declined.
            UnexpectedReply: SAP did not keep the change.

        """
        if indentation is None and style is None:
            raise InvalidInput("Give indentation, style or both.")
        if style is not None:
            formatter.check_style(style)
        self._ctx.executor.require(Effect.WRITE)
        old = await self.formatter_settings()
        wanted = FormatterSettings(
            old.indentation if indentation is None else indentation, style or old.style
        )
        if wanted == old:
            return old
        await confirm(self._ctx, "set", "the formatter", _described(wanted), destructive=False)
        done = await outcome.send(
            self._ctx.executor,
            formatter.write_settings(wanted),
            lambda _: self.formatter_settings(),
            f"the formatter's {_described(wanted)}",
            shows=lambda now: now == wanted,
            not_made=UnexpectedReply,
        )
        return done.state

    async def _configured(self, rules: RuleOverrides | None) -> tuple[Engine, LintConfiguration]:
        engine = Engine(self._ctx)
        await engine.prepare()
        configuration = await engine.configure(await presets.detect(self._ctx))
        configuration.add_rules(rules or {})
        return engine, configuration

    async def _read(
        self, row: ObjectType, name: str, include: str | None, group: str | None
    ) -> sources.Source:
        """Read it as seen by the caller, so that writing the result back merges others' changes."""
        return await Objects(self._ctx).read(
            row, name, include=include, group=group, version="inactive"
        )

    async def _stored(self, ref: ObjectRef, parts: Sequence[str]) -> dict[str, str]:
        if len(parts) == 1:
            found = [await sources.read_source(self._ctx, ref, parts[0], "inactive")]
        else:
            found = await sources.read_parts(self._ctx, [(ref, p) for p in parts], "inactive")
        if not any(source.text for source in found):
            raise InvalidInput(f"{ref} has no source to lint.")
        return {source.part: source.text for source in found}


def _described(settings: FormatterSettings) -> str:
    return f"style {settings.style} with indentation {'on' if settings.indentation else 'off'}"


def _given(
    source: TypeName | ObjectRef | None,
    type: TypeName | ObjectRef | None,
    name: str | None,
    group: str | None,
    include: str | None,
) -> tuple[ObjectType | None, str | None, str | None, dict[str, str]]:
    """The type, name and group, and the text by its part. No text means: read it from SAP."""
    if isinstance(source, str) and name and not type:
        source = types.find_type(source) or source
    if isinstance(source, ObjectRef | ObjectType):
        if type:
            raise wrong_naming(source, type)
        return _given(None, source, name, group, include)
    kind, name, group = named(type, name, group)
    row = object_type(kind) if kind else None
    if source is None and row and name:
        return row, name, group, {}
    text = to_lf(source or "")
    if not text.strip():
        raise InvalidInput("Give a source that is not empty, or the type and name of an object.")
    check_limits(text, abap=False)
    if (include or MAIN).strip().lower() != MAIN:
        row = row or types.CLASS
        return row, name, group, {row.part(include): text}
    return row or subjects.guess_type(text), name, group, {MAIN: text}


def installed_abaplint(storage: Storage) -> Path | None:
    """Look for abaplint in the cache, without installing it.

    Args:
        storage: Names the cache folder, as `load_config().storage` does.

    Returns:
        Its folder, or None if it is not installed.

    """
    folder = install.folder_in(storage.cache)
    return folder if install.is_installed(folder) else None


async def install_abaplint(storage: Storage) -> Path:
    """Install or repair abaplint ahead of its first use, and try it. This needs no SAP system.

    Args:
        storage: Names the cache folder, as `load_config().storage` does.

    Returns:
        Its folder.

    Raises:
        LintUnavailable: Node.js or npm is missing, or npm failed.
        StorageError: The cache folder cannot be written.

    """
    folder, memory = install.folder_in(storage.cache), Memory()
    try:
        await ask_or_install(Worker(folder, memory.start), folder, {"op": "catalog"})
    finally:
        await memory.stop()
    return folder
