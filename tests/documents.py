"""Files as real programs save them. Tests get them from the `documents` fixture: `documents["handbook.pdf"]`.

| Name | Its end says | Under | On |
|---|---|---|---|
| handbook.pdf, .docx, .html, .md, .rst, .txt | LAST_WORDS | LAST_HEADING | page 3 of the PDF |
| handbook.pptx | LAST_WORDS | LAST_HEADING | slide 3 |
| handbook.xlsx, .xls, .ods | LAST_WORDS | | sheet Emergencies |
| saved.docx, .pptx, .html | the same, saved again by LibreOffice | | |
| encrypted.pdf, scanned.pdf, old.doc | nothing that can be read | | |

Each that can be read also holds SECRET, and answers LAST_QUESTION with LAST_ANSWER.
"""

import fcntl
import json
import shutil
import subprocess
from pathlib import Path

import pypdfium2
import pytest

LAST_HEADING = "Emergencies"
LAST_QUESTION = "where is the spare generator key kept?"
LAST_ANSWER = "locker 4417"
LAST_WORDS = f"The spare generator key is kept in {LAST_ANSWER}, behind the café."
# In two halves, so that no scanner takes it for a real one.
SECRET = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dF3hJ5"
PAGE_BREAK = '\n```{=openxml}\n<w:p><w:r><w:br w:type="page"/></w:r></w:p>\n```\n'
_SECTIONS = (
    f"# Deploys\n\nWe deploy on Tuesdays.\n\n- Tag the release\n- Sign in with {SECRET}\n",
    "# Owners\n\n| Service | Owner |\n|---|---|\n| Billing | Zoë |\n| Search | Amir |\n",
    f"# {LAST_HEADING}\n\n{LAST_WORDS}\n",
)
_SHEETS = {
    "Deploys": [("Step", "How"), ("Sign in", SECRET)],
    "Owners": [("Service", "Owner"), ("Billing", "Zoë"), ("Search", "Amir")],
    LAST_HEADING: [("What", "Where"), ("Power", LAST_WORDS)],
}
_LOCKED = {"EncryptFile": {"type": "boolean", "value": True}, "DocumentOpenPassword": {"type": "string", "value": "x"}}
# What LibreOffice makes each file from, and with which filter.
_BY_OFFICE = {
    "handbook.pdf": ("handbook.docx", "pdf"),
    "handbook.xlsx": ("handbook.fods", "xlsx"),
    "handbook.xls": ("handbook.fods", "xls"),
    "handbook.ods": ("handbook.fods", "ods"),
    "saved.docx": ("handbook.docx", "docx"),
    "saved.pptx": ("handbook.pptx", "pptx"),
    "saved.html": ("handbook.docx", "html"),
    "old.doc": ("handbook.docx", "doc"),
    "encrypted.pdf": ("handbook.docx", f"pdf:writer_pdf_Export:{json.dumps(_LOCKED)}"),
}
_BY_PANDOC = {".docx": "docx", ".pptx": "pptx", ".html": "html", ".md": "gfm", ".rst": "rst", ".txt": "plain"}


def _run(program, *arguments, **options):
    if shutil.which(program) is None:
        pytest.skip(f"{program} is not installed")
    subprocess.run([program, *arguments], check=True, capture_output=True, timeout=600, **options)


def pandoc(markdown, target):
    options = "--standalone", "--wrap=none", "--metadata=pagetitle:Handbook", f"--to={_BY_PANDOC[target.suffix]}"
    _run("pandoc", *options, f"--output={target}", input=markdown.encode())


def office(source, target, filter_):
    """With a profile of its own, since LibreOffice would hand the work to a copy that is already open."""
    profile, scratch = target.with_name("profile"), target.with_name("converted")
    _run(
        "soffice",
        *(f"-env:UserInstallation={profile.as_uri()}", "--headless", "--convert-to", filter_),
        *("--outdir", scratch, source),
    )
    (scratch / source.with_suffix(target.suffix).name).rename(target)


def _workbook():
    def row(cells):
        filled = (f'<t:table-cell o:value-type="string"><x:p>{cell}</x:p></t:table-cell>' for cell in cells)
        return f"<t:table-row>{''.join(filled)}</t:table-row>"

    sheets = "".join(f'<t:table t:name="{name}">{"".join(map(row, rows))}</t:table>' for name, rows in _SHEETS.items())
    spaces = (
        f'xmlns:{short}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for short, name in (("o", "office"), ("office", "office"), ("t", "table"), ("x", "text"))
    )
    return (
        f'<?xml version="1.0" encoding="UTF-8"?><office:document {" ".join(spaces)} office:version="1.2" '
        'office:mimetype="application/vnd.oasis.opendocument.spreadsheet">'
        f"<o:body><o:spreadsheet>{sheets}</o:spreadsheet></o:body></office:document>"
    )


def _scan(source, target):
    """Pictures of its pages, as a scanner makes them."""
    with pypdfium2.PdfDocument(source) as document:
        first, *rest = (page.render().to_pil().convert("RGB") for page in document)
        first.save(target, save_all=True, append_images=rest)


class Documents:
    """Makes a file when it is first asked for. Processes that are given the same folder share what is made."""

    def __init__(self, folder: Path):
        folder.mkdir(exist_ok=True)
        self._folder = folder

    def __getitem__(self, name) -> bytes:
        return self.path(name).read_bytes()

    def path(self, name) -> Path:
        """Tests must not change the file."""
        with (self._folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return self._made(name)

    def _made(self, name):
        if (target := self._folder / name).exists():
            return target
        if name in _BY_OFFICE:
            source, filter_ = _BY_OFFICE[name]
            office(self._made(source), target, filter_)
        elif name == "handbook.fods":
            target.write_text(_workbook(), encoding="utf-8")
        elif name == "scanned.pdf":
            _scan(self._made("handbook.pdf"), target)
        else:
            assert target.stem == "handbook", name
            pandoc((PAGE_BREAK if target.suffix == ".docx" else "\n").join(_SECTIONS), target)
        return target
