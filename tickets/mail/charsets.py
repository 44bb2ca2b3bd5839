"""Bytes to text, when the declared charset may be missing or wrong."""

import webencodings


def decode(data: bytes, label: str | None = None) -> str:
    # Valid UTF-8 beyond ASCII is almost never an accident, so it outranks the label.
    declared = webencodings.lookup(label) if label else None
    codecs = [declared.codec_info.name] if declared else []
    for codec in [*codecs, "utf-8-sig"] if data.isascii() else ["utf-8-sig", *codecs]:
        try:
            return data.decode(codec)
        except UnicodeDecodeError:
            continue
    import chardet

    return data.decode(chardet.detect(data)["encoding"] or "windows-1252", "replace")
