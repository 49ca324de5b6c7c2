"""Names for places in a native library, from the symbol table that wheels keep."""

import ctypes
import hashlib
import mmap
import re
import struct
from array import array
from bisect import bisect_right
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from elftools.common.exceptions import ELFError
from elftools.common.utils import struct_parse
from elftools.elf.elffile import ELFFile

from bot.builds.shared_files import write_whole

_SYMBOL = struct.Struct("<IBBHQQ")  # name, kind and binding, visibility, section, address, size
_FUNCTION, _FILE, _LOCAL = 2, 4, 0
_INDEX_FORMAT = 2
_COPY_SUFFIX = re.compile(
    r"(?<=\.cpp)\.\w+\.cpp$"
)  # a file is copied to be compiled for each instruction set
_NEIGHBOURS = 200  # how far to look for a function whose file is known
_LOAD_ADDRESS = re.compile(
    rb"[\x48\x4c]\x8d[\x05\x0d\x15\x1d\x25\x2d\x35\x3d](....)", re.DOTALL
)  # x86-64 lea


@dataclass(frozen=True)
class Symbol:
    function: str
    file: str | None
    source_path: str | None


def _map(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)


def _headers(elf: ELFFile, layout: Any, kind: str) -> list[Any]:
    """Of segments or sections. Asking for those themselves parses their hash tables, which takes most of a second."""
    start, size, count = (elf[f"e_{kind}{field}"] for field in ("off", "entsize", "num"))
    return [struct_parse(layout, elf.stream, start + size * at) for at in range(count)]


class Library:
    """Sorting half a million symbols takes a second, so the result is kept in `index_folder`."""

    def __init__(self, path: Path, index_folder: Path, source_roots: tuple[str, ...]) -> None:
        self._data = _map(path)
        with path.open("rb") as file:
            elf = ELFFile(file)
            segments = _headers(elf, elf.structs.Elf_Phdr, "ph")
            sections = _headers(elf, elf.structs.Elf_Shdr, "sh")
        loaded = (header for header in segments if header.p_type == "PT_LOAD")
        self._segments = [(header.p_offset, header.p_filesz, header.p_vaddr) for header in loaded]
        self._names: int = sections[elf["e_shstrndx"]].sh_offset if sections else 0
        named = {self._text(section.sh_name): section for section in sections}
        table, constants = named.get(".symtab") or named.get(".dynsym"), named.get(".rodata")
        if table is None:
            raise ELFError("no symbols")
        self._names = sections[table.sh_link].sh_offset
        status = path.stat()
        key = hashlib.sha256(f"{path} {source_roots} {_INDEX_FORMAT}".encode()).hexdigest()[:24]
        index = index_folder / f"{key}-{status.st_size}-{status.st_mtime_ns}"
        if not index.exists():
            for outdated in set(index_folder.glob(f"{key}-*")) - {index}:  # the library was rebuilt
                outdated.unlink(missing_ok=True)
            functions = self._sorted_functions(table["sh_offset"], table["sh_size"])
            span = (constants["sh_offset"], constants["sh_size"]) if constants is not None else (0, 0)
            index_folder.mkdir(parents=True, exist_ok=True)
            paths = self._find_paths(source_roots, *span)
            write_whole(index, struct.pack("Q", len(functions)) + functions.tobytes() + paths)
        stored = memoryview(_map(index))
        end = 8 + 8 * struct.unpack_from("Q", stored)[0]
        words = stored[8:end].cast("Q")
        self._starts, self._sizes, self._name_at, self._file_at = (words[column::4] for column in range(4))
        self._source_paths = frozenset(bytes(stored[end:]).decode().split())

    def _sorted_functions(self, offset: int, size: int) -> "array[int]":
        rows, file = [], 0
        for name, info, _, _, address, length in _SYMBOL.iter_unpack(self._data[offset : offset + size]):
            if info & 15 == _FILE:
                file = name
            elif info & 15 == _FUNCTION and length:
                rows.append((address, length, name, file if info >> 4 == _LOCAL else 0))
        rows.sort()
        return array("Q", [word for row in rows for word in row])

    def _find_paths(self, roots: tuple[str, ...], offset: int, size: int) -> bytes:
        """Error messages carry their file's path, so most paths are somewhere among the constants."""
        found: set[bytes] = set()
        for root in roots:
            # Not the end of a longer name. Looking behind after the root keeps the search fast.
            start = rb"%b(?<![a-z_]%b)" % ((re.escape(root.encode()),) * 2)
            pattern = re.compile(start + rb"/[\w/.-]{1,200}\.(?:cc|cpp|cu|c|h)(?=\0)")
            found.update(pattern.findall(self._data, offset, offset + size))
        return b"\n".join(sorted(found))

    def _text(self, offset: int) -> str:
        start = self._names + offset
        return self._data[start : self._data.find(b"\0", start)].decode(errors="replace")

    def look_up(self, file_offset: int) -> Symbol | None:
        shifts = (base - start for start, size, base in self._segments if start <= file_offset < start + size)
        shift = next(shifts, 0)
        row = bisect_right(self._starts, file_offset + shift) - 1
        if row < 0 or file_offset + shift >= self._starts[row] + self._sizes[row]:
            return None
        symbol, file = self._text(self._name_at[row]), _COPY_SUFFIX.sub("", self._file_of(row) or "") or None
        if file and file.endswith(".c") and symbol.startswith("_Z"):
            file = None  # the linker lists the symbols that it hid under whichever file came last
        path = self._path_of(file, self._paths_used(self._starts[row] - shift, self._sizes[row], shift))
        return Symbol(demangle(symbol), PurePosixPath(path).name if path else file, path)

    def _paths_used(self, offset: int, size: int, shift: int) -> list[str]:
        """The source paths that a function's own error messages carry, the most used first."""
        used: Counter[str] = Counter()
        for load in _LOAD_ADDRESS.finditer(self._data, offset, offset + size):
            target = load.end() + shift + int.from_bytes(load[1], "little", signed=True)
            for start, length, base in self._segments:
                if base <= target < base + length:
                    text = self._data[(at := target - base + start) : at + 256]
                    used[text.partition(b"\0")[0].decode(errors="replace").removeprefix("./")] += 1
        return list(filter(None, (self._in_repository(path) for path, _ in used.most_common())))

    def _in_repository(self, path: str) -> str | None:
        """Drops the folder that a library was built in from the start of an absolute path."""
        parts = path.split("/")
        endings = ("/".join(parts[at:]) for at in range(len(parts) if path.startswith("/") else 1))
        return next(filter(self._source_paths.__contains__, endings), None)

    def _path_of(self, file: str | None, used: list[str]) -> str | None:
        """A file's name alone can be ambiguous, and a header that a function names may just be inlined."""
        named = [path for path in self._source_paths if path.endswith(f"/{file}")]
        folders = {PurePosixPath(path).parent for path in named}
        beside = [path for path in used if PurePosixPath(path).parent in folders]
        choices = (
            *(path for path in used if path in named),
            *(path for path in used if not path.endswith(".h")),
            *(path for path in beside if PurePosixPath(path).name[:3] == (file or "")[:3]),  # its own header
            *(named if len(named) == 1 else ()),
            *beside,
        )
        return next(iter(choices), None)

    def _file_of(self, row: int) -> str | None:
        """Only local symbols name their file; the linker puts the others among them."""
        before = (self._file_at[at] for at in range(row, max(row - _NEIGHBOURS, -1), -1))
        after = (self._file_at[at] for at in range(row, min(row + _NEIGHBOURS, len(self._file_at))))
        sides = [next(filter(None, side), 0) for side in (before, after)]
        return self._text(sides[0]) if sides[0] and sides[0] == sides[1] else None


