"""corpus.label. It stands here because it also takes a function or an LLM."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

from corpus.deletion.withdrawal import apply_notices
from corpus.errors import CorpusError, check_name
from corpus.functions.labelling import plan_function, run_function
from corpus.functions.llm import first_request, plan_llm, run_llm
from corpus.functions.loading import GivenFunction, load_function
from corpus.functions.runs import Run
from corpus.labels.api import label_counts
from corpus.labels.computed import label
from corpus.labels.labellers import FUNCTION, LLM
from corpus.options import FilePath, FunctionOptions, LabelOptions, Names, flag_of, listed
from corpus.runtime.tables import one_row, rows_where
from corpus.workspace import Feature

if TYPE_CHECKING:
    from pandas import DataFrame


class LabellingTweets(Feature):
    def label(
        self,
        name: str | None = None,
        *,
        kind: str | None = None,
        lexicons: Names | None = None,
        news_accounts: FilePath | Sequence[str] | None = None,
        cues: FilePath | None = None,
        ignore_cues: Names | None = None,
        classes: Names | None = None,
        function: GivenFunction | None = None,
        version: str | None = None,
        origin: str | None = None,
        llm: str | None = None,
        llm_model: str | None = None,
        guidelines: str | None = None,
        parallel: int | None = None,
        collections: Names | None = None,
        where: str | None = None,
        snapshot: str | None = None,
        limit: int | None = None,
        seed: int | None = None,
        batch_size: int | None = None,
        replace_labels: bool = False,
        dry_run: bool = False,
    ) -> DataFrame:
        """Label the tweets that are new: by their cues, by a function or by an LLM. Returns the labeller's counts.

        `function` takes a DataFrame of tweets and returns a label or None for each. `guidelines` is a text.
        """
        labelling = LabelOptions.among(locals())
        options = FunctionOptions.among(locals())
        if llm is None:
            _refuse("--llm", {"--llm-model": llm_model, "--guidelines": guidelines, "--parallel": parallel})
        if function is None and llm is None:
            _refuse("--function or --llm", _by_flag(options))
            return self._label_by_text(name or kind or "distant", labelling, kind, listed(lexicons))

        for_cues = _by_flag(labelling) | {"--kind": kind, "--lexicon": listed(lexicons), "--classes": None}
        _refuse("labels from cues, and not with --function or --llm", for_cues)
        if function is not None and llm is not None:
            raise CorpusError("give either --function or --llm.")
        if name is None:
            raise CorpusError("give these labels a name: --name NAME")
        check_name("a labeller's", name)
        if function is not None:
            return self._label_by_function(name, function, labelling.classes, options)
        return self._label_by_llm(name, guidelines, labelling.classes, options)

    def _label_by_text(self, name: str, options: LabelOptions, kind: str | None, lexicons: list[str]) -> DataFrame:
        stored = self._store.labels.labellers().get(name)
        if stored and stored.kind in (FUNCTION, LLM) and kind is None:
            raise CorpusError(f"{name!r} needs its --{stored.kind} each time, since that is not stored.")
        return self._counts(name, {"newly_read": label(self._workspace, name, options, kind, lexicons)})

    def _label_by_function(
        self, name: str, given: GivenFunction, classes: Sequence[str], options: FunctionOptions
    ) -> DataFrame:
        function = load_function(given)
        with self._with_notices_applied(options.dry_run):
            run = plan_function(self._store, name, function, classes, options)
            if options.dry_run:
                return _preview(run)
            return self._counts(name, run_function(self._workspace, run, function, options))

    def _label_by_llm(
        self, name: str, guidelines: str | None, classes: Sequence[str], options: FunctionOptions
    ) -> DataFrame:
        with self._with_notices_applied(options.dry_run):
            run = plan_llm(self._store, name, guidelines, classes, options)
            if options.dry_run:
                request = first_request(self._store, run)
                return _preview(run).assign(request=json.dumps(request, ensure_ascii=False) if request else None)
            return self._counts(name, run_llm(self._workspace, run, options))

    @contextmanager
    def _with_notices_applied(self, is_dry_run: bool) -> Iterator[None]:
        """Holds the writer's lock. A dry run only looks, so it does without if it would have to wait."""
        store = self._store
        with nullcontext() if is_dry_run else store.writing(), store.writing_if_free() as may_write:
            if may_write:
                apply_notices(store)
            yield

    def _counts(self, name: str, of_this_run: Mapping[str, int]) -> DataFrame:
        return rows_where(label_counts(self._store), "labeller", name).assign(**of_this_run)


def _preview(run: Run) -> DataFrame:
    return one_row({"labeller": run.labeller.name, "tweets": len(run.tweets), "left": run.left})


def _by_flag(options: LabelOptions | FunctionOptions) -> dict[str, Any]:
    return {flag_of(name, declared): getattr(options, name) for name, declared in options.declarations().items()}


def _refuse(needed: str, by_flag: Mapping[str, Any]) -> None:
    """Refuses the first of these options that is given."""
    for flag, value in by_flag.items():
        if value is not None and value is not False and value != []:
            raise CorpusError(f"{flag} goes only with {needed}.")
