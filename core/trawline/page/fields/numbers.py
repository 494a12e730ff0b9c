"""Reads the one number or price in a text, and refuses what could be read in two ways."""

import re
from decimal import Decimal
from functools import lru_cache

from trawline.page.fields.notation import DoesNotFit, Notation, locale_of

# Stands where markup parts two runs of digits, as in `$19<sup>99</sup>`.
SPLIT = "\u2063"
# Stands between digits in different lines or boxes, which are never one number.
APART = "\u2064"

_SAME_AS = str.maketrans("，．٬٫’ʼ−－‐‑‒＄￥￡", ",.'.''-----$¥£")
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_CURRENCY = (
    r"(?:R\$|[$£-¥₠-₿฿֏円元원]|(?<![^\W\d])(?:[A-Z]{3}|(?i:kr|zł|kč|ft|lei|rs|rp|rm|fr|tl|đ|euros?"
    r"|руб|грн|лв)|R)(?![^\W\d])\.?)"
)
_NUMBER = re.compile(r"(?:(?<![\w.,])[.,])?\d+(?:[.,']\d+| \d{3}(?!\d))*")
_CURRENCY_BEFORE = re.compile(rf"{_CURRENCY} ?-?$")
_CURRENCY_AFTER = re.compile(rf"(?:[.,][-–—]+)? ?{_CURRENCY}|[.,][-–—]")
_CENTS_APART = re.compile(rf"(?<=\d)(?:{SPLIT}|(€) ?)(\d\d)(?![\d%]|[.,]\d)")
_MINUS_BEFORE = re.compile(rf"(?<![\w-])[-–](?:{_CURRENCY} ?)?$")
_SCALED = re.compile(
    r"(?:[kKMBT]|p| [kKM])(?!\w)| ?(?:[¢万萬億亿千만]|(?i:bn|mn|mio|mrd|mln|mil|tsd|тыс|млн"
    r"|lakhs?|crores?|cents?|hundred|thousand|dozen|(?:[mb]|tr)illi?[oóa]\w+)(?!\w))"
)
# These are metres, litres or carats, unless the number is money.
_SCALED_MONEY = re.compile(r" ?(?:[mbtlcp]|cr|mm|tn)(?![\w/])", re.IGNORECASE)
_CENTS = re.compile(r"(?:c| ?ct)(?!\w)")
_WORD_AFTER = re.compile(r" ?([^\s\d.,;:()/]+)")
# A dash that stands apart or behind may be a minus, and accountants write a loss in brackets.
_DOUBTFUL_SIGN = re.compile(
    rf"^(?:[-–] |— ?)(?:{_CURRENCY} ?)?\d|\d[.,]\d\d-(?: ?{_CURRENCY})?$"
    rf"|^\((?:{_CURRENCY} ?[\d.,]+|[\d., ]+{_CURRENCY}|[\d,]+\.\d\d)\)$|^{_CURRENCY} ?\([\d.,]+\)$"
)
_BOUND = re.compile(rf"^[<>≤≥] ?(?:{_CURRENCY} ?)?\d")
_FRACTION = re.compile("[¼-¾⅐-⅞]|\\d[⁰¹²³⁴-⁹⁻]")
_PER_UNIT = re.compile(r"(?:/|\bper|\bpro) ?$")
_GROUPS = re.compile(r"\d+|[1-9]\d{0,2}(?:_\d{3})+|[1-9]\d?(?:_\d\d)+_\d{3}")
_AMBIGUOUS = re.compile(r"(?!0)\d{1,3}[.,]\d{3}")
# No price in these currencies has three decimals after this mark.
_GROUPED_BY = {
    ",": re.compile(r"(?<!R)[$£¥₹₩₱฿円元원]|Rs|USD|GBP|JPY|INR"),
    ".": re.compile(r"[₫đ]|Rp"),
}
# A 64-bit float holds no more.
_MAX_DIGITS = 15
_NEAR = 12
_MALFORMED = "has marks that are neither decimal nor thousands marks"
_ADVICE = "give the field a locale or decimal"


def read_number(text: str, notation: Notation, decimal: str = "") -> int | float:
    """`decimal` is the rule's own decimal mark."""
    text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
    text = _with_cents_joined(" ".join(text.split()).replace("− ", "−").translate(_SAME_AS))
    if _DOUBTFUL_SIGN.search(text):
        raise DoesNotFit("may or may not be negative; give a regex for the part that you want")
    if _BOUND.match(text):
        raise DoesNotFit("is a limit, not a value")
    if _FRACTION.search(text):
        raise DoesNotFit("has a fraction or a power")
    found = _without_asides(list(_NUMBER.finditer(text)))
    values = {_value(number, notation, decimal) for number in found}
    if len(values) > 1:
        raise DoesNotFit("holds several numbers; narrow the selector, or give a regex")
    if not values:
        raise DoesNotFit("holds no number")
    if (
        len((value := values.pop()).normalize().as_tuple().digits) > _MAX_DIGITS
        or abs(value) > 1e18
    ):
        raise DoesNotFit("has too many digits for a number; keep it as text")
    return int(value) if value.as_tuple().exponent == 0 else float(value)


