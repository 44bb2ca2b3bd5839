"""Fine-tunes the router and writes it as int8 ONNX. Usage: python -m training.train_router PUBLIC.jsonl"""

import argparse
import json
import random
import tempfile
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import AutoModel, AutoTokenizer

from training import corpus

BASE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 128
BATCH = 32
EPOCHS = 3


class Network(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(BASE_MODEL, add_pooling_layer=False)
        self.encoder.embeddings.word_embeddings.requires_grad_(False)
        self.head = torch.nn.Linear(self.encoder.config.hidden_size, len(corpus.LABELS))

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        states = self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        mask = attention_mask.unsqueeze(-1).to(states.dtype)
        embedding = (states * mask).sum(1) / mask.sum(1)
        return self.head(embedding), embedding


def batches(rows: list[corpus.Row], rng: random.Random) -> list[list[corpus.Row]]:
    """Rows of like length go together, which saves most of the padding."""
    ordered = sorted(rows, key=lambda row: len(row.text) * rng.uniform(0.9, 1.1))
    grouped = [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]
    rng.shuffle(grouped)
    return grouped


def train(public: Path, seed: int) -> Network:
    torch.manual_seed(seed)
    rng = random.Random(seed)
    own, others = corpus.written(), corpus.public(public)
    steps = [batch for _ in range(EPOCHS) for batch in batches(corpus.epoch(own, others, rng), rng)]
    tokenizer, network = AutoTokenizer.from_pretrained(BASE_MODEL), Network().train()
    optimizer = torch.optim.AdamW(
        [{"params": network.encoder.parameters(), "lr": 8e-5}, {"params": network.head.parameters(), "lr": 2e-3}]
    )
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, len(steps))
    for number, batch in enumerate(steps):
        tokens = tokenizer(
            [row.text for row in batch], padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
        )
        target = torch.tensor([[float(label in row.labels) for label in corpus.LABELS] for row in batch])
        known = torch.tensor([[float(label not in row.unknown) for label in corpus.LABELS] for row in batch])
        logits, _ = network(tokens["input_ids"], tokens["attention_mask"])
        loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, target, known)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if number % 50 == 0:
            print(f"step {number} of {len(steps)}: loss {loss.item():.4f}", flush=True)
    return network.eval()


def export(network: Network, folder: Path) -> None:
    ids = torch.ones(2, 8, dtype=torch.long)
    mask = torch.tensor([[1] * 8, [1] * 5 + [0] * 3])
    axes = {0: "batch", 1: "tokens"}
    with tempfile.TemporaryDirectory() as scratch:
        full = Path(scratch) / "router.onnx"
        torch.onnx.export(
            network,
            (ids, mask),
            full,
            input_names=["input_ids", "attention_mask"],
            output_names=["logits", "embedding"],
            dynamic_axes={"input_ids": axes, "attention_mask": axes, "logits": {0: "batch"}, "embedding": {0: "batch"}},
            dynamo=False,
        )
        quantize_dynamic(full, folder / "router.onnx", weight_type=QuantType.QInt8, per_channel=True, reduce_range=True)
    AutoTokenizer.from_pretrained(BASE_MODEL).backend_tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    (folder / "labels.json").write_text(json.dumps(corpus.LABELS) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("public", type=Path, help="the public training rows, as JSON Lines")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "agents/routing/model")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    export(train(arguments.public, arguments.seed), arguments.out)


if __name__ == "__main__":
    main()
