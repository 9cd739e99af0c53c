/** Boots the base bundle as the product does, against a scripted model and scratch folders. It is disposed when the test ends. */
import { readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { rgPath } from '@vscode/ripgrep'
import { bundle as base } from 'reins:bundle/base'
import { version } from 'reins:bundles'
import { onTestFinished } from 'vitest'
import { ROOT } from '../../scripts/paths.mts'
import type { Agent } from '../../src/agent/service.ts'
import { boot } from '../../src/boot/boot.ts'
import type { Patch } from '../../src/boot/rows.ts'
import type { App } from '../../src/boot/service.ts'
import type { SessionEventType } from '../../src/session/events.ts'
import { textOf, userMessage } from '../../src/session/messages.ts'
import { startModel, type Script } from './model.ts'
import { makeScratch, type Files, type Scratch } from './scratch.ts'

export { calls, fails, FOREVER, says } from './model.ts'

export interface AppOptions {
  files?: Files
  model?: Script
  patches?: Patch[]
  env?: Record<string, string | undefined>
  app?: Partial<App>
  /** Services to provide in place of rows that `patches` disable. */
  services?: Record<string, unknown>
  /** Share the folders of an earlier app, as a restart or a second process does. */
  scratch?: Scratch
  /** Resume this session instead of starting one. */
  resume?: string
  /** Allow every approval. Without this there is nobody to ask. */
  approve?: boolean
}

export async function bootApp(options: AppOptions = {}) {
  const scratch = options.scratch ?? makeScratch(options.files)
  if (!options.scratch) onTestFinished(scratch.remove)
  const model = await startModel(options.model)
  onTestFinished(model.close)
  const logged: string[] = []
  const app: App = {
    version,
    profile: 'headless',
    home: scratch.home,
    storageDir: scratch.home,
    installDir: ROOT,
    programDirs: [dirname(rgPath)],
    env: { ...scratch.env, ...model.env, ...options.env },
    roots: () => [scratch.workspace],
    trusted: () => true,
    ...options.app,
  }
  const { ctx, dispose } = await boot({
    app,
    bundles: [base],
    services: options.services,
    layers: [{ source: 'test', patches: options.patches ?? [] }],
    log: (level, text) => logged.push(`${level}: ${text}`),
  })
  onTestFinished(dispose)
  if (options.approve) ctx.on('approval/request', async () => ({ outcome: 'allowed-once' }))
  const [cwd] = app.roots()
  const handle = await (options.resume
    ? ctx.agents.resume({ sessionId: options.resume })
    : ctx.agents.create({ meta: cwd ? { cwd } : {} }))
  const { agent } = handle
  const { session } = agent

  /** Queues a prompt without waiting for its turn. */
  const start = (text: string, to: Agent = agent) =>
    ctx.sessions.write(to.session, () => to.followup(userMessage(text)))
  return {
    ctx,
    handle,
    agent,
    session,
    model,
    scratch,
    logged,
    dispose,
    start,
    workspace: scratch.workspace,
    /** Runs a turn, and gives the reason it ended. */
    async send(text: string, to: Agent = agent) {
      await start(text, to)
      await to.whenIdle()
      return to.session.last('turn/end')?.data.reason
    },
    /** The payloads of one type. */
    events: <T extends Exclude<SessionEventType, 'assistant/chunk'>>(type: T) =>
      session.ofType(type).map(event => event.data),
    /** The text of each tool result. */
    results: () => session.ofType('tool/result').map(({ data }) => textOf(data.message.content[0].content)),
    readDisk: (name: string) => readFileSync(join(scratch.workspace, name), 'utf8'),
  }
}
export type TestApp = Awaited<ReturnType<typeof bootApp>>
