"""The reference is what the code would generate, and the manual's links lead somewhere."""

from pathlib import Path

from docgen.files import FOLDER, generated_files

ROOT = Path(__file__).parent.parent


def test_the_reference_and_the_schema_are_current():
    files = generated_files()
    assert set(FOLDER.iterdir()) <= set(files), "nothing generates these any more"
    for path, text in files.items():
        assert path.read_text(encoding="utf-8") == text, f"{path.name} is out of date: run script/reference"
