"""What mail programs put before a subject, in their many languages."""

import re

from tickets.mail.reading import quote_markers

_REPLY = (
    "re|aw|sv|vs|antw|antwort|odp|res|rif|r|ynt|vá|ats|atb|odg|bls|απ|σχετ|отв|ответ|відп|השב|רד|رد|回复|回覆|答复|"
    "返信|답장|회신|réf|trả lời|ตอบกลับ"
)
_FORWARD = "fwd?|wg|tr|rv|enc|doorst|vb|vl|videresend|pd|i|ilt|i̇lt|továbbítás|πρθ|пересл|转发|轉寄|転送|전달"
# Only the ones that mail servers write by themselves, which nobody would type.
_AUTOMATIC = (
    "automatic reply|out of office auto-?reply|automatische antwort|abwesenheitsnotiz|réponse automatique|"
    "respuesta automática|resposta automática|risposta automatica|automatisch antwoord|automatiskt svar|"
    "automatisk svar|autosvar|automaattinen vastaus|odpowiedź automatyczna|automatická odpověď|"
    "автоматический ответ|自动回复|自动答复|自動回覆|自動応答|자동 회신|otomatik yanıt|automatikus válasz|"
    "răspuns automat|αυτόματη απάντηση"
)
_RESPONDER = "auto[- ]?(?:reply|response)"
_AWAY = f"out of (?:the )?office|abwesend|absente?|ausente|afwezig|fuori sede|fuera de la oficina|{_RESPONDER}"


def _prefix(words: str) -> str:
    return rf"\s*+(?:{words})\.?\s*+(?:\[\d++\]|\(\d++\)|[-^]\d++)?\s*+[:：]"


# A gateway's warning, such as [EXTERNAL], may stand before or between the prefixes.
_WARNING = r"\s*+(?:[\[(*]{1,3}\s*+(?:ext|extern(?:e|o|al)?|spam)(?: (?:e-?mail|sender))?\s*+[\])*]{1,3}:?|external:)"
_REPLIES = re.compile(rf"(?:{_WARNING}|{_prefix(f'{_REPLY}|{_AUTOMATIC}')})++", re.I)
_IS_REPLY = re.compile(rf"(?:{_WARNING})*+{_prefix(f'{_REPLY}|{_AUTOMATIC}')}", re.I)
_IS_FORWARD = re.compile(rf"(?:{_WARNING}|\s*+\[[^\[\]]{{1,40}}\])*+{_prefix(_FORWARD)}|\[fwd?:", re.I)
_IS_AUTOMATIC = re.compile(
    rf"(?:{_WARNING})*+(?:{_prefix(_AUTOMATIC)}|\s*+\[(?:{_RESPONDER})\]|(?:{_prefix(_AWAY)}){_prefix(_REPLY)}|"
    r"auto: .* is out of the office)",
    re.I,
)
_IS_AWAY = re.compile(
    rf"(?:{_WARNING})*+(?:{_prefix(f'{_AWAY}|auto')}|\s*+out of (?:the )?office(?: re:|$))|.*[(\[](?:{_AWAY})[)\]]$",
    re.I,
)


def without_prefixes(subject: str) -> str:
    subject = quote_markers.visible(subject)
    found = _REPLIES.match(subject)
    return " ".join(subject[found.end() if found else 0 :].split())


def is_reply(subject: str) -> bool:
    return _IS_REPLY.match(quote_markers.visible(subject)) is not None


def is_forward(subject: str) -> bool:
    return _IS_FORWARD.match(quote_markers.visible(subject)) is not None or subject.lower().endswith("(fwd)")


def is_automatic(subject: str, *, answers_a_mail: bool) -> bool:
    """A customer may well ask about "Out of office: how do I set it?", but not as the subject of a reply."""
    return bool(_IS_AUTOMATIC.match(subject) or (answers_a_mail and _IS_AWAY.match(subject)))
