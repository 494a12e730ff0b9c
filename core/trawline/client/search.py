"""The client's methods for search, and for the keys that make it public."""

from collections.abc import Mapping, Sequence
from typing import Literal

from trawline.client.values import as_list
from trawline.rpc.json_format import from_plain
from trawline.rpc.service import Calls
from trawline.v1 import api_pb2 as api


class SearchMethods:
    calls: Calls

    def search(
        self,
        query: str,
        *,
        all_words: bool = False,
        phrase: bool = False,
        regex: bool = False,
        match_case: bool = False,
        whole_word: bool = False,
        exact: bool = False,
        prefix: bool = False,
        limit: int = 10,
        **more: object,
    ) -> api.SearchResponse:
        """`more` are the other fields of `SearchRequest`: filters, paging and the time budget."""
        modes = {"all_words": all_words, "phrase": phrase, "regex": regex, "prefix": prefix}
        strictness = {"match_case": match_case, "whole_word": whole_word, "exact": exact}
        values: Mapping[str, object] = {"query": query, "limit": limit, **modes, **strictness}
        return self.calls.Search(from_plain(api.SearchRequest(), {**values, **more}))

    def words(
        self,
        *,
        job_id: str = "",
        url: str = "",
        collection: str = "",
        sort: Literal["count", "alpha"] = "count",
        limit: int = 0,
    ) -> api.CountWordsResponse:
        request = api.CountWordsRequest(job_id=job_id, url=url, collection=collection)
        return self.calls.CountWords(from_plain(request, {"sort": sort, "limit": limit}))

    def create_key(
        self,
        collections: Sequence[str],
        origins: Sequence[str],
        *,
        rate: float = 0,
        publish_signed_in: bool = False,
    ) -> api.CreateKeyResponse:
        """Make a search key for a public page. Only this response holds the `key` itself."""
        request = api.CreateKeyRequest(
            collections=as_list(collections),
            origins=as_list(origins),
            rate=rate,
            publish_signed_in=publish_signed_in,
        )
        return self.calls.CreateKey(request)

    def list_keys(self) -> Sequence[api.SearchKey]:
        return self.calls.ListKeys(api.ListKeysRequest()).keys

    def revoke_key(self, key_or_id: str) -> None:
        self.calls.RevokeKey(api.RevokeKeyRequest(id=key_or_id))

    def search_box(self) -> api.GetSearchBoxResponse:
        return self.calls.GetSearchBox(api.GetSearchBoxRequest())
