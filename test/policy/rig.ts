/** An app whose user answers approvals from a list, with a scratch home and real bubblewrap. */
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { expect, onTestFinished, vi } from 'vitest'
import type { Agent } from '../../src/agent/service.ts'
import type { ApprovalAnswer, PendingApproval } from '../../src/policy/approval/service.ts'
import { textOf } from '../../src/session/messages.ts'
import { bootApp, calls, says, type AppOptions } from '../support/app.ts'
import { makeScratch, writeFiles, type Files } from '../support/scratch.ts'

export const ONCE: ApprovalAnswer = { outcome: 'allowed-once' }
export const SESSION: ApprovalAnswer = { outcome: 'allowed-once', scope: 'session' }
export const WORKSPACE: ApprovalAnswer = { outcome: 'allowed-once', scope: 'workspace' }

export const NOBODY: ApprovalAnswer = { outcome: 'unavailable' }
export const NO: ApprovalAnswer = { outcome: 'rejected' }

export const secretsIn = (text: string) => text.match(/SECRET\d/g) ?? []

export async function rig(options: AppOptions & { homeFiles?: Files; git?: boolean; noSandbox?: boolean } = {}) {
  const scratch = options.scratch ?? makeScratch(options.files)
  if (!options.scratch) onTestFinished(scratch.remove)
  writeFiles(scratch.userHome, {
    '.gitconfig': '[user]\nname = Test\nemail = test@example.invalid\n',
    ...options.homeFiles,
  })
  vi.stubEnv('HOME', scratch.userHome)
  onTestFinished(() => void vi.unstubAllEnvs())
  const git = (...args: string[]) =>
    execFileSync('git', args, { cwd: scratch.workspace, env: scratch.env, encoding: 'utf8', stdio: 'pipe' })
  if (options.git)
    for (const args of [
      ['init', '-q'],
      ['add', '-A'],
      ['commit', '-qm', 'First', '--allow-empty'],
    ])
      git(...args)
  const app = await bootApp({ ...options, scratch })
  if (options.noSandbox) {
    const { subprocess } = app.ctx
    const which = subprocess.which
    subprocess.which = async program => (program === 'bwrap' ? undefined : which(program))
  }
  const asked: Omit<PendingApproval, 'agent'>[] = []
  const answers: ApprovalAnswer[] = []
  app.ctx.on('approval/request', async ({ agent: _agent, ...request }) => {
    asked.push(request)
    return answers.shift() ?? { outcome: 'rejected' }
  })
  /** One turn with these calls, a step each. Gives the text of each result. */
  async function turn(steps: [name: string, args: object][], agent: Agent = app.agent) {
    const before = agent.session.ofType('tool/result').length
    app.model.play([...steps.map(([name, args]) => calls(name, args)), says('Done.'), says('Noted.')])
    await app.send('Go.', agent)
    // A command that was refused for want of a sandbox would pass most of these tests.
    if (steps.some(([name]) => name === 'bash'))
      expect(await app.ctx.sandboxPolicy.status()).toMatchObject({ available: !options.noSandbox })
    return agent.session
      .ofType('tool/result')
      .slice(before)
      .map(({ data }) => textOf(data.message.content[0].content))
  }
  const call = async (name: string, args: object, agent?: Agent) => (await turn([[name, args]], agent))[0]
  return {
    ...app,
    asked,
    answers,
    git,
    turn,
    call,
    bash: (command: string, more: object = {}, agent?: Agent) => call('bash', { command, ...more }, agent),
    has: (name: string) => existsSync(join(scratch.workspace, name)),
    meta: () => app.events('tool/result').at(-1)?.meta,
    async child(meta: object = {}) {
      return (
        await app.ctx.agents.create({
          meta: { cwd: scratch.workspace, origin: 'subagent', parentSession: app.session.id, ...meta },
        })
      ).agent
    },
  }
}

/** A server of the test's own, on loopback or on a socket file. */
export async function ownServer(socket?: string) {
  const state = { hits: 0, url: '' }
  const server = createServer((_request, response) => response.end(`hit ${++state.hits}\n`))
  await once(socket ? server.listen(socket) : server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  state.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`
  return state
}

/** A command that sleeps, the same as a daemon, and a count of the processes that are running it. */
export function sleeper() {
  const seconds = `300.${Math.floor(Math.random() * 1e9)}`
  const argvOf = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8')
    } catch {
      return ''
    }
  }
  const command = `sleep ${seconds}`
  return {
    command,
    detached: `setsid -f env -i nohup ${command} >/dev/null 2>&1 9>&-`,
    count: () => readdirSync('/proc').filter(pid => argvOf(pid) === `sleep\0${seconds}\0`).length,
  }
}
