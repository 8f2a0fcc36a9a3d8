"""What a file's name and media type say of its format. It tells whether a file is worth fetching."""

from enum import Enum, auto

from memory.formats import refusals
from memory.formats.parts import UnreadableError


class Format(Enum):
    PDF = auto()
    WORD = auto()
    SLIDES = auto()
    SHEETS = auto()
    MARKDOWN = auto()
    HTML = auto()
    CSV = auto()
    RST = auto()
    ASCIIDOC = auto()
    PLAIN = auto()


_CODE = """
    bash bat bazel bib bzl c cc cfg cjs clj cljs cmake cmd conf cpp cs csproj css cts cue cxx dart diff dockerfile el
    elm erl ex exs fish fs go gql gradle graphql groovy h hcl hh hpp hrl hs ini j2 java jinja jl js json json5 jsonc
    jsonl jsonnet jsx kt kts less lisp lua m mjs mk ml mm mmd mts ndjson nim nix patch php pl pm prisma properties proto
    ps1 psm1 puml py pyi r rake rb rego rs sass sbt scala scm scss service sh sol sql svelte swift tex tf thrift toml
    ts tsx vb vim vue xml xsd yaml yml zig zsh
"""
# A format, or why files of that type are refused.
_BY_SUFFIX: dict[str, Format | str] = {
    suffix: verdict
    for verdict, suffixes in (
        (Format.PDF, "pdf"),
        (Format.WORD, "docx docm dotx"),
        (Format.SLIDES, "pptx pptm"),
        (Format.SHEETS, "xlsx xlsm xlsb xls ods"),
        (Format.MARKDOWN, "md markdown mdown mkd mdx mdc qmd rmd cursorrules windsurfrules clinerules"),
        (Format.HTML, "html htm xhtml"),
        (Format.CSV, "csv tsv"),
        (Format.RST, "rst"),
        (Format.ASCIIDOC, "adoc asciidoc"),
        (Format.PLAIN, f"txt text log org srt vtt editorconfig gitignore gitattributes dockerignore {_CODE}"),
        (refusals.IMAGE, "png jpg jpeg gif webp bmp tif tiff heic heif avif ico svg psd"),
        (refusals.RECORDING, "mp3 m4a wav ogg opus flac aac mp4 m4v mov avi mkv webm wmv"),
        (refusals.ARCHIVE, "zip gz tgz tar bz2 xz zst 7z rar jar war whl"),
        (refusals.OLD_OFFICE, "doc dot ppt pps"),
        (refusals.OTHER, "exe dll so dylib bin o a class pyc wasm dmg iso db sqlite rtf odt odp pages key numbers"),
    )
    for suffix in suffixes.split()
}
# Names that need no suffix, or take any: Dockerfile.dev.
_BY_STEM = {
    stem: format_
    for format_, stems in (
        (Format.MARKDOWN, "readme changelog changes contributing todo notes"),
        (Format.PLAIN, "license licence copying notice authors codeowners owners maintainers"),
        (Format.PLAIN, "makefile gnumakefile justfile dockerfile containerfile jenkinsfile vagrantfile procfile"),
        (Format.PLAIN, "gemfile rakefile brewfile caddyfile pipfile tiltfile"),
    )
    for stem in stems.split()
}
_OFFICE = "application/vnd.openxmlformats-officedocument"
# By the whole type, or else by what comes before its slash.
_BY_MEDIA_TYPE: dict[str, Format | str] = {
    "application/pdf": Format.PDF,
    f"{_OFFICE}.wordprocessingml.document": Format.WORD,
    f"{_OFFICE}.presentationml.presentation": Format.SLIDES,
    f"{_OFFICE}.spreadsheetml.sheet": Format.SHEETS,
    "application/vnd.ms-excel": Format.SHEETS,
    "application/vnd.oasis.opendocument.spreadsheet": Format.SHEETS,
    "text/markdown": Format.MARKDOWN,
    "text/x-markdown": Format.MARKDOWN,
    "text/html": Format.HTML,
    "application/xhtml+xml": Format.HTML,
    "text/csv": Format.CSV,
    "text/tab-separated-values": Format.CSV,
    "text/rtf": refusals.OTHER,
    "text": Format.PLAIN,
    **{f"application/{code}": Format.PLAIN for code in ("json", "xml", "yaml", "x-yaml", "toml", "sql", "x-sh")},
    "image": refusals.IMAGE,
    "audio": refusals.RECORDING,
    "video": refusals.RECORDING,
    "application/zip": refusals.ARCHIVE,
    "application/gzip": refusals.ARCHIVE,
    "application/msword": refusals.OLD_OFFICE,
    "application/vnd.ms-powerpoint": refusals.OLD_OFFICE,
}


def _verdict(name: str, media_type: str | None) -> Format | str:
    stem, *suffixes = name.replace("\\", "/").rpartition("/")[2].strip().lower().split(".")
    media = (media_type or "").partition(";")[0].strip().lower()
    # The suffix goes first, since Windows calls a CSV an Excel workbook, and TypeScript a video.
    return (
        _BY_SUFFIX.get(suffixes[-1] if suffixes else "")
        or _BY_MEDIA_TYPE.get(media)
        or _BY_MEDIA_TYPE.get(media.partition("/")[0])
        or _BY_STEM.get(stem)
        or refusals.OTHER
    )


def format_of(name: str, media_type: str | None = None) -> Format | None:
    verdict = _verdict(name, media_type)
    return verdict if isinstance(verdict, Format) else None


def is_readable(name: str, media_type: str | None = None) -> bool:
    return format_of(name, media_type) is not None


def why_not(name: str, media_type: str | None = None) -> UnreadableError:
    verdict = _verdict(name, media_type)
    return UnreadableError(verdict if isinstance(verdict, str) else refusals.OTHER)
