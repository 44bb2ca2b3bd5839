"""The router's network in PyTorch, and how it reads a batch of training mails.

It reads a mail once and judges it twice: as a whole, and sentence by sentence with the rest as context. It marks the
token at which another matter begins. Each sentence also gets two vectors. Its meaning is the base model's, which a
desk's own workers are matched by. Its request is near that of a procedure's examples only if it asks for the same.
"""

from dataclasses import dataclass

import torch
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from agents.language.words import sentences
from training.labels import LABELS, Mail, Part

BASE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 256
# In training this share of the tokens is hidden, so that no judgement rests on one word.
HIDDEN_SHARE = 0.03

tokenizer = AutoTokenizer.from_pretrained(BASE_MODEL)


class Network(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(BASE_MODEL, add_pooling_layer=False, attention_probs_dropout_prob=0)
        self.encoder.embeddings.requires_grad_(False)
        self.encoder.encoder.layer[0].requires_grad_(False)
        width = self.encoder.config.hidden_size
        self.whole = torch.nn.Linear(width, len(LABELS))
        self.sentence = torch.nn.Linear(width, len(LABELS))
        self.turn = torch.nn.Linear(width, 1)
        self.meaning = torch.nn.Linear(width, width, bias=False)
        self.request = torch.nn.Linear(width, width, bias=False)
        for projection in (self.meaning, self.request):
            torch.nn.init.eye_(projection.weight)
        for head in (self.whole, self.sentence):
            torch.nn.init.constant_(head.bias, -2.5)
        torch.nn.init.constant_(self.turn.bias, -5)

    def states(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        states: torch.Tensor = self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        return states

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Returns logits for the whole text; and for each token its turn, and what is averaged over its sentence."""
        states = self.states(input_ids, attention_mask)
        whole = self.whole(_mean(states, attention_mask))
        return whole, self.turn(states), self.sentence(states), self.meaning(states), self.request(states)


def _mean(states: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
    mask = attention_mask.unsqueeze(-1).to(states.dtype)
    return (states * mask).sum(1) / mask.sum(1)


@dataclass(frozen=True)
class Encoded:
    ids: list[int]
    parts: Mail
    spans: list[list[range]]
    """For each part, the tokens of each of its sentences."""


def encode(mail: Mail) -> Encoded:
    ids, parts, spans = [tokenizer.cls_token_id], [], []
    for part in mail:
        own = []
        for sentence in sentences(part.text):
            start = len(ids)
            ids += tokenizer.encode(sentence, add_special_tokens=False, verbose=False)[: MAX_TOKENS - 1 - start]
            if len(ids) > start:
                own.append(range(start, len(ids)))
        if own:
            parts.append(part)
            spans.append(own)
    return Encoded([*ids, tokenizer.sep_token_id], parts, spans)


def batches(mails: list[Encoded], tokens: int) -> list[list[Encoded]]:
    """Returns batches of about so many tokens. Mails of like length go together, which saves most of the padding."""
    grouped: list[list[Encoded]] = [[]]
    for mail in sorted((mail for mail in mails if mail.parts), key=lambda mail: len(mail.ids)):
        if grouped[-1] and len(mail.ids) * len(grouped[-1]) >= tokens:
            grouped.append([])
        grouped[-1].append(mail)
    return grouped


@dataclass(frozen=True)
class States:
    """The encoder's output for some mails, by token and averaged."""

    mails: list[Encoded]
    of_tokens: torch.Tensor
    of_mails: torch.Tensor
    of_sentences: torch.Tensor
    rows: torch.Tensor
    """For each part, the rows of its sentences, filled up by repeating the first."""
    of_parts: torch.Tensor

    @property
    def parts(self) -> list[Part]:
        return [part for mail in self.mails for part in mail.parts]


def read(network: Network, grouped: list[list[Encoded]]) -> States:
    mails, of_mails, of_tokens = [], [], []
    for batch in grouped:
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(mail.ids) for mail in batch], batch_first=True)
        mask = ids != tokenizer.pad_token_id
        if network.training:
            ids = ids.masked_fill(torch.rand(ids.shape) < HIDDEN_SHARE, tokenizer.mask_token_id)
        states = network.states(ids, mask.long())
        mails += batch
        of_mails.append(_mean(states, mask))
        of_tokens.append(states[mask])
    flat = torch.cat(of_tokens)
    spans, rows, offset = [], [], 0
    for mail in mails:
        for own in mail.spans:
            rows.append(list(range(len(spans), len(spans) + len(own))))
            spans += [slice(offset + span.start, offset + span.stop) for span in own]
        offset += len(mail.ids)
    in_sentence = torch.zeros(len(spans), len(flat))
    for row, span in enumerate(spans):
        in_sentence[row, span] = 1
    in_part = torch.stack([in_sentence[own].sum(0) for own in rows])
    most = max(map(len, rows))
    return States(
        mails=mails,
        of_tokens=flat,
        of_mails=torch.cat(of_mails),
        of_sentences=functional.normalize(in_sentence, p=1) @ flat,
        rows=torch.tensor([own + own[:1] * (most - len(own)) for own in rows]),
        of_parts=functional.normalize(in_part, p=1) @ flat,
    )


@torch.no_grad()
def meanings(network: Network, parts: list[Part]) -> dict[str, torch.Tensor]:
    """Returns the meaning of each part's text, read alone."""
    found = {}
    for batch in batches([encode([part]) for part in parts], 1000):
        states = read(network.eval(), [batch])
        vectors = functional.normalize(network.meaning(states.of_mails))
        found |= {part.text: vector for part, vector in zip(states.parts, vectors, strict=True)}
    return found
