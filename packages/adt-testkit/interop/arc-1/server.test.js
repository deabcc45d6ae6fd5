// A day's work through ARC-1's npm release. ../run.py starts the simulator and sets the variables.
import assert from "node:assert/strict"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { after, before, test } from "node:test"
import { Client } from "@modelcontextprotocol/sdk/client/index.js"
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js"

const env = process.env
const release = env.SIMULATOR_RELEASE
const old = release === "750" && "7.50 lacks this"
const unwritable = ["750", "cloud"].includes(release) && "This release takes no write to $TMP"
const client = new Client({ name: "interop", version: "1" })
const folder = mkdtempSync(join(tmpdir(), "arc1-")) // It reads a .env in its working directory.

before(() =>
  client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [join(import.meta.dirname, "node_modules", "arc-1", "bin", "arc1.js")],
      cwd: folder,
      stderr: "ignore",
      env: {
        SAP_TRANSPORT: "stdio",
        SAP_URL: env.SIMULATOR_URL,
        SAP_USER: env.SIMULATOR_USER,
        SAP_PASSWORD: env.SIMULATOR_PASSWORD,
        SAP_CLIENT: env.SIMULATOR_CLIENT,
        SAP_SYSTEM_TYPE: "onprem",
        SAP_ALLOW_WRITES: "true",
        SAP_ALLOW_DATA_PREVIEW: "true",
        SAP_ALLOW_FREE_SQL: "true",
        SAP_ALLOW_TRANSPORT_WRITES: "true",
        SAP_ALLOWED_PACKAGES: "$TMP,ZSHOP*",
        ARC1_CACHE: "memory",
      },
    }),
  ),
)

after(async () => {
  await client.close()
  rmSync(folder, { recursive: true })
})

async function call(name, args, { fails = false } = {}) {
  const result = await client.callTool({ name, arguments: args })
  const text = result.content.map((block) => block.text).join("\n")
  assert.equal(Boolean(result.isError), fails, `${name} ${JSON.stringify(args)}: ${text}`)
  return text
}

test("reads standard objects", async () => {
  for (const [type, name, expected] of [
    ["PROG", "RSHOWTIM", /sy-uzeit/],
    ["CLAS", "CL_ABAP_CHAR_UTILITIES", /cr_lf/],
    ["TABL", "T000", /cccategory/],
    ["TABL", "BAPIRET2", /message_v4/],
    ["DTEL", "BUKRS", /Company code/],
    ["FUGR", "ZORDER_API", /Z_ORDER_PRICE/],
  ]) {
    assert.match(await call("SAPRead", { type, name }), expected)
  }
})

test("searches, and finds users", async () => {
  assert.match(await call("SAPSearch", { query: "ZCL_SHOP*" }), /ZCL_SHOP_STOCK/)
  const used = { action: "references", type: "INTF", name: "ZIF_ORDER" }
  assert.match(await call("SAPNavigate", used), /ZCL_ORDER/)
})

test("lists a package", { skip: old }, async () => {
  const listed = await call("SAPRead", { type: "DEVC", name: "ZSHOP" })
  assert.match(listed, /ZCL_SHOP_PRICING/)
  assert.doesNotMatch(listed, /ZCL_ORDER/)
})

test("reads rows", async () => {
  assert.match(await call("SAPRead", { type: "TABLE_CONTENTS", name: "ZORDERS" }), /O'NEILL/)
  const sql = "SELECT customer FROM zorders WHERE order_id = '0000000004'"
  assert.match(await call("SAPQuery", { sql }), /MÜLLER/)
})

test("reports a failed test, a finding and a dump", async () => {
  const order = { type: "CLAS", name: "ZCL_ORDER" }
  assert.match(await call("SAPDiagnose", { action: "unittest", ...order }), /Wrong total/)
  assert.match(await call("SAPDiagnose", { action: "atc", ...order }), /Loop without a key/)
  assert.match(await call("SAPDiagnose", { action: "dumps" }), /COMPUTE_INT_ZERODIVIDE/)
})

test("finds the request that holds an object", async () => {
  const pricing = { action: "history", type: "CLAS", name: "ZCL_SHOP_PRICING" }
  assert.match(await call("SAPTransport", pricing), /DEVK900001/)
  assert.match(await call("SAPTransport", { action: "list" }), /Shop: net prices/)
})

test("creates, extends, activates and deletes a class", { skip: unwritable }, async () => {
  const it = { type: "CLAS", name: "ZCL_INTEROP" }
  const source = [
    "CLASS zcl_interop DEFINITION PUBLIC FINAL CREATE PUBLIC.",
    "  PUBLIC SECTION.",
    "    METHODS first.",
    "ENDCLASS.",
    "CLASS zcl_interop IMPLEMENTATION.",
    "  METHOD first.",
    "  ENDMETHOD.",
    "ENDCLASS.",
  ].join("\n")
  await call("SAPWrite", { action: "create", ...it, package: "$TMP", source })
  assert.match(await call("SAPRead", { ...it, version: "inactive" }), /METHODS first/)
  await call("SAPActivate", it)
  await call("SAPWrite", { action: "add_method", ...it, method: "METHODS second." })
  await call("SAPActivate", it)
  await call("SAPWrite", { action: "delete_method", ...it, method: "first" })
  await call("SAPActivate", it)
  const text = await call("SAPRead", it)
  assert.match(text, /METHODS second\.[^]*METHOD second\./i)
  assert.doesNotMatch(text, /first/i)
  await call("SAPWrite", { action: "delete", ...it })
  await call("SAPRead", it, { fails: true })
})

test("is told who holds a lock", { skip: unwritable }, async () => {
  const stock = { type: "CLAS", name: "ZCL_SHOP_STOCK" }
  assert.match(await call("SAPWrite", { action: "delete", ...stock }, { fails: true }), /COLLEAGUE/)
})