@lru_cache(maxsize=64)
def _open(path: Path, _changed: int, index_folder: Path, source_roots: tuple[str, ...]) -> Library | None:
    with suppress(ELFError, ValueError, IndexError):
        return Library(path, index_folder, source_roots)
    return None


def open_library(path: Path, index_folder: Path, source_roots: tuple[str, ...]) -> Library | None:
    return _open(path, path.stat().st_mtime_ns, index_folder, source_roots)


@cache
def _cxx() -> ctypes.CDLL:
    return ctypes.CDLL("libstdc++.so.6")


def demangle(symbol: str) -> str:
    if not symbol.startswith("_Z"):
        return symbol
    function = ctypes.CFUNCTYPE(ctypes.c_void_p, *[ctypes.c_char_p] * 4)(("__cxa_demangle", _cxx()))
    text = function(symbol.partition(".")[0].encode(), None, None, None)
    if not text:
        return _leading_names(symbol)
    try:
        return ctypes.string_at(text).decode(errors="replace")
    finally:
        _cxx().free(ctypes.c_void_p(text))


def _leading_names(symbol: str) -> str:
    """libstdc++ refuses very long symbols, but their namespaces and class can still be read off."""
    rest = symbol[2:].lstrip("ZNK")
    names = ["std"] if rest.startswith("St") else []
    rest = rest.removeprefix("St")
    while length := re.match(r"\d+", rest):
        end = length.end() + int(length[0])
        names.append(rest[length.end() : end])
        rest = rest[end:]
    return "::".join(names) or symbol[:200]
