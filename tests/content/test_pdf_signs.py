"""Signs that a PDF draws in the font Symbol."""

from tests.content.reading import Read
from tests.content.test_model import pdf_of


def test_a_sign_with_a_private_code_is_not_lost():
    symbol = b"/S<</Type/Font/Subtype/Type1/BaseFont/SymbolMT/ToUnicode 10 0 R>>"
    codes = b"10 0 obj <<>> stream\n1 beginbfchar <6D> <F06D> endbfchar\nendstream endobj\n"
    body = pdf_of(["take 5 ) Tj /S 12 Tf (m) Tj /F 12 Tf (g"], ["End"])
    body = body.replace(b"/Font<<", b"/Font<<" + symbol).replace(b"trailer", codes + b"trailer")
    assert "5 μg" in Read(body, "application/pdf").content.text
