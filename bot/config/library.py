"""What a distribution's own metadata says of it, and the profile that follows from that."""

import re
from collections.abc import Iterable
from typing import Any

from packaging.utils import canonicalize_name

from bot.config.base import Section

# Well-known distributions whose names do not give their modules'.
DISTRIBUTION_OF = {
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python-headless",
    "PIL": "pillow",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}


class Library(Section):
    name: str  # as its metadata spells it
    modules: tuple[str, ...]  # the main one first
    names: tuple[str, ...] = ()  # the distributions that it requires, always or for an extra
    repository: str | None = None  # on GitHub, as OWNER/NAME

    def as_profile(self) -> dict[str, Any]:
        name = canonicalize_name(self.name)
        allowed = by_module(other for other in self.names if other != name)
        return {
            "title": self.name,
            "module": self.modules[0],
            "repository": self.repository,
            "judging": {"modules": self.modules[1:]},
            "running": {"packages": {"cpu": [name], "allowed": allowed}},
        }


def by_module(entries: Iterable[str]) -> dict[str, str]:
    """Distributions by the modules that they hold. An entry is a `name`, or `module=name`."""
    found = {}
    for module, _, name in (entry.rpartition("=") for entry in entries):
        plain = re.sub("^python_", "", canonicalize_name(name).replace("-", "_"))
        known = (one for one, holder in DISTRIBUTION_OF.items() if holder == canonicalize_name(name))
        found[module or next(known, plain)] = name
    return found
