"""How much text an element holds, measured without visiting its descendants in Python."""

from itertools import accumulate

from turbohtml import Element


def size(element: Element) -> int:
    """Its characters, without the white space that indents markup."""
    return _length(element.text)


def _length(text: str) -> int:
    tabs = text.count("\t") if "\t" in text else 0  # Looking is far quicker than counting.
    return len(text) - text.count(" ") - text.count("\n") - tabs


def is_longer_than(text: str, characters: int) -> bool:
    """Counts as `size` does. The start of a long text nearly always settles it."""
    return _length(text[: 3 * characters + 1]) > characters or _length(text) > characters


def is_most_of(text: str, whole: str) -> bool:
    """`text` is a part of `whole`."""
    return is_longer_than(text, len(whole) - len(text)) or _length(text) > _length(whole) / 2


def link_size(element: Element) -> int:
    links = element.iter_elements("a", include_self=True)
    return _length("".join([link.text for link in links if link.attr("href")]))


def is_mostly_links(element: Element) -> bool:
    links = link_size(element)
    return links > 0 and links > 0.6 * size(element)


def holds_at_least(element: Element, characters: int) -> bool:
    """Stops counting early, so a long element costs no more than a short one."""
    running_total = accumulate(map(len, element.stripped_strings))
    return any(map(characters.__le__, running_total))
