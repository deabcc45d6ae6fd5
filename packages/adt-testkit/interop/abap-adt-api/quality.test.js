// The verdicts are scripted in run.py.
import assert from "node:assert/strict"
import { ADT, scenario } from "./client.js"

const ORDER = `${ADT}/oo/classes/zcl_order`

scenario("runs unit tests, then one of them alone", async client => {
  const [{ testmethods }] = await client.unitTestRun(ORDER)
  assert.deepEqual(
    testmethods.map(m => [m["adtcore:name"], m.alerts.map(alert => alert.kind)]),
    [["SMALL_ORDER_PAYS_IN_FULL", []], ["SUMS_ITEMS", ["failedAssertion"]]],
  )
  const [alert] = testmethods[1].alerts
  assert.match(alert.title, /Wrong total/)
  assert.equal(alert.stack[0]["adtcore:uri"], `${ORDER}/includes/testclasses#start=9,0`)
  const [alone] = await client.unitTestRun(testmethods[1]["adtcore:uri"])
  assert.deepEqual(alone.testmethods.map(m => m["adtcore:name"]), ["SUMS_ITEMS"])
})

scenario("runs ATC with the system's variant", async client => {
  const { properties } = await client.atcCustomizing()
  const variant = properties.find(property => property.name === "systemCheckVariant").value
  const run = await client.createAtcRun(await client.atcCheckVariant(variant), ORDER)
  assert.deepEqual(run.infos, [{ type: "FINDING_STATS", description: "1,0,0" }])
  const { objects } = await client.atcWorklists(run.id)
  assert.deepEqual(objects.map(object => object.name), ["ZCL_ORDER"])
  const [{ priority, messageTitle, location }] = objects[0].findings
  assert.deepEqual([priority, messageTitle], [1, "Loop without a key"])
  const lines = (await client.getObjectSource(location.uri)).split("\r\n")
  assert.match(lines[location.range.start.line - 1], /LOOP AT/)
})

scenario("lists and filters dumps", async client => {
  assert.equal((await client.dumps()).dumps.length, 2)
  const { dumps } = await client.dumps("and ( equals ( user , DEVELOPER ) )")
  assert.deepEqual(
    dumps.map(dump => [dump.author, ...dump.categories.map(category => category.term)]),
    [["DEVELOPER", "COMPUTE_INT_ZERODIVIDE", "ZORDER_REPORT"]],
  )
  assert.match(dumps[0].text, /Division by zero/)
})
