from docgen.files import generated_files
from docgen.source import ROOT

for path, text in generated_files().items():
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    print(path.relative_to(ROOT))
