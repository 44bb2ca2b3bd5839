"""What code verifies in a reply, whoever wrote it. Each problem is a sentence that says what to fix."""

import re
from collections.abc import Iterable

from agents.plan import Ask, Verdict
from tickets.models import Direction, Evidence, Message

_LINK = re.compile(r"https?://[^\s<>\"')\]]+")


def coverage(asks: Iterable[Ask], verdict: Verdict) -> list[str]:
    settled = {*verdict.answered, *verdict.deferred}
    return [f"The reply neither answers nor defers: {ask.summary}" for ask in asks if ask.id not in settled]


def grounding(text: str, conversation: list[Message], evidence: Iterable[Evidence]) -> list[str]:
    """An operator's edit gets these too, as warnings."""
    said = [message.text for message in conversation if message.direction is not Direction.NOTE]
    known = "\n".join([*said, *(item.text for item in evidence)])
    links = dict.fromkeys(link.rstrip(".,;:") for link in _LINK.findall(text))
    return [f"The link {link} is in no evidence." for link in links if link not in known]
