"""Separates what is new in a mail from the history that it quotes. In doubt, text stays.

History is folded only at the end of a mail, so a quote with an answer below it stays, as that answer's question.
"""

import re

_FROM = "from|von|de|da|van|fra|från|od|lähettäjä|kimden|feladó|от|від|από|发件人|寄件者|差出人|보낸 사람"
_WHEN = (
    "sent|date|gesendet|datum|envoyé|enviado(?: el)?|enviada(?: em)?|fecha|inviato|data|verzonden|sendt|dato|skickat|"
    "wysłano|odesláno|lähetetty|gönderildi|tarih|elküldve|отправлено|дата|надіслано|"
    "发送时间|日期|寄件日期|送信日時|보낸 날짜"
)
_ABOUT = (
    "subject|betreff|objet|sujet|asunto|assunto|oggetto|onderwerp|emne|ämne|temat|předmět|aihe|konu|tárgy|тема|"
    "主题|主旨|件名|제목"
)
_FROM_FIELD, _WHEN_FIELD, _ABOUT_FIELD = (
    re.compile(rf"\s*+\*?(?:{names})\s*+\*?[:：]", re.I) for names in (_FROM, _WHEN, _ABOUT)
)
_RULE = re.compile(r"\s*+[-_=—]{5,}+\s*+$")
_ORIGINAL = re.compile(
    r"\s*+-{2,}+\s*+(?:original message|reply message|ursprüngliche nachricht|original-?nachricht|message d.origine|"
    r"mensaje original|mensagem original|messaggio originale|oorspronkelijk bericht|oprindelig meddelelse|"
    r"opprinnelig melding|ursprungligt meddelande|alkuperäinen viesti|oryginalna wiadomość|исходное сообщение|"
    r"原始邮件|元のメッセージ)\s*+-{2}",
    re.I,
)
_FORWARDED = re.compile(
    r"forwarded message|forwarded by|weitergeleitete[n]? nachricht|message transféré|message réexpédié|"
    r"mensaje reenviado|mensagem (?:re)?encaminhada|messaggio inoltrato|doorgestuurd bericht|"
    r"videresendt (?:besked|melding|meddelelse)|vidarebefordrat (?:meddelande|mejl)|välitetty viesti|"
    r"wiadomość przekazana|przekazana wiadomość|пересылаемое сообщение|переадресованного сообщения|"
    r"转发的?邮件|転送されたメッセージ|転送メッセージ",
    re.I,
)
_WROTE = re.compile(
    r"\b(?:wrote|writes|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|skrev|kirjoitti|napisał|napisała|pisze|"
    r"napsal|yazdı|írta|написал|написала|пишет|έγραψε)\b|写道|寫道|작성|書きました",
    re.I,
)
_OPENS_ATTRIBUTION = re.compile(r"\s*+(?:(?:on|am|le|el|em|il|op|den|dnia|w dniu|på)\s|\d)", re.I)
_TIME = re.compile(r"\d[:.]\d\d|\d{4}")
_SIGNATURE = re.compile(r"(?:--|_{20,}+)\s*+$")
_POINTS_BELOW = re.compile(
    r"\b(?:answers?|repl(?:y|ies)|responses?|comments?|see|notes?)\b[^.\n]{0,40}\b(?:below|in-?line|in (?:red|blue|"
    r"green|bold|caps|capitals))\b|siehe unten|antworten[^.\n]{0,30}\b(?:unten|im text|in rot)|ci-dessous|"
    r"respuestas[^.\n]{0,30}abajo|zie (?:hier)?onder|se nedan|se nedenfor",
    re.I,
)
_LONGEST_MARKER = 400
_LONGEST_SIGNATURE = 12
_MOST_LINES = 20_000
"""A longer text is a log, not a conversation."""


def new_text(text: str, *, is_reply: bool = True, is_forward: bool = False) -> str:
    """The text without its history, or all of it if nothing else would be left."""
    if is_forward or text.count("\n") > _MOST_LINES:
        return text
    lines = text.split("\n")
    unmarked = _start_of_unmarked_history(lines) if is_reply else len(lines)
    own = lines[:unmarked]
    # Outlook marks no quotes, so answers written into them can only be told by the writer's saying so.
    if unmarked < len(lines) and _POINTS_BELOW.search("\n".join(line for line in own if not _is_quote(line))):
        return text
    start, end = _last_quote(own)
    attributed = _start_of_attribution(own, start)
    if start < end and not _is_forwarded(own, start) and (attributed < start or _is_history(own, start, is_reply)):
        own = own[:attributed] + own[end:]
    return "\n".join(own).strip() or text


