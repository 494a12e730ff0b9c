from trawline.v1.api_pb2 import Hit, SearchResponse
from trawline_cli.commands.find import print_hits


def test_hits_name_their_collection_only_if_there_are_several(capsys):
    hits = [Hit(title="Tides", url="http://a.example/", collection=name) for name in ("a", "b")]
    print_hits(SearchResponse(hits=hits, total=2), 1)
    assert {"Tides  (in a)", "Tides  (in b)"} <= set(capsys.readouterr().out.splitlines())
    print_hits(SearchResponse(hits=hits[:1], total=1), 1)
    assert capsys.readouterr().out.startswith("Tides\n")
