import re

from pydantic import BaseModel, ConfigDict

Patterns = tuple[re.Pattern[str], ...]


class Section(BaseModel):
    """Base for all that is read from YAML. A field's docstring is its entry in the reference."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)
