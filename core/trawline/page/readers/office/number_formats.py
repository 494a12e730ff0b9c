"""Shows an xlsx's numbers in their formats, such as `7.5%`, by having anydoc read them alone."""

from io import BytesIO
from typing import Any
from zipfile import ZipFile

from trawline.page.readers.office.blocks import cell_words
from trawline.page.readers.office.conversion import to_document
from trawline.page.readers.office.grid import Allowance, Row
from trawline.page.readers.office.marks import cell_html
from trawline.page.readers.office.package import Package

_BATCH = 20_000
_MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_KINDS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_WORKBOOK = (
    f'<workbook {_MAIN} xmlns:r="{_KINDS}"><workbookPr date1904="{{}}"/>'
    '<sheets><sheet name="n" sheetId="1" r:id="worksheet"/></sheets></workbook>'
)
# Keeps anydoc from trimming a first or last number that shows as nothing.
_EDGE = '<row><c t="b"><v>0</v></c></row>'


class NumberFormats:
    def __init__(
        self, package: Package, styles: str | None, workbook: Any, allowance: Allowance
    ) -> None:
        self._allowance = allowance
        self._styles = package.read(styles) if styles else b""
        listed = package.xml(styles).iterfind("{*}cellXfs/{*}xf") if styles else ()
        self._formatted = {str(n) for n, xf in enumerate(listed) if xf.get("numFmtId", "0") != "0"}
        dates = (each.get("date1904") for each in workbook.iterchildren("{*}workbookPr"))
        self._starts_in_1904 = next(dates, "") in ("1", "true")
        # For each style and number, the cells that wait for it.
        self._waiting: dict[tuple[str, float], list[tuple[Row, int]]] = {}
        self._count = 0

    def show(self, number: str, style: str | None, row: Row, column: int) -> str:
        """Empty if it has a format: `fill_in` then puts it in the row."""
        has_format = (style := style or "0") in self._formatted
        if not has_format and number.isdecimal():
            return number
        try:
            value = float(number)
        except ValueError:
            return cell_html(number)
        if not has_format:
            return f"{value:.15g}"
        self._waiting.setdefault((style, value), []).append((row, column))
        self._count += 1
        if len(self._waiting) == _BATCH or self._count == 10 * _BATCH:
            self.fill_in()
        return ""

    def fill_in(self) -> None:
        if not self._waiting:
            return
        [block] = to_document(self._workbook()).blocks
        assert block.table
        for [slot], places in zip(block.table.grid[1:-1], self._waiting.values(), strict=True):
            if html := cell_html(cell_words(slot.cell)):
                self._allowance.spend(characters=len(html) * len(places))
                for row, column in places:
                    row[column] = html
        self._waiting, self._count = {}, 0

    def _workbook(self) -> bytes:
        cells = (f'<row><c s="{s}"><v>{n}</v></c></row>' for s, n in self._waiting)
        rows = _EDGE + "".join(cells) + _EDGE
        parts = {
            "_rels/.rels": _relations(officeDocument="xl/workbook.xml"),
            "xl/workbook.xml": _WORKBOOK.format(int(self._starts_in_1904)),
            "xl/_rels/workbook.xml.rels": _relations(worksheet="sheet.xml", styles="styles.xml"),
            "xl/sheet.xml": f"<worksheet {_MAIN}><sheetData>{rows}</sheetData></worksheet>",
        }
        with ZipFile(packed := BytesIO(), "w") as file:
            file.writestr("xl/styles.xml", self._styles)
            for name, xml in parts.items():
                file.writestr(name, xml)
        return packed.getvalue()


def _relations(**targets: str) -> str:
    listed = "".join(
        f'<Relationship Id="{kind}" Type="{_KINDS}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    space = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{space}">{listed}</Relationships>'
