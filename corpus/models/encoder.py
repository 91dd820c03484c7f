"""A pretrained encoder, fine-tuned to the three classes. Only safetensors are read, and no remote code runs."""

import io
import zipfile
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from corpus.classes import CLASSES
from corpus.errors import CorpusError, missing_extra
from corpus.progress import Track
from corpus.terms.token_table import Ints
from corpus.terms.weights import Numbers

_BATCH, _LONGEST = 16, 64  # texts, and tokens of one
_BATCHES_PER_SORT = 16
_FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
_LARGEST = 8 * 2**30


class Encoder:
    def __init__(self, name: str, seed: int = 0) -> None:
        try:
            import torch
            import transformers
        except ImportError:
            raise missing_extra("an encoder", "neural") from None

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        torch.manual_seed(seed)
        self._random = np.random.default_rng(seed)
        self.device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        try:
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self._network: Any = transformers.AutoModelForSequenceClassification.from_pretrained(
                name,
                id2label=dict(enumerate(CLASSES)),
                ignore_mismatched_sizes=True,
                use_safetensors=True,
                trust_remote_code=False,
                attn_implementation="eager",  # a configuration could name a kernel to download instead
                dtype=torch.float32,
            ).to(self.device)
        except (OSError, ValueError, KeyError) as error:
            raise CorpusError(
                f"cannot load the encoder {name}: {str(error).splitlines()[0]}\n"
                "Give a name on the Hugging Face hub, or a folder, with safetensors weights and no code of its own."
            ) from None
        # Most of a multilingual model's weights, and of little use to tune.
        self._network.get_input_embeddings().requires_grad_(False)

    def _logits(self, texts: Sequence[str]) -> Any:
        tokens = self._tokenizer(list(texts), padding=True, truncation=True, max_length=_LONGEST, return_tensors="pt")
        return self._network(**tokens.to(self.device)).logits

    def _batches(self, texts: Sequence[str]) -> list[Ints]:
        """Shuffled, with texts of like length together: padding costs as much as words do."""
        order, size = self._random.permutation(len(texts)), _BATCH * _BATCHES_PER_SORT
        runs = (sorted(order[at : at + size], key=lambda place: len(texts[place])) for at in range(0, len(order), size))
        batches = [np.array(run[at : at + _BATCH]) for run in runs for at in range(0, len(run), _BATCH)]
        return [batches[place] for place in self._random.permutation(len(batches))]

    def teach(self, texts: Sequence[str], labels: Ints, epochs: int, description: str, track: Track) -> None:
        import torch
        from transformers import get_linear_schedule_with_warmup

        batches = [batch for _ in range(epochs) for batch in self._batches(texts)]
        tuned = [weights for weights in self._network.parameters() if weights.requires_grad]
        optimiser = torch.optim.AdamW(tuned, lr=3e-5, fused=True)
        schedule = get_linear_schedule_with_warmup(optimiser, len(batches) // 10, len(batches))
        rarity = len(labels) / len(CLASSES) / np.maximum(np.bincount(labels, minlength=len(CLASSES)), 1)
        loss = torch.nn.CrossEntropyLoss(torch.tensor(rarity, dtype=torch.float32, device=self.device))
        self._network.train()
        with track(description, len(texts) * epochs) as advance:
            for batch in batches:
                logits = self._logits([texts[place] for place in batch])
                loss(logits, torch.tensor(labels[batch], device=self.device)).backward()
                torch.nn.utils.clip_grad_norm_(tuned, 1)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
                advance(len(batch))

    def __call__(self, texts: Sequence[str]) -> Numbers:
        import torch

        scores, order = np.zeros((len(texts), len(CLASSES))), np.argsort(list(map(len, texts)), kind="stable")
        self._network.eval()
        with torch.inference_mode():
            for start in range(0, len(order), 4 * _BATCH):
                batch = order[start : start + 4 * _BATCH]
                scores[batch] = self._logits([texts[place] for place in batch]).cpu().numpy()
        return scores

    def packed(self) -> bytes:
        """At half precision, to which the weights in memory are rounded too."""
        packed = io.BytesIO()
        with TemporaryDirectory() as folder, zipfile.ZipFile(packed, "w") as archive:
            self._network.half().save_pretrained(folder)
            self._network.float()
            self._tokenizer.save_pretrained(folder)
            for path in filter(Path.exists, (Path(folder, name) for name in _FILES)):
                archive.write(path, path.name)
        return packed.getvalue()

    @classmethod
    def unpacked(cls, packed: bytes) -> "Encoder":
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder, zipfile.ZipFile(io.BytesIO(packed)) as archive:
            files = [file for file in archive.infolist() if file.filename in _FILES]
            if sum(file.file_size for file in files) > _LARGEST:
                raise CorpusError(f"the encoder is over the limit of {_LARGEST // 2**30} GB.")
            archive.extractall(folder, files)
            return cls(folder)
