"""Code and values that only a style or a class sets apart."""

import pytest

from tests.content.reading import Read

CODE = "if tide:\n  sail()"
DOXYGEN = """<div class=fragment><div class=line><span class=lineno>  1</span>if tide:</div>
<div class=line><span class=lineno>  2</span>  <a href=s>sail</a>()</div>
<div class=ttc><div class=ttname>void sail()</div></div></div>"""
SYNTAX_HIGHLIGHTER = (
    "<div class=syntaxhighlighter><table><tr><td class=gutter><div>1</div><div>2</div><td><div>"
    "<code>if</code> <code>tide:</code></div><div><code>&nbsp;&nbsp;</code><code>sail()</code>"
)
GIST = """<div class=blob-wrapper>
<table> <tr> <td class=blob-num></td> <td>if tide:</td> </tr>
<tr> <td class=blob-num></td> <td>  sail()</td> </tr> </table></div>"""
VITEPRESS = f"<pre>{CODE}</pre><div class=line-numbers-wrapper><span>1</span><br><span>2</span>"


@pytest.mark.parametrize("html", [DOXYGEN, SYNTAX_HIGHLIGHTER, GIST, VITEPRESS])
def test_highlighted_code_is_one_block_without_its_line_numbers(html):
    assert Read(f"<main>{html}").markdown() == f"```\n{CODE}\n```\n"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("1<sup>1</sup>/<sub>2</sub> cups", "1 1/2 cups"),
        ('10<span style="vertical-align: super">3</span>', "10^3"),
        ("<sup>Syntax</sup>", "Syntax"),
        ("<h2><span><a href=#a>◆&nbsp;</a></span>sail()</h2>", "sail()"),
        ("<pre><code class=language-js>a;</code><code class=language-ts>b;</code>", "a;\n\nb;"),
    ],
)
def test_values_and_words_stay_apart(html, expected):
    assert Read(f"<p>{html}").content.text.strip() == expected
