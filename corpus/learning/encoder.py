"""A pretrained encoder, fine-tuned to the three classes. Only safetensors are read, and no remote code runs."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from corpus.classes import Classes, is_sentiment
from corpus.errors import CorpusError, missing_extra
from corpus.runtime.arrays import Ints, Numbers
from corpus.runtime.progress import Track
from corpus.scheme import CLASSES, NEGATIVE, NEUTRAL, POSITIVE

_BATCH = 16  # texts
_LONGEST = 64  # tokens of a text
_BATCHES_PER_SORT = 16
_FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
_LARGEST = 8 * 2**30
# How the names that a model gives its classes begin: POSITIVE, neg, нейтральный
_CLASS_BY_START = {"pos": POSITIVE, "neg": NEGATIVE, "neu": NEUTRAL, "поз": POSITIVE, "нег": NEGATIVE, "ней": NEUTRAL}


class Encoder:
    def __init__(self, name: str, seed: int = 0, classes: Classes = CLASSES) -> None:
        try:
            import torch
            import transformers
        except ImportError:
            raise missing_extra("an encoder", "neural") from None

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        torch.manual_seed(seed)
        self._random = np.random.default_rng(seed)
        self.device = _best_device()
        self._tokenizer, network = _load(name, classes)
        self._size = len(classes)
        self._network: Any = network.to(self.device)
        # Most of a multilingual model's weights, and of little use to tune.
        self._network.get_input_embeddings().requires_grad_(False)

    def _logits(self, texts: Sequence[str]) -> Any:
        tokens = self._tokenizer(list(texts), padding=True, truncation=True, max_length=_LONGEST, return_tensors="pt")
        return self._network(**tokens.to(self.device)).logits

    def _batches(self, texts: Sequence[str]) -> list[Ints]:
        """Shuffles the texts into batches, with those of like length together: padding costs as much as words do."""
        order = self._random.permutation(len(texts))
        size = _BATCH * _BATCHES_PER_SORT
        runs = (
            sorted(order[start : start + size], key=lambda index: len(texts[index]))
            for start in range(0, len(order), size)
        )
        batches = [np.array(run[start : start + _BATCH]) for run in runs for start in range(0, len(run), _BATCH)]
        return [batches[index] for index in self._random.permutation(len(batches))]

    def fine_tune(self, texts: Sequence[str], labels: Ints, epochs: int, description: str, track: Track) -> None:
        import torch
        from transformers import get_linear_schedule_with_warmup

        batches = [batch for _ in range(epochs) for batch in self._batches(texts)]
        tuned = [weights for weights in self._network.parameters() if weights.requires_grad]
        optimiser = torch.optim.AdamW(tuned, lr=3e-5, fused=True)
        schedule = get_linear_schedule_with_warmup(optimiser, len(batches) // 10, len(batches))
        rarity = len(labels) / self._size / np.maximum(np.bincount(labels, minlength=self._size), 1)
        loss = torch.nn.CrossEntropyLoss(torch.tensor(rarity, dtype=torch.float32, device=self.device))
        self._network.train()
        with track(description, len(texts) * epochs) as advance:
            for batch in batches:
                logits = self._logits([texts[index] for index in batch])
                loss(logits, torch.tensor(labels[batch], device=self.device)).backward()
                torch.nn.utils.clip_grad_norm_(tuned, 1)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
                advance(len(batch))

    def __call__(self, texts: Sequence[str]) -> Numbers:
        import torch

        scores = np.zeros((len(texts), self._size))
        order = np.argsort(list(map(len, texts)), kind="stable")
        self._network.eval()
        with torch.inference_mode():
            for start in range(0, len(order), 4 * _BATCH):
                batch = order[start : start + 4 * _BATCH]
                scores[batch] = self._logits([texts[index] for index in batch]).cpu().numpy()
        return scores

    def packed(self) -> bytes:
        """Its files as a zip. They are at half precision, to which the weights in memory are rounded too."""
        packed = io.BytesIO()
        with TemporaryDirectory() as folder, zipfile.ZipFile(packed, "w") as archive:
            self._network.half().save_pretrained(folder)
            self._network.float()
            self._tokenizer.save_pretrained(folder)
            for path in filter(Path.exists, (Path(folder, name) for name in _FILES)):
                archive.write(path, path.name)
        return packed.getvalue()

    @classmethod
    def unpacked(cls, packed: bytes, classes: Classes = CLASSES) -> "Encoder":
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder, zipfile.ZipFile(io.BytesIO(packed)) as archive:
            files = [file for file in archive.infolist() if file.filename in _FILES]
            if sum(file.file_size for file in files) > _LARGEST:
                raise CorpusError(f"the encoder is over the limit of {_LARGEST // 2**30} GB.")
            archive.extractall(folder, files)
            return cls(folder, classes=classes)


def _best_device() -> str:
    import torch

    if torch.cuda.is_available() and _cuda_works():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _cuda_works() -> bool:
    """Tries a small product: a card that is too old for this build of torch counts as available, and then fails."""
    import torch

    try:
        ones = torch.ones(2, 2, device="cuda")
        (ones @ ones).sum().item()
    except (RuntimeError, AssertionError):
        return False
    return True


def _load(name: str, classes: Classes) -> tuple[Any, Any]:
    """The model's tokenizer, and its network with an output for each class, in their order."""
    import torch
    import transformers

    try:
        own_labels = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False).id2label
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        network, loading = transformers.AutoModelForSequenceClassification.from_pretrained(
            name,
            id2label=dict(enumerate(classes)),
            label2id={label: index for index, label in enumerate(classes)},
            ignore_mismatched_sizes=True,  # a head for another number of classes starts afresh
            output_loading_info=True,
            use_safetensors=True,
            trust_remote_code=False,
            attn_implementation="eager",  # a configuration could name a kernel to download instead
            dtype=torch.float32,
        )
    except Exception as error:  # for a damaged file, safetensors and tokenizers raise nothing narrower
        raise _refusal(name, str(error).strip().partition("\n")[0] or type(error).__name__) from None
    if problem := _tokenizer_problem(tokenizer, network) or _weights_problem(loading, network):
        raise _refusal(name, problem)
    if network.config.pad_token_id is None:  # a decoder finds each text's last token by it
        network.config.pad_token_id = tokenizer.pad_token_id
    if len(own_labels) == len(classes):
        _adapt_head(network, own_labels, classes)
    return tokenizer, network


