import csv
import io
import random

import pytest

from trawline.crawl.urls import seed_url
from trawline.errors import InvalidInput
from trawline.settings import Settings
from trawline_cli.arguments import build_parser
from trawline_cli.commands.crawl import crawl_request
from trawline_cli.seed_files import SeedFile, read_seed_file

A, B = "https://a.test/x", "https://b.test/y"


def read(text):
    return read_seed_file(text.encode())


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}\n{A}",
        f'\ufeff# "seeds\r\n\r\n  {A}  # first\r\n"{B}"\r\n',
        f"URL\r{A}\r{B}",
        f"My seeds\n\nWebsite\n{A}\n{B}",
        f"{A},\n{B},\n,\n",
        f"name,url\nOne,{A}\n,\nTwo,{B}",
        f"#,url\n1,{A}\n# 2,https://c.test/\n3,{B}",
        f"Seeds for May;;\n;;\nName;Adresse;Preis\nOne;{A};1,5\nTwo;{B};2,5",
        f"sep=;\nurl;n\n{A};1\n{B};2",
        f"{A}\tOne\n{B}\tTwo",
        f"{A},The first\n{B},The second",
        f"link,n\n{A},1\n{B},2",
        f"me@a.test,1.5,report.pdf,notes.md,{A}\nyou@b.test,2.5,data.zip,run.py,{B}",
        f'note,url\n"two\n# lines, ""quoted""",{A}\n"plain", "{B}"',
        f'note,url\n"unclosed,{A}\nplain,{B}',
        f"logo,URL\n{B},{A}\n{A},{B}",
        f"# Seeds\n\n- [The first, really]({A})\n  * {B}",
        f"1. {A}\n2) <{B}>",
        f'["{A}", "{B}"]',
        f'[\n  "{A}",\n  "{B}"\n]\n',
    ],
)
def test_ways_to_save_the_same_seeds(text):
    assert read(text) == SeedFile([A, B], [])


@pytest.mark.parametrize(
    "text", [f"{A},1", f"{A},1\n{B}", f"{A},1,2\n{B};v=3,4", f"url\n{A},1\n{B},2"]
)
def test_delimiters_inside_listed_urls_are_kept(text):
    assert read(text) == SeedFile(text.removeprefix("url").split(), [])


@pytest.mark.parametrize("row", ["{}", "me@example.com,{},a.txt", "{},12"])
def test_a_scheme_is_optional(row):
    hosts = ["example.com", "www.example.co.za/a", "localhost:8000", "127.0.0.1:8000/a"]
    assert read("\n".join(map(row.format, hosts))) == SeedFile(list(map(seed_url, hosts)), [])


@pytest.mark.parametrize("form", ['["{}", "{}"]', "Links:\n- [One]({})\n- [Two]({})"])
@pytest.mark.parametrize("end", ["?ids=1,2", "/;v=2"])
def test_a_url_in_a_json_or_markdown_list_is_never_cut_into_cells(form, end):
    assert read(form.format(A + end, B + end)) == SeedFile([A + end, B + end], [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f'<?xml version="1.0"?>\n<urlset><url><loc>{A}</loc></url></urlset>', "sitemap's"),
        (f'[{{"url": "{A}"}}]', "one list of URLs"),
        (f'{{"url": "{A}"}}\n{{"url": "{B}"}}', "one list of URLs"),
    ],
)
def test_another_format_is_refused_and_not_cut_into_urls(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(text)


@pytest.mark.parametrize(("name", "flag"), [("seeds.md", "--from"), ("crawl.toml", "--file")])
def test_a_file_in_place_of_a_url_is_not_taken_for_a_host(name, flag, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).touch()
    with pytest.raises(InvalidInput, match=f"{flag} {name}"):
        crawl_request(build_parser().parse_args(["crawl", name]), Settings())


def test_bad_lines_are_named_and_the_rest_go_on():
    assert read(f"{A}\n\n# note\nfoo bar\nme@a.test\n42\n{B}") == SeedFile(
        [A, B],
        [
            'line 4: "foo bar" is not a URL',
            'line 5: "me@a.test" is not a URL',
            'line 6: "42" is not a URL',
        ],
    )


def test_bad_rows_are_named_by_their_line():
    seeds = read_seed_file(
        f'n,url\n"a\nb",{A}\nc,\nd,{B},2\ne,http://[\nf,{A}é\né,{B}'.encode("cp1252")
    )
    assert seeds.urls == [A, B]
    assert [problem[:6] for problem in seeds.problems] == [f"line {n}" for n in (4, 5, 6, 7)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"from,to\n{A},{B}", "columns 1 and 2"),
        (f"url,url\n{A},{B}", "several columns"),
        (f"{A},1\n{B},2", 'whether "," is part of the URL'),
        ("h\0t\0t\0p\0", "UTF-8"),
    ],
)
def test_ambiguity_is_named(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(text)


def test_any_table_that_csv_writes_is_read():
    rng = random.Random(1)
    fillers = ["a, b", 'say "hi"', "x;y", "two\nlines", "", "3.14", "me@a.test", "a.pdf"]
    for _ in range(300):
        urls = [f"{A}{n}{rng.choice(['', ',1', ';v=2', '?q=a,b'])}" for n in range(6)]
        column, file = rng.randrange(3), io.StringIO()
        writer = csv.writer(file, delimiter=rng.choice(",;\t"), quoting=rng.randrange(2))
        for value in [rng.choice(["url", "Website"]), *urls]:
            cells = rng.choices(fillers, k=2) if value in urls else ["name", "note"]
            writer.writerow([*cells[:column], value, *cells[column:]])
        assert read(file.getvalue()) == SeedFile(urls, []), file.getvalue()
