"""Fine-tunes the router and writes it as int8 ONNX. Usage: python -m training.train_router PUBLIC.jsonl CHECKPOINT

The network reads a mail once and judges it twice: as a whole, and sentence by sentence with the rest as context. Each
sentence also gets two vectors. Its meaning is the base model's, which a desk's own workers are matched by. Its request
is near that of a procedure's examples only if it asks for the same thing.
"""

import argparse
import json
import random
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from agents.language.words import sentences
from training.corpus import Contrast, Corpus
from training.labels import LABELS, WORKERS, Mail, Part, merged
from training.sources import Procedure

BASE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 256
BATCH_TOKENS = 900
EPOCHS = 3
REFERENCES = 1200
# A sentence is as likely to be a procedure's request as not at this cosine to its examples.
REQUEST_COSINE = 0.55
LOGITS_PER_COSINE = 14
FINISHING_MAILS = 1500
SHARPENING_STEPS = 50
SHARPENING_PENALTY = 0.015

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
        self.request = torch.nn.Linear(width, width, bias=False)
        for projection in (self.meaning, self.request):
            torch.nn.init.eye_(projection.weight)
        for head in (self.whole, self.sentence):
            torch.nn.init.constant_(head.bias, -2.5)

    def states(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        states: torch.Tensor = self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        return states

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Logits for the whole text; and for each token, logits and two vectors, to be averaged over a sentence."""
        states = self.states(input_ids, attention_mask)
        whole = self.whole(_mean(states, attention_mask))
        return whole, self.sentence(states), self.meaning(states), self.request(states)


def _mean(states: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
    mask = attention_mask.unsqueeze(-1).to(states.dtype)
    return (states * mask).sum(1) / mask.sum(1)


@dataclass(frozen=True)
class Encoded:
    ids: list[int]
    parts: Mail
    spans: list[list[range]]
    """For each part, the tokens of each of its sentences."""


@dataclass(frozen=True)
class Step:
    mails: list[Encoded]
    examples: list[Encoded] = field(default_factory=list)
    """Procedures' examples, if the step teaches requests."""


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


def batches(mails: list[Encoded], tokens: int = BATCH_TOKENS) -> list[list[Encoded]]:
    """Mails of like length go together, which saves most of the padding."""
    grouped: list[list[Encoded]] = [[]]
    for mail in sorted(mails, key=lambda mail: len(mail.ids)):
        if len(mail.ids) * len(grouped[-1]) >= tokens:
            grouped.append([])
        grouped[-1].append(mail)
    return grouped


def _contrast_step(contrast: Contrast) -> Step:
    examples = [encode([part]) for parts in contrast.examples.values() for part in parts]
    return Step(list(map(encode, contrast.mails)), examples)


def plan(corpus: Corpus, rng: random.Random) -> list[Step]:
    steps = []
    for _ in range(EPOCHS):
        mails = [mail for mail in map(encode, corpus.epoch()) if mail.parts]
        rng.shuffle(mails)
        epoch = [*map(Step, batches(mails)), *map(_contrast_step, corpus.contrasts())]
        rng.shuffle(epoch)
        steps += epoch
    return steps


@dataclass(frozen=True)
class States:
    """The encoder's output, averaged over each mail and each sentence."""

    mails: list[Encoded]
    of_mails: torch.Tensor
    of_sentences: torch.Tensor
    rows: torch.Tensor
    """For each part, the rows of its sentences, filled up by repeating the first."""
    of_parts: torch.Tensor

    @property
    def parts(self) -> list[Part]:
        return [part for mail in self.mails for part in mail.parts]


def read(network: Network, mails: list[Encoded], tokens: int = 2 * BATCH_TOKENS) -> States:
    ordered, of_mails, token_states = [], [], []
    for batch in batches(mails, tokens):
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(mail.ids) for mail in batch], batch_first=True)
        mask = ids != tokenizer.pad_token_id
        states = network.states(ids, mask.long())
        ordered += batch
        of_mails.append(_mean(states, mask))
        token_states.append(states[mask])
    flat = torch.cat(token_states)
    spans, rows, offset = [], [], 0
    for mail in ordered:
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
        mails=ordered,
        of_mails=torch.cat(of_mails),
        of_sentences=functional.normalize(in_sentence, p=1) @ flat,
        rows=torch.tensor([own + own[:1] * (most - len(own)) for own in rows]),
        of_parts=functional.normalize(in_part, p=1) @ flat,
    )