def _with_cents_joined(text: str) -> str:
    """Shops write 19.99 as `$19<sup>99</sup>` and as `19€99`."""

    def joined(cents: re.Match[str]) -> str:
        whole = re.search(r"[\d.,' ]*$", text[: cents.start()])
        if whole is None or re.search(r"[.,]\d{1,2}$", whole[0]):
            return cents[0]
        return f"{',' if '.' in whole[0].lstrip('. ') else '.'}{cents[2]}{cents[1] or ''}"

    if re.search(_CURRENCY, text):
        text = _CENTS_APART.sub(joined, text)
    return text


def _before(number: re.Match[str]) -> str:
    return number.string[max(0, number.start() - _NEAR) : number.start()]


def _currency_of(number: re.Match[str]) -> str:
    after = _CURRENCY_AFTER.match(number.string, number.end())
    return "".join(sign[0] for sign in (after, _CURRENCY_BEFORE.search(_before(number))) if sign)


def _without_asides(numbers: list[re.Match[str]]) -> list[re.Match[str]]:
    """Beside a price, `19% VAT` and `/ 100 g` are not the value."""
    if not any(map(_currency_of, numbers)):
        return numbers
    return [number for number in numbers if _currency_of(number) or not _is_aside(number)]


def _is_aside(number: re.Match[str]) -> bool:
    is_share = number.string.startswith(("%", " %"), number.end())
    return is_share or bool(_PER_UNIT.search(_before(number)))


def _value(number: re.Match[str], notation: Notation, decimal: str) -> Decimal:
    if _is_scaled(number, notation):
        raise DoesNotFit("is counted in thousands, millions or cents")
    digits = number[0]
    mark = decimal or _decimal_mark(digits, _currency_of(number), notation)
    whole, _, fraction = digits.partition(mark)
    if not _GROUPS.fullmatch(re.sub(r"\D", "_", whole) or "0") or not f"{fraction}0".isdecimal():
        stated = decimal or notation.is_binding
        raise DoesNotFit(
            f"is not a number with the decimal mark '{mark}'" if stated else _MALFORMED
        )
    sign = "-" if _MINUS_BEFORE.search(_before(number)) else ""
    return Decimal(sign + re.sub(r"\D", "", whole) + f".{fraction}".rstrip("."))


def _is_scaled(number: re.Match[str], notation: Notation) -> bool:
    after = number.string[number.end() :]
    if _SCALED.match(after) or _CENTS.match(after):
        return True
    if _CURRENCY_BEFORE.search(_before(number)) and _SCALED_MONEY.match(after):
        return True
    return bool((word := _WORD_AFTER.match(after)) and word[1] in _scale_words(notation.tag))


@lru_cache(maxsize=256)
def _scale_words(tag: str) -> frozenset[str]:
    """How a language shortens thousands and millions, as `tys.` in Polish."""
    locale = locale_of(tag) if tag else None
    widths = locale.compact_decimal_formats.values() if locale else ()
    patterns = (pattern for width in widths for form in width.values() for pattern in form.values())
    words = (
        _WORD_AFTER.match(pattern.suffix[0].strip("\xa0 ").replace("'", "")) for pattern in patterns
    )
    # A lone `m` is a metre more often than a million.
    return frozenset(word[1] for word in words if word and word[1] != "m")


def _decimal_mark(digits: str, currency: str, notation: Notation) -> str:
    if notation.is_binding:
        return _marks_of(notation)[0]
    marks = re.sub("[^.,]", "", digits) or "."
    last, other = marks[-1], "," if marks[-1] == "." else "."
    if marks.count(last) > 1 or currency.startswith(other):  # As in `1.299,-`.
        return other
    if not _AMBIGUOUS.fullmatch(digits):
        return last
    decimal, group = _marks_of(notation)
    if last == group or (last != decimal and _GROUPED_BY[last].search(currency)):
        return other
    # A price with three decimals is rarer than a page that names the wrong language.
    if last == decimal and not currency:
        return last
    raise DoesNotFit(f"is ambiguous, as '{last}' may mark decimals or thousands; {_ADVICE}")


def _marks_of(notation: Notation) -> tuple[str, str]:
    """The decimal mark and the thousands mark; empty where they are not known."""
    if (locale := notation.locale) is None:
        return "", ""
    if str(locale) == "es" and not notation.is_binding:
        return "", ""  # Spain and Mexico use opposite marks.
    symbols = locale.number_symbols["latn"]
    return symbols["decimal"], "." if symbols["decimal"] == "," else symbols["group"]
