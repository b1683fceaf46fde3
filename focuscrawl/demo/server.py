"""Serves the demo magazine on loopback, from a thread of its own."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import web

from focuscrawl.demo import render, site

_HOST = "127.0.0.1"


@contextmanager
def serve(port: int = 0) -> Iterator[str]:
    """Serve while the block runs, and yield the home page's URL. Port 0 takes a free one."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        runner = asyncio.run_coroutine_threadsafe(_start(port), loop).result()
        try:
            yield f"http://{_HOST}:{runner.addresses[0][1]}/"
        finally:
            asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


async def _start(port: int) -> web.ServerRunner:
    magazine = site.load()

    async def respond(request: web.BaseRequest) -> web.Response:
        return render.response(magazine, request.path)

    runner = web.ServerRunner(web.Server(respond, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, _HOST, port).start()
    return runner
