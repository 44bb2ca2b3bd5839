"""The lines that mail programs write around a quote or a forward, in their many languages."""

import re

LONGEST = 400
"""Characters. A longer line is nobody's marker."""

_FROM = (
    "from|von|de|de la|da|van|fra|från|od|lähettäjä|kimden|gönderen|feladó|dari|từ|от|від|από|מאת|من|จาก|"
    "发件人|寄件者|差出人|보낸 ?사람"
)
_WHEN = (
    "sent|date|gesendet|datum|envoyé|enviado(?: el)?|enviada(?: em)?|fecha|inviato|data|verzonden|sendt|dato|skickat|"
    "wysłano|odesláno|odoslané|lähetetty|gönderildi|tarih|elküldve|trimis|dikirim|đã gửi|отправлено|дата|надіслано|"
    "στάλθηκε|נשלח|تم الإرسال|ส่ง|发送时间|日期|寄件日期|送信日時|보낸 ?날짜"
)
_ABOUT = (
    "subject|betreff|objet|sujet|asunto|assunto|oggetto|onderwerp|emne|ämne|temat|předmět|predmet|aihe|konu|tárgy|"
    "subiect|subjek|chủ đề|тема|θέμα|נושא|الموضوع|ชื่อเรื่อง|主题|主旨|件名|제목"
)
FROM_FIELD, WHEN_FIELD, ABOUT_FIELD = (
    re.compile(rf"\s*+[*|]?\s*+(?:{names})\s*+\*?[:：|]\*?", re.I) for names in (_FROM, _WHEN, _ABOUT)
)
RULE = re.compile(r"\s*+[-_=—]{5,}+\s*+$")
ORIGINAL = re.compile(
    r"\s*+-{2,}+\s*+(?:original message|reply message|replied message|ursprüngliche (?:nachricht|mail)|"
    r"original-?nachricht|message d.origine|mail original|mensaje original|mensagem original|messaggio originale|"
    r"oorspronkelijk bericht|oprindelig meddelelse|opprinnelig melding|ursprungligt meddelande|alkuperäinen viesti|"
    r"oryginalna wiadomość|původní (?:zpráva|e-mail)|исходное сообщение|原始邮件|回复的原邮件|元のメッセージ|"
    r"원본 메시지)\s*+-{2}",
    re.I,
)
FORWARDED = re.compile(
    r"forwarded message|forwarded by|weitergeleitete[n]? nachricht|(?:message|mail) transféré|message réexpédié|"
    r"mensaje reenviado|mensagem (?:re)?encaminhada|messaggio inoltrato|doorgestuurd bericht|"
    r"videresendt (?:besked|melding|meddelelse)|vidarebefordrat (?:meddelande|mejl)|välitetty viesti|"
    r"wiadomość przekazana|przekazana wiadomość|přeposlan[áé] zpráv|пересылаемое сообщение|"
    r"переадресованного сообщения|转发的?邮件|転送されたメッセージ|転送メッセージ",
    re.I,
)
WROTE = re.compile(
    r"\b(?:wrote|writes|schrieb|geschrieben|a écrit|escribió|escreveu|va escriure|ha scritto|schreef|geschreven|skrev|"
    r"kirjoitti|napisał|napisała|pisze|napsal|napísal|napisao|a scris|yazdı|írta|menulis|đã viết|написал|написала|"
    r"пишет|пише|έγραψε)\b|写道|寫道|작성|書きました|เขียนว่า",
    re.I,
)
OPENS_ATTRIBUTION = re.compile(r"\s*+(?:(?:on|am|le|el|em|il|op|den|dnia|w dniu|på)\s|\d)", re.I)
CLOCK = re.compile(r"\d[:.]\d\d")
SIGNATURE = re.compile(r"(?:--|_{20,}+)\s*+$")
POINTS_BELOW = re.compile(
    r"\b(?:answer(?:s|ed)?|repl(?:y|ies|ied)|respon(?:ses?|ded)|comment(?:s|ed)?|see|notes?)\b[^.\n]{0,40}\b"
    r"(?:below|in-?line|in (?:red|blue|green|bold|caps|capitals))\b|^in-?line\b|siehe unten|"
    r"antworten[^.\n]{0,30}\b(?:unten|im text|in rot)|ci-dessous|réponses[^.\n]{0,30}(?:en rouge|dans le texte)|"
    r"(?:respuestas|respondo)[^.\n]{0,30}(?:abajo|en rojo|entre líneas)|respostas[^.\n]{0,30}(?:abaixo|em vermelho)|"
    r"risposte[^.\n]{0,30}(?:sotto|di seguito|in rosso)|zie (?:hier)?onder|antwoorden[^.\n]{0,30}onder|se nedan|"
    r"se nedenfor|odpowiedzi[^.\n]{0,30}poniżej|ответы[^.\n]{0,30}ниже|インライン",
    re.I | re.M,
)
BOILERPLATE = re.compile(
    r"\W{0,3}(?:(?:sent (?:from|with|via)|envoyé (?:de|depuis)|enviado d\w+|inviato da|verstuurd vanaf) "
    r"(?:\w+ )?(?:iphone|ipad|android|galaxy|samsung|outlook|yahoo|proton|mail)[^,.]{0,80}\.?$|"
    r"von meinem [^,.]{1,40} gesendet\.?$|get outlook for \w+\s*+(?:<\S+>)?$|"
    r"(?:(?:caution|warning|external)\W{1,3})?this (?:e-?mail|message) (?:originated|came) from outside|"
    r"you don.t often get email from)",
    re.I,
)
"""What a phone or a company's gateway adds, and nobody wrote."""

_TIME = re.compile(r"\d[:.]\d\d|\d{4}")
_ENDS_IN_ADDRESS = re.compile(r"@[^\s@]{1,255}>\s*+[:：]")
_DIRECTION_MARKS = dict.fromkeys((0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A), 0xFEFF))


def visible(line: str) -> str:
    """Without the unseen marks that surround names in right-to-left text."""
    return line if line.isascii() else line.translate(_DIRECTION_MARKS)


def names_a_mail(line: str) -> bool:
    """It says when someone wrote, as "On 2 March 2026, Ana wrote:" does."""
    is_dated = len(line) <= LONGEST and _TIME.search(line)
    return bool(is_dated and (WROTE.search(line) or _ENDS_IN_ADDRESS.search(line)))
