"""Sites as functions from a target to its text and links."""

import datetime
import random
import re
import string
from urllib.parse import parse_qsl, urlencode

MENU = ["/", "/about", "/contact"]
FILTERS = ["red", "blue", "green", "large", "small", "wool", "silk", "new", "sale", "dark-grey"]
# How a list of filters is written.
SPELLINGS = {
    "indexed": lambda own: "/shop?" + "&".join(f"f%5B{n}%5D=topic:{f}" for n, f in enumerate(own)),
    "one_parameter": lambda own: "/shop?q=" + "-".join(f"Tag-{f}" for f in own),
    "commas": lambda own: "/shop?tags=" + ",".join(own),
    "flags": lambda own: "/shop?" + "&".join(f"{f}=1" for f in own),
    "ids": lambda own: "/shop?" + "&".join(f"f={100 + FILTERS.index(f)}" for f in own),
    "segments": lambda own: "/shop/" + "/".join(own),
    "named_segments": lambda own: "/shop/" + "".join(f"tag/{f}/" for f in own),
    "one_segment": lambda own: "/shop/" + "+".join(own) + ".html",
}
MONTHS = {
    "de": "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "ru": "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
}
WEEKDAYS = ["Montag", "Dienstag", "Mittwoch", "Donnerstag", "Freitag", "Samstag", "Sonntag"]
TODAY = datetime.date(2027, 1, 15)


def prose(seed):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(8))


def numbers_in(target):
    return [int(number) for number in re.findall(r"(?<![\d\w])-\d+|\d+", target)]


class Shop:
    """Each filter narrows the items, of which a page shows the first few."""

    def __init__(self, spelling, seed=0, items=12, shown=12, is_sorted=True):
        rng = random.Random(seed)
        self._spell, self._shown, self._is_sorted = SPELLINGS[spelling], shown, is_sorted
        self._tags = {f"/item/{n}": set(rng.sample(FILTERS, 4)) for n in range(items)}
        self._chosen = {"/shop": []}

    @property
    def items(self):
        return set(self._tags)

    def __call__(self, target):
        if target not in self._chosen:
            return prose(target), [*MENU, "/shop"]
        own = self._chosen[target]
        items = [item for item, tags in self._tags.items() if tags >= set(own)][: self._shown]
        toggled = [[f for f in own if f != one] if one in own else [*own, one] for one in FILTERS]
        text = "\n".join([f"{len(items)} results for {', '.join(own)}", *map(prose, items)])
        return text, [*MENU, *items, *map(self._link, toggled)]

    def _link(self, own):
        own = sorted(own) if self._is_sorted else own
        target = self._spell(own) if own else "/shop"
        self._chosen[target] = own
        return target


def sorted_list(defaults):
    """30 items, on 3 pages in each of 192 views. Links carry `defaults` as well as the choices."""
    choices = {
        "sort": ["name", "price", "date", "rating", "stock", "weight", "brand", "size"],
        "dir": ["asc", "desc"],
        "view": ["grid", "list", "table"],
        "currency": ["eur", "usd", "gbp", "yen"],
    }
    start = {name: values[0] for name, values in choices.items()} if defaults else {}

    def site(target):
        if not target.startswith("/list"):
            return prose(target), [*MENU, "/list"]
        own = start | dict(parse_qsl(target.partition("?")[2]))
        number = int(own.pop("page", 1))
        order = random.Random(f"{own.get('sort')}{own.get('dir')}").sample(range(30), 30)
        items = [f"/item/{n}" for n in order[number * 10 - 10 : number * 10]]
        views = [own | {name: value} for name, values in choices.items() for value in values]
        views += [own | {"page": number + 1}] * (number < 3)
        links = [f"/list?{urlencode(sorted(view.items()))}" for view in views]
        return "\n".join([f"{own} page {number}", *map(prose, items)]), [*MENU, *items, *links]

    return site


