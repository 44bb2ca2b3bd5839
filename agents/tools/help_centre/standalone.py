"""Removes what makes sense only on the page: pointers to pictures and other sections, and "contact us"."""

import re

# Around the words of a link to another page of the site, whose address a mail cannot use.
LINK_START = "\ue002"
LINK_END = "\ue003"

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)( +)(?=[^a-z])|(\n)")
_PICTURE = r"(?:screen ?shots?|images?|pictures?|figures?|videos?|gifs?|animations?|diagrams?|illustrations?)"
_THE_PICTURE = (
    rf"(?:(?:the|this|these) (?:following|above|below) {_PICTURE}"
    rf"|(?:the |this |these )?(?:\w+ )?{_PICTURE} (?:above|below)"
    r"|(?:the|this|these) screen ?shots?)"
)
_SAID = r"(?:noted|mentioned|described|explained|discussed|stated|shown|seen|outlined|illustrated|pictured|visible)"
_ASIDE = re.compile(
    rf" ?\((?:also |as )?(?:see|{_SAID})\b[^()]*(?:\b(?:above|below|screen ?shots?)\b|{LINK_START})[^()]*\)"
    rf"|,? ?\b(?:as|like) (?:(?:is |we |you can )?(?:{_SAID}|see) (?:above|earlier|previously|before)"
    rf"|(?:previously|already) {_SAID}|(?:(?:you can see|{_SAID}) )?(?:in|on) {_THE_PICTURE}|pictured(?: below)?)\b,?",
    re.I,
)
_ABOUT_PICTURE = re.compile(
    rf"^(?:please )?(?:(?:see|watch|refer to|check(?: out)?|(?:take a )?look at) {_THE_PICTURE}"
    rf"|{_THE_PICTURE} (?:shows?|illustrates?|demonstrates?|explains?|walks?)"
    rf"|here(?:'s|’s| is) an? (?:\w+ )?{_PICTURE})",
    re.I,
)
_PICTURE_INTRODUCTION = re.compile(r"\b(?:like (?:this|so)|looks?|example|below|following|as follows|here)\b", re.I)
_POINTER = re.compile(
    r"^(?:(?:for|to (?:learn|read|find out))\b[^,]{0,80}, )?(?:please |also |you can (?:also )?)*"
    r"(?:see|read|learn (?:more|how|about)|refer to|check out|find (?:out )?more"
    r"|more (?:details|info\w*)|(?:take|have) a look)\b",
    re.I,
)
_ELSEWHERE = re.compile(rf"{LINK_START}|\b(?:above|(?:previous|next) section|section below)\b")
_CONTACT = re.compile(
    r"\b(?:(?:please|just|feel free to|do(?: not|n['’]t) hesitate to) )*"
    r"(?:(?:contact|reach out to|get in touch with|write to|e-?mail) "
    r"(?:us|support|(?:our|the) (?:\w+ )?(?:support|service)(?: team| department| staff)?"
    r"|our team|customer (?:support|service))"
    r"|get in touch(?! with)|reach out(?! to))\b(?: \(https?://[^()\s]*\))?",
    re.I,
)
_ANY_TROUBLE = re.compile(
    r"\b(?:questions?|(?:need|for|further|more|additional) (?:\w+ )?(?:help|assistance)|persists?|still|stuck|feedback"
    r"|any (?:\w+ )?(?:issues?|problems?|trouble)|(?:happy|glad) to help"
    r"|looking for|(?:doesn['’]t|does not) (?:help|work))\b",
    re.I,
)
_OWN_ADDRESS = re.compile(r"@|\d{3}|\b(?:at|via|through|by|on|using|from)\b")
_NOT_A_REQUEST = re.compile(r"\b(?:need(?:ing)? to|who|when you|before you|how to|ways? to|they|not|never) $", re.I)


def without_link_marks(text: str) -> str:
    return text.replace(LINK_START, "").replace(LINK_END, "")


def standing_alone(paragraph: str, *, announces_picture: bool = False) -> str:
    """Returns the paragraph as it can be said in a reply, or "" if none of it can."""
    parts = _SENTENCE_END.split(paragraph)
    sentences, gaps = parts[::3], [space or line for space, line in zip(parts[1::3], parts[2::3], strict=True)]
    if announces_picture:
        last = sentences[-1]
        sentences[-1] = "" if _PICTURE_INTRODUCTION.search(last) and len(last) < 80 else last.removesuffix(":") + "."
    kept = ""
    for sentence, gap in zip(sentences, [*gaps, ""], strict=True):
        if said := _reworded(sentence):
            kept += said + gap
    return kept.strip()


def _reworded(marked: str) -> str:
    sentence = _ASIDE.sub("", marked).strip()
    if sentence and not marked.startswith(sentence[:3]):
        sentence = sentence[0].upper() + sentence[1:]
    plain = without_link_marks(sentence)
    is_pointer = _POINTER.match(plain) and _ELSEWHERE.search(sentence) and "http" not in plain
    if is_pointer or _ABOUT_PICTURE.match(plain) or not plain.strip(" .:"):
        return ""
    return _without_contact_us(plain)


def _without_contact_us(sentence: str) -> str:
    """The reader has already written to us. A general offer of help goes, and a real instruction is reworded."""
    contact = _CONTACT.search(sentence)
    if not contact:
        return sentence
    before, after = sentence[: contact.start()], sentence[contact.end() :]
    if _ANY_TROUBLE.search(sentence) or len((before + after).split()) < 3:
        return "" if _ANY_TROUBLE.search(sentence) or not _OWN_ADDRESS.search(after) else sentence
    if _OWN_ADDRESS.match(after.lstrip()) or "@" in after or _NOT_A_REQUEST.search(before):
        return sentence
    return f"{before}{'Reply' if contact[0][0].isupper() else 'reply'} to this email{after}"
