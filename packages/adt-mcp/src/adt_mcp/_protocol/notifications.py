"""Telling clients that the lists of tools and prompts have changed."""

import asyncio
from contextlib import suppress

from cachetools import LRUCache
from mcp.server.session import ServerSession
from mcp.server.subscriptions import (
    InMemorySubscriptionBus,
    ListenHandler,
    PromptsListChanged,
    ToolsListChanged,
)


class ChangeNotifier:
    """Sends the notifications: to newer clients by subscription, to older ones by session."""

    def __init__(self) -> None:
        self._bus = InMemorySubscriptionBus()
        self.listen = ListenHandler(self._bus)
        self._sessions: LRUCache[str | None, ServerSession] = LRUCache(256)

    def remember(self, session_id: str | None, session: ServerSession) -> None:
        self._sessions[session_id] = session

    async def announce(self) -> None:
        await self._bus.publish(ToolsListChanged())
        await self._bus.publish(PromptsListChanged())
        sending = [
            notice
            for session in self._sessions.values()
            for notice in (session.send_tool_list_changed(), session.send_prompt_list_changed())
        ]
        with suppress(TimeoutError):  # A client that is gone, or does not read, is not waited for.
            await asyncio.wait_for(asyncio.gather(*sending, return_exceptions=True), 1)
