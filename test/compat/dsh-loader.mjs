// Runs dsh's own storage packages and prints their answer as JSON.
// Usage: dsh-loader.mjs PACKAGES ROOT COMPRESSION (list | show | check) [ID]. `check` mounts the invariant plugin, and repairs on disk.
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'

const [packages, root, compression, action, id] = process.argv.slice(2)
const load = name => import(pathToFileURL(createRequire(join(packages, 'x.js')).resolve(`@deepseek-ai/${name}`)).href)

const ctx = new (await load('cordis')).Context()
const { Session, SessionStore } = await load('dsh-session')
await ctx.plugin(SessionStore)
await ctx.plugin((await load('dsh-session-persistence-jsonl')).default, { root, compression })

async function check({ id }) {
  const { meta, events } = await ctx.sessionPersistence.load(id)
  const checker = new (await load('cordis')).Context()
  await checker.plugin(SessionStore)
  await checker.plugin((await load('dsh-invariants')).default, {})
  await checker.plugin(await load('dsh-session/invariant'))
  const session = checker.sessions.create(id, { seed: events, meta })
  return { id, eventCount: events.length, messages: session.deriveMessages() }
}

async function show() {
  const { meta, events } = await ctx.sessionPersistence.inspect(id)
  return { header: meta, eventCount: events.length, messages: Session.fromRestore(id, events, meta).deriveMessages() }
}

const actions = {
  show,
  list: () => ctx.sessionPersistence.list(),
  check: async () => Promise.all((await ctx.sessionPersistence.list()).map(check)),
}
process.stdout.write(JSON.stringify(await actions[action]()))
