"""One attempt: a request goes out, and either a whole reply comes back or a `Fault` is raised."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterator
from contextlib import aclosing, contextmanager
from typing import TYPE_CHECKING, Any, cast

import httpx2

from ..messages import Json
from .faults import Fault, diagnose
from .settings import ModelSettings
from .wires.base import Turn, Wire

if TYPE_CHECKING:
    from aiohttp import ClientResponse

    from .connection import Connections

_EVENTS = "text/event-stream"
_ANY_REQUEST = httpx2.Request("POST", "/")


class Exchange:
    def __init__(self, settings: ModelSettings, wire: Wire, connections: "Connections") -> None:
        self._settings = settings
        self._wire = wire
        self._connections = connections
        base, key, header = settings.url(), settings.key(), settings.provider.key_header
        self._url = str(base.copy_with(path=base.path.rstrip("/") + wire.path))
        access = {header: key} if header and key else wire.headers(key)
        self._headers = {"content-type": "application/json", "user-agent": "budwood", **access}

    async def __call__(self, body: Json, on_text: Callable[[str], None] | None = None) -> Turn:
        reply = await self.post(body, on_text)
        with _reading():
            return self._wire.read(reply)

    async def post(self, body: Json, on_text: Callable[[str], None] | None = None) -> Json:
        settings = self._settings
        content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        stall = settings.stall_timeout if on_text else None
        events = Events(self._wire, on_text)
        try:
            async with (
                asyncio.timeout(settings.timeout),
                self._connections.post(self._url, self._headers, content, stall) as response,
            ):
                # Goes by what came, since some servers stream unasked and some never do.
                streamed = _EVENTS in response.headers.get("content-type", "")
                if response.status >= 300 or not streamed:
                    return await _read_whole(response)
                await events.read(response.content.iter_any())
        except TimeoutError:
            if not events.ended:
                raise Fault(f"no reply within {settings.timeout:g} s") from None
        except Fault:
            if not events.ended:
                raise
        return events.whole()


async def _read_whole(response: "ClientResponse") -> Json:
    text, success = (await response.read()).decode(errors="replace"), response.status < 300
    try:
        reply: Any = json.loads(text)
    except ValueError:
        if success:
            raise Fault(f"the reply is not JSON: {text}") from None
        reply = text or response.reason
    if not success or not isinstance(reply, dict) or reply.get("error"):
        raise diagnose(200 if success else response.status, reply, response.headers)
    return reply


class Events:
    """One streamed reply."""

    def __init__(self, wire: Wire, on_text: Callable[[str], None] | None) -> None:
        self._stream = wire.stream()
        self._on_text = on_text
        self._done = False

    @property
    def ended(self) -> bool:
        """From here on the reply is whole and paid for, whatever becomes of the connection."""
        return self._done or self._stream.ended

    async def read(self, packets: AsyncIterable[bytes]) -> None:
        """Reads past the last event, since only then can the connection be used again."""
        # aiohttp has no reader of events, and this one takes only httpx2's responses.
        headers = {"content-type": _EVENTS}
        response = httpx2.Response(200, headers=headers, content=packets, request=_ANY_REQUEST)
        # One event can hold a whole reply, so its size has no cap.
        source = httpx2.EventSource(response, max_event_size=None)
        async with aclosing(cast(AsyncGenerator[httpx2.ServerSentEvent], aiter(source))) as events:
            async for event in events:
                if event.data.strip() == "[DONE]":
                    self._done = True
                elif event.data.strip():
                    with _reading():
                        text = self._stream.add(json.loads(event.data))
                    if text and self._on_text:
                        self._on_text(text)

    def whole(self) -> Json:
        return self._stream.whole(self._done)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise Fault(f"the reply is not in the expected format: {error!r}") from None
