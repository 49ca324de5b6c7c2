from __future__ import annotations

from ctypes import byref, c_void_p

from runtime_tests.support.c_api import c, fails
from runtime_tests.support.checks import same, sample
from runtime_tests.support.graphs import Graph, sum_and_product

A, B, C = (sample(3, seed=seed) for seed in range(3))


def _set_up(graph: Graph, session: int, feeds: str, fetches: list[str]) -> int | None:
    handle, fed, fetched = c_void_p(), graph.outputs(feeds), graph.outputs(fetches)
    c.TF_SessionPRunSetup(session, fed, len(fed), fetched, len(fetched), None, 0, byref(handle))
    return handle.value


def test_two_partial_runs_keep_their_own_values() -> None:
    graph = sum_and_product()
    with graph.session() as session:
        first, second = (_set_up(graph, session, "abc", ["sum", "product"]) for _ in range(2))
        same(graph.step(session, {"a": A, "b": B}, "sum", first), A + B)
        same(graph.step(session, {"a": A, "b": A}, "sum", second), A + A)
        same(graph.step(session, {"c": C}, "product", first), (A + B) * C)
        same(graph.step(session, {"c": C}, "product", second), (A + A) * C)
        with fails("INVALID_ARGUMENT", "Must run 'setup'"):
            graph.step(session, {"c": C}, "product", first)
        c.TF_DeletePRunHandle(first)
        c.TF_DeletePRunHandle(second)


def test_wrong_steps_are_refused_and_the_run_goes_on() -> None:
    graph = sum_and_product()
    with graph.session() as session:
        handle = _set_up(graph, session, "abc", ["sum", "product"])
        with fails("INVALID_ARGUMENT", "can't be computed"):
            graph.step(session, {"a": A}, "sum", handle)
        same(graph.step(session, {"a": A, "b": B}, "sum", handle), A + B)
        with fails("INVALID_ARGUMENT", "already been fed"):
            graph.step(session, {"a": A, "c": C}, "product", handle)
        with fails("INVALID_ARGUMENT", "not specified"):
            graph.step(session, {"c": C}, "a", handle)
        same(graph.step(session, {"c": C}, "product", handle), (A + B) * C)


def test_a_session_closes_with_a_run_unfinished() -> None:
    graph = sum_and_product()
    with graph.session() as session:
        same(
            graph.step(session, {"a": A, "b": B}, "sum", _set_up(graph, session, "abc", ["sum", "product"])),
            A + B,
        )
    same(graph.run({"a": A, "b": B, "c": C}, "product"), (A + B) * C, "a later session's result")
