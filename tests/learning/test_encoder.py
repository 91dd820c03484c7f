"""Loading an encoder, on tiny networks that are made here."""

import json
from pathlib import Path

import numpy as np
import pytest

from corpus import CorpusError
from corpus.learning.encoder import Encoder

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

WORDS = ["[PAD]", "[UNK]", "хорошо", "плохо"]


def save_model(labels=("a", "b"), pad_token="[PAD]", words=WORDS):
    """Saves a model that gives any text the scores 10, 20, 30 and so on, in the order of its labels."""
    from tokenizers import Tokenizer, models, pre_tokenizers

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    config = transformers.BertConfig(vocab_size=len(WORDS), id2label=dict(enumerate(labels)), **sizes)
    network = transformers.BertForSequenceClassification(config)
    with torch.no_grad():
        network.classifier.weight.zero_()
        network.classifier.bias.copy_(10 * torch.arange(1, len(labels) + 1))
    network.save_pretrained("tiny")
    if words:
        tokenizer = Tokenizer(models.WordPiece({word: index for index, word in enumerate(words)}, unk_token="[UNK]"))
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        wrapped = transformers.PreTrainedTokenizerFast(
            tokenizer_object=tokenizer, unk_token="[UNK]", pad_token=pad_token
        )
        wrapped.save_pretrained("tiny")
    return "tiny"


@pytest.mark.parametrize(
    ("labels", "scores"),
    [
        (("NEUTRAL", "POSITIVE", "NEGATIVE"), [20, 30, 10]),
        (("neg", "neu", "pos"), [30, 10, 20]),
        (("positive", "negative", "neutral"), [10, 20, 30]),
    ],
)
def test_a_models_own_head_is_matched_by_name_and_stays_so_when_kept(labels, scores):
    encoder = Encoder(save_model(labels))
    assert encoder(["хорошо"]).tolist() == [scores]
    assert Encoder.unpacked(encoder.packed())(["хорошо"]).tolist() == [scores]


@pytest.mark.parametrize(
    "labels", [("LABEL_0", "LABEL_1", "LABEL_2"), ("contradiction", "neutral", "entailment"), ("negative", "positive")]
)
def test_a_head_for_other_classes_starts_afresh(labels):
    assert np.abs(Encoder(save_model(labels))(["хорошо"])).max() < 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"words": None}, "with a tokenizer"),
        ({"pad_token": None}, "no padding token"),
        ({"words": [*WORDS, "лишнее"]}, "more tokens than its weights"),
    ],
)
def test_an_unfit_tokenizer_is_refused(options, message):
    with pytest.raises(CorpusError, match=message):
        Encoder(save_model(**options))


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_cut_file_is_refused(name):
    path = Path(save_model(), name)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(CorpusError, match="cannot load the encoder tiny"):
        Encoder("tiny")


@pytest.mark.parametrize("change", [{"num_hidden_layers": 2}, {"intermediate_size": 16}])
def test_weights_that_do_not_fill_the_network_are_refused(change):
    path = Path(save_model(), "config.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(CorpusError, match="missing or have the wrong size"):
        Encoder("tiny")


@pytest.mark.skipif(torch.cuda.is_available() or torch.backends.mps.is_available(), reason="there is a GPU")
def test_a_card_that_cannot_compute_gives_way_to_the_cpu(monkeypatch):
    folder = save_model(("positive", "negative", "neutral"))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    encoder = Encoder(folder)
    assert (encoder.device, encoder(["плохо"]).tolist()) == ("cpu", [[10, 20, 30]])
