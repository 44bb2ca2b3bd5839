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
    rf"|(?:previously|already) {_SAID}|(?:(?:you can see|{_SAID}) )?(?:in|on) {_THE_PICTURE}|pictured(?: below)?)\b,?"
    rf"|,? ?\b(?:as {_SAID} in the [\w ]{{1,40}} (?:above|below)|(?:as|like) (?:you|we) (?:just )?did above)\b,?"
    rf"|,? (?:like the one )?{_SAID} in {_THE_PICTURE}",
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
    r"(?:see|read|learn (?:more|how|about)|refer to|check out|check(?=.* for (?:more|details))|find (?:out )?more"
    r"|more (?:details|info\w*)|(?:take|have) a look)\b",
    re.I,
)
_ELSEWHERE = re.compile(rf"{LINK_START}|\b(?:above|(?:previous|next) section|section below)\b")
_SAID_ELSEWHERE = re.compile(
    rf"\b(?:is|are) (?:{_SAID}|listed|detailed) in the [\w ]{{0,40}}section (?:above|below)\.$"
)
_CLICK_HERE = re.compile(rf"[Cc]lick {LINK_START}here{LINK_END}|(?<={LINK_START})[Cc]lick here(?={LINK_END})")
_HERE = re.compile(rf"(from |see |to )?{LINK_START}here{LINK_END}")
_THIS_PAGE = re.compile(rf"\b([Tt])his {LINK_START}?(?:article|guide|page|link|FAQ){LINK_END}")
_CONTACT = re.compile(
    r"\b(?:(?:please|just|feel free to|do(?: not|n['’]t) hesitate to) )*"
    r"(?:(?:contact|reach out to|get in touch with|write to|e-?mail) "
    r"(?:us|support|(?:our|the) (?:\w+ )?(?:support|service)(?: team| department| staff)?"
    r"|our team|customer (?:support|service))"
    r"|get in touch(?! with)|reach out(?! to))\b(?: \(https?://[^()\s]*\))?",
    re.I,
)
_CONTACT_PAGE = re.compile(r"(?: →)? \(https?://[^()\s]*(?:contact|support|requests)[^()\s]*\)")
_ANY_TROUBLE = re.compile(
    r"\b(?:questions?"
    r"|(?:need|for|further|more|additional) (?:\w+ )?(?:help|assistance)|persists?|continues|still|stuck|feedback"
    r"|any (?:\w+ )?(?:issues?|problems?|trouble)|(?:happy|glad) to help"
    r"|looking for|(?:for|to) (?:details|discuss|more|learn more)(?! \w)|(?:doesn['’]t|does not) (?:help|work))\b",
    re.I,
)
_OWN_ADDRESS = re.compile(r"@|\d{3}|\b(?:at|via|through|by|on|using|from)\b")
_NOT_A_REQUEST = re.compile(r"\b(?:(?:without|no) need(?:ing)? to|who|when you|how to|ways? to|they|not|never) $", re.I)


def without_link_marks(text: str) -> str:
    return text.replace(LINK_START, "").replace(LINK_END, "")


def standing_alone(paragraph: str, *, announces_picture: bool = False) -> str:
    """Returns the paragraph as it can be said in a reply, or "" if none of it can."""
    parts = _SENTENCE_END.split(paragraph)
    sentences, gaps = parts[::3], [space or line for space, line in zip(parts[1::3], parts[2::3], strict=True)]
    if announces_picture:
        last = sentences[-1]
        sentences[-1] = "" if _PICTURE_INTRODUCTION.search(last) and len(last) < 80 else last.removesuffix(":") + "."
    kept: list[str] = []
    for sentence, gap in zip(sentences, [*gaps, ""], strict=True):
        if said := _reworded(sentence):
            kept.append(said + gap)
        elif sentence and kept and kept[-1].rstrip().endswith("?"):
            # "Still stuck?" goes with the sentence that answered it.
            kept.pop()
    return "".join(kept).strip()


def _reworded(marked: str) -> str:
    sentence = _ASIDE.sub("", marked).strip()
    if sentence and not marked.startswith(sentence[:3]):
        sentence = sentence[0].upper() + sentence[1:]
    plain = without_link_marks(sentence)
    is_pointer = _POINTER.match(plain) and _ELSEWHERE.search(sentence) and "http" not in plain
    if is_pointer or _SAID_ELSEWHERE.search(plain) or _ABOUT_PICTURE.match(plain) or not plain.strip(" .:"):
        return ""
    sentence = _CLICK_HERE.sub(
        lambda click: "Visit our website" if click[0][0] == "C" else "visit our website", sentence
    )
    sentence = _HERE.sub(lambda here: f"{here[1] or 'on '}our website", sentence)
    sentence = _THIS_PAGE.sub(lambda page: f"{'O' if page[1] == 'T' else 'o'}ur help centre", sentence)
    return _without_contact_us(without_link_marks(sentence))


def _without_contact_us(sentence: str) -> str:
    """The reader has already written to us. A general offer of help goes, and a real instruction is reworded."""
    contact = _CONTACT.search(sentence)
    if not contact:
        return sentence
    before, after = sentence[: contact.start()], _CONTACT_PAGE.sub("", sentence[contact.end() :])
    if _NOT_A_REQUEST.search(before):
        return sentence
    says_what_to_send = re.match(r" (?:with|including) (?:the|your) (?!questions?\b)", after)
    if _ANY_TROUBLE.search(sentence) and not says_what_to_send:
        return _without_last_clause(before)
    if _OWN_ADDRESS.match(after.lstrip()) or re.search(r"@|\b(?:via|chat|phone|form)\b", after):
        return sentence
    if len((before + after).split()) < 3:
        return ""
    return f"{before}{'Reply' if contact[0][0].isupper() else 'reply'} to this email{after}"


def _without_last_clause(opening: str) -> str:
    """Returns the advice before "or contact us", if there is any."""
    advice = re.fullmatch(r"(.{20,}?),? (?:or|and)(?: then)? ", opening)
    return f"{advice[1]}." if advice and not re.fullmatch(r"If [^,]*", advice[1]) else ""
