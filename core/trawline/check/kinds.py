"""What a check takes a URL or an answer for."""

from trawline.crawl.urls import target_of
from trawline.page.media_types import HTML, declared_type, readable_type
from trawline.page.signatures import PDF
from trawline.page.tags import vocabulary
from trawline.v1.pipeline_pb2 import Link

CSS = "text/css"
_WEB_PAGES = (HTML, "application/xhtml+xml")
_DOCUMENTS_WITH_LINKS = (PDF, "text/markdown")
_DOWNLOAD_ENDINGS = vocabulary(
    "zip gz tgz bz2 xz zst 7z rar tar jar whl deb rpm apk dmg pkg exe msi iso bin pdf epub doc docx"
    " xls xlsx ppt pptx odt ods odp csv"
)
_FILE_ENDINGS = _DOWNLOAD_ENDINGS | vocabulary(
    "png apng jpg jpeg gif webp avif svg ico bmp tif tiff heic css js mjs wasm map json"
    " webmanifest woff woff2 ttf otf eot mp4 m4v webm mov avi mkv ogv mp3 m4a ogg oga opus wav"
    " flac vtt"
)


def file_ending(url: str) -> str:
    """Empty unless the URL is named like something other than a web page."""
    ending = target_of(url).partition("?")[0].rpartition(".")[2].lower()
    return ending if ending in _FILE_ENDINGS else ""


def names_download(url: str) -> bool:
    return file_ending(url) in _DOWNLOAD_ENDINGS


def type_to_read(link: Link, content_type: str, body: bytes | None = None) -> str | None:
    """None if neither its links nor its anchors are wanted. Without `body`, a first opinion."""
    is_own = link.role != Link.EXTERNAL
    if is_own and declared_type(content_type) == CSS:
        return CSS
    readable = readable_type(content_type, link.url, body)
    is_wanted = (
        readable in _WEB_PAGES or link.is_seed or (is_own and readable in _DOCUMENTS_WITH_LINKS)
    )
    return readable if is_wanted else None
