"""The headword that each token of a snapshot counts towards, as a dictionary's maker would file it."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pyarrow.compute as pc

from corpus.runtime.arrays import Ints, Mask, Numbers, changes, sorted_distinct
from corpus.runtime.columns import matches, text_column
from corpus.russian.dictionary import is_in_dictionary
from corpus.russian.spelling import RUSSIAN_WORD, is_laughter, is_russian_word, usual_spellings
from corpus.russian.taggers import PARTS
from corpus.terms.documents import BREAK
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
    """Sorted headwords, with what is known of each. `of_analysis` has each analysis's, or BREAK_ID or PASSED_OVER."""

    words: list[str]
    of_analysis: Ints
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
        headwords = self._numbered_lemmas if unit == "lemma" else self._numbered_forms
        words, of_analysis = headwords
        lemmas = words if unit == "lemma" else self._commonest(headwords, self._numbered_lemmas)
        written = self._table.analyses.numbered(unit)
        filed_under = zip(written.names, self._commonest(written, headwords), strict=True)
        of_written = {spelling: headword for spelling, headword in filed_under if headword not in (spelling, BREAK)}
        parts = self._parts_of_speech(words, of_analysis)
        is_russian = matches(text_column(words), f"^{RUSSIAN_WORD}$")
        is_unknown = np.array(list(map(self._is_slang, words)), bool)
        # A tagger may have no idea of a slang word.
        is_content = is_russian & (np.isin(parts, CONTENT_PARTS) | (is_unknown & (parts == "X")))
        is_content &= np.array([lemma.strip(lemma[:1]) != "" and lemma not in _POINTERS for lemma in lemmas], bool)
        return Headwords(words, of_analysis, lemmas, of_written, parts.tolist(), is_content, is_unknown)

    def _commonest(self, keys: Numbered, values: Numbered) -> list[str]:
        """For each key, the value that most of its tokens have, or BREAK if none has one."""
        is_word = (keys.indices >= 0) & (values.indices >= 0)
        codes = keys.indices[is_word].astype(np.int64) * len(values.names) + values.indices[is_word]
        pairs, pair_of_analysis = sorted_distinct(codes)
        key_indices, value_indices = np.divmod(pairs, max(len(values.names), 1))
        order = np.lexsort((np.bincount(pair_of_analysis, self._counts[is_word]), key_indices))[::-1]
        winners = order[changes(key_indices[order])]
        commonest = np.full(len(keys.names), BREAK, object)
        commonest[key_indices[winners]] = np.array(values.names, object)[value_indices[winners]]
        return list(commonest.tolist())

    @cached_property
    def _form_counts(self) -> dict[str, int]:
        forms, indices = self._table.analyses.numbered("form")
        counts = np.bincount(indices[indices >= 0], self._counts[indices >= 0], len(forms))
        return dict(zip(forms, counts.astype(int).tolist(), strict=True))

    @cached_property
    def _usual_spellings(self) -> dict[str, str]:
        return usual_spellings(self._form_counts, is_in_dictionary)

    @cached_property
    def _numbered_forms(self) -> Numbered:
        """Each analysis's form in its usual spelling."""
        return self._corrected("form", self._usual_spellings)

    def _corrected(self, unit: str, by_form: dict[str, str]) -> Numbered:
        """Each analysis's term, unless another is given for its written form."""
        columns = self._table.analyses.term_columns
        found = pc.index_in(columns["form"], text_column(list(by_form)))
        return number_terms(pc.coalesce(text_column(list(by_form.values())).take(found), columns[unit]))

    @cached_property
    def _lemma_of_form(self) -> dict[str, str]:
        """The lemma that the tagger gave each written form most often."""
        forms = self._table.analyses.numbered("form")
        lemmas = self._commonest(forms, self._table.analyses.numbered("lemma"))
        return {form: lemma for form, lemma in zip(forms.names, lemmas, strict=True) if lemma != BREAK}

    @cached_property
    def _numbered_lemmas(self) -> Numbered:
        """Each analysis's lemma. The tagger is believed only of a word that is spelt as the dictionary has it."""
        attested = self._attested_lemmas(list(filter(self._is_slang, self._numbered_forms.names)))
        of_respelt = {
            written: attested.get(form) or self._lemma_of_form.get(form) or lemmas_of([form])[0]
            for written, form in self._usual_spellings.items()
        }
        return self._corrected("lemma", attested | of_respelt)

    def _attested_lemmas(self, odd: list[str]) -> dict[str, str]:
        """For forms that the dictionary lacks: the tagger's guess if anyone wrote that, or else its commonest form."""
        guesses = {form: form if is_laughter(form) else self._lemma_of_form.get(form, form) for form in odd}
        by_count = sorted(odd, key=lambda form: (self._form_counts.get(form, 0), form))
        commonest = {guesses[form]: form for form in by_count}
        return {form: guess if guess in self._form_counts else commonest[guess] for form, guess in guesses.items()}

    def _parts_of_speech(self, words: list[str], of_analysis: Ints) -> Numbers:
        """What each headword mostly is. One that mostly has a capital within a sentence is a name."""
        is_word = of_analysis >= 0
        cells = (of_analysis.astype(int) * len(PARTS) + self._part_codes)[is_word]
        votes = np.bincount(cells, self._counts[is_word], len(words) * len(PARTS)).reshape(len(words), len(PARTS))
        parts = votes.argmax(1)

        inside = np.bincount(of_analysis[is_word], self._counts_within_sentences[is_word], len(words))
        capitals = np.bincount(of_analysis[is_word], self._capitals_within_sentences[is_word], len(words))
        parts[(capitals >= 2) & (2 * capitals > inside)] = PARTS.index("PROPN")
        parts[np.array(list(map(is_laughter, words)), bool)] = PARTS.index("INTJ")
        return np.asarray(np.array(PARTS)[parts])

    @cached_property
    def _part_codes(self) -> Ints:
        codes = pc.index_in(text_column(self._table.analyses.parts), text_column(PARTS))
        return np.asarray(codes.fill_null(PARTS.index("X")))

    @cached_property
    def _capitals_within_sentences(self) -> Ints:
        return self._counts_within_sentences * np.array(list(map(str.istitle, self._table.analyses.forms)), np.int8)

    @cached_property
    def _counts_within_sentences(self) -> Ints:
        """How often each analysis stands right after a word."""
        tokens = self._table.tokens
        rows = self._table.rows
        is_word = self._table.analyses.numbered("form").indices >= 0
        follows_a_word = is_word[tokens[:-1]] & (rows[:-1] == rows[1:])
        return np.bincount(tokens[1:][follows_a_word], minlength=len(is_word))
