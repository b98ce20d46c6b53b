"""The public routes. openapi.py describes them, and other programs depend on both."""

from typing import TYPE_CHECKING

from aiohttp import web

from geotag_core.errors import BadRecord
from geotag_core.photo import MAX_EVENT_BYTES, MAX_TEXT_CHARS
from streams.web.asking import Question, read_question
from streams.web.engine import Engine
from streams.web.openapi import RELATED_TAGS, document
from streams.web.replies import body_of, reply, unavailable

if TYPE_CHECKING:
    from streams.vision.look import Look


class Api:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.loaded = False
        self.photos_read = 0

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/v1/suggest", self.suggest),
            web.get("/v1/tags/{tag:(?s:.+)}", self.tag),
            web.get("/openapi.json", self.openapi),
            web.get("/healthz", self.health),
            web.get("/readyz", self.readiness),
        ]

    def require_loaded(self) -> None:
        if not self.loaded:
            raise unavailable("the index is still loading")

    async def question(self, request: web.Request) -> Question:
        body = await body_of(request, MAX_EVENT_BYTES)
        self.require_loaded()
        return read_question(body, request.query, self.engine.pipeline.ranking)

    async def suggest(self, request: web.Request, look: "Look | None" = None) -> web.Response:
        photo, ranking, prefix = await self.question(request)
        return reply(
            await self.engine.run(lambda p: p.suggest(photo, ranking, prefix=prefix, look=look))
        )

    async def tag(self, request: web.Request) -> web.Response:
        text = request.match_info["tag"]
        if len(text) > MAX_TEXT_CHARS:
            message = f"tag has {len(text):,} characters; the limit is {MAX_TEXT_CHARS}"
            raise BadRecord(message, "tag")
        self.require_loaded()
        return reply(await self.engine.run(lambda p: p.store.tag_report(text, RELATED_TAGS)))

    async def openapi(self, request: web.Request) -> web.Response:
        return reply(document())

    async def health(self, request: web.Request) -> web.Response:
        return reply({"status": "ok"})

    async def readiness(self, request: web.Request) -> web.Response:
        self.require_loaded()
        await self.engine.run(lambda p: p.store.ping())
        return reply({"status": "ok"})
