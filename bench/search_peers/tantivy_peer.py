"""tantivy with English stemming and stop words, and BM25 over the title and the text."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import tantivy
from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from bench.search_peers.pages import HITS, Page, SiteSearch, without_stop_words

# The best of 0.25, 0.5 and 1 on the tuning half.
TITLE_BOOST = 0.25


@contextmanager
def running(pages: Sequence[Page]) -> Iterator[SiteSearch]:
    index = _index(pages)
    searcher = index.searcher()

    def search(text: str) -> list[str]:
        # Signs are the query parser's operators.
        words = without_stop_words(" ".join(re.findall(r"[^\W_]+", text.lower())))
        query = index.parse_query(words, ["title", "text"], field_boosts={"title": TITLE_BOOST})
        return [searcher.doc(hit)["path"][0] for _, hit in searcher.search(query, HITS).hits]

    yield search


def _index(pages: Sequence[Page]) -> tantivy.Index:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("path", stored=True, tokenizer_name="raw")
    schema.add_text_field("title", tokenizer_name="english")
    schema.add_text_field("text", tokenizer_name="english")
    index = tantivy.Index(schema.build())
    words = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.lowercase())
    index.register_tokenizer("english", words.filter(Filter.stemmer("english")).build())
    writer = index.writer(num_threads=1)
    for page in pages:
        text = [" ".join([*section.headings[-1:], section.text]) for section in page.sections]
        writer.add_document(tantivy.Document(path=page.path, title=page.title, text=text))
    writer.commit()
    index.reload()
    return index
