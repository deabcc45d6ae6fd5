import assert from "node:assert/strict"
import { ADT, release, scenario } from "./client.js"

const create = (client, text) => client.createTransport(`${ADT}/oo/classes/zcl_new`, text, "ZSHOP")

scenario("creates a request, hands it over and deletes it", async client => {
  const number = await create(client, "To be deleted")
  const task = await client.transportAddUser(number, "COLLEAGUE")
  assert.equal((await client.transportSetOwner(number, "COLLEAGUE"))["tm:targetuser"], "COLLEAGUE")
  const request = await client.transportDetails(number)
  assert.equal(request["tm:owner"], "COLLEAGUE")
  assert.equal(request.tasks[1]["tm:number"], task["tm:number"])
  await client.transportDelete(number)
})

scenario("reads a refused and a successful release", async client => {
  const number = await create(client, "To be released")
  const [task] = (await client.transportDetails(number)).tasks
  const [refused] = await client.transportRelease(task["tm:number"])
  assert.equal(refused["chkrun:status"], "abortrelapifail")
  assert.match(refused.messages[0]["chkrun:shortText"], /unclassified/)
  assert.equal((await client.transportRelease(number))[0]["chkrun:status"], "released")
  const { workbench } = await client.userTransports(client.username)
  assert.ok(workbench.flatMap(target => target.released).some(x => x["tm:number"] === number))
}, { skip: release === "750" && "7.50 cannot release through ADT" })
