"""Record the shipped cassettes anew."""

import asyncio
import sys

from adt_testkit.cassettes.cassette import SHIPPED
from adt_testkit.cassettes.shipped import record
from adt_testkit.cassettes.shipped.flows import FLOWS

texts = {SHIPPED / f"{name}.json": asyncio.run(record(name)) for name in FLOWS}
for path in set(SHIPPED.glob("*.json")) - texts.keys():
    path.unlink()
for path, text in texts.items():
    path.write_bytes(text.encode())
sys.stdout.write(f"Recorded {len(texts)} cassettes.\n")
