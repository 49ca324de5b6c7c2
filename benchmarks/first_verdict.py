"""A first verdict on a small library from an empty cache, against installing its releases and running each once.

    python benchmarks/first_verdict.py

Times are wall-clock medians, so use a quiet machine. Exits 1 if a ratio is above its target.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from uv import find_uv_bin

TARGET, ROUNDS = 1.5, 3
# The scripts are the project's own, so they may run outside the sandbox too. Each fails on both releases.
CASES = {
    "networkx": ("3.2.1", "3.4.2", "import networkx as nx\nnx.diameter(nx.empty_graph(2))"),
    "sympy": ("1.12", "1.13.3", "import sympy\nsympy.Matrix([[1, 2], [2, 4]]).inv()"),
    "scikit-learn": ("1.5.2", "1.6.1", "import sklearn.cluster\nsklearn.cluster.KMeans(3).fit([[1]])"),
}


def by_hand(folder: Path, library: str, releases: list[str], script: Path) -> None:
    uv = [find_uv_bin(), "--quiet", "--cache-dir", str(folder / "downloads")]
    for release in releases:
        python = folder / release / "bin" / "python"
        subprocess.run([*uv, "venv", "--python", sys.executable, folder / release], check=True)
        subprocess.run([*uv, "pip", "install", "--python", python, f"{library}=={release}"], check=True)
        assert subprocess.run([python, script], capture_output=True, env={}, check=False).returncode


def by_reprobot(folder: Path, library: str, releases: list[str], script: Path) -> None:
    command = [sys.executable, "-m", "bot", "repro", str(script), "--runtime", library, "--json"]
    command += ["--versions", ",".join(releases), "--expect", "runs"]
    variables = os.environ | {"REPROBOT_CACHE": str(folder), "REPROBOT_HOME": str(folder)}
    result = json.loads(subprocess.run(command, capture_output=True, check=True, env=variables).stdout)
    assert result["verdict"] == "reproduced", result


def main() -> None:
    ratios = []
    for library, (*releases, source) in CASES.items():
        times: list[list[float]] = [[], []]
        for _ in range(ROUNDS):
            for taken, work in zip(times, (by_hand, by_reprobot), strict=True):
                with tempfile.TemporaryDirectory() as scratch:
                    script = Path(scratch, "script.py")
                    script.write_text(source)
                    started = time.perf_counter()
                    work(Path(scratch), library, releases, script)
                    taken.append(time.perf_counter() - started)
        theirs, ours = map(median, times)
        ratios.append(ours / theirs)
        print(
            f"{library}: {ours:.1f} s against {theirs:.1f} s, {ratios[-1]:.2f} (at most {TARGET})", flush=True
        )
    sys.exit(max(ratios) > TARGET)


if __name__ == "__main__":
    main()
