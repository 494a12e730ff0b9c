"""Groups of HTML tags."""


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


HEADINGS = vocabulary("h1 h2 h3 h4 h5 h6")
BLOCKS = HEADINGS | vocabulary(
    """address article aside blockquote body caption center dd details dialog dir div dl dt fieldset
    figcaption figure footer form header hgroup hr html legend li main menu nav noscript ol p pre
    search section summary table tbody td text tfoot th thead tr ul"""
)
# Browsers set these apart from their neighbours, but turbohtml's writers run them together.
UNKNOWN_BLOCKS = vocabulary(
    """legend fieldset center option button textarea dialog noscript form text marquee hgroup search
    label"""
)