def _refusal(name: str, problem: str) -> CorpusError:
    return CorpusError(
        f"cannot load the encoder {name}: {problem}\n"
        "Give a name on the Hugging Face hub, or a folder, with a tokenizer, whole safetensors weights "
        "and no code of its own."
    )


def _tokenizer_problem(tokenizer: Any, network: Any) -> str | None:
    vocabulary = tokenizer.get_vocab()
    # Where it finds no files, transformers makes a tokenizer of special tokens, which reads every word as unknown.
    pieces = vocabulary.keys() - {*tokenizer.all_special_tokens, *tokenizer.get_added_vocab()}
    if not any(character.isalpha() for piece in pieces for character in piece):
        return "it has no tokenizer."
    if tokenizer.pad_token_id is None:
        return "its tokenizer has no padding token."
    if max(vocabulary[piece] for piece in (*pieces, tokenizer.pad_token)) >= len(network.get_input_embeddings().weight):
        return "its tokenizer has more tokens than its weights know."
    return None


def _weights_problem(loading: Mapping[str, Any], network: Any) -> str | None:
    """Names the weights that transformers filled start random. Only the head and the pooler under it may be new."""
    # Before version 5, transformers may list a mismatch by its name alone.
    mismatched = [key if isinstance(key, str) else key[0] for key in loading["mismatched_keys"]]
    body = {key for key, _ in network.base_model.named_parameters(network.base_model_prefix) if "pooler" not in key}
    if lacking := body.intersection([*loading["missing_keys"], *mismatched]):
        return f"{len(lacking):,} of its weights are missing or have the wrong size, such as {min(lacking)}."
    return None


def _adapt_head(network: Any, own_labels: Mapping[int, str], classes: Classes) -> None:
    """Puts a model's own outputs into our order, by their names. With other names they start afresh."""
    import torch

    layers = [layer for layer in network.modules() if isinstance(layer, torch.nn.Linear)]
    output = [layer for layer in layers if layer.out_features == len(classes)][-1]
    row_of = {str(label).casefold(): int(row) for row, label in own_labels.items()}
    if is_sentiment(classes):
        row_of = {_CLASS_BY_START.get(name[:3], name): row for name, row in row_of.items()}
    if row_of.keys() != set(classes):
        output.reset_parameters()
        return
    rows = [row_of[label] for label in classes]
    with torch.no_grad():
        for weights in output.parameters():
            weights.copy_(weights[rows])
