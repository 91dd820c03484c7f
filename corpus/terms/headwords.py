"""The headword that each token of a snapshot counts towards, as a dictionary's maker would file it."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from corpus.runtime.arrays import Ints, Mask
from corpus.russian.dictionary import is_in_dictionary
from corpus.russian.spelling import is_laughter, is_russian_word, usual_spellings
from corpus.russian.taggers import PARTS
from corpus.terms.token_table import Numbered, TokenTable, number_terms
from corpus.terms.words import lemmas_of

CONTENT_PARTS = ("NOUN", "ADJ", "VERB", "ADV", "INTJ")
# Taggers call these adverbs, adjectives or verbs, but they only point, link or grade.
_POINTERS = frozenset(
    "так там тут здесь тогда где куда когда как почему зачем откуда туда сюда потом поэтому теперь сейчас уже еще "
    "тоже также очень быть это этот тот такой какой который весь сам самый свой нет можно надо мочь "
    "щас ща че чо чет чето чот шо што чтоб ваще прям тока ток".split()
)


@dataclass(frozen=True)
class Headwords:
    """Sorted headwords, with what is known of each. `ids` has each token's, or BREAK_ID or PASSED_OVER."""

    words: list[str]
    ids: Ints
    lemmas: list[str]
    of_written: dict[str, str]  # the headwords of the terms that are written otherwise
    parts: list[str]
    is_content: Mask
    is_slang: Mask


def is_slang(word: str) -> bool:
    """The dictionary takes some laughter for words: ахах for a form of ахи."""
    return is_russian_word(word) and (is_laughter(word) or not is_in_dictionary(word))


class HeadwordFinder:
    """Works on the snapshot's distinct analyses, which are far fewer than its tokens."""

    def __init__(self, table: TokenTable) -> None:
        self._table = table
        self._counts = np.bincount(table.tokens, minlength=len(table.analyses.forms))
        self._is_slang = cache(is_slang)

    def headwords(self, unit: str) -> Headwords:
        headwords = self._numbered_lemmas if unit == "lemma" else number_terms(self._forms)
        words, of_analysis = headwords
        lemmas = (
            words
            if unit == "lemma"
            else list(map(self._commonest(headwords, self._numbered_lemmas).__getitem__, words))
        )
        filed_under = self._commonest(self._table.analyses.numbered(unit), headwords)
        of_written = {written: headword for written, headword in filed_under.items() if written != headword}
        parts = self._parts_of_speech(words, of_analysis)
        is_russian = np.array(list(map(is_russian_word, words)), bool)
        is_unknown = np.array(list(map(self._is_slang, words)), bool)
        # A tagger may have no idea of a slang word.
        is_content = is_russian & (np.isin(parts, CONTENT_PARTS) | (is_unknown & (np.array(parts) == "X")))
        is_content &= np.array([len(set(lemma)) > 1 and lemma not in _POINTERS for lemma in lemmas], bool)
        return Headwords(words, of_analysis[self._table.tokens], lemmas, of_written, parts, is_content, is_unknown)

    def _commonest(self, keys: Numbered, values: Numbered) -> dict[str, str]:
        """Gives each key the value that most of its tokens have."""
        is_word = (keys.indices >= 0) & (values.indices >= 0)
        codes = keys.indices[is_word].astype(np.int64) * len(values.names) + values.indices[is_word]
        pairs, pair_of_analysis = np.unique(codes, return_inverse=True)
        commonest_last = pairs[np.argsort(np.bincount(pair_of_analysis, self._counts[is_word]), kind="stable")]
        key_indices, value_indices = (part.tolist() for part in np.divmod(commonest_last, max(len(values.names), 1)))
        return dict(
            zip(map(keys.names.__getitem__, key_indices), map(values.names.__getitem__, value_indices), strict=True)
        )

    @cached_property
    def _written(self) -> list[str | None]:
        return self._table.analyses.terms("form")

    @cached_property
    def _form_counts(self) -> dict[str, int]:
        forms, indices = self._table.analyses.numbered("form")
        counts = np.bincount(indices[indices >= 0], self._counts[indices >= 0], len(forms))
        return dict(zip(forms, counts.astype(int).tolist(), strict=True))

    @cached_property
    def _forms(self) -> list[str | None]:
        """Each analysis's form in its usual spelling."""
        usual = usual_spellings(self._form_counts, is_in_dictionary)
        return [usual.get(form, form) if form else form for form in self._written]

    @cached_property
    def _lemma_of_form(self) -> dict[str, str]:
        """The lemma that the tagger gave each written form most often."""
        return self._commonest(self._table.analyses.numbered("form"), self._table.analyses.numbered("lemma"))

    @cached_property
    def _lemmas(self) -> list[str | None]:
        """Each analysis's lemma. The tagger is believed only of a word that is spelt as the dictionary has it."""
        odd = {form for form in self._forms if form and self._is_slang(form)}
        attested = self._attested_lemmas(odd)
        lemmas = []
        for written, form, lemma in zip(self._written, self._forms, self._table.analyses.terms("lemma"), strict=True):
            if form in attested:
                lemma = attested[form]
            elif form and form != written:
                lemma = self._lemma_of_form.get(form) or lemmas_of([form])[0]
            lemmas.append(lemma)
        return lemmas

    @cached_property
    def _numbered_lemmas(self) -> Numbered:
        return number_terms(self._lemmas)

    def _attested_lemmas(self, odd: set[str]) -> dict[str | None, str]:
        """For forms that the dictionary lacks: the tagger's guess if anyone wrote that, or else its commonest form."""
        guesses = {form: form if is_laughter(form) else self._lemma_of_form.get(form, form) for form in odd}
        by_count = sorted(odd, key=lambda form: (self._form_counts.get(form, 0), form))
        commonest = {guesses[form]: form for form in by_count}
        return {form: guess if guess in self._form_counts else commonest[guess] for form, guess in guesses.items()}

    def _parts_of_speech(self, words: list[str], of_analysis: Ints) -> list[str]:
        """What each headword mostly is. One that mostly has a capital within a sentence is a name."""
        analyses = self._table.analyses
        is_word = of_analysis >= 0
        codes = np.array([PARTS.index(part) if part in PARTS else PARTS.index("X") for part in analyses.parts], int)
        cells = (of_analysis.astype(int) * len(PARTS) + codes)[is_word]
        votes = np.bincount(cells, self._counts[is_word], len(words) * len(PARTS)).reshape(len(words), len(PARTS))
        parts = votes.argmax(1)

        has_capital = np.array([form.istitle() for form in analyses.forms], bool)
        inside = np.bincount(of_analysis[is_word], self._counts_within_sentences[is_word], len(words))
        capitals = np.bincount(of_analysis[is_word], (self._counts_within_sentences * has_capital)[is_word], len(words))
        parts[(capitals >= 2) & (2 * capitals > inside)] = PARTS.index("PROPN")
        return ["INTJ" if is_laughter(word) else PARTS[part] for word, part in zip(words, parts.tolist(), strict=True)]

    @cached_property
    def _counts_within_sentences(self) -> Ints:
        """How often each analysis stands right after a word."""
        tokens = self._table.tokens
        rows = self._table.rows
        is_word = np.array(list(map(bool, self._written)), bool)
        follows_a_word = is_word[tokens[:-1]] & (rows[:-1] == rows[1:])
        return np.bincount(tokens[1:][follows_a_word], minlength=len(is_word))
