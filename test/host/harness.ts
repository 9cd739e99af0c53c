/** The part of the host suite that runs inside the extension host. Cases are in `*.host.ts`, and assert with `node:assert`. */
import { writeFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import * as vscode from 'vscode'
import type { ReinsApi } from '../../src/editor/extension.ts'
import { textOf, userMessage } from '../../src/session/messages.ts'
import type { HostResult } from '../support/extension-host.ts'
import { startModel, type Script, type ScriptedModel } from '../support/model.ts'

const CASE_TIMEOUT_MS = 90_000
const cases: { name: string; body: () => Promise<void> | void }[] = []
const cleanUps: (() => unknown)[] = []
let model: ScriptedModel

export function hostTest(name: string, body: () => Promise<void> | void) {
  cases.push({ name, body })
}

/** Runs when the current case ends. */
export function cleanUp(step: () => unknown) {
  cleanUps.push(step)
}

export const roots = () => vscode.workspace.workspaceFolders?.map(folder => folder.uri.fsPath) ?? []

export async function product() {
  return (await vscode.extensions.getExtension<ReinsApi>('reins.reins')!.activate()).context()
}

/** A new session of the running extension, with the model scripted and every approval allowed. */
export async function startSession(script: Script) {
  const ctx = await product()
  model.play(script)
  const handle = await ctx.agents.create({ meta: { cwd: roots()[0] } })
  const { agent } = handle
  cleanUp(handle.dispose)
  agent.ctx.on('approval/request', async () => ({ outcome: 'allowed-once' }), { prepend: true })
  return {
    ctx,
    agent,
    model,
    session: agent.session,
    async send(text: string) {
      await ctx.sessions.write(agent.session, () => agent.followup(userMessage(text)))
      await agent.whenIdle()
      return agent.session.last('turn/end')?.data.reason
    },
    results: () => agent.session.ofType('tool/result').map(({ data }) => textOf(data.message.content[0].content)),
  }
}

/** Waits for the probe to give something truthy. */
export async function until<T>(
  probe: () => T | PromiseLike<T>,
  timeoutMs = 30_000,
  everyMs = 25,
): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await setTimeout(everyMs)) {
    const value = await probe()
    if (value) return value
  }
  throw new Error(`Still not true after ${timeoutMs} ms: ${probe}`)
}

export async function run() {
  const { REINS_HOST_PORT, REINS_HOST_REPORT, REINS_HOST_ONLY = '' } = process.env
  await until(() => roots().length === 2, 10_000)
  model = await startModel([], Number(REINS_HOST_PORT))
  const results: HostResult[] = []
  for (const { name, body } of cases.filter(({ name }) => new RegExp(REINS_HOST_ONLY).test(name))) {
    const started = Date.now()
    const result: HostResult = { name, ms: 0 }
    const fail = (error: Error) => {
      result.error ??= error?.stack ?? String(error)
    }
    const timeout = setTimeout(CASE_TIMEOUT_MS, undefined, { ref: false }).then(() => {
      throw new Error('Timed out.')
    })
    await Promise.race([Promise.resolve().then(body), timeout]).catch(fail)
    for (const step of cleanUps.splice(0).reverse()) await Promise.resolve().then(step).catch(fail)
    results.push({ ...result, ms: Date.now() - started })
  }
  writeFileSync(REINS_HOST_REPORT!, JSON.stringify(results))
  await model.close()
}
