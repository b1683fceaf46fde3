"""Routes that concern no single crawl: tickets, the demo site, messages and OpenAPI."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import Field

from focuscrawl.console.state import ConsoleDep
from focuscrawl.console.validation import RequestBody
from focuscrawl.console.wording import catalogue_without_flags
from focuscrawl.core.messages import catalogue
from focuscrawl.demo.site import KEYWORDS

router = APIRouter()


class TicketRequest(RequestBody):
    """The path that a ticket is wanted for."""

    path: str = Field(max_length=1000, description="with no query, and not escaped")


@dataclass(frozen=True, slots=True)
class Ticket:
    """A single-use substitute for the token."""

    ticket: str


@dataclass(frozen=True, slots=True)
class DemoSeed:
    """What a crawl of the demo site starts from."""

    seed: str
    keywords: list[str]


@router.post("/api/tickets", status_code=201)
def issue_ticket(console: ConsoleDep, body: TicketRequest) -> Ticket:
    """Give a ticket, which as `?ticket=` stands for the token in one GET within a minute."""
    return Ticket(console.tickets.issue(body.path))


@router.post("/api/demo")
def serve_demo(console: ConsoleDep) -> DemoSeed:
    """Serve the bundled demo site on loopback, for as long as the console runs."""
    return DemoSeed(console.demo.home(), list(KEYWORDS))


@router.get("/api/messages")
def get_messages(
    flags: Annotated[bool, Query(description="false: name no flag or command")] = True,
) -> dict[str, dict[str, str]]:
    """Give the message templates, by language and then by code."""
    return catalogue() if flags else catalogue_without_flags()


@router.get("/api/openapi.json")
def get_openapi(request: Request) -> dict[str, Any]:
    """Give this API's OpenAPI document."""
    document: dict[str, Any] = request.app.openapi()
    return document
