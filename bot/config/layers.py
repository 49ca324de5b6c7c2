"""Lays YAML files over one another, and traces each fault in the result back to its file and line."""

import difflib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from bot.config.yaml_text import MAX_CHARACTERS, Document, Key
from bot.errors import InputError

Model = TypeVar("Model", bound=BaseModel)

MAX_FAULTS = 20
_EXPECTED = {
    "tuple_type": "a list",
    "list_type": "a list",
    "dict_type": "keys with values",
    "model_type": "keys with values",
    "string_type": "text",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "float_parsing": "a number",
    "float_type": "a number",
    "date_from_datetime_parsing": "a date such as 2027-01-31",
}


@dataclass(frozen=True)
class Layer:
    document: Document
    under: tuple[str, ...] = ()  # the keys above the part of the file that counts

    @property
    def data(self) -> Mapping[str, Any]:
        data = self.document.data
        for key in self.under:
            data = data.get(key) if isinstance(data, dict) else None
        if data is not None and not isinstance(data, dict):
            raise InputError(f"{self.document.find(self.under)[1]}: should be keys with values")
        return data or {}


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(MAX_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def merge(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings are merged, a key with no value changes nothing, and any other value replaces."""
    merged = dict(below)
    for key, value in above.items():
        if isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = merge(merged[key], value)
        elif value is not None or key not in merged:
            merged[key] = value
    return merged


def merge_layers(layers: Iterable[Layer]) -> dict[str, Any]:
    return reduce(merge, (layer.data for layer in layers), {})


def locate(layers: Sequence[Layer], path: Sequence[Key], *, key: bool = False) -> str:
    """`file:line:column` in the topmost of the layers that hold the most of the path."""
    found = [(layer.document.find([*layer.under, *path], key=key), layer) for layer in reversed(layers)]
    return max(found, key=lambda item: item[0][0] - len(item[1].under))[0][1]


def suggestion(word: str, known: Iterable[str], quote: Callable[[str], str] = repr) -> str:
    spellings = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word[:100].lower(), spellings, n=1, cutoff=0.7)
    return f" Did you mean {quote(spellings[close[0]])}?" if close else ""


def validate(model: type[Model], data: Mapping[str, Any], layers: Sequence[Layer]) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise explain(model, error.errors(), layers) from None


def explain(model: type[BaseModel], faults: Sequence[ErrorDetails], layers: Sequence[Layer]) -> InputError:
    lines = [describe(model, fault, layers) for fault in faults[:MAX_FAULTS]]
    if len(faults) > MAX_FAULTS:
        lines.append(f"and {len(faults) - MAX_FAULTS} more")
    return InputError("\n".join(lines))


def describe(model: type[BaseModel], fault: ErrorDetails, layers: Sequence[Layer]) -> str:
    path = [step for step in fault["loc"] if step != "[key]"]
    unknown = fault["type"] == "extra_forbidden"
    place = locate(layers, path, key=unknown or "[key]" in fault["loc"])
    dotted = ".".join(step[:100] for step in path if isinstance(step, str))
    if unknown:
        return f"{place}: unknown key {dotted!r}.{_meant(model, path)}"
    if fault["type"] in _EXPECTED:
        return f"{place}: {dotted} should be {_EXPECTED[fault['type']]}"
    message = fault["msg"].removeprefix("Value error, ")
    if message.startswith("Input should"):
        return f"{place}: {dotted}{message.removeprefix('Input')}"
    return f"{place}: {dotted}: {message}" if dotted else f"{place}: {message}"


def _meant(model: type[BaseModel], path: Sequence[Key]) -> str:
    """The nearest key of the same section, or else the same key in another: a slip in indentation."""
    word = str(path[-1])
    nearest = suggestion(word, _keys_at(model, path[:-1]))
    if nearest:
        return nearest
    if word in model.model_fields:
        return f" Did you mean {word!r} at the top level?"
    homes = [name for name in model.model_fields if word in _keys_at(model, [name])]
    return f" Did you mean '{homes[0]}.{word}'?" if homes else ""


def _keys_at(annotation: Any, path: Sequence[Key]) -> list[str]:
    if get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields
        if not path:
            return list(fields)
        return _keys_at(fields[str(path[0])].annotation, path[1:]) if path[0] in fields else []
    if get_origin(annotation) in {dict, Mapping, list, tuple}:
        if not path:
            return []
        path = path[1:]
    return [key for inner in get_args(annotation) for key in _keys_at(inner, path)]
