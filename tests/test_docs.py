import re
from pathlib import Path

from adapters.settings import Settings
from bot import commands
from bot.commands.guide import HELP
from docs import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def test_the_reference_is_what_the_code_would_write():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "Run: make docs"


def test_help_names_every_chat_command():
    assert [name for name in commands.HANDLERS if name != "help" and not re.search(rf"\b{name}\b", HELP)] == []


def test_every_link_file_and_setting_that_a_page_names_exists():
    settings = {f"TEAMLORE_{name.upper()}" for name in Settings.model_fields}
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        assert set(re.findall(r"TEAMLORE_[A-Z_]+", text)) <= settings, page
        for path in re.findall(r"`((?:adapters|benchmarks|bot|deploy|memory|tests)/[\w./]*)`", text):
            assert (ROOT / path).exists(), (page, path)
        for path, anchor in re.findall(r'(?:\]\(|src=")(?!http)([\w./-]*)#?([\w-]*)[)"]', text):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if anchor else []
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
