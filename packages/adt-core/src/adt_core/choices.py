"""Values of arguments, for declaring a command without loading the service that takes them."""

from typing import Literal

Backend = Literal["gcts", "abapgit"]
PackageType = Literal["development", "structure", "main"]
Process = Literal["http", "dialog", "batch", "rfc", "any"]
StepKind = Literal["into", "over", "return", "continue", "runToLine", "jumpToLine", "terminate"]
Style = Literal["keywordUpper", "keywordLower", "keywordAuto", "toUpper", "toLower", "none"]

DEFAULT_PACKAGES = 200
"""How many packages a walk visits."""
