import assert from "node:assert/strict"
import { ADT, release, scenario } from "./client.js"

const ORDER = `${ADT}/oo/classes/zcl_order/source/main`
const INTERFACE = `${ADT}/oo/interfaces/zif_order`

// This client matches the prefix `usageReferences:` literally, and newer systems send another.
scenario("reads a where-used list and its snippets", async client => {
  const rows = await client.usageReferences(INTERFACE)
  const owner = rows.find(row => row["adtcore:name"] === "ZCL_ORDER")
  assert.equal(owner.packageRef["adtcore:name"], "$TMP")
  const members = rows.filter(row => row.parentUri === owner.uri)
  const [{ snippets }] = await client.usageReferenceSnippets(members)
  assert.equal(snippets[0].content.trim(), "INTERFACES zif_order.")
  assert.deepEqual(snippets[0].uri.start, { line: 4, column: 15 })
}, { skip: ["816", "cloud"].includes(release) })

scenario("finds a definition and an implementation", async client => {
  const source = await client.getObjectSource(ORDER)
  const find = implementation => client.findDefinition(ORDER, source, 42, 19, 24, implementation)
  assert.deepEqual(await find(false), { url: ORDER, line: 12, column: 12 })
  assert.deepEqual(await find(true), { url: ORDER, line: 34, column: 9 })
})

scenario("completes a name", async client => {
  const proposals = await client.codeCompletion(ORDER, await client.getObjectSource(ORDER), 42, 21)
  assert.deepEqual(proposals.map(each => [each.IDENTIFIER, each.PREFIXLENGTH]), [["TOTAL", 2]])
})

scenario("reads a type hierarchy", async client => {
  const above = await client.typeHierarchy(ORDER, await client.getObjectSource(ORDER), 2, 6, true)
  assert.deepEqual(above.map(each => each.name.toUpperCase()), ["ZCL_ORDER", "ZIF_ORDER"])
})
