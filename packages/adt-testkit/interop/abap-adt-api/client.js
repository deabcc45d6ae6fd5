// What the tests share. ../run.py starts the simulator and sets the variables.
import { test } from "node:test"
import adt from "abap-adt-api"

const env = process.env
export const ADT = "/sap/bc/adt"
export const release = env.SIMULATOR_RELEASE

/** Declares a test whose body gets a client that is logged on, and is logged off afterwards. */
export function scenario(title, body, { skip = false } = {}) {
  test(title, { skip }, async () => {
    const client = new adt.ADTClient(
      env.SIMULATOR_URL, env.SIMULATOR_USER, env.SIMULATOR_PASSWORD, env.SIMULATOR_CLIENT, "EN",
    )
    await client.login()
    try {
      await body(client)
    } finally {
      await client.logout()
    }
  })
}

/** Runs `work` with the handle of a lock, then unlocks and ends the context. */
export async function underLock(client, uri, work) {
  client.stateful = adt.session_types.stateful
  try {
    const lock = await client.lock(uri)
    try {
      return await work(lock.LOCK_HANDLE, lock)
    } finally {
      await client.unLock(uri, lock.LOCK_HANDLE)
    }
  } finally {
    await client.dropSession()
  }
}
