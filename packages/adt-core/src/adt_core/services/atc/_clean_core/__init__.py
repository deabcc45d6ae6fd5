"""Clean Core levels A to D. `client.atc.clean_core` computes them."""

from adt_core.services.atc._clean_core.model import (
    LEVELS,
    ApiUse,
    CleanCoreReport,
    Figures,
    Grade,
    LeftOut,
    Level,
    level_of,
)

__all__ = [
    "LEVELS",
    "ApiUse",
    "CleanCoreReport",
    "Figures",
    "Grade",
    "LeftOut",
    "Level",
    "level_of",
]
