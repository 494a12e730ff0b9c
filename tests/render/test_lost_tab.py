"""A real browser cannot be made to die at this very moment, so its messages are played back."""

import asyncio
import json
import socket

import pytest

from trawline_fetcher.render.devtools import DevTools
from trawline_fetcher.render.errors import TabLost
from trawline_fetcher.render.tab import Tab

CRASH = b'{"sessionId": "tab", "method": "Inspector.targetCrashed"}\0'


@pytest.mark.parametrize("end", [lambda pipe: pipe.write(CRASH), lambda pipe: pipe.close()])
def test_a_tab_that_is_lost_before_its_document_comes_is_not_waited_for(end):
    async def visit(tab):
        with tab.serving(None, seconds=3600):
            await tab.load("http://127.0.0.1/")
            await tab.evaluate("0")

    async def run():
        ours, (commands, answers) = [
            await asyncio.open_connection(sock=each) for each in socket.socketpair()
        ]
        visiting = asyncio.create_task(visit(Tab(DevTools(*ours), "context", "frame", "tab")))
        navigate = json.loads((await commands.readuntil(b"\0"))[:-1])
        answers.write(b'{"id": %d, "result": {}}\0' % navigate["id"])
        end(answers)
        with pytest.raises(TabLost):
            await asyncio.wait_for(visiting, 30)
        answers.close()
        ours[1].close()

    asyncio.run(run())
