"""The types that ADT cannot write, and the transaction in which SAP GUI does."""

import re

from adt_core.errors import InvalidInput

# The codes and words for a type, without their separators; what it is; its transaction.
_GUI_ONLY = (
    ("DYNP PROGPS FUGRPS SCREEN DYNPRO", "screens", "SE51"),
    ("CUAD PROGPC FUGRPC PROGPZ FUGRPZ GUISTATUS GUITITLE", "GUI statuses and titles", "SE41"),
    ("TRAN TRANT TRANSACTION TCODE", "transactions (on most releases)", "SE93"),
    ("DOCU DOCT DOCV LONGTEXT", "long texts", "SE61, or SE91 for those of messages"),
    ("SHLP SHLPDH SEARCHHELP", "search helps", "SE11"),
    ("VIEW VIEWDV", "classic views", "SE11"),
    ("VARI VARX VARIANT VARIANTS", "variants", "SE38"),
)


def refuse_gui_type(name: str) -> None:
    """Raise `InvalidInput` if the name is that of such a type."""
    plain = re.sub(r"[\s/_-]", "", name).upper()
    for names, what, transaction in _GUI_ONLY:
        if plain in names.split():
            raise InvalidInput(
                f"ADT cannot create or change {what}, and serves no source of them.",
                hint=f"Use transaction {transaction}.",
            )
