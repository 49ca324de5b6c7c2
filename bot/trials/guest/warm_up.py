"""Runs a profile's warm-up, and writes the files that it left in /tmp to a descriptor, as a zip archive."""

import os
import sys
import zipfile


def main(fd: int, source: str) -> None:
    exec(source, {"__name__": "warm_up"})
    scratch = os.stat("/tmp").st_dev
    with open(fd, "wb") as file, zipfile.ZipFile(file, "w") as archive:
        for folder, inner, names in os.walk("/tmp"):
            # A runtime may be mounted there too.
            inner[:] = [name for name in inner if os.stat(os.path.join(folder, name)).st_dev == scratch]
            for path in (os.path.join(folder, name) for name in names):
                if os.path.isfile(path) and os.stat(path).st_dev == scratch:
                    archive.write(path, os.path.relpath(path, "/tmp"))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
