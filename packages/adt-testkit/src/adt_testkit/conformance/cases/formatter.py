"""SAP's pretty printer."""

from typing import cast, get_args

from adt_core.services.lint import Style
from adt_testkit.conformance.catalog import case
from adt_testkit.conformance.trial import Skipped, Trial, expect

_SOURCE = "report ztest.\nif 1 = 1.\nwrite 'Größe'. \" Left As It Is\nendif."


@case("The pretty printer changes only letter case and blanks, and no literal or comment")
async def prints(trial: Trial) -> None:
    text = await trial.sap.lint.format(_SOURCE)
    expect(text.lower().split() == _SOURCE.lower().split(), f"The code has changed: {text!r}")
    expect("'Größe'" in text and "Left As It Is" in text, f"A text has changed: {text!r}")


@case("The pretty printer's settings are read", optional=True)
async def settings(trial: Trial) -> None:
    found = await trial.sap.lint.formatter_settings()
    expect(found.style in get_args(Style), f"The style {found.style} is not known.")


@case("A changed style is stored and applied", writes=True, optional=True)
async def changes_style(trial: Trial) -> None:
    lint = trial.sap.lint
    before = await lint.formatter_settings()
    if before.style not in get_args(Style):
        raise Skipped(f"The style {before.style} could not be put back.")

    async def restore() -> None:
        await lint.set_formatter_settings(style=cast("Style", before.style))

    trial.defer("the changed style of the pretty printer", restore)
    style: Style = "toLower" if before.style == "toUpper" else "toUpper"
    after = await lint.set_formatter_settings(style=style)
    expect(after.indentation == before.indentation, "The indentation has changed too.")
    text = await lint.format("Report Ztest.")
    expect(text.isupper() if style == "toUpper" else text.islower(), f"{style} gave {text!r}.")
