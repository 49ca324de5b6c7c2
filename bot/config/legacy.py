"""The adapter for the keys of TensorFlow's own `bot_config.yml`: each is a short way to write a route."""

from collections.abc import Iterator
from typing import Any

from bot.config.values import ConfigSection, Keyword, Login, Many, Markdown, PathGlob


class LegacyKeys(ConfigSection):
    compiler_assignees: Many[Login] = ()
    """Assignees of the route `compiler`, whose paths come from the runtime's profile."""
    filesystem_path: Many[PathGlob] = ()
    """Paths of the route `filesystem`."""
    security_path: Many[PathGlob] = ()
    """More paths for the security route."""
    segfault_memory: Many[Keyword] = ()
    """Keywords of the route `segfault-memory`. One that a checklist knows stands for that whole checklist.
    They do not make a report a security report."""
    filesystem_security_assignee: Many[Login] = ()
    """Assignees of the routes `filesystem` and `segfault-memory`, and owners of the security route."""
    tflite_micro_path: Many[PathGlob] = ()
    """Paths of the route `tflite-micro`."""
    tflite_micro_comment: Markdown = ""
    """The comment on pull requests of the route `tflite-micro`."""
    cuda_comment: Markdown = ""
    """Replaces Reprobot's advice when a prebuilt binary fails to load: CUDA libraries, DLLs or AVX."""
    windows_comment: Markdown = ""
    """Replaces Reprobot's advice on the Windows path length error."""

    def legacy_routes(self) -> dict[str, dict[str, Any]]:
        owners = self.filesystem_security_assignee
        routes: dict[str, dict[str, Any]] = {}
        if self.compiler_assignees:
            routes["compiler"] = {"assignees": self.compiler_assignees}
        if self.filesystem_path:
            routes["filesystem"] = {"paths": self.filesystem_path, "assignees": owners}
        if self.segfault_memory:
            routes["segfault-memory"] = {"keywords": self.segfault_memory, "assignees": owners}
        if self.tflite_micro_path:
            routes["tflite-micro"] = {"paths": self.tflite_micro_path, "comment": self.tflite_micro_comment}
        return routes

    def legacy_gaps(self) -> Iterator[tuple[str, str]]:
        """Keys that do nothing for want of their partner, each with a message."""
        partners = (
            ("filesystem_path", "filesystem_security_assignee"),
            ("segfault_memory", "filesystem_security_assignee"),
            ("tflite_micro_path", "tflite_micro_comment"),
            ("tflite_micro_comment", "tflite_micro_path"),
        )
        for key, partner in partners:
            if getattr(self, key) and not getattr(self, partner):
                yield key, f"{key} does nothing without {partner}"
