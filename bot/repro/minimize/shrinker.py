"""Shrinks a failing script by statements and then arguments. Every step is run, since harmless-looking
edits lose failures."""

import ast
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from bot.claims.anchor import Symptom
from bot.claims.seen import Seen
from bot.claims.verdict import Tried, judge
from bot.reports.script.syntax import parse
from bot.repro.minimize import edits
from bot.repro.observing import Observer

_MOST_TRIALS = 600
_MOST_REPEATS = 4  # for a flaky failure
_WIDTH = 100


class Shrinker:
    """`fails` decides each candidate. `steps` are the scripts that were accepted, the smallest last."""

    def __init__(self, source: str, fails: Callable[[str], bool], in_time: Callable[[], bool]) -> None:
        self.steps = [source]
        self._fails, self._in_time = fails, in_time
        self._tried: set[str] = set()
        self._own_names = set(edits.bound_names(self._tree()))

    def keep_what_leads_to(self, lines: Collection[int]) -> None:
        tree = self._tree()
        kept = edits.statements_leading_to(tree, lines)
        if len(kept) < len(tree.body):  # the same script in another layout is not worth a trial
            tree.body = kept
            self._accepts(tree)

    def shrink(self) -> None:
        for editors in (edits.STATEMENT_EDITORS, edits.ARGUMENT_EDITORS, edits.STATEMENT_EDITORS):
            before = None
            while before != self.steps[-1]:
                before = self.steps[-1]
                for editor in editors:
                    self._apply(editor)

    def _tree(self) -> ast.Module:
        return parse(self.steps[-1]) or ast.Module([], [])

    def _may_go_on(self) -> bool:
        return len(self._tried) < _MOST_TRIALS and self._in_time()

    def _apply(self, editor: edits.Editor) -> None:
        """All of an editor's edits at once, then ever smaller runs of them."""
        count = size = sum(1 for _ in editor(self._tree()))
        while size:
            start = 0
            while start < count and self._may_go_on():
                tree = self._tree()
                for edit in list(islice(editor(tree), start, start + size)):
                    edit()
                if self._accepts(tree):
                    count = sum(1 for _ in editor(self._tree()))
                else:
                    start += size
            size = size // 2 if size > 12 else int(size > 1)

    def _accepts(self, tree: ast.Module) -> bool:
        try:
            source = ast.unparse(ast.fix_missing_locations(tree)) + "\n"
        except ValueError:  # a string inlined into an f-string may have no spelling
            return False
        if source in self._tried or source == self.steps[-1]:
            return False
        checked = parse(source)
        if checked is None:
            return False
        undefined = {name.id for name in edits.used_names(checked)} - set(edits.bound_names(checked))
        if undefined & self._own_names:
            return False
        self._tried.add(source)
        if not self._fails(source):
            return False
        self.steps.append(source)
        return True


def _wrapped(statement: ast.stmt) -> str:
    text = ast.unparse(statement)
    call = getattr(statement, "value", None)
    if len(text) <= _WIDTH or not isinstance(call, ast.Call):
        return text
    arguments = [ast.unparse(argument) for argument in (*call.args, *call.keywords)]
    ending = ", ".join(arguments) + ")"
    if not arguments or not text.endswith(ending):
        return text
    lines = [text.removesuffix(ending), "   "]
    for argument in arguments:
        if len(lines[-1]) + len(argument) > _WIDTH - 2 and lines[-1].strip():
            lines.append("   ")
        lines[-1] += f" {argument},"
    return "\n".join(lines).removesuffix(",") + ")"


def readable(source: str) -> str:
    """Long calls wrapped, and a blank line after the imports and around definitions."""
    text, previous = "", None
    for statement in ast.parse(source).body:
        kind = "import" if isinstance(statement, ast.Import | ast.ImportFrom) else "code"
        kind = statement.name if isinstance(statement, ast.FunctionDef | ast.ClassDef) else kind
        text += ("\n" if previous not in {None, kind} else "") + _wrapped(statement) + "\n"
        previous = kind
    return text


def can_be_edited(symptom: Symptom) -> bool:
    """Whether its signature alone shows that another script has the same fault. A wrong value's does not."""
    return symptom.kind in {"crash", "exception", "warning"}


def minimize(observer: Observer, tried: Tried, symptom: Symptom, in_time: Callable[[], bool]) -> str | None:
    """None unless the result gives the same failure in a fresh process."""
    assert tried.seen
    script, first = observer.reading.script, symptom.records[0]
    if parse(script.source) is None:
        return None
    is_steady = len(symptom.records) == len(tried.seen.records) and not first.crash.memory_corruption

    def fails(candidate: str, fresh: bool) -> bool:
        # An edit may turn the failure into a hang, which is not worth the whole timeout.
        timeout = observer.timeout if fresh else min(observer.timeout, 3 + 4 * first.seconds)
        edited = replace(observer.edited(candidate), timeout=timeout)
        for _ in range(1 if is_steady else _MOST_REPEATS):
            records = [edited.like(first, fresh=fresh) for _ in range(2 if symptom.item else 1)]
            seen = Seen(records, edited.reading.script)
            claim = judge(edited.reading, [replace(tried, seen=seen, is_reported=True)]).claim
            # The result must show it when it is run as a plain script, which ends at its first error.
            stray = [
                error
                for error in seen.errors
                if not error.caught and not (claim and claim.symptoms[0].error is error)
            ]
            if claim and not stray and any(_is_same(one, symptom) for one in claim.symptoms):
                return True
        return False

    needs_fresh = first.fresh and not fails(script.source, fresh=False)
    shrinker = Shrinker(script.source, lambda candidate: fails(candidate, needs_fresh), in_time)
    with suppress(RecursionError):  # a tree too deep to print; what was accepted so far stands
        shrinker.keep_what_leads_to(
            symptom.lines[:1] if symptom.lines and not symptom.item else _showing(script.tree)
        )
        if can_be_edited(symptom) and symptom.signature:
            shrinker.shrink()
        steps = shrinker.steps
        if len(steps) == 1 and not can_be_edited(symptom):
            return None
        for at in dict.fromkeys((len(steps) - 1, len(steps) // 2, min(1, len(steps) - 1))):
            if fails(result := readable(steps[at]), fresh=True):
                return result
    return None


def _is_same(one: Symptom, other: Symptom) -> bool:
    return (one.signature, one.evidence) == (other.signature, other.evidence)


def _showing(tree: ast.Module) -> list[int]:
    """For a failure that has no one place: the last statement, and all that print or loop."""
    showing = (ast.Expr, ast.For, ast.While, ast.Try, ast.With, ast.If, ast.Assert)
    texts = [node for node in tree.body if isinstance(getattr(node, "value", None), ast.Constant)]
    return [
        node.lineno
        for node in tree.body
        if node not in texts and (isinstance(node, showing) or node is tree.body[-1])
    ]
