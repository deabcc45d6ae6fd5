"""The size and completeness of `SAPContext action=deps`, for the classes in ADT_ABAPGIT.

The judge of completeness is abaplint. `-v` lists what is missing.
"""

import asyncio
import os
import random
import re
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from bench_abap import ask_abaplint
from mcp_process import serve

from adt_testkit import Simulator

FIRST_RELEASE = 16_500
"""The median answer of commit 7a1a35c, in bytes, for abapGit at 409ee2268."""
MAX_SHARE = 0.25
METHODS = 500
EXAMPLE = "ZCL_ABAPGIT_REPO"


def missing(answer, needs):
    """The declarations that do not stand, token for token, under their owner's heading."""
    pieces = re.split(r"^\* --- (\S+) .*$", answer.upper(), flags=re.MULTILINE)
    texts = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    return [
        (owner, tokens)
        for owner, tokens in needs
        if not re.search(
            re.escape(re.sub(r"[\s!]", "", tokens)) + "[.,]",
            re.sub(r"[\s!]", "", texts.get(owner, "")),
        )
    ]


async def measure(project, home, view):
    async with Simulator(sample=False) as sim:
        loaded = sim.load_abapgit(project, "$ABAPGIT")
        classes = [each.name for each in loaded.objects if each.type.startswith("CLAS")]
        methods = [(name, method) for name in classes for method in view.get(name, ()) if method]
        async with serve(sim.url, home) as server:

            async def ask(name, **options):
                sim.requests.clear()
                answer = await server.call("SAPContext", {"type": "CLAS", "name": name, **options})
                assert answer.ok, answer.text
                return answer.text

            cut = {(name, ""): await ask(name) for name in classes}
            sample = random.Random(1).sample(methods, min(METHODS, len(methods)))
            single = {(name, method): await ask(name, method=method) for name, method in sample}
    return cut, single


def judge(label, answers, view):
    """Print the figures. The result is the median size, and whether all is there."""
    sizes = [len(text.encode()) for text in answers.values()]
    needs = {(name, method): view[name][method] for name, method in answers if name in view}
    gaps = [(*key, *gap) for key in needs for gap in missing(answers[key], needs[key])]
    unread = sum("* Not read" in text for text in answers.values())
    example = answers.get((EXAMPLE, ""))
    print(
        f"{label}: {len(sizes)} answers, median {median(sizes):,.0f} bytes, largest {max(sizes):,}"
        + (f", {EXAMPLE} {len(example.encode()):,}" if example else "")
        + f"; {unread} leave dependencies out;"
        f" {len(gaps):,} of {sum(map(len, needs.values())):,} declarations are missing"
    )
    if "-v" in sys.argv:
        print(*gaps, sep="\n")
    return median(sizes), not (gaps or unread)


def main() -> int:
    project, npm, node = os.environ.get("ADT_ABAPGIT"), shutil.which("npm"), shutil.which("node")
    if not (project and npm and node):
        print("Skipped: needs Node with npm, and a checkout of abapGit in ADT_ABAPGIT.")
        return 0
    root = Path(project, "src")
    files = sorted([*root.rglob("*.abap"), *root.rglob("*.xml")])
    view = ask_abaplint(npm, node, files, "abaplint_members.cjs")
    with tempfile.TemporaryDirectory() as home:
        cut, single = asyncio.run(measure(project, Path(home), view))
    now, classes_complete = judge("Classes", cut, view)
    _, methods_complete = judge("Methods", single, view)
    print(
        f"The median is {now / FIRST_RELEASE:.1%} of the first release's (at most {MAX_SHARE:.0%})"
    )
    return int(not (classes_complete and methods_complete and now <= MAX_SHARE * FIRST_RELEASE))


if __name__ == "__main__":
    sys.exit(main())
