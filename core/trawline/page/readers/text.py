"""Plain text: one section, with no frame and no links."""

from trawline.page.characters import clean, decode_text, line
from trawline.page.readers.reading import Reading


def read(body: bytes, content_type: str) -> Reading:
    text = clean(decode_text(body, content_type).replace("\r\n", "\n"))
    return Reading(text=text, title=line(text.lstrip().partition("\n")[0][:200]))
