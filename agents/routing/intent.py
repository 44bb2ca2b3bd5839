"""What a customer does in a mail: only thanks us, says too little, or tells what they have tried.

The router's network reads the text, so these block unless the gate has just read the same text.
"""

from agents.language.english import gist, specifics
from agents.routing.reader import read

# "You're welcome" to someone who still needs help is the costly mistake, so a chance of one in five rules it out.
_MAY_WANT = -1.4
_ALIKE = 0.5


def is_thanks(message: str) -> bool:
    """Whether the customer is content and leaves us nothing to do, as in "thanks, that worked"."""
    reading = read(message)
    is_content = max(reading.by_sentence["thanks"].max(), reading.by_sentence["solved"].max()) > 0
    is_open = max(reading.by_sentence[label].max() for label in ("wants", "maybe")) > _MAY_WANT
    return bool(is_content and not is_open and not reading.is_partial)


def is_vague(request: str) -> bool:
    """Whether the request says that something is wrong, and at most names it, as in "my invoice is wrong"."""
    # A number, such as an error code, is something to search for, however little else is said.
    if any(character.isdigit() for character in gist(request)):
        return False
    return read(request).whole["vague"] > 0


def already_tried(request: str, advice: str) -> str:
    """Returns the customer's sentence that says that they have done what the advice tells them to, if there is one."""
    reading = read(request)
    for at, sentence in enumerate(reading.sentences):
        if reading.by_sentence["tried"][at] <= 0:
            continue
        done = specifics(sentence)
        shares_its_words = 2 * len(done & specifics(advice)) > len(done)
        if shares_its_words or (read(advice).meanings @ reading.meanings[at]).max() >= _ALIKE:
            return sentence
    return ""


def wishes(text: str) -> list[str]:
    """Returns the sentences that ask for something or about something, rather than only telling."""
    reading = read(text)
    logits = zip(reading.sentences, reading.by_sentence["do"], reading.by_sentence["ask"], strict=True)
    return [sentence for sentence, orders, asks in logits if max(orders, asks) > 0]


def is_only_detail(part: str, mail: str) -> bool:
    """Whether this part of a mail asks for nothing itself, in a mail that never plainly turns to another matter."""
    return not wishes(part) and bool(read(mail).by_sentence["new"].max() <= 0)
