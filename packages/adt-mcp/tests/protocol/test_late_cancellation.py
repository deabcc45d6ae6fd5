"""A read whose answer crossed its cancellation was never seen."""

PROGRAM = {"type": "PROG", "name": "ZA"}
TEXT = "REPORT za.\nWRITE 'mine'.\n\n\nWRITE 'theirs'."


async def test_the_next_update_still_merges_what_it_showed(server, sim):
    sim.add("PROG", "ZA", TEXT)
    await server.call("SAPRead", **PROGRAM)
    sim.as_user("ANNA").edit("PROG", "ZA", TEXT.replace("theirs", "new"))
    numbers = []
    for _ in range(2):
        number, answer = server.begin("tools/call", {"name": "SAPRead", "arguments": PROGRAM})
        await answer
        numbers.append(number)
    for number in numbers:
        server.send("notifications/cancelled", {"requestId": number})
    update = await server.call(
        "SAPWrite", action="update", source=TEXT.replace("mine", "edited"), **PROGRAM
    )
    assert "Merged with" in update.text
    assert sim.source("PROG", "ZA") == TEXT.replace("mine", "edited").replace("theirs", "new")
