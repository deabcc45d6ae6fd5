"""Several requests in one round trip."""

import asyncio
import time

from attrs import evolve

from adt_testkit.simulator.batch_faults import BatchFault
from adt_testkit.simulator.releases import BATCH
from adt_testkit.simulator.routing import Call, dispatch, route
from adt_testkit.simulator.wire import errors, multipart
from adt_testkit.simulator.wire.http import ADT, Reply


@route("POST", BATCH)
async def _batch(call: Call) -> Reply:
    call.expect("multipart/mixed")
    call.negotiate("multipart/mixed")
    system = call.system
    call.request.parts = multipart.unpack(call.request)
    fault = system.state(BatchFault)
    if refusal := fault.refusal():
        return refusal
    replies, due = [], time.monotonic()
    for part in call.request.parts:
        if system.part_latency_ms:
            due += system.part_latency_ms / 1000  # So that late wake-ups do not add up.
            await asyncio.sleep(due - time.monotonic())
        effects = system.faults.draw(part, part=True)
        reply = await effects.before()
        if call.session.id not in system.logons.sessions:
            return errors.dead_context()  # A logoff cuts a running envelope.
        if part.path == ADT + BATCH:
            reply = errors.invalid_data("Envelopes cannot be nested").reply()
        reply = reply or effects.after(await dispatch(evolve(call, request=part)))
        part.status = reply.status
        replies.append(reply)
    return fault.answer(call.request.parts, replies)
