"""Fine-tunes the router and writes it as int8 ONNX. Usage: python -m training.train_router PUBLIC.jsonl CHECKPOINT

The network reads a mail once and judges it twice: as a whole, and sentence by sentence with the rest as context. It
also learns to keep the base model's sense of what each sentence means, which a desk's own workers are matched by.
"""

import argparse
import json
import random
import tempfile
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from agents.language.words import sentences
from training.corpus import LABELS, WORKERS, Corpus, Mail, Part, merged

BASE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 256
BATCH = 24
EPOCHS = 5
MEANING_WEIGHT = 1.0
REFERENCES = 1200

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
        self.meaning = torch.nn.Linear(width, width, bias=False)
        torch.nn.init.eye_(self.meaning.weight)
        for head in (self.whole, self.sentence):
            torch.nn.init.constant_(head.bias, -2)

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Logits for the whole text; and for each token, logits and a meaning, to be averaged over a sentence."""
        states = self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        return self.whole(_mean(states, attention_mask)), self.sentence(states), self.meaning(states)


def _mean(states: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
    mask = attention_mask.unsqueeze(-1).to(states.dtype)
    return (states * mask).sum(1) / mask.sum(1)


@dataclass(frozen=True)
class Example:
    ids: list[int]
    parts: Mail
    bounds: list[list[int]]
    """For each part, the tokens at which its sentences start, and the one at which it ends."""


def encode(mail: Mail) -> Example:
    ids, parts, bounds = [tokenizer.cls_token_id], [], []
    for part in mail:
        edges = [len(ids)]
        for sentence in tokenizer(sentences(part.text), add_special_tokens=False, verbose=False)["input_ids"]:
            if sentence and len(ids) < MAX_TOKENS - 1:
                ids += sentence[: MAX_TOKENS - 1 - len(ids)]
                edges.append(len(ids))
        if len(edges) > 1:
            parts.append(part)
            bounds.append(edges)
    return Example([*ids, tokenizer.sep_token_id], parts, bounds)


def batches(mails: list[Mail], rng: random.Random) -> list[list[Example]]:
    """Mails of like length go together, which saves most of the padding."""
    ordered = sorted(map(encode, mails), key=lambda example: len(example.ids) + rng.uniform(0, 3))
    grouped = [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]
    rng.shuffle(grouped)
    return grouped


def _padded(batch: list[Example]) -> tuple[torch.Tensor, torch.Tensor]:
    ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(example.ids) for example in batch], batch_first=True)
    return ids, (ids != tokenizer.pad_token_id).long()


@torch.no_grad()
def meanings(network: Network, parts: list[Part]) -> dict[str, torch.Tensor]:
    found = {}
    for batch in batches([[part] for part in parts], random.Random(0)):
        ids, mask = _padded(batch)
        vectors = functional.normalize(_mean(network.eval()(ids, mask)[2], mask))
        found |= {example.parts[0].text: vector for example, vector in zip(batch, vectors, strict=True)}
    return found


def _label_loss(logits: torch.Tensor, parts: list[Part]) -> torch.Tensor:
    target = torch.tensor([[float(label in part.labels) for label in LABELS] for part in parts])
    known = torch.tensor([[float(label not in part.unknown) for label in LABELS] for part in parts])
    return functional.binary_cross_entropy_with_logits(logits, target, known, reduction="sum")


def loss(network: Network, batch: list[Example], taught: dict[str, torch.Tensor]) -> torch.Tensor:
    whole, token_logits, token_meanings = network(*_padded(batch))
    part_logits, drift = [], torch.zeros(())
    for example, logits, meaning in zip(batch, token_logits.unbind(), token_meanings.unbind(), strict=True):
        for part, edges in zip(example.parts, example.bounds, strict=True):
            by_sentence = [logits[start:end].mean(0) for start, end in pairwise(edges)]
            part_logits.append(torch.stack(by_sentence).amax(0))
            if part.text in taught:
                vector = meaning[edges[0] : edges[-1]].mean(0)
                drift = drift + 1 - functional.cosine_similarity(vector, taught[part.text], dim=0)
    as_wholes = _label_loss(whole, [merged(example.parts) for example in batch])
    as_parts = _label_loss(torch.stack(part_logits), [part for example in batch for part in example.parts])
    return (as_wholes + as_parts + MEANING_WEIGHT * drift) / BATCH


def train(corpus: Corpus, seed: int, checkpoint: Path) -> Network:
    """Goes on from the checkpoint if there is one, and saves to it every 50 steps."""
    torch.manual_seed(seed)
    rng, network = random.Random(seed), Network()
    taught = meanings(network, corpus.own + [part for part in corpus.public if len(part.text) < 70])
    lessons = [batch for _ in range(EPOCHS) for batch in batches(corpus.epoch(), rng)]
    steps = len(lessons)
    optimizer = torch.optim.AdamW(
        [
            {"params": [*network.encoder.parameters(), *network.meaning.parameters()], "lr": 1.2e-4},
            {"params": [*network.whole.parameters(), *network.sentence.parameters()], "lr": 2e-3},
        ],
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min((step + 1) / 40, 1 - step / steps))
    progress = {"network": network, "optimizer": optimizer, "schedule": schedule}
    if checkpoint.exists():
        for name, state in torch.load(checkpoint).items():
            progress[name].load_state_dict(state)
    network.train()
    for batch in lessons[schedule.last_epoch :]:
        optimizer.zero_grad()
        error = loss(network, batch, taught)
        error.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
        optimizer.step()
        schedule.step()
        if schedule.last_epoch % 50 == 0 or schedule.last_epoch == steps:
            print(f"step {schedule.last_epoch} of {steps}: loss {error.item():.3f}", flush=True)
            partial = checkpoint.with_suffix(".partial")
            torch.save({name: part.state_dict() for name, part in progress.items()}, partial)
            partial.replace(checkpoint)
    return network.eval()


def export(network: Network, folder: Path) -> None:
    ids = torch.ones(2, 8, dtype=torch.long)
    mask = torch.tensor([[1] * 8, [1] * 5 + [0] * 3])
    by_token = dict.fromkeys(("input_ids", "attention_mask", "logits", "meanings"), {0: "batch", 1: "tokens"})  # noqa: RUF024
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        full = Path(scratch) / "router.onnx"
        torch.onnx.export(
            network,
            (ids, mask),
            full,
            input_names=["input_ids", "attention_mask"],
            output_names=["whole", "logits", "meanings"],
            dynamic_axes={"whole": {0: "batch"}, **by_token},
            dynamo=False,
        )
        quantize_dynamic(full, folder / "router.onnx", weight_type=QuantType.QInt8, per_channel=True, reduce_range=True)
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    (folder / "labels.json").write_text(json.dumps(LABELS) + "\n")


def export_references(network: Network, corpus: Corpus, folder: Path) -> None:
    """What ordinary mail means to the network: the background that a desk's own examples are told apart from."""
    ordinary = [part for part in corpus.own if part.labels <= {*WORKERS, "novel"} and len(part.labels) <= 1]
    vectors = meanings(network, random.Random(0).sample(ordinary, REFERENCES))
    np.save(folder / "references.npy", torch.stack(list(vectors.values())).numpy().astype(np.float16))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("public", type=Path, help="the public training rows, as JSON Lines")
    parser.add_argument("checkpoint", type=Path, help="where progress is kept, so that a stopped run can go on")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "agents/routing/model")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    corpus = Corpus(arguments.public, arguments.seed)
    network = train(corpus, arguments.seed, arguments.checkpoint)
    export(network, arguments.out)
    export_references(network, corpus, arguments.out)


if __name__ == "__main__":
    main()
