"""SAPManage: the source cache and the usage index."""

from adt_core import Effect
from adt_mcp import tools
from adt_mcp._coerce import split_names
from adt_mcp.actions._index import abridged, index_summary
from adt_mcp.declare import Call, action, arg
from adt_mcp.render import filled
from adt_mcp.reply import Reply


@action(
    tools.MANAGE,
    "warmup",
    needs=Effect.READ,
    example={"packages": ["ZSHOP*"]},
    listed="Index packages for usages",
)
class Warmup:
    """Build or refresh the index for usages.

    Subpackages are included. A refresh transfers only the sources that changed.
    """

    packages: list[str] | None = arg(
        "Names or * masks.", default=None, more="Left out, all indexed packages are refreshed."
    )

    async def run(self, call: Call) -> Reply:
        done = await call.sap.context.warmup(split_names(self.packages))
        return Reply.json(
            {
                "packages": abridged(done.packages),
                "indexed": done.indexed,
                "unchanged": done.unchanged,
                "removed": done.removed,
                "failed": abridged([f"{each.name}: {each.reason}" for each in done.failed]),
                "seconds": round(done.seconds, 1),
            },
            ok=not done.failed,
        )


@action(tools.MANAGE, "cache_stats", needs=Effect.READ, example={}, listed="")
class ShowCacheStats:
    """What is cached and indexed.

    Contracts, release states and the list of drafts are never cached, so their counts are 0.
    """

    async def run(self, call: Call) -> Reply:
        stats = await call.sap.context.cache_stats()
        index = stats.index
        return Reply.json(
            {
                "enabled": call.sap.config.cache,
                "warmupAvailable": index is not None,
                "sourceCount": stats.sources,
                "contractCount": 0,
                "apiCount": 0,
                "inactiveListCache": {"userCount": 0, "totalEntries": 0},
                "edgeCount": index.edges if index else 0,
                "nodeCount": index.objects if index else 0,
                **filled(index=index and index_summary(index) | {"bytes": index.size}),
            }
        )