def _is_quote(line: str) -> bool:
    return line.lstrip(" ").startswith(">") and not line.startswith(">From ")


def _start_of_unmarked_history(lines: list[str]) -> int:
    """Outlook and its kind put a block of headers above the earlier mail, and leave its lines as they were."""
    for number, line in enumerate(lines):
        if len(line) > _LONGEST_MARKER or _is_quote(line):
            continue
        if _FORWARDED.search(line):
            break
        if _ORIGINAL.match(line) or _is_header_block(lines, number):
            # With nothing of the writer's above it, the answer is below; with `>` below it, that marks the history.
            if not any(earlier.strip() and not _RULE.match(earlier) for earlier in lines[:number]):
                break
            if _has_answer_below_quotes(lines[number:]):
                break
            while number and (not lines[number - 1].strip() or _RULE.match(lines[number - 1])):
                number -= 1
            return number
    return len(lines)


def _is_header_block(lines: list[str], number: int) -> bool:
    if not _FROM_FIELD.match(lines[number]):
        return False
    block = lines[number + 1 : number + 12]
    return all(any(field.match(line) for line in block) for field in (_WHEN_FIELD, _ABOUT_FIELD))


def _has_answer_below_quotes(lines: list[str]) -> bool:
    body = next((number for number, line in enumerate(lines) if not line.strip() or _is_quote(line)), len(lines))
    written = [line for line in lines[body:] if line.strip()]
    return bool(written) and _is_quote(written[0]) and not all(map(_is_quote, written))


def _last_quote(lines: list[str]) -> tuple[int, int]:
    """Where the quote that ends the mail starts and ends. Only a signature may follow it."""
    end = len(lines)
    while end and not _is_quote(lines[end - 1]):
        end -= 1
    after = [line for line in lines[end:] if line.strip()]
    if not end or (after and not (_SIGNATURE.match(after[0]) and len(after) <= _LONGEST_SIGNATURE)):
        return len(lines), len(lines)
    start = end
    for number in range(end - 1, -1, -1):
        if _is_quote(lines[number]):
            start = number
        elif lines[number].strip():
            break
    return start, end


def _start_of_attribution(lines: list[str], quote: int) -> int:
    """Where "On Monday, Ana wrote:" starts, which may be wrapped over three lines. `quote` if there is none."""
    end = quote
    while end and not lines[end - 1].strip():
        end -= 1
    last = lines[end - 1].strip() if end else ""
    if not last.endswith((":", "：")):
        return quote
    for start in range(end - 1, max(end - 4, -1), -1):
        if not lines[start].strip() or _is_quote(lines[start]):
            break
        whole = " ".join(lines[start:end])
        if len(whole) <= _LONGEST_MARKER and _OPENS_ATTRIBUTION.match(whole) and _names_a_mail(whole):
            return start
    # "Your colleague wrote:" may be the customer's own sentence, so without a date it takes an address.
    is_attribution = len(last) <= _LONGEST_MARKER and (_names_a_mail(last) or ("@" in last and _WROTE.search(last)))
    return end - 1 if is_attribution else quote


def _names_a_mail(line: str) -> bool:
    return bool(_TIME.search(line) and (_WROTE.search(line) or re.search(r"@\S+>\s*+[:：]", line)))


def _is_history(lines: list[str], quote: int, is_reply: bool) -> bool:
    """A quote with no attribution may be something that the customer pasted, such as an error message."""
    if _names_a_mail(lines[quote][:_LONGEST_MARKER]):
        return True
    before = next((line.strip() for line in reversed(lines[:quote]) if line.strip()), "")
    return is_reply and not before.endswith((":", "："))


def _is_forwarded(lines: list[str], quote: int) -> bool:
    return any(_FORWARDED.search(line[:_LONGEST_MARKER]) for line in lines[: quote + 2])
