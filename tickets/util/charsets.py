"""Bytes to text, when the declared charset may be missing or wrong."""

import codecs
import re

import webencodings

WESTERN = "cp1252"
LENIENT = "desk-western"
"""An error handler that reads a stray byte as Windows-1252, which it nearly always is."""

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Each of these labels is commonly put on text in a wider charset, or is one that browsers refuse and mail still uses.
_MEANT = {
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc-kr": "cp949",
    "iso-2022-jp": "iso2022_jp_ext",
    "iso-2022-kr": "iso2022_kr",
    "hz-gb-2312": "hz",
    "utf-7": "utf-7",
    "unicode-1-1-utf-7": "utf-7",
    "cp850": "cp850",
    "ibm850": "cp850",
    "cp437": "cp437",
    "cp932": "cp932",
    "cp936": "gb18030",
    "cp949": "cp949",
    "cp950": "cp950",
}
_SAMPLE = 20_000
_HIGH = re.compile(rb"[\x80-\xff]")
_HIGH_RUN = re.compile(rb"[\x80-\xff]{4,}")
_SURROGATE = re.compile("[\ud800-\udfff]")
# How Central European and Turkish letters look when they are read as Windows-1252.
_NOT_WESTERN = re.compile(
    r"[a-z][³¹¿¾¼±¶£¥¯][a-z³¹±]|\ufffd|[a-z][ýþðÝÞÐ]|[ýþðÞÐšžŠŽ][a-z]|[ìøè][a-z]{0,9}[áíý]|õ[rslt]\w?\b|mû"
)
# The Mac's accented letters are, in Windows-1252, capitals and signs that never follow a small letter.
_MAC_LETTER = re.compile(rb"[a-z][\x87-\x8a\x8c-\x90\x9f]")


def _as_western(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode(WESTERN, "replace"), error.end


codecs.register_error(LENIENT, _as_western)


def decode(data: bytes, label: str | None = None) -> str:
    codec = marked(data) or _codec(data, _named(label))
    return whole(data.decode(codec, LENIENT if codec.startswith("utf-8") else "replace"))


def whole(text: str) -> str:
    """The text without halves of surrogate pairs, which cannot be stored."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def marked(start: bytes) -> str | None:
    """The codec that a byte order mark names, or that the zero bytes of UTF-16 without one give away."""
    for mark, codec in _MARKS:
        if start.startswith(mark):
            return codec
    even, odd = start[0:400:2], start[1:400:2]
    for zeros, letters, codec in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if len(zeros) > 1 and zeros.count(0) > len(zeros) * 0.3 and letters.count(0) <= len(letters) * 0.02:
            return codec
    return None


def _named(label: str | None) -> str | None:
    label = (label or "").strip(" \"'").lower()
    if label in _MEANT or not label.isascii():
        return _MEANT.get(label)
    known = webencodings.lookup(label) or webencodings.lookup(label.replace("_", "-"))
    if known is None or known.name in ("replacement", "x-user-defined"):
        return None
    return _MEANT.get(known.name) or str(known.codec_info.name)


def _fits(data: bytes, codec: str) -> bool:
    try:
        data.decode(codec)
    except UnicodeDecodeError:
        return False
    return True


def _codec(data: bytes, declared: str | None) -> str:
    if data.isascii():
        if b"\x1b$B" in data:
            return _MEANT["iso-2022-jp"]
        is_seven_bit = declared in ("utf-7", "hz", "iso2022_kr", "iso2022_jp_ext")
        return declared if declared and is_seven_bit else "ascii"
    # Valid UTF-8 beyond ASCII is almost never an accident, so it outranks the label.
    if _fits(data, "utf-8"):
        return "utf-8"
    # Latin-1 and ASCII are what programs write when they do not know, so other scripts come under those labels too.
    if declared and _fits(data, declared) and not (declared == WESTERN and _is_mislabelled(data)):
        return declared
    if declared and declared not in ("utf-8", WESTERN) and _is_nearly(data, declared):
        return declared
    return guess(data)


def _is_nearly(data: bytes, codec: str) -> bool:
    text = data[: 50 * _SAMPLE].decode(codec, "replace")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return text.count("\ufffd") <= beyond_ascii * (0.5 if codec == "utf-8" else 0.1)


def _is_mislabelled(data: bytes) -> bool:
    return _is_another_script(data) or len(_NOT_WESTERN.findall(_sample(data).decode(WESTERN, "replace"))) > 1


def _is_another_script(data: bytes) -> bool:
    """Western words have an accent here and there; Cyrillic, Greek and Chinese ones are all high bytes."""
    sample = _sample(data)
    in_runs = sum(len(run) for run in _HIGH_RUN.findall(sample) if len(set(run)) > 2)
    return in_runs > len(_HIGH.findall(sample)) * 0.4


def _sample(data: bytes) -> bytes:
    first = _HIGH.search(data)
    start = max(0, first.start() - 200) if first else 0
    return data[start : start + _SAMPLE]


def guess(data: bytes) -> str:
    """The codec of text that is not valid UTF-8."""
    sample = _sample(data)
    if _is_nearly(sample, "utf-8"):
        return "utf-8"
    if _MAC_LETTER.search(sample) and max(sample) < 0xE0 and not _is_another_script(sample):
        return "mac-roman"
    import chardet

    found = chardet.detect_all(sample, ignore_threshold=True, encoding_era=chardet.EncodingEra.MODERN_WEB)
    best = _named(found[0]["encoding"]) if found else None
    if best is None or best.startswith("utf"):
        return WESTERN
    if best == "cp1250" and re.search(rb"[a-z][\xb1\xb6\xbc]", sample):
        return "iso-8859-2"
    # With a name or two to go on, a detector's choice among the Latin alphabets is chance, and Western is likeliest.
    is_latin = best in ("cp1250", "cp1254", "cp1257", "cp1258")
    few = len(_HIGH.findall(sample)) < 8
    plausible = not _is_another_script(sample) and not _NOT_WESTERN.search(sample.decode(WESTERN, "replace"))
    return WESTERN if plausible and (is_latin or few) else best