def calendar(link, heading, unit="month", steps=(-1, 1), more=lambda n: [], footer=None):
    """`link` and `heading` are formats for a month or a day, with its offset `n` from today."""
    offsets = {}

    def values(n):
        months = TODAY.year * 12 + n
        day = TODAY + datetime.timedelta(n)
        if unit == "month":
            day = datetime.date(months // 12, months % 12 + 1, 1)
        names = {language: own.split()[day.month - 1] for language, own in MONTHS.items()}
        stamp, weekday = (day - datetime.date(1970, 1, 1)).days * 86_400, WEEKDAYS[day.weekday()]
        return {"n": n, "d": day, "w": weekday, "stamp": stamp, "thai": day.year + 543, **names}

    def to(n):
        offsets[target := link.format(**values(n))] = n
        return target

    def site(target):
        if target not in offsets:
            return prose(target) if target in MENU else "Nothing here", [*MENU, to(0)]
        n = offsets[target]
        first = values(n)["d"].replace(day=1)
        days = [first + datetime.timedelta(k - first.weekday()) for k in range(35)]
        grid = " ".join(str(day.day) for day in days) if unit == "month" else ""
        text = f"{heading.format(**values(n))}\n{grid}\nNo events"
        text += f"\nThis page was made for you by our server: {footer(n)}" if footer else ""
        return text, [*MENU, *(to(n + step) for step in steps), *more(n)]

    return site


def selected():
    """Each choice of a language, a product and a topic is a document. Unset ones have defaults."""
    menus = {"lang": ["en", "de", "fr"], "product": FILTERS[:4], "topic": WEEKDAYS}

    def site(target):
        own = dict(parse_qsl(target.partition("?")[2]))
        choices = [own | {name: value} for name, values in menus.items() for value in values]
        return prose(target), [f"/docs?{urlencode(sorted(each.items()))}" for each in choices]

    return site


def wrappers(target):
    """Each of 30 identical pages leads to a document below it."""
    if target.endswith("text"):
        return prose(target), []
    [n] = numbers_in(target) or [0]
    if target.startswith("/view"):
        return "Open the document", [f"{target}text"]
    return f"Shelf {n}", [f"/view/{n}/", f"/shelf/{min(n + 1, 29)}"]


def listing(pages, text, link="/list?page={}", items=0, item_text="Item {}", first_id=0):
    """Each page links to the next one alone."""

    def site(target):
        if target.startswith("/item"):
            return item_text.format(*numbers_in(target)), MENU[:1]
        n = (numbers_in(target) or [0])[-1]
        own = [f"/item/{first_id + n * items + k}" for k in range(items * bool(n))]
        return text.format(n), ["/", *own, link.format(min(n + 1, pages))]

    return site


def threads(target):
    """12 threads of 8 thin pages, and the front page's own 8, all from one script."""
    own = dict(parse_qsl(target.partition("?")[2]))
    thread, number = own.get("t"), int(own.get("page", 1))
    start = f"/?t={thread}&" if thread else "/?"
    onward = [f"{start}page={number + 1}"] * (number < 8)
    listed = [] if own else [f"/?t={n}" for n in range(1, 13)]
    return f"Thread {thread}, page {number}\nPosted 2020-03-{number:02}", ["/", *onward, *listed]


def thin_archive(target):
    """100 months that differ only in their dates, each with one post."""
    if target.startswith("/posts"):
        return prose(target), ["/"]
    year, month = numbers_in(target) or (2021, 1)
    n = year * 12 + month - 1
    older = [f"/{(n - 1) // 12}/{(n - 1) % 12 + 1:02}/"] * (n > 2021 * 12 - 100)
    return f"Archive {year}-{month:02}", ["/", f"/posts/{year}-{month:02}-01", *older]


def categories(target):
    """Two listings of the same 70 items, of which the second starts later."""
    if target in ("/", "/more?a", "/more?b"):
        return prose(target), {"/": ["/all/page/1", "/more?a"], "/more?a": ["/more?b"]}.get(
            target, ["/tag/sea/page/1"]
        )
    [n] = numbers_in(target)
    if target.startswith("/item"):
        return prose(target), ["/"]
    onward = target.rpartition("/")[0] + f"/{min(n + 1, 70)}"
    return prose(f"/item/{n}"), ["/", f"/item/{n}", onward]


def translated(link):
    """80 pages in a row, in two languages. Only the front page links to the second."""
    names = [prose(n)[:6] for n in range(80)]
    places = {link(lang, name): (lang, n) for lang in ("", "de") for n, name in enumerate(names)}

    def site(target):
        lang, n = places.get(target, ("de" if "de" in target else "", -1))
        onward = [link(lang, name) for name in names[n + 1 : n + 2]]
        return prose(target), ["/", *onward, *["/?lang=de"] * (target == "/")]

    return site


def tree(names, levels, text=prose):
    def site(target):
        level = target.count("/") - 1
        below = [f"{target}{name.format(level)}/" for name in names] * (level < levels)
        return text(target), ["/", *below]

    return site


def graph(pages, first_id=0):
    """Pages that differ only in their number, and link to each other at random."""

    def site(target):
        [n] = numbers_in(target) or [first_id]
        others = [*random.Random(n).sample(range(pages), 3), (n - first_id + 1) % pages]
        return f"Page {n}\nThe same words", [f"/p/{first_id + k}" for k in others]

    return site
