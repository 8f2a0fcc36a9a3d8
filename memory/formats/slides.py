"""Reads PowerPoint presentations. A slide's title is its heading."""

import io
from collections.abc import Iterable, Iterator

import pptx
from pptx.shapes.autoshape import Shape
from pptx.shapes.base import BaseShape
from pptx.shapes.graphfrm import GraphicFrame
from pptx.shapes.group import GroupShape

from memory.formats.blocks import Block, heading, table

# The slide's number, date and footer, which say nothing.
_MARGIN = "./p:nvSpPr/p:nvPr/p:ph[@type='sldNum' or @type='dt' or @type='ftr']"


def read(content: bytes) -> Iterator[Block]:
    for number, slide in enumerate(pptx.Presentation(io.BytesIO(content)).slides, 1):
        page = f"slide {number}"
        title = slide.shapes.title
        yield heading(title.text if isinstance(title, Shape) else "", 1, page)
        yield from _shapes((shape for shape in slide.shapes if shape != title), page)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) and notes.text.strip():
            yield Block(f"Speaker notes: {notes.text}", page=page)


def _shapes(shapes: Iterable[BaseShape], page: str) -> Iterator[Block]:
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes, page)
        elif isinstance(shape, GraphicFrame) and shape.has_table:
            yield from table(([cell.text for cell in row.cells] for row in shape.table.rows), page)
        elif isinstance(shape, Shape) and not shape.element.xpath(_MARGIN):
            yield Block(shape.text, page=page)
