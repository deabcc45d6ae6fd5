"""The one-character language keys of text tables. Their case matters."""

from adt_core._context.base import ServiceContext
from adt_core._repository.table_reads import lookup
from adt_core.errors import InvalidInput

ENGLISH = "E"

_PAIRS = (
    "EN=E DE=D FR=F IT=I ES=S PT=P NL=N DA=K SV=V NO=O FI=U PL=L CS=C SK=Q HU=H RU=R TR=T EL=G HE=B"
    " AR=A JA=J ZH=1 ZF=M TH=2 KO=3 RO=4 SL=5 HR=6 MS=7 UK=8 ET=9 BG=W LT=X LV=Y SR=0 AF=a IS=b"
    " CA=c SH=d ID=i"
)
_KEYS = dict(pair.split("=") for pair in _PAIRS.split())


def language_of(key: str) -> str:
    """The ISO code for a key, or the key itself if that is a rare one."""
    return next((code for code, known in _KEYS.items() if known == key), key)


def usual_key(code: str) -> str:
    """The key for an ISO code. It is empty for a rare one."""
    return _KEYS.get(code.upper(), "")


async def language_key(ctx: ServiceContext, language: str | None = None) -> str:
    """The key for an ISO code, for a key itself, or for the logon language."""
    code = (language or ctx.config.language).strip()
    if len(code) == 1:
        return code
    if key := usual_key(code):
        return key
    if len(code) == 2:
        for row in (await lookup(ctx, "T002", ["SPRAS"], {"LAISO": code.upper()})).texts:
            return row["SPRAS"]
    raise InvalidInput(f"{code[:20]!r} is no language of this system.", hint="Give a code like EN.")
