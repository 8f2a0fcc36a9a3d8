"""Reads Excel and OpenDocument workbooks. A formula gives the value that was saved with it."""

import io
from collections.abc import Iterator
from datetime import datetime, time, timedelta

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from memory.formats import refusals
from memory.formats.blocks import Block, table
from memory.formats.parts import UnreadableError


def read(content: bytes, remarks: list[str]) -> Iterator[Block]:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    except PasswordError:
        raise UnreadableError(refusals.ENCRYPTED) from None
    with workbook:
        sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        # Whoever shares a workbook may not know what its hidden sheets hold.
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        if len(names) < len(sheets):
            remarks.append("Its hidden sheets were not read.")
        for name in names:
            sheet = workbook.get_sheet_by_name(name)
            if sheet.start is not None:
                yield from table((map(_shown, row) for row in sheet.iter_rows()), f"sheet {name}")


def _shown(value: object) -> str:
    match value:
        case bool():
            return str(value).upper()
        case float():
            # Excel shows 15 digits, which hides the error in 0.1 + 0.2.
            return f"{value:.0f}" if value.is_integer() and abs(value) < 1e21 else f"{value:.15g}"
        case datetime():
            return f"{value.date()} {_shown(value.time())}".removesuffix(" 00:00")
        case time():
            return value.isoformat("seconds" if value.second else "minutes")
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case _:
            return str(value)
