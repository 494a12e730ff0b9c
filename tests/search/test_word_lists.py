"""What a page's words become, for the engines and the vocabulary."""

import random
import unicodedata

import pytest

from trawline.runtime.batches import batched
from trawline.search.analysis import fold, is_word, terms_of
from trawline.search.word_lists import list_words
from trawline.v1.page_pb2 import Content

WORDS = "red Red RED readTimeout readtimeout Émile émile H₂O h2o 東京 京都 Привет привет — © C++"


@pytest.mark.parametrize("keep_case", [False, True])
def test_a_long_text_folds_as_each_of_its_characters_does(keep_case):
    known = [c for c in map(chr, range(0x20000)) if unicodedata.category(c) not in ("Cn", "Cs")]
    for characters in batched(known, 30):
        each = [fold(character, keep_case) for character in characters]
        assert fold("".join(characters), keep_case) == "".join(each)


def test_the_lists_part_the_frames_terms_from_the_pages_own():
    generator = random.Random(1)
    for _ in range(200):
        title, menu, own = (" ".join(generator.choices(WORDS.split(), k=4)) for _ in range(3))
        lists = list_words(Content(title=title, text=f"{menu}\n{own}", frame=[0, len(menu)]))
        only_in_frame = set(terms_of(menu)) - set(terms_of(own))
        assert words(lists.frame_only.split()) == words(only_in_frame)
        as_written = [*terms_of(f"{title} {own}", keep_case=True), *lists.signed.split()]
        assert words(lists.own.decode().split()) == words(set(as_written))
        assert lists.signed.split() == ["c++"] * f"{title} {own}".count("C++")


def words(terms):
    return sorted(filter(is_word, terms))
