"""Extracted fields as columns of CSV and Parquet."""

import json
import random
from datetime import date

import duckdb
import pyarrow.parquet

from tests.export.pages import page, removed, write
from tests.export.test_formats import csv_rows
from trawline.export.parquet import arrow_table
from trawline.v1.page_pb2 import FieldError

TYPES = {
    **{"price": "number", "stock": "integer", "sold": "date", "title": "text", "images": ["url"]},
    "reviews": [{"stars": "number", "on": "date"}],
}
POT = {
    **{"price": -5, "stock": 3, "sold": "2026-03-04", "title": "=Pot", "images": ["https://a/1"]},
    "reviews": [{"stars": 4.5, "on": "2026-01-02"}],
}
NOTHING = dict.fromkeys(TYPES) | {"images": [], "reviews": []}


def with_fields(fields, types=TYPES, **values):
    return page(fields_json=json.dumps(fields), field_types_json=json.dumps(types), **values)


def test_parquet_has_a_typed_column_for_each_field(tmp_path):
    pages = [removed("https://a/gone"), with_fields(POT), with_fields(NOTHING | {"late": True})]
    write(pages, "parquet", path := tmp_path / "out.parquet")
    columns = (
        "price, stock, sold, title, field_title, images, reviews[1].on, late, fields->>'stock'"
    )
    assert duckdb.read_parquet(str(path)).select(columns).fetchall()[1:] == [
        (-5.0, 3, date(2026, 3, 4), "Café", "=Pot", ["https://a/1"], date(2026, 1, 2), None, "3"),
        (None, None, None, "Café", None, [], None, True, None),
    ]
    assert pyarrow.parquet.read_table(path).to_pylist() == arrow_table(pages).to_pylist()


def test_the_schema_is_the_same_when_no_page_has_a_value():
    assert arrow_table([with_fields(NOTHING)]).schema == arrow_table([with_fields(POT)]).schema


def test_csv_keeps_its_first_columns_and_adds_one_for_each_field(tmp_path, caplog):
    error = FieldError(field="price", text="Ask", problem="holds no number")
    pages = [with_fields(POT | {"=x": 1}), with_fields(NOTHING, field_errors=[error])]
    pot, other = csv_rows(pages, tmp_path / "out.csv")
    assert list(pot)[9:14] == ["fields", "text", "truncated", "field_errors", "structured_data"]
    assert list(pot.values())[14:18] == ["-5", "3", "2026-03-04", "'=Pot"]
    assert (json.loads(pot["reviews"]), pot["'=x"], pot["field_errors"]) == (
        POT["reviews"],
        "1",
        "",
    )
    assert (other["price"], json.loads(other["field_errors"])[0]["text"]) == ("", "Ask")
    assert "Values on 1 page do not fit" in caplog.text


def test_no_two_columns_share_a_name():
    names = ["URL", "field_url", "Size", "size", "errors", "field_errors", ""]
    [row] = arrow_table([with_fields({name: name for name in names}, {})]).to_pylist()
    assert list(row.items())[-len(names) :] == [
        *[("field_field_URL", "URL"), ("field_url", "field_url"), ("field_Size", "Size")],
        *[("size", "size"), ("errors", "errors"), ("field_field_errors", "field_errors")],
        ("field_", ""),
    ]


def test_what_a_processor_leaves_outweighs_the_rules_type():
    cleaned = [with_fields({"title": 2, "price": 1}), with_fields({"title": 2.5, "price": "ask"})]
    table = arrow_table(cleaned).select(["field_title", "price"])
    assert table.to_pydict() == {"field_title": [2.0, 2.5], "price": ["1", "ask"]}


def any_json(rng, depth=0):
    scalars = [None, True, 1, 2.5, 2**60 + 1, 2**63, "text", "2026-03-04", "2026-13-45"]
    match rng.randrange(4) if depth < 3 else 0:
        case 2:
            return [any_json(rng, depth + 1) for _ in range(rng.randrange(3))]
        case 3:
            keys = rng.sample(["on", "On", "stars", ""], rng.randrange(3))
            return {key: any_json(rng, depth + 1) for key in keys}
    return rng.choice(scalars)


def test_any_fields_can_be_written_and_read(tmp_path):
    rng, path = random.Random(5), tmp_path / "out.parquet"
    types = {f"{name}{n}": kind for n in range(60) for name, kind in TYPES.items()}
    rows = [{name: any_json(rng) for name in types} for _ in range(3)]
    write([with_fields(row, types) for row in rows], "parquet", path)
    read = duckdb.read_parquet(str(path)).select(", ".join(types)).fetchall()
    for row, values in zip(rows, read, strict=True):
        assert [value is None for value in values] == [value is None for value in row.values()]


def test_an_export_says_why_structured_data_is_missing(caplog):
    arrow_table([page(structured_data_json="{}"), removed("https://a/gone")])
    assert not caplog.text
    arrow_table([page(structured_data_json="")])
    assert "empty for 1 page, read with processors" in caplog.text
