import assert from "node:assert/strict"
import adt from "abap-adt-api"
import { ADT, scenario } from "./client.js"

const ORDER = `${ADT}/oo/classes/zcl_order`

scenario("logs on and reads discovery", async client => {
  assert.equal(client.loggedin, true)
  const paths = (await client.adtDiscovery()).flatMap(w => w.collection.map(c => c.href))
  assert.ok(paths.includes(`${ADT}/oo/classes`))
})

scenario("searches by pattern and type", async client => {
  const found = async type =>
    (await client.searchObject("ZCL_SHOP*", type)).map(hit => [hit["adtcore:name"], hit["adtcore:packageName"]])
  assert.deepEqual(await found(), [["ZCL_SHOP_PRICING", "ZSHOP"], ["ZCL_SHOP_STOCK", "ZSHOP_STOCK"]])
  // With a type, SAP's rows lack the package.
  assert.deepEqual(await found("CLAS"), [["ZCL_SHOP_PRICING", undefined], ["ZCL_SHOP_STOCK", undefined]])
})

scenario("follows the structure of a class to each include", async client => {
  const structure = await client.objectStructure(ORDER)
  assert.equal(structure.metaData["adtcore:description"], "Sales order with items")
  const includes = adt.ADTClient.classIncludes(structure)
  assert.deepEqual(
    [...includes.keys()].sort(),
    ["definitions", "implementations", "macros", "main", "testclasses"],
  )
  assert.match(await client.getObjectSource(includes.get("main")), /^CLASS zcl_order DEFINITION/m)
  assert.match(await client.getObjectSource(includes.get("testclasses")), /^CLASS ltcl_order/)
})

for (const [name, text] of Object.entries({
  ZIF_ORDER: /ENDINTERFACE/,
  ZORDER_REPORT: /REPORT zorder_report/,
  Z_ORDER_PRICE: /^FUNCTION z_order_price\r\n {2}IMPORTING/,
  ZI_ORDER: /define .*zi_order/i,
  "/ACME/CL_X": /CLASS \/acme\/cl_x/,
})) {
  scenario(`gets from a search for ${name} to its source`, async client => {
    const [hit] = await client.searchObject(name)
    const structure = await client.objectStructure(hit["adtcore:uri"])
    assert.equal(structure.metaData["adtcore:name"], name)
    assert.match(await client.getObjectSource(adt.ADTClient.mainInclude(structure)), text)
  })
}

scenario("finds the main program of an include", async client => {
  const programs = await client.mainPrograms(`${ADT}/programs/includes/zorder_top`)
  assert.deepEqual(programs.map(program => program["adtcore:name"]), ["ZORDER_REPORT"])
})

scenario("gets SAP's exception for a missing object", client =>
  assert.rejects(client.objectStructure(`${ADT}/oo/classes/zcl_missing`), {
    type: "ExceptionResourceNotFound",
  }))

scenario("checks unsaved text", async client => {
  const source = `${ADT}/programs/programs/zorder_report/source/main`
  const found = await client.syntaxCheck(source, source, "REPORT zorder_report.\n  IF 1 = 1.")
  assert.deepEqual(found.map(m => [m.uri, m.severity, m.line, m.offset]), [[source, "E", 2, 2]])
  assert.deepEqual(await client.syntaxCheck(source, source, "REPORT zorder_report."), [])
})

scenario("asks which transport a change needs", async client => {
  const info = (name, pack) => client.transportInfo(`${ADT}/oo/classes/${name}/source/main`, pack)
  assert.equal((await info("zcl_order")).DLVUNIT, "LOCAL")
  assert.equal((await info("zcl_shop_pricing")).LOCKS.HEADER.TRKORR, "DEVK900001")
  const fresh = await info("zcl_shop_new", "ZSHOP")
  assert.equal(fresh.RECORDING, "X")
  assert.deepEqual(fresh.TRANSPORTS.map(request => request.TRKORR), ["DEVK900001"])
  await assert.rejects(info("zcl_shop_new", "ZMISSING"), /ZMISSING does not exist/)
})
