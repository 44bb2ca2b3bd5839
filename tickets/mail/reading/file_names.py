"""Makes the name that a sender gave a file safe to show and to save under."""

import re
import unicodedata

_LONGEST_NAME = 200
"""Bytes. File systems allow 255."""


def safe_name(name: str) -> str:
    """One visible file name: no folder, no leading dot or dash, and nothing that disguises its ending."""
    last = re.split(r"[/\\]", name.rstrip("/\\"))[-1][-1000:]
    seen = "".join(letter for letter in " ".join(last.split()) if unicodedata.category(letter)[0] != "C")
    plain = re.sub(r'[<>:"|?*]', "_", unicodedata.normalize("NFC", seen)).lstrip(".- ").rstrip(". ")
    stem, dot, ending = plain.rpartition(".")
    stem, ending = (stem, dot + ending) if stem and len(ending) <= 10 else (plain, "")
    stem = stem.encode()[: _LONGEST_NAME - len(ending.encode())].decode(errors="ignore").rstrip(". ")
    return (stem or "attachment") + ending
