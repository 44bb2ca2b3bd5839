"""Opens what some mail programs wrap a mail's text and files in: Outlook's winmail.dat, and an S/MIME signature."""

import logging
from dataclasses import dataclass

from tickets.mail.reading.mime import MOST_PARTS, Part
from tickets.util.errors import DeskError
from tickets.util.text import decode, storable

_WINMAIL = ("application/ms-tnef", "application/vnd.ms-tnef")
_SMIME = ("application/pkcs7-mime", "application/x-pkcs7-mime")
_ENCRYPTED = ("application/pgp-encrypted", "application/x-microsoft-rpmsg-message")

# It warns of every property that it does not know.
logging.getLogger("tnefparse").setLevel(logging.CRITICAL)


class Unreadable(DeskError):
    """The text is the reason, for a person to read."""


ENCRYPTED = "This mail is encrypted, and the desk has no key. Read it in a mail program, or ask for it in plain text."


@dataclass(frozen=True)
class Winmail:
    text: str
    html: str
    files: list[tuple[str, bytes]]


def is_winmail(part: Part) -> bool:
    return part.media_type in _WINMAIL or part.filename.lower() == "winmail.dat"


def is_smime(part: Part) -> bool:
    """Whether it holds the mail itself. Under another name it is a signed document, such as invoice.pdf.p7m."""
    name = part.filename.lower()
    return name == "smime.p7m" or (part.media_type in _SMIME and not name)


def is_encrypted(part: Part) -> bool:
    return part.media_type in _ENCRYPTED


def signed_mail(data: bytes) -> bytes:
    """Returns the mail inside the signature, which is not checked."""
    from asn1crypto.cms import ContentInfo

    try:
        envelope = ContentInfo.load(data)
        if envelope["content_type"].native != "signed_data":
            raise Unreadable(ENCRYPTED)
        return bytes(envelope["content"]["encap_content_info"]["content"].native)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise Unreadable("This mail is wrapped in an S/MIME signature that is damaged.") from error


def winmail(data: bytes) -> Winmail:
    from tnefparse import TNEF

    _refuse_many_records(data)
    try:
        packed = TNEF(data, do_checksum=False)
        files = [(_text(file.long_filename()), bytes(file.data)) for file in packed.attachments]
        return Winmail(_text(packed.body), _text(packed.htmlbody), files)
    except Exception as error:  # tnefparse checks nothing, so damage raises whatever it runs into.
        raise Unreadable("This mail came packed in a winmail.dat that is damaged.") from error


def _refuse_many_records(data: bytes) -> None:
    """tnefparse copies the rest of the file for each record."""
    offset = 6
    for _ in range(MOST_PARTS):
        offset += 11 + int.from_bytes(data[offset + 5 : offset + 9], "little")
        if offset >= len(data):
            return
    raise Unreadable(f"This mail came packed in a winmail.dat of more than {MOST_PARTS:,} records, the limit.")


def _text(value: str | bytes | None) -> str:
    return storable(decode(value.rstrip(b"\0")) if isinstance(value, bytes) else value or "").replace("\0", "")