@torch.no_grad()
def meanings(network: Network, parts: list[Part]) -> dict[str, torch.Tensor]:
    found = {}
    for batch in batches([encode([part]) for part in parts]):
        states = read(network.eval(), [mail for mail in batch if mail.parts])
        vectors = functional.normalize(network.meaning(states.of_mails))
        found |= {part.text: vector for part, vector in zip(states.parts, vectors, strict=True)}
    return found


def _label_loss(logits: torch.Tensor, parts: list[Part]) -> torch.Tensor:
    target = torch.tensor([[float(label in part.labels) for label in LABELS] for part in parts])
    known = torch.tensor([[float(label not in part.unknown) for label in LABELS] for part in parts])
    return functional.binary_cross_entropy_with_logits(logits, target, known, reduction="sum")


def _meaning_loss(network: Network, states: States, taught: dict[str, torch.Tensor]) -> torch.Tensor:
    parts = states.parts
    rows = [row for row, part in enumerate(parts) if part.text in taught]
    if not rows:
        return torch.zeros(())
    wanted = torch.stack([taught[parts[row].text] for row in rows])
    return (1 - functional.cosine_similarity(network.meaning(states.of_parts[rows]), wanted)).sum()


def _request_loss(network: Network, states: States, examples: States) -> torch.Tensor:
    """Each part but a subject is to be near the middle of a procedure's examples only if it asks for that procedure."""
    said = functional.normalize(network.request(states.of_sentences))
    shown = functional.normalize(network.request(examples.of_parts))
    known = torch.tensor([float("subject" not in part.labels) for part in states.parts])
    total = torch.zeros(())
    for name in sorted({part.request for part in examples.parts}):
        middle = functional.normalize(shown[[part.request == name for part in examples.parts]].mean(0), dim=0)
        logits = LOGITS_PER_COSINE * ((said @ middle)[states.rows].amax(1) - REQUEST_COSINE)
        target = torch.tensor([float(part.request == name) for part in states.parts])
        total = total + functional.binary_cross_entropy_with_logits(logits, target, known, reduction="sum")
    return total


