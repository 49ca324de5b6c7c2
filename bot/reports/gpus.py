"""A GPU's model and memory from free text."""

import re

_MODEL = re.compile(
    r"""(?<![a-z])(?:(?:nvidia|geforce|tesla|quadro|amd|radeon|apple|intel|qualcomm|arm|grid)
        (?:\((?:r|tm)\)|[®™])?[ _-]*+){0,3}
    (?: (?:[rg]tx?|rxt|gxt|mx|rx|nvs)(?:\(tm\)|™)?[ _-]*+(?:pro\ )?(?:[a-z](?=\d))?\d{3,4}
      | titan(?:[ -](?:rtx|xp?|v|black)\b)?
      | (?:mali|adreno|powervr|immortalis)(?:\ ?\(tm\))?(?:[ -]{0,2}[a-z]{0,2}\d{2,4})?
      | (?:jetson|tegra)(?:\ (?:agx|orin|xavier|nano|nx|t?x[12]|thor)){0,3} | (?:agx\ )?(?:orin|xavier)\b
      | (?:iris|u?hd|arc|vega|radeon)\b(?:\((?:r|tm)\))?(?:\ (?:xe|plus|pro|graphics|vii|vega)\b){0,2}
        (?:\ [a-z]?\d{1,4}(?![\d.]|\ ?[gm]i?b))?
      | m[1-5](?!\d)(?:\ ?(?:pro|max|ultra))?\b
      | (?:g[hbvp]|mi|[abhklmptvw])-?(?:\d{1,2}00|\d{1,2}0|4|2|16)(?!\d|\.\d)
      | (?<![\d.])(?:(?:10|16|20|30|40|50)[1-9]0|[6-9][1-8]0)(?![\d.]|\ ?[gm]i?b|\ ?mo\b)
    )(?:[ -]?(?:ti|super|xtx?|mx|ada|[smgx])(?![a-z])){0,2}""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_MEMORY = re.compile(
    r"(?<![\d.])(?<!\b[at])(\d{1,3},\d{3}|\d{1,6}(?:[.,]\d{1,3})?)"
    r"[ -]?(gi?b|gig(?:s|a\w*+)?|gbytes?|go|g|bg|gd|mi?b|mo|m)"
    r"(?:(?=ddr|vram)|(?![a-z]))(?! ?/ ?\d{1,6}+ ?mib)"
    r"( (?:of )?(?:system|cpu|host|shared|main)| (?:of )?ram)?",
    re.IGNORECASE | re.ASCII,
)
_DRIVER = re.compile(r"(?i)(?:driver(?: version)?|nvidia-smi)[: ]{1,3}[\d.]++")
_VAGUE_OR_INTEGRATED = re.compile(r"(?i)\b(?:intel|iris|u?hd|graphics)\b|(?:adreno|radeon)\D*+$")
_MAKERS = re.compile(r"(?i)nvidia|geforce|tesla|quadro|amd|apple|intel|qualcomm|grid|\((?:r|tm)\)")
_MOST_GB = 512


def read_gpu_model(answer: str) -> str | None:
    """A laptop has two, and the integrated one is not the one that computes."""
    models = [" ".join(model.split()) for model in _MODEL.findall(_DRIVER.sub(" ", answer))]
    return min(models, key=lambda model: bool(_VAGUE_OR_INTEGRATED.search(model)), default=None)


def short_gpu_name(model: str) -> str:
    """One name for a card's spellings: T4 for `Tesla T4`, and RTX 3080 Ti for `geforce 3080ti`."""
    name = " ".join(re.findall(r"[A-Z]+|\d+", _MAKERS.sub(" ", model).upper()))
    name = re.sub(r"(?:^(?:[RG]TX?|RXT|GXT) |^)(?=\d{3,4}\b)(\d+)", _with_family, name)
    name = re.sub(r"\b([A-Z]|G[HBVP]|MI) (?=\d)|(?<=\d) (?=[A-Z]\b)", r"\1", name)
    return re.sub(r"\bTI\b", "Ti", name) or model


def _with_family(found: re.Match[str]) -> str:
    family = "GT" if found[0].startswith("GT ") else "RTX" if int(found[1]) >= 2000 else "GTX"
    return f"{family} {found[1]}"


def read_gpu_memory(answer: str) -> float | None:
    """In GB, of one card. A figure that is called RAM counts only when there is no other."""
    sizes: list[tuple[bool, float]] = []
    for figure, unit, owner in _MEMORY.findall(answer):
        size = float(re.sub(r",(?=\d{3})", "", figure).replace(",", "."))
        if unit.lower() == "m" and size % 1024:  # the M of a 960M
            continue
        size = size / 1024 if unit[0] in "mM" else size
        if 0.2 < size <= _MOST_GB and (not owner or owner.lower().endswith("ram")):
            sizes.append((bool(owner), round(size, 1)))
    return min(sizes, key=lambda entry: entry[0])[1] if sizes else None
