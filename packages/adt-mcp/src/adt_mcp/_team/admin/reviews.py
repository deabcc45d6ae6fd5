"""The pages of pending reviews."""

from starlette.exceptions import HTTPException
from starlette.responses import Response
from structlog.contextvars import bound_contextvars

from adt_core import Decision
from adt_core.errors import InvalidInput
from adt_mcp._dispatch.pending import PendingReview
from adt_mcp._team.admin.visit import Visit


async def overview(visit: Visit) -> Response:
    reviews = sorted(visit.hub.reviews.all(), key=lambda review: review.decision is not None)
    return visit.page("reviews", reviews=reviews)


async def details(visit: Visit) -> Response:
    review = _find(visit)
    shown = review.decision or visit.hub.reviews.suggestion(review.caller, review.proposal)
    return visit.page("review", review=review, shown=shown)


async def decide(visit: Visit) -> Response:
    review, form = _find(visit), visit.form
    numbers = [item.number for item in review.proposal.items]
    decision = Decision(
        {n for n in numbers if form.get(f"item_{n}") == "accept" and not form.get("decline_all")},
        {n: note for n in numbers if (note := " ".join(form.get(f"note_{n}", "").split()))},
        by="a person, in the web admin",
    )
    visit.hub.reviews.decide(review.id, decision)
    _record(visit, review, decision)
    if not decision.accepted:
        return visit.redirect("/reviews", "Declined. The agent is told when it repeats its call.")
    return visit.redirect(
        "/reviews",
        f"Accepted {len(decision.accepted)} of {len(numbers)}. Nothing is written until the agent"
        " repeats its call: tell it to go on.",
    )


def _record(visit: Visit, review: PendingReview, decision: Decision) -> None:
    """Write a decision to the audit log at once, since the agent may never repeat its call."""
    system = visit.hub.app(review.caller).config.systems.get(review.proposal.system)
    if system and (trail := visit.admin.trail):
        with bound_contextvars(tool="admin.review"):
            trail.record_review(system, review.caller, review.proposal, decision)


def _find(visit: Visit) -> PendingReview:
    try:
        return visit.hub.reviews.find(visit.param("id"))
    except InvalidInput as error:
        raise HTTPException(404, error.message) from None
