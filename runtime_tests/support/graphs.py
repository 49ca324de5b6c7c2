"""Graphs and sessions of the C API."""

from __future__ import annotations

import ctypes
from contextlib import contextmanager
from typing import Any, Iterator, Mapping, Sequence

from runtime_tests.support.c_api import FLOAT, buffer_of, c, new_tensor, pointers, take_tensor, written_by


class Output(ctypes.Structure):
    _fields_ = (("operation", ctypes.c_void_p), ("index", ctypes.c_int))


class Graph:
    def __init__(self) -> None:
        self.pointer = c.TF_NewGraph()

    def find(self, name: str) -> int | None:
        operation: int | None = c.TF_GraphOperationByName(self.pointer, name)
        return operation

    def outputs(self, names: Sequence[str]) -> Any:
        assert all(map(self.find, names)), f"the graph lacks one of {names}"
        return (Output * len(names))(*(Output(self.find(name), 0) for name in names))

    def describe(self, kind: str, name: str, *inputs: str) -> int:
        description: int = c.TF_NewOperation(self.pointer, kind, name)
        for output in self.outputs(inputs):
            c.TF_AddInput(description, output)
        return description

    def add(self, kind: str, name: str, *inputs: str) -> None:
        description = self.describe(kind, name, *inputs)
        if kind == "Placeholder":
            c.TF_SetAttrType(description, "dtype", FLOAT)
        c.TF_FinishOperation(description)

    def saved(self) -> bytes:
        return written_by(c.TF_GraphToGraphDef, self.pointer)

    def load(self, saved: bytes, options: int | None = None) -> None:
        plain = c.TF_NewImportGraphDefOptions()
        with buffer_of(saved) as buffer:
            c.TF_GraphImportGraphDef(self.pointer, buffer, options or plain)
        c.TF_DeleteImportGraphDefOptions(plain)

    @contextmanager
    def session(self) -> Iterator[int]:
        options = c.TF_NewSessionOptions()
        session = c.TF_NewSession(self.pointer, options)
        c.TF_DeleteSessionOptions(options)
        yield session
        c.TF_CloseSession(session)
        c.TF_DeleteSession(session)

    def step(self, session: int, feeds: Mapping[str, Any], fetch: str, partial: int | None = None) -> Any:
        """A whole run, or one step of the partial run that has this handle."""
        fed, fetched = pointers([new_tensor(array) for array in feeds.values()]), pointers([None])
        arguments = (self.outputs(list(feeds)), fed, len(fed), self.outputs([fetch]), fetched, 1, None, 0)
        if partial:
            c.TF_SessionPRun(session, partial, *arguments)
        else:
            c.TF_SessionRun(session, None, *arguments, None)
        for tensor in fed:
            c.TF_DeleteTensor(tensor)
        return take_tensor(fetched[0])

    def run(self, feeds: Mapping[str, Any], fetch: str) -> Any:
        with self.session() as session:
            return self.step(session, feeds, fetch)


def sum_and_product() -> Graph:
    """sum = a + b, and product = sum * c."""
    graph = Graph()
    for name in "abc":
        graph.add("Placeholder", name)
    graph.add("AddV2", "sum", "a", "b")
    graph.add("Mul", "product", "sum", "c")
    return graph
