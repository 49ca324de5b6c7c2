"""Offers the tools through the official SDK."""

from collections.abc import Awaitable, Callable
from functools import wraps
from importlib.metadata import version
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from bot.errors import ReprobotError
from bot.mcp.answers import NOTICE, Answer
from bot.mcp.tools import Tools

Tool = Callable[..., Awaitable[Answer]]


def build_server(tools: Tools) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer(
        "reprobot",
        instructions=f"Reprobot says whether a script really fails on {tools.profile.title}. {NOTICE}",
        version=version("reprobot"),
        log_level="WARNING",
    )
    server.add_tool(_answering(tools.run_script), annotations=ToolAnnotations(destructive_hint=False))
    server.add_tool(_answering(tools.correct_issue), annotations=ToolAnnotations(destructive_hint=True))
    for tool in (tools.get_run, tools.search_issues, tools.get_issue):
        server.add_tool(_answering(tool), annotations=ToolAnnotations(read_only_hint=True))
    return server


def _answering(tool: Tool) -> Tool:
    """Puts the notice in each result, and lets the cause of a refusal reach the model."""

    @wraps(tool)
    async def answer(**arguments: Any) -> Answer:
        try:
            return {"notice": NOTICE, **await tool(**arguments)}
        except ReprobotError as error:
            raise ToolError(str(error)) from None

    return answer
