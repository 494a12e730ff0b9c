"""The fonts Symbol and Wingdings draw signs where others have letters: `m` shows as `μ`."""

_SYMBOL_FROM_20 = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
    "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
)
_SYMBOL_FROM_A0 = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"
_SIGNS = {
    "Symbol": dict(enumerate(_SYMBOL_FROM_20, 0x20)) | dict(enumerate(_SYMBOL_FROM_A0, 0xA0)),
    # Only those that say something: boxes, ticks, arrows and faces.
    "Wingdings": dict(zip(b"oq\xa8x\xfd\xfe\xfb\xfc\xdf\xe0JL", "☐☐☐☒☒☑✗✓←→☺☹", strict=True)),
}
# Programs store such a sign as its plain code, or in the private-use area.
_TABLES = {
    font: signs | {0xF000 + code: sign for code, sign in signs.items()}
    for font, signs in _SIGNS.items()
}


def from_symbol_font(text: str, font: str) -> str:
    return text.translate(_TABLES[font]) if font in _TABLES else text
