"""The Python API as a whole."""

from inspect import Parameter, getmembers, isfunction, signature

import pytest

from corpus import Corpus, CorpusError, options

OPTIONS_OF = {
    "build": [options.ReadOptions, options.LabelOptions, options.FilterOptions],
    "ingest": [options.ReadOptions],
    "label": [options.LabelOptions, options.FunctionOptions],
    "filter": [options.FilterOptions],
    "snapshots.create": [options.FilterOptions],
    "experiments.run": [options.TrainOptions],
    "experiments.drift": [options.TrainOptions],
    "models.train": [options.ModelOptions],
    "tasks.create": [options.TaskOptions],
    "vectors.train": [options.VectorOptions],
    "lexicons.from_snapshot": [options.TermOptions],
    "shares": [options.ShareOptions],
    "telling_terms": [options.ShareOptions],
    "vocab": [options.TermOptions],
}


def methods_of(corpus):
    groups = {
        f"{name}.": type(getattr(corpus, name)) for name, member in vars(Corpus).items() if isinstance(member, property)
    }
    return {
        prefix + name: method
        for prefix, group in {"": Corpus, **groups}.items()
        for name, method in getmembers(group, isfunction)
        if not name.startswith("_")
    }


def test_every_method_names_its_keywords(lite):
    open_ended = {
        name
        for name, method in methods_of(lite).items()
        if any(parameter.kind is Parameter.VAR_KEYWORD for parameter in signature(method).parameters.values())
    }
    assert open_ended == {"sql", "stream"}  # their keywords are the query's parameters


@pytest.mark.parametrize("name", OPTIONS_OF)
def test_a_signature_has_the_commands_options_with_their_defaults(lite, name):
    defaults = {key: parameter.default for key, parameter in signature(methods_of(lite)[name]).parameters.items()}
    for declared in OPTIONS_OF[name]:
        assert declared.declarations().keys() <= defaults.keys()
        assert declared.among(defaults) == declared()


@pytest.mark.parametrize(
    ("call", "right"),
    [
        (lambda corpus: corpus.tasks.create("t", "anna", collection="a"), "collections"),
        (lambda corpus: corpus.build("a.csv", "s", news_account="a"), "news_accounts"),
        (lambda corpus: corpus.ingest("a.csv", column={}), "columns"),
        (lambda corpus: corpus.predict(snapshots="s"), "snapshot"),
        (lambda corpus: corpus.vocab("s", units="form"), "unit"),
        (lambda corpus: corpus.analysis.audit("s", humans="me"), "human"),
        (lambda corpus: Corpus(worker=1), "workers"),
    ],
)
def test_a_wrong_keyword_names_the_right_one(lite, call, right):
    with pytest.raises(CorpusError, match=f"Did you mean '{right}'"):
        call(lite)
