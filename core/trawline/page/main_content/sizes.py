"""How much text an element holds, measured without visiting its descendants in Python."""

from itertools import accumulate

from turbohtml import Element


def size(element: Element) -> int:
    """Its characters, without the white space that indents markup."""
    return _length(element.text)


def _length(text: str) -> int:
    return len(text) - text.count(" ") - text.count("\n") - text.count("\t")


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
