"""An event loop whose clock jumps ahead whenever there is nothing to do."""

import asyncio
import selectors


class VirtualTimeLoop(asyncio.SelectorEventLoop):
    """Sockets are real, so both of their ends must be on this loop."""

    def __init__(self):
        self._jumping = _JumpingSelector()
        super().__init__(self._jumping)

    def time(self):
        return self._jumping.now

    def run_in_executor(self, executor, function, *arguments):
        """At once, so that no time passes while a store is called."""
        result = self.create_future()
        try:
            result.set_result(function(*arguments))
        except Exception as error:
            result.set_exception(error)
        return result


class _JumpingSelector(selectors.DefaultSelector):
    now = 1000.0

    def select(self, timeout=None):
        if timeout is None:
            return super().select()
        if not (ready := super().select(0)):
            self.now += timeout
        return ready


def now():
    return asyncio.get_running_loop().time()


async def until(condition, seconds=3600):
    async with asyncio.timeout(seconds):
        while not (result := condition()):
            await asyncio.sleep(0.1)
    return result
