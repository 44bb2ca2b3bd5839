"""How far the network's reading of some mails is from what it is taught."""

import torch
from torch.nn import functional

from training.corpus import Contrast
from training.labels import LABELS, WORKERS, Part, merged
from training.network import Encoded, Network, States, batches, encode, read

# A sentence is as likely to be a procedure's request as not at this cosine to its examples.
REQUEST_COSINE = 0.55
LOGITS_PER_COSINE = 14
MEANING_WEIGHT = 2.5
REQUEST_WEIGHT = 2.0
# Another procedure's mail counts for less, since a near miss of one can be a request for the other.
OTHERS_WEIGHT = 0.4
# A contrast holds mails of unlike lengths, so it is read in small batches.
CONTRAST_TOKENS = 200

Meanings = dict[str, torch.Tensor]


def of_mails(mails: list[Encoded], taught: Meanings, network: Network) -> torch.Tensor:
    return _reading(network, read(network, [mails]), taught)


def of_contrasts(contrasts: list[Contrast], taught: Meanings, network: Network) -> torch.Tensor:
    """Also teaches each part but a subject to be near a procedure's examples only if it asks for that procedure."""
    mails = [(contrast.name, encode(mail)) for contrast in contrasts for mail in contrast.mails]
    states = read(network, batches([mail for _, mail in mails], CONTRAST_TOKENS))
    written_for = {id(mail): name for name, mail in mails}
    owners = [written_for[id(mail)] for mail in states.mails for _ in mail.parts]
    said = functional.normalize(network.request(states.of_sentences))
    examples = read(network, [[encode([part]) for contrast in contrasts for part in contrast.examples]])
    shown = functional.normalize(network.request(examples.of_parts))
    in_body = torch.tensor([float("subject" not in part.labels) for part in states.parts])
    total = _reading(network, states, taught)
    for contrast, own in zip(contrasts, shown.split([len(each.examples) for each in contrasts]), strict=True):
        middle = functional.normalize(own.mean(0), dim=0)
        logits = LOGITS_PER_COSINE * ((said @ middle)[states.rows].amax(1) - REQUEST_COSINE)
        target = torch.tensor([float(part.request == contrast.name) for part in states.parts])
        weight = in_body * torch.tensor([1.0 if owner == contrast.name else OTHERS_WEIGHT for owner in owners])
        total = total + REQUEST_WEIGHT * _cross_entropy(logits, target, weight)
    return total


def _reading(network: Network, states: States, taught: Meanings) -> torch.Tensor:
    whole = _labels(network.whole(states.of_mails), [merged(mail.parts) for mail in states.mails])
    by_sentence = _labels(network.sentence(states.of_sentences)[states.rows].amax(1), states.parts)
    return whole + by_sentence + _turns(network, states) + MEANING_WEIGHT * _meanings(network, states, taught)


def _cross_entropy(logits: torch.Tensor, target: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return functional.binary_cross_entropy_with_logits(logits, target, weight, reduction="sum")


def _labels(logits: torch.Tensor, parts: list[Part]) -> torch.Tensor:
    target = torch.tensor([[float(label in part.labels) for label in LABELS] for part in parts])
    known = torch.tensor([[float(label not in part.unknown) for label in LABELS] for part in parts])
    return _cross_entropy(logits, target, known)


def _turns(network: Network, states: States) -> torch.Tensor:
    """A new matter begins at its part's first token. Within a part for two workers, one may begin anywhere."""
    target, known = torch.zeros(2, len(states.of_tokens))
    offset = 0
    for mail in states.mails:
        for part, spans in zip(mail.parts, mail.spans, strict=True):
            first, stop = offset + spans[0].start, offset + spans[-1].stop
            if "new" not in part.unknown:
                target[first] = float("new" in part.labels)
                known[first : stop if len(part.labels & WORKERS) <= 1 else first + 1] = 1
        offset += len(mail.ids)
    return _cross_entropy(network.turn(states.of_tokens).squeeze(1), target, known)


def _meanings(network: Network, states: States, taught: Meanings) -> torch.Tensor:
    parts = states.parts
    rows = [row for row, part in enumerate(parts) if part.text in taught]
    if not rows:
        return torch.zeros(())
    wanted = torch.stack([taught[parts[row].text] for row in rows])
    return (1 - functional.cosine_similarity(network.meaning(states.of_parts[rows]), wanted)).sum()
