"""YAML from someone else's repository: bounded, and with errors that name the place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import yaml
from yaml import CSafeLoader, MappingNode, Node, ScalarNode, SequenceNode

from bot.errors import InputError

MAX_CHARACTERS = 1_000_000  # in one file
MAX_DEPTH = 50  # of nested lists and mappings
MAX_VALUES = 100_000  # with every alias written out
_MAX_EXPANDED_CHARACTERS = 4 * MAX_CHARACTERS
_MAX_NUMBER_LENGTH = 100  # YAML's base-60 numbers take quadratic time to read
_TAG = "tag:yaml.org,2002:"

Key = str | int


@dataclass(frozen=True)
class Document:
    name: str
    data: object
    root: Node | None

    def find(self, path: Sequence[Key], *, key: bool = False) -> tuple[int, str]:
        """How many steps of the path are in this file, and `name:line:column` of the last of them."""
        node, mark, steps = self.root, self.root.start_mark if self.root else None, 0
        for step in path:
            if isinstance(node, MappingNode):
                pair = next((pair for pair in reversed(node.value) if pair[0].value == str(step)), None)
                if pair is None:
                    break
                node = pair[1]
                mark = (pair[0] if key else pair[1]).start_mark
            elif isinstance(node, SequenceNode) and isinstance(step, int) and step < len(node.value):
                node = node.value[step]
                mark = node.start_mark
            else:
                break
            steps += 1
        return steps, _place(self.name, mark)


def load_yaml(text: str, name: str) -> object:
    return load_document(text, name).data


def load_document(text: str, name: str, *, as_typed: bool = False) -> Document:
    """With `as_typed`, scalars other than null stay text: the label 2.10 and the login `no` survive."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{name}: is longer than {MAX_CHARACTERS:,} characters")
    source = text.removeprefix("\ufeff").encode(errors="surrogatepass")
    loader = CSafeLoader(source)
    try:
        _check_size(source, name)
        root = loader.get_single_node()
        if root is None:
            return Document(name, None, None)
        for node in _nodes(root):
            if isinstance(node, MappingNode):
                _check_keys(node, name)
            elif isinstance(node, ScalarNode):
                _settle_scalar(loader, node, name, as_typed)
        return Document(name, loader.construct_document(root), root)
    except yaml.MarkedYAMLError as error:
        raise InputError(_describe(error, text, name)) from None
    except yaml.reader.ReaderError as error:
        before = source[: error.position].decode(errors="replace").split("\n")
        raise InputError(f"{name}:{len(before)}:{len(before[-1]) + 1}: {error.reason}") from None


def _place(name: str, mark: object) -> str:
    return f"{name}:{getattr(mark, 'line', 0) + 1}:{getattr(mark, 'column', 0) + 1}"


def _describe(error: yaml.MarkedYAMLError, text: str, name: str) -> str:
    mark = error.problem_mark or error.context_mark
    message = f"{_place(name, mark)}: {error.problem}"
    if error.context and error.context_mark:
        message += f" ({error.context}, line {error.context_mark.line + 1})"
    lines = text.split("\n")
    if mark and mark.line < len(lines):
        line = lines[mark.line]
        if "\t" in line[: mark.column + 1]:
            message += ". Indent with spaces, not tabs"
        elif line.startswith("```"):
            message += ". Remove the Markdown fence around the YAML"
        elif any("\xa0" in near for near in lines[max(0, mark.line - 1) : mark.line + 1]):
            message += ". A no-break space here or on the line above should be an ordinary one"
        elif line[mark.column : mark.column + 1] in {"@", "*", "%", "`"}:
            message += f". Put quotes around a value that starts with {line[mark.column]}"
    return message


def _check_size(source: bytes, name: str) -> None:
    """Reads the event stream, which neither recurses nor expands an alias."""
    values = characters = 0
    anchors: dict[str, tuple[int, int, int]] = {}  # values, characters, height
    opened: list[tuple[str | None, int, int]] = []
    deepest = [0]
    for event in yaml.parse(source, Loader=CSafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values, characters))
            deepest.append(len(opened))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before = opened.pop()
            depth = deepest.pop()
            deepest[-1] = max(deepest[-1], depth)
            if anchor:
                anchors[anchor] = (
                    values - values_before,
                    characters - characters_before,
                    depth - len(opened),
                )
        elif isinstance(event, yaml.ScalarEvent):
            values, characters = values + 1, characters + len(event.value)
            if event.anchor:
                anchors[event.anchor] = (1, len(event.value), 0)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise InputError(
                    f"{_place(name, event.start_mark)}: *{event.anchor} names no finished anchor. "
                    "Put quotes around a value that starts with *"
                )
            more_values, more_characters, height = anchors[event.anchor]
            values, characters = values + more_values, characters + more_characters
            deepest[-1] = max(deepest[-1], len(opened) + height)
        if deepest[-1] > MAX_DEPTH:
            raise InputError(f"{_place(name, event.start_mark)}: is nested more than {MAX_DEPTH} deep")
        if values > MAX_VALUES or characters > _MAX_EXPANDED_CHARACTERS:
            raise InputError(
                f"{_place(name, event.start_mark)}: is too large with its aliases written out "
                f"(at most {MAX_VALUES:,} values and {_MAX_EXPANDED_CHARACTERS:,} characters)"
            )


def _nodes(node: Node) -> Iterator[Node]:
    yield node
    if isinstance(node, MappingNode):
        for key, value in node.value:
            yield from _nodes(key)
            yield from _nodes(value)
    elif isinstance(node, SequenceNode):
        for item in node.value:
            yield from _nodes(item)


def _check_keys(mapping: MappingNode, name: str) -> None:
    lines: dict[str, int] = {}
    for key, _ in mapping.value:
        place = _place(name, key.start_mark)
        if not isinstance(key, ScalarNode):
            raise InputError(f"{place}: a key must be plain text")
        if key.value in lines:
            raise InputError(f"{place}: the key {key.value!r} is already on line {lines[key.value]}")
        lines[key.value] = key.start_mark.line + 1


def _settle_scalar(loader: CSafeLoader, node: ScalarNode, name: str, as_typed: bool) -> None:
    kind = node.tag.removeprefix(_TAG)
    if kind not in {"bool", "int", "float", "timestamp", "value"}:
        return
    if as_typed or kind == "value" or len(node.value) > _MAX_NUMBER_LENGTH:
        node.tag = _TAG + "str"
        return
    try:
        loader.construct_object(node)
    except (ValueError, LookupError, AttributeError):
        raise InputError(f"{_place(name, node.start_mark)}: {node.value!r} is not a valid {kind}") from None
