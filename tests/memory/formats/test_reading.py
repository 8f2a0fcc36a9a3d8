import io
import zipfile

import pypdfium2
import pytest

from memory.formats import reading, refusals
from memory.formats.parts import LONGEST_PART, MIB, MOST_CHARACTERS, UnreadableError
from tests.documents import LAST_HEADING, LAST_WORDS, SECRET

NOTES = "# Café\n\nZoë said “it’s €20 a seat” – so we pay.\n\n## Rolling back\n\nRun it again, and tell the team.\n"


def read(name, content, most_characters=MOST_CHARACTERS):
    return reading.read(name, content if isinstance(content, bytes) else content.encode(), None, most_characters)


def why_not(name, content):
    with pytest.raises(UnreadableError) as raised:
        read(name, content)
    return str(raised.value)


@pytest.mark.parametrize(
    ("name", "heading", "page"),
    [
        ("handbook.pdf", LAST_HEADING, "page 3"),
        *((name, LAST_HEADING, "slide 3") for name in ("handbook.pptx", "saved.pptx")),
        *((f"handbook.{suffix}", "", f"sheet {LAST_HEADING}") for suffix in ("xlsx", "xls", "ods")),
        *((f"handbook.{suffix}", LAST_HEADING, "") for suffix in ("docx", "html", "md", "rst")),
        ("saved.docx", LAST_HEADING, ""),
        ("saved.html", LAST_HEADING, ""),
        ("handbook.txt", "", ""),
    ],
)
def test_a_real_programs_file_is_read_to_its_end_with_secrets_masked(documents, name, heading, page):
    parsed = read(name, documents[name])
    last, whole = parsed.parts[-1], "\n".join(part.text for part in parsed.parts)
    assert (last.text.endswith(LAST_WORDS), last.heading, last.page, parsed.remark) == (True, heading, page, "")
    assert "Billing Zoë" in " ".join(whole.replace("|", " ").split())
    assert "[secret masked]" in whole
    assert SECRET[4:] not in whole


@pytest.mark.parametrize("name", ["handbook.pdf", "handbook.docx", "handbook.pptx", "handbook.xlsx"])
def test_content_outweighs_a_name_and_a_damaged_file_says_so(documents, name):
    assert read("download.txt", documents[name]) == read(name, documents[name])
    assert why_not(name, "<html>Please sign in</html>") == refusals.BROKEN


def test_what_cannot_be_read_says_why(documents):
    causes = {"encrypted.pdf": refusals.ENCRYPTED, "scanned.pdf": refusals.SCANNED, "old.doc": refusals.OLD_OFFICE}
    assert {name: why_not(name, documents[name]) for name in causes} == causes
    assert why_not("notes.txt", bytes(range(256)) * 20) == refusals.BINARY
    assert why_not("notes.md", "\ufeff \r\n") == refusals.EMPTY


def test_a_pdf_with_some_scanned_pages_says_how_many(documents):
    with (
        pypdfium2.PdfDocument(documents["handbook.pdf"]) as pdf,
        pypdfium2.PdfDocument(documents["scanned.pdf"]) as scan,
    ):
        pdf.import_pages(scan, [0, 1])
        pdf.save(mixed := io.BytesIO())
    assert read("a.pdf", mixed.getvalue()).remark == "2 of its 5 pages are scans, and were not read."


def test_a_zip_bomb_is_not_unpacked(documents):
    bomb = io.BytesIO(documents["handbook.docx"])
    with zipfile.ZipFile(bomb, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, archive.open("word/x", "w") as x:
        for _ in range(501):
            x.write(bytes(MIB))
    assert "unpacks to more than 500 MiB" in why_not("a.docx", bomb.getvalue())


@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.py", "a.csv", "a.html"])
def test_text_as_people_save_it_reads_like_clean_text(name):
    clean = read(name, NOTES)
    assert "Zoë said “it’s €20 a seat” – so we pay." in clean.parts[0].text
    for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"):
        for line_end in ("\n", "\r\n", "\r"):
            assert read(name, NOTES.replace("\n", line_end).encode(encoding)) == clean, (encoding, line_end)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Ключ от склада лежит у охраны на первом этаже.", "cp1251"),
        ("倉庫の鍵は一階の警備室にあります。", "cp932"),
        ("창고 열쇠는 1층 경비실에 있다.", "cp949"),
        ("plain words\n" * 30_000 + "and then “a café”", "utf-8"),
    ],
    ids=lambda value: value[:8],
)
def test_other_encodings_are_told_from_the_whole_file(text, encoding):
    assert read("a.txt", text.encode(encoding)).parts[-1].text.endswith(text[-15:])


def test_code_is_kept_as_written_and_a_comment_is_no_heading():
    code = "# Retries\ndef retry():\n    return 3"
    assert [(part.text, part.heading) for part in read("a.py", code).parts] == [(code, "")]
    assert [part.heading for part in read("a.md", f"# A\n## B\n```\n{code}\n```\n").parts] == ["A › B"]


def test_a_long_table_repeats_its_header_and_a_long_file_says_where_it_was_cut():
    parsed = read("a.csv", "name;room\n" + "".join(f"person {n};{n}\n" for n in range(2000)), 20_000)
    assert len(parsed.parts) > 5
    assert all(part.text.startswith("name | room\n") and len(part.text) <= LONGEST_PART for part in parsed.parts)
    assert parsed.remark == "Only its first 20,000 characters were read."


def test_a_key_that_spans_paragraphs_and_a_secret_in_a_heading_are_masked():
    key = (
        "-----BEGIN "
        + "PRIVATE KEY-----\n\n"
        + "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n\n" * 200
        + "-----END PRIVATE KEY-----"
    )
    parsed = repr(read("a.md", f"# Token {SECRET}\n\n{key}\n\nThe end."))
    assert ("MIIE" in parsed, SECRET in parsed, "The end." in parsed) == (False, False, True)
