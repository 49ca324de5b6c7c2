"""Shrinks a crashing script by statements and then arguments. Every step is run, since harmless-looking
edits lose crashes."""

import ast
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

from bot.repro.minimize import edits
from bot.repro.observing import Observation, Observer
from bot.repro.script_facts import ScriptFacts, parse

_MOST_TRIALS = 600
_MOST_REPEATS = 4  # for a flaky crash
_WIDTH = 100


class Shrinker:
    """`crashes` decides each candidate. `steps` are the scripts that were accepted, the smallest last."""

    def __init__(self, source: str, crashes: Callable[[str], bool], in_time: Callable[[], bool]) -> None:
        self.steps = [source]
        self._crashes, self._in_time = crashes, in_time
        self._tried: set[str] = set()
        self._own_names = set(edits.bound_names(self._tree()))

    def shrink(self, crash_line: int | None) -> None:
        if crash_line:
            tree = self._tree()
            edits.keep_what_leads_to(tree, crash_line)
            self._accepts(tree)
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
        if not self._crashes(source):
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


def minimize(observer: Observer, seen: Observation, in_time: Callable[[], bool]) -> str | None:
    """None unless the result gives the same crash in a fresh process."""
    run, first, source = seen.run, seen.trial, observer.script.source
    if first is None or parse(source) is None:
        return None
    repeats = 1 if run.hits == run.attempts else _MOST_REPEATS

    def crashes(candidate: str, fresh: bool) -> bool:
        # An edit may turn the crash into a hang, which is not worth the whole timeout.
        timeout = observer.timeout if fresh else min(observer.timeout, 3 + 4 * first.seconds)
        trials = (observer.session.trial(candidate, timeout, fresh=fresh) for _ in range(repeats))
        return any(observer.signature(trial, ScriptFacts(candidate)) == run.signature for trial in trials)

    needs_fresh = first.fresh and not crashes(source, fresh=False)
    shrinker = Shrinker(source, lambda candidate: crashes(candidate, needs_fresh), in_time)
    with suppress(RecursionError):  # a tree too deep to print; what was accepted so far stands
        shrinker.shrink(first.script_lines[0] if first.script_lines else None)
        steps = shrinker.steps
        for at in dict.fromkeys((len(steps) - 1, len(steps) // 2, min(1, len(steps) - 1))):
            if crashes(result := readable(steps[at]), fresh=True):
                return result
    return None
