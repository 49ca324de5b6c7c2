"""What extra packages cost on disk, and what looking up versions costs in processes and requests.

    python benchmarks/builds.py

It installs one release into a cache of its own, and removes it. Exits 1 if a figure is above its target.
"""

import argparse
import logging
import sys
import tempfile
from collections import Counter
from pathlib import Path

from bot.config.profile import load_profile
from bot.settings import ReproSettings, load_settings
from bot.trials.pool import Pool, SessionSpec

DISK_TARGET = 1.3


def disk_use(folder: Path) -> int:
    return sum(path.lstat().st_blocks for path in folder.rglob("*")) * 512


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runtime", default="tensorflow")
    parser.add_argument("--version", default="2.21.0")
    parser.add_argument("--extras", nargs="+", default=["scipy", "pandas", "matplotlib"])
    arguments = parser.parse_args()
    profile, settings = load_profile(arguments.runtime), load_settings(ReproSettings)

    events: Counter[str] = Counter()
    sys.addaudithook(lambda event, _: events.update([event]) if event == "subprocess.Popen" else None)
    requests = logging.getLogger("httpx")  # which logs one line for each
    requests.setLevel(logging.INFO)
    requests.addFilter(lambda _: bool(events.update(["request"])))

    with tempfile.TemporaryDirectory() as scratch:
        cache, met = Path(scratch), True
        for title, most in (
            ("The latest release and every series", len(profile.running.packages.cpu)),
            ("The same in a later command", 0),
        ):
            events.clear()
            pool = Pool(cache, settings)
            pool.find(profile, "cpu", "latest")
            pool.index(profile, "cpu").series()
            print(
                f"{title}: {events['request']} requests (at most {most}), {events['subprocess.Popen']} processes"
            )
            met &= events["request"] <= most and not events["subprocess.Popen"]

        build = pool.find(profile, "cpu", arguments.version)
        with pool.install(SessionSpec(profile, build)):
            plain = disk_use(cache)
        for extra in arguments.extras:
            with pool.install(SessionSpec(profile, build, (extra,))) as installed:
                if not installed.interpreter.extra_paths:
                    sys.exit(f"{extra} was not installed beside {build}.")
        ratio = disk_use(cache) / plain
        print(f"{build} takes {plain / 1e9:.2f} GB")
        print(f"With {', '.join(arguments.extras)}: {ratio:.2f} times that (at most {DISK_TARGET})")
    return 0 if met and ratio <= DISK_TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
