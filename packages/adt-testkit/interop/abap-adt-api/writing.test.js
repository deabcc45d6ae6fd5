import assert from "node:assert/strict"
import { ADT, release, scenario, underLock } from "./client.js"

const skip = {
  750: "7.50 keeps no lock",
  cloud: "this client cannot state the language version that creation needs",
}[release]

const classSource = name =>
  `CLASS ${name} DEFINITION PUBLIC.\nENDCLASS.\nCLASS ${name} IMPLEMENTATION.\n" Größe\nENDCLASS.`

const create = (client, objtype, name, parentName, parentPath, transport) =>
  client.createObject({ objtype, name, parentName, parentPath, transport, description: "a <b> & c" })

const write = (client, uri, text, transport) =>
  underLock(client, uri, handle =>
    client.setObjectSource(`${uri}/source/main`, text, handle, transport))

const remove = (client, uri, transport) =>
  underLock(client, uri, handle => client.deleteObject(uri, handle, transport))

async function lifeCycle(client, { type, collection, name, source, parent = "$TMP", transport }) {
  const uri = `${ADT}/${collection}/${name.toLowerCase()}`
  const home = type === "FUGR/FF" ? "functions/groups" : "packages"
  const parentUri = `${ADT}/${home}/${encodeURIComponent(parent.toLowerCase())}`
  const isInactive = async () =>
    (await client.inactiveObjects()).some(entry => entry.object?.["adtcore:uri"] === uri)

  await create(client, type, name, parent, parentUri, transport)
  assert.equal((await client.objectStructure(uri)).metaData["adtcore:description"], "a <b> & c")
  await write(client, uri, source, transport)
  assert.equal(await isInactive(), true)
  assert.deepEqual(await client.syntaxCheck(`${uri}/source/main`, `${uri}/source/main`, source), [])
  assert.deepEqual(await client.activate(name, uri), { success: true, messages: [], inactive: [] })
  assert.equal(await isInactive(), false)
  const active = await client.getObjectSource(`${uri}/source/main`, { version: "active" })
  assert.equal(active.trimEnd(), source.replaceAll("\n", "\r\n"))
  const info = await client.transportInfo(`${uri}/source/main`)
  assert.equal(info.LOCKS?.HEADER.TRKORR, transport)
  await remove(client, uri, transport)
  assert.deepEqual(await client.searchObject(name), [])
}

for (const object of [
  { type: "CLAS/OC", collection: "oo/classes", name: "ZCL_NODE", source: classSource("zcl_node") },
  {
    type: "CLAS/OC", collection: "oo/classes", name: "ZCL_NODE_SHOP",
    source: classSource("zcl_node_shop"), parent: "ZSHOP", transport: "DEVK900001",
  },
  {
    type: "INTF/OI", collection: "oo/interfaces", name: "ZIF_NODE",
    source: "INTERFACE zif_node PUBLIC.\nENDINTERFACE.",
  },
  { type: "PROG/P", collection: "programs/programs", name: "ZNODE", source: "REPORT znode.\nSKIP." },
  { type: "PROG/I", collection: "programs/includes", name: "ZNODE_TOP", source: "DATA a TYPE i." },
  {
    type: "FUGR/FF", collection: "functions/groups/zorder_api/fmodules", name: "Z_NODE",
    source: "FUNCTION z_node.\nENDFUNCTION.", parent: "ZORDER_API",
  },
  {
    type: "DDLS/DF", collection: "ddic/ddl/sources", name: "ZI_NODE",
    source: "define view entity zi_node as select from zorders { key id }",
  },
]) {
  const title = `creates, writes, checks, activates and deletes ${object.type} ${object.name}`
  scenario(title, client => lifeCycle(client, object), { skip })
}

scenario("is told why an activation fails, and mends it", async client => {
  const uri = `${ADT}/programs/programs/znode_broken`
  await create(client, "PROG/P", "ZNODE_BROKEN", "$TMP", `${ADT}/packages/%24tmp`)
  await write(client, uri, "REPORT znode_broken.\nDO.")
  const { success, messages } = await client.activate("ZNODE_BROKEN", uri)
  assert.equal(success, false)
  assert.deepEqual(messages.map(m => [m.type, m.href]), [["E", `${uri}/source/main#start=2,0`]])
  await write(client, uri, "REPORT znode_broken.")
  const own = (await client.inactiveObjects()).map(entry => entry.object).filter(Boolean)
  assert.equal((await client.activate(own)).success, true)
  assert.deepEqual(await client.inactiveObjects(), [])
  await remove(client, uri)
}, { skip })

scenario("adds a test include and runs its test", async client => {
  const uri = `${ADT}/oo/classes/zcl_node_tested`
  await create(client, "CLAS/OC", "ZCL_NODE_TESTED", "$TMP", `${ADT}/packages/%24tmp`)
  const tests = `CLASS ltc DEFINITION FOR TESTING RISK LEVEL HARMLESS DURATION SHORT.
    PRIVATE SECTION. METHODS works FOR TESTING. ENDCLASS.
    CLASS ltc IMPLEMENTATION. METHOD works. ENDMETHOD. ENDCLASS.`
  await underLock(client, uri, async handle => {
    await client.createTestInclude("ZCL_NODE_TESTED", handle)
    await client.setObjectSource(`${uri}/includes/testclasses`, tests, handle)
  })
  assert.equal((await client.activate("ZCL_NODE_TESTED", uri)).success, true)
  const [ran] = await client.unitTestRun(uri)
  assert.deepEqual(ran.testmethods.map(m => [m["adtcore:name"], m.alerts]), [["WORKS", []]])
  await remove(client, uri)
}, { skip })

scenario("is refused a colleague's lock", client =>
  assert.rejects(underLock(client, `${ADT}/oo/classes/zcl_shop_stock`, assert.fail), {
    type: "ExceptionResourceNoAccess",
    message: /COLLEAGUE/,
  }))

scenario("loses its lock at once on 7.50", client =>
  assert.rejects(write(client, `${ADT}/programs/programs/zorder_report`, "REPORT x."), {
    type: "ExceptionResourceInvalidLockHandle",
  }), { skip: release !== "750" && "later releases keep it" })
