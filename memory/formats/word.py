"""Reads Word documents. They have no pages until a program lays them out."""

import io
from collections.abc import Iterator

import mammoth

from memory.formats import webpage
from memory.formats.blocks import Block


def read(content: bytes) -> Iterator[Block]:
    converted = mammoth.convert_to_html(
        io.BytesIO(content),
        style_map="p[style-name='Title'] => h1:fresh",
        include_embedded_style_map=False,
        external_file_access=False,
        # Keeps a picture's description, and never opens the picture.
        convert_image=mammoth.images.img_element(lambda _: {}),
    )
    return webpage.read(converted.value)
