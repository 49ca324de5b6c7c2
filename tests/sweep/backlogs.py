"""Issues for sweeps."""

TOY_CONFIG = "runtime: toy\nassignees: [ana]\nrepro: {minimize: false, bisect: false}\n"
CHECKPOINT = (
    "Restoring a sharded checkpoint loses the optimizer slots",
    "After saving with four workers and restoring with two, momentum starts from zero again. Training then "
    "diverges for several hundred steps, although the weights themselves come back intact.",
)
OTHERS = [
    ("Audio decoder drops the last frame", "Stereo files lose a few samples at the end when decoded."),
    ("Tutorial link is dead", "The page about tokenizers points to a notebook that was moved."),
    ("Support ragged input in the pooling layer", "It would help if sequences could have any length."),
]


def issue(number, title="A title", body="Some words.", **more):
    return {"number": number, "title": title, "body": body, **more}


def numbered(*reports):
    return [issue(number, *report) for number, report in enumerate(reports, 1)]


def toy_crash(code, title="Segmentation fault"):
    return (
        title,
        f"### Version\n\n1.4.0\n\n### What happens\n\nIt segfaults.\n\n```python\nimport toy\n{code}\n```",
    )
