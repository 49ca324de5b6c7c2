"""The operating system, from an answer or from the paths in a log."""

import difflib
import re

from bot.config.reading import System

_WSL = re.compile(r"(?<![a-z])(?<!no )(?<!not )(?<!without )(?<!non-)(?<!not using )wsl|subsystem for linux")
_NAMES: dict[System, str] = {
    "android": r"android|(?<![a-z])(?:pixel|galaxy|redmi|xiaomi|oneplus)",
    "ios": r"(?<![a-z])(?:ios|ipados|iphone|ipad)(?![a-z])",
    "windows": r"(?<![a-z])(?:windows|win ?(?:\d|dow|server)|win\b|w1[01]\b|msys|mingw)|\b2\dh[12]\b",
    "macos": r"(?<![a-z])(?:mac(?!h)|imac|os ?x\b|darwin|apple|mojave|catalina|big ?sur|monterey"
    r"|ventura|sonoma|sequoia|tahoe|m[1-5]\b)",
    "linux": r"linux|buntu|debian|cent ?os|fedora|red ?hat|suse|manjaro|gentoo|nixos|raspb"
    r"|jetpack|jetson|yocto|amzn|colab|kaggle|pop[!_ ]{0,2}os|alpine|endeavour"
    r"|cachyos|euler|kylin|bookworm|bullseye|jammy|focal|-generic"
    r"|(?<![a-z])(?:rhel|sles|arch(?![\w:])|mint|rocky|alma|kali|zorin|l4t|el[789](?!\d)"
    r"|(?:1[468]|2\d)\.04(?!\d))",
}
_ANY = re.compile("|".join(f"(?P<{system}>{pattern})" for system, pattern in _NAMES.items()))
_SYSTEMS = {str(system): system for system in _NAMES}
_OFTEN_MISTYPED: dict[str, System] = {
    "ubuntu": "linux", "linux": "linux", "debian": "linux", "windows": "windows", "android": "android",
}  # fmt: skip
_WORD = re.compile(r"[a-z]{5,10}")
_PACKAGES = re.compile(r"(?:site|dist)-packages([\\/])")


def read_system(answer: str) -> System | None:
    text = answer.lower()
    if _WSL.search(text):
        return "wsl"
    if match := _ANY.search(text):
        return _SYSTEMS[match.lastgroup or ""]
    for word in _WORD.findall(text)[:8]:
        for close in difflib.get_close_matches(word, _OFTEN_MISTYPED, n=1, cutoff=0.8):
            return _OFTEN_MISTYPED[close]
    return None


def system_of_paths(lower_log: str) -> System | None:
    """Only when every installed file that the log names is on the same system."""
    systems: set[System] = set()
    for match in _PACKAGES.finditer(lower_log):
        start = max(0, match.start() - 200)
        before = lower_log[start : match.start()].rpartition("\n")[2]
        if match[1] == "\\":
            systems.add("windows")
        elif any(root in before for root in ("/mnt/c/", "/mnt/d/")):
            systems.add("wsl")
        elif (
            any(root in before for root in ("/opt/homebrew/", "/library/", "/users/")) and ":/" not in before
        ):
            systems.add("macos")
        elif any(root in before for root in ("/home/", "/root/", "/usr/lib")) or match[0].startswith("dist"):
            systems.add("linux")
    return systems.pop() if len(systems) == 1 else None
