"""Fine-tunes the router and writes it as int8 ONNX. Usage: python -m training.train_router PUBLIC.jsonl FOLDER"""

import argparse
import json
import random
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from training import losses
from training.corpus import Contrast, Corpus
from training.labels import LABELS, WORKERS, Mail
from training.network import Network, batches, encode, meanings, tokenizer

EPOCHS = 7
BATCH_TOKENS = 560
# A batch holds mails of one length, which are mostly of one kind, so a step sums several.
BATCHES_PER_STEP = 2
WARM_UP_STEPS = 80
STEPS_PER_CHECKPOINT = 200
REFERENCES = 1200

Loss = Callable[[Network], torch.Tensor]


def _taught_meanings(corpus: Corpus) -> losses.Meanings:
    requests = [part for procedure in corpus.procedures for parts in procedure.lines.values() for part in parts]
    asking = [part for mail in corpus.mails for part in mail if "wants" in part.labels]
    return meanings(Network(), [part for part in corpus.own if "foreign" not in part.labels] + requests + asking)


def _shuffled(
    mails: list[Mail], contrasts: list[list[Contrast]], taught: losses.Meanings, rng: random.Random
) -> list[Loss]:
    encoded = list(map(encode, mails))
    rng.shuffle(encoded)
    found: list[Loss] = [partial(losses.of_mails, batch, taught) for batch in batches(encoded, BATCH_TOKENS)]
    found += [partial(losses.of_contrasts, group, taught) for group in contrasts]
    rng.shuffle(found)
    return found


def train(corpus: Corpus, seed: int, checkpoints: Path) -> Network:
    """Trains on everything, and then more gently on what is rare in that, and on many procedures at once."""
    torch.manual_seed(seed)
    network, rng, taught = Network(), random.Random(seed), _taught_meanings(corpus)
    main, finishing = [], []
    for _ in range(EPOCHS):
        main += _shuffled(corpus.epoch(), corpus.contrasts(procedures=3, mails_each=10), taught, rng)
    for _ in range(2):
        mails = corpus.rare_mails() + [mail for mail in corpus.epoch() if rng.random() < 0.3]
        finishing += _shuffled(mails, corpus.contrasts(procedures=9, mails_each=4), taught, rng)
    _descend(network, main, 1.0, checkpoints / "main.pt")
    _descend(network, finishing, 0.4, checkpoints / "finishing.pt")
    return network.eval()


def _descend(network: Network, due: list[Loss], pace: float, checkpoint: Path) -> None:
    """Goes on from the checkpoint if there is one, and saves to it as it goes. `pace` scales the learning rates."""
    steps = [due[at : at + BATCHES_PER_STEP] for at in range(0, len(due), BATCHES_PER_STEP)]
    body = [*network.encoder.parameters(), *network.meaning.parameters(), *network.request.parameters()]
    heads = [*network.whole.parameters(), *network.sentence.parameters(), *network.turn.parameters()]
    rates = [{"params": body, "lr": pace * 1.4e-4}, {"params": heads, "lr": pace * 2e-3}]
    optimizer = torch.optim.AdamW(rates, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda done: min((done + 1) / WARM_UP_STEPS, 1 - done / len(steps))
    )
    progress = {"network": network, "optimizer": optimizer, "schedule": schedule}
    if checkpoint.exists():
        for name, state in torch.load(checkpoint).items():
            progress[name].load_state_dict(state)
    network.train()
    for step in steps[schedule.last_epoch :]:
        optimizer.zero_grad()
        torch.stack([loss(network) for loss in step]).mean().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 60)
        optimizer.step()
        schedule.step()
        if schedule.last_epoch % STEPS_PER_CHECKPOINT == 0 or schedule.last_epoch == len(steps):
            print(f"{checkpoint.stem}: step {schedule.last_epoch} of {len(steps)}", flush=True)
            unfinished = checkpoint.with_suffix(".partial")
            torch.save({name: part.state_dict() for name, part in progress.items()}, unfinished)
            unfinished.replace(checkpoint)


def export(network: Network, folder: Path) -> None:
    ids = torch.ones(2, 8, dtype=torch.long)
    mask = torch.tensor([[1] * 8, [1] * 5 + [0] * 3])
    inputs, by_token = ["input_ids", "attention_mask"], ["turns", "logits", "meanings", "requests"]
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
    parser.add_argument(
        "checkpoints", type=Path, help="a folder where progress is kept, so that a stopped run can go on"
    )
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "agents/routing/model")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    corpus = Corpus(arguments.public, arguments.seed)
    arguments.checkpoints.mkdir(parents=True, exist_ok=True)
    network = train(corpus, arguments.seed, arguments.checkpoints)
    export(network, arguments.out)
    export_references(network, corpus, arguments.out)
    for name in ("main.pt", "finishing.pt"):
        # Left behind, they would end the next run at once, with these weights.
        (arguments.checkpoints / name).unlink()


if __name__ == "__main__":
    main()
