"""Which of a page's addresses a reader wants."""

from collections.abc import Callable, Container, Mapping
from typing import NamedTuple

from trawline_api.copies.languages import language_of, likely_languages, without_language
from trawline_api.copies.versions import Version, version_of, without_version


class Address(NamedTuple):
    host: str
    # With the query.
    path: str

    @classmethod
    def of(cls, url: str) -> "Address":
        host, _, path = url.partition("://")[2].partition("/")
        return cls(host, f"/{path}")

    def language(self) -> str:
        return language_of(self.host, self.path)

    def version(self) -> Version:
        return version_of(self.path)

    def common_path(self) -> str:
        """The same for all of a page's versions and languages."""
        return without_language(without_version(self.path))


def in_order_of_preference(
    declared: Mapping[str, str], canonical: Container[str], text: Callable[[], str]
) -> list[str]:
    """`declared` has the language that each URL's page declares, and `text` gives their text."""
    misfits = _in_wrong_language(declared, text)

    def order(url: str) -> tuple[object, ...]:
        age = Address.of(url).version().age()
        return url not in canonical, url in misfits, age, len(url), url

    return sorted(declared, key=order)


def _in_wrong_language(declared: Mapping[str, str], text: Callable[[], str]) -> set[str]:
    """The URLs that promise another language than the text's."""
    promised = {url: Address.of(url).language() for url in declared}
    if len(set(promised.values())) == 1:
        return set()
    languages = set(declared.values())
    # An untranslated page often declares the language of its folder, so the text decides.
    if len(languages) > 1 or "" in languages:
        languages = likely_languages(text(), languages.union(promised.values()))
    return {url for url, code in promised.items() if code and code not in languages}