def loss(network: Network, step: Step, taught: dict[str, torch.Tensor], vectors: float = 1.0) -> torch.Tensor:
    """`vectors` weighs the two vectors against the labels."""
    # A step of requests holds mails of unlike lengths, so it is read in smaller batches.
    states = read(network, step.mails, BATCH_TOKENS // 3 if step.examples else 2 * BATCH_TOKENS)
    total = _label_loss(network.whole(states.of_mails), [merged(mail.parts) for mail in states.mails])
    total = total + _label_loss(network.sentence(states.of_sentences)[states.rows].amax(1), states.parts)
    total = total + vectors * _meaning_loss(network, states, taught)
    if step.examples:
        total = total + 1.5 * min(vectors, 2) * _request_loss(network, states, read(network, step.examples))
    return total / 24


def train(corpus: Corpus, seed: int, checkpoint: Path) -> Network:
    """Goes on from the checkpoint if there is one, and saves to it every 50 steps."""
    torch.manual_seed(seed)
    network = Network()
    requests = [part for procedure in corpus.procedures for parts in procedure.lines.values() for part in parts]
    asking = [part for mail in corpus.mails for part in mail if "wants" in part.labels]
    taught = meanings(network, corpus.own + requests + asking[::2])
    steps = plan(corpus, random.Random(seed))
    body = [*network.encoder.parameters(), *network.meaning.parameters(), *network.request.parameters()]
    heads = [*network.whole.parameters(), *network.sentence.parameters()]
    optimizer = torch.optim.AdamW([{"params": body, "lr": 1.4e-4}, {"params": heads, "lr": 3e-3}], fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda done: min((done + 1) / 40, 1 - done / len(steps)))
    progress = {"network": network, "optimizer": optimizer, "schedule": schedule}
    if checkpoint.exists():
        for name, state in torch.load(checkpoint).items():
            progress[name].load_state_dict(state)
    network.train()
    for step in steps[schedule.last_epoch :]:
        optimizer.zero_grad()
        error = loss(network, step, taught)
        error.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
        optimizer.step()
        schedule.step()
        if schedule.last_epoch % 50 == 0 or schedule.last_epoch == len(steps):
            print(f"step {schedule.last_epoch} of {len(steps)}: loss {error.item():.3f}", flush=True)
            partial = checkpoint.with_suffix(".partial")
            torch.save({name: part.state_dict() for name, part in progress.items()}, partial)
            partial.replace(checkpoint)
    return network.eval()


def finish(network: Network, corpus: Corpus, seed: int) -> None:
    """Makes a short last pass at a lower rate, which favours the vectors: learning the labels has blurred them."""
    rng = random.Random(seed)
    mails = [mail for mail in map(encode, rng.sample(corpus.epoch(), FINISHING_MAILS)) if mail.parts]
    steps = [*map(Step, batches(mails)), *map(_contrast_step, corpus.contrasts() + corpus.contrasts())]
    rng.shuffle(steps)
    taught = meanings(Network(), [part for mail in mails for part in mail.parts if "wants" in part.labels])
    heads = [*network.whole.parameters(), *network.sentence.parameters(), *network.meaning.parameters()]
    body = [*network.encoder.parameters(), *network.request.parameters()]
    optimizer = torch.optim.AdamW([{"params": body, "lr": 7e-5}, {"params": heads, "lr": 7e-4}], fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda done: min((done + 1) / 10, 1 - done / len(steps)))
    network.train()
    for number, step in enumerate(steps, 1):
        optimizer.zero_grad()
        loss(network, step, taught, vectors=4).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
        optimizer.step()
        schedule.step()
        print(f"finishing step {number} of {len(steps)}", flush=True)
    network.eval()


def _requests(network: Network, parts: list[Part]) -> torch.Tensor:
    with torch.no_grad():
        states = read(network, [encode([part]) for part in parts], BATCH_TOKENS // 3)
        by_text = dict(zip((part.text for part in states.parts), network.request(states.of_parts), strict=True))
    return torch.stack([by_text[part.text] for part in parts])


def sharpen_requests(network: Network, procedures: list[Procedure]) -> None:
    """Refits the request projection alone, on all procedures at once, which a training step has no room for."""
    examples, lines, wanted, weights = [], [], [], []
    for procedure in procedures:
        examples.append(_requests(network, procedure.examples))
        lines.append(_requests(network, [part for parts in procedure.lines.values() for part in parts]))
        is_own = torch.tensor([other is procedure for other in procedures])
        for tag, parts in procedure.lines.items():
            # Another procedure's lines count for little: there are many, and a few ask for the same thing.
            weights += [torch.where(is_own, 2.0 if tag == "other" else 1.0, 0.02)] * len(parts)
            wanted += [is_own * float(tag == "yes")] * len(parts)
    shown, said, target, weight = torch.stack(examples), torch.cat(lines), torch.stack(wanted), torch.stack(weights)
    change = torch.zeros_like(network.request.weight, requires_grad=True)
    optimizer = torch.optim.Adam([change], lr=3e-3)
    for _ in range(SHARPENING_STEPS):
        optimizer.zero_grad()
        middles = functional.normalize(functional.normalize(shown + shown @ change.T, dim=-1).mean(1))
        logits = LOGITS_PER_COSINE * (functional.normalize(said + said @ change.T) @ middles.T - REQUEST_COSINE)
        error = functional.binary_cross_entropy_with_logits(logits, target, weight, reduction="sum") / len(said)
        (error + SHARPENING_PENALTY * change.square().sum()).backward()
        optimizer.step()
    with torch.no_grad():
        network.request.weight += change @ network.request.weight


def export(network: Network, folder: Path) -> None:
    ids = torch.ones(2, 8, dtype=torch.long)
    mask = torch.tensor([[1] * 8, [1] * 5 + [0] * 3])
    inputs, by_token = ["input_ids", "attention_mask"], ["logits", "meanings", "requests"]
    axes = {name: {0: "batch", 1: "tokens"} for name in inputs + by_token}
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        full = Path(scratch) / "router.onnx"
        torch.onnx.export(
            network,
            (ids, mask),
            full,
            input_names=inputs,
            output_names=["whole", *by_token],
            dynamic_axes={"whole": {0: "batch"}, **axes},
            dynamo=False,
        )
        quantize_dynamic(full, folder / "router.onnx", weight_type=QuantType.QInt8, per_channel=True, reduce_range=True)
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    (folder / "labels.json").write_text(json.dumps(LABELS) + "\n")


def export_references(network: Network, corpus: Corpus, folder: Path) -> None:
    """What ordinary mail means to the network: the background that a desk's own examples are told apart from."""
    ordinary = [part for part in corpus.own if part.labels - {"wants"} <= WORKERS | {"novel"}]
    ordinary = [part for part in ordinary if len(part.labels & WORKERS) <= 1]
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
    finish(network, corpus, arguments.seed)
    sharpen_requests(network, corpus.procedures)
    export(network, arguments.out)
    export_references(network, corpus, arguments.out)


if __name__ == "__main__":
    main()
