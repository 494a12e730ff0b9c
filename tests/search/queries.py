"""Random queries in every mode, made from the pages' own text so that most of them find some."""

from itertools import cycle

import regex

from tests.search.brute_force import Query, words_in

MODES = [
    frozenset(names.split())
    for names in (
        *("", "all_words", "phrase", "match_case", "all_words match_case", "phrase match_case"),
        *("regex", "regex match_case", "regex whole_word", "regex whole_word match_case"),
        *("regex all_words", "regex phrase"),
    )
]


def random_queries(random, pages, count, modes=MODES):
    for _, chosen in zip(range(count), cycle(modes)):
        line = _line(random, pages)
        if "regex" not in chosen:
            yield Query(_words(random, line, "phrase" in chosen), chosen)
        elif "all_words" in chosen:
            parts = (_expression(random, line).replace(" ", r"\s") for _ in range(2))
            yield Query(" ".join(parts), chosen)
        else:
            yield Query(_expression(random, line), chosen)


def _line(random, pages):
    while True:
        page = random.choice(pages)
        line = random.choice([page.title, *page.text.split("\n")])
        if words_in(line):
            return line


def _words(random, line, together):
    # Signs as in C++ and quotation marks have meanings of their own, and tests of their own.
    words = [word for word in regex.sub('["+#]', " ", line).split() if words_in(word)]
    count, start = random.randint(1, 3), random.randrange(len(words))
    chosen = words[start : start + count] if together else random.choices(words, k=count)
    text = " ".join(word[:30] if words_in(word[:30]) else words_in(word)[0] for word in chosen)
    return random.choice([str, str, str, str.lower, str.title])(text)


def _expression(random, line):
    """A piece of the line, cut anywhere, with parts of it loosened."""
    while True:
        start = random.choice([0, random.randrange(len(line)), line.rfind(" ") + 1])
        piece = line[start : start + random.randint(3, 24)]
        if words_in(piece):
            break
    head = "^" * (start == 0 and random.random() < 0.5)
    tail = "$" * (line.endswith(piece) and random.random() < 0.5)
    return head + _loosened(random, piece, line, 2) + tail


def _loosened(random, piece, line, nesting):
    source = ""
    while piece:
        size = random.randint(1, 9)
        part, piece = piece[:size], piece[size:]
        plain, last = _escape(part[:-1]), _escape(part[-1])
        forms = [plain + last] * 6 + [
            plain + random.choice([".", r"\w", r"\S", r"\W", r"\d", "[a-m]", "[^ e]", ".{0,9}"]),
            plain + last + random.choice(["?", "*", "+", "{1,2}", "{0,2}", "+?", "x?", "q{0}"]),
            f"(?i:{plain}{last})",
        ]
        if nesting:
            inner, other = _loosened(random, part, line, nesting - 1), random.choice(words_in(line))
            forms += [f"({inner}|{other[:12]})", f"(?:{inner}){random.choice(['?', '', '{1,2}'])}"]
        source += random.choice(forms)
    return source


def _escape(text):
    return regex.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", regex.sub(r"[^\S ]", " ", text))
