/** The provider of `ctx.commands`. */
import { Service, type Context } from '@deepseek-ai/cordis'
import { spell, withPhrase, type Wording } from '../../base/phrase.ts'
import type { App } from '../../boot/service.ts'
import { wordingOf } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import { newId } from '../../session/messages.ts'
import type { SessionStore } from '../../session/service.ts'
import type {} from '../events.ts'
import { ScopedRegistry } from '../scope/service.ts'
import type { Agent } from '../service.ts'
import type { CommandInvocation, CommandOutcome, Commands, SlashCommand } from './service.ts'

export const name = 'commands'
export const inject = ['app', 'sessions']

export function apply(ctx: Context): void {
  new CommandRegistry(ctx)
}

function outcomeOf(kind: CommandOutcome['kind'], said: Wording | undefined): CommandOutcome {
  return said === undefined ? { kind } : { kind, text: spell(said), ...withPhrase(said) }
}

type Find = Parameters<Commands['registerSource']>[1]

class CommandRegistry extends Service implements Commands {
  private readonly commands = new ScopedRegistry<SlashCommand>('command')
  private readonly sources = new ScopedRegistry<{ name: string; find: Find }>('command source')
  private readonly sessions: SessionStore
  private readonly app: App

  constructor(ctx: Context) {
    super(ctx, 'commands')
    this.sessions = ctx.sessions
    this.app = ctx.app
  }

  register(command: SlashCommand): () => void {
    return this.commands.add(this.ctx, command)
  }

  registerSource(name: string, find: Find): () => void {
    return this.sources.add(this.ctx, { name, find })
  }

  async list(agent?: Agent): Promise<SlashCommand[]> {
    const cwd = agent ? agent.session.header.cwd : this.app.roots()[0]
    const found = await Promise.all(this.sources.list(agent).map(({ find }) => find(cwd)))
    const all = [...found.flat(), ...this.commands.list(agent)]
    const weakestFirst = [...all.filter(({ builtIn }) => builtIn), ...all.filter(({ builtIn }) => !builtIn)]
    const byName = new Map(weakestFirst.map(command => [command.name, command]))
    return [...byName.values()].sort((a, b) => a.name.localeCompare(b.name))
  }

  async execute(agent: Agent, line: string, signal?: AbortSignal): Promise<CommandOutcome | undefined> {
    const [, name, args = ''] = /^\/(\S+)\s*(.*)$/s.exec(line.trim()) ?? []
    if (!name) return undefined
    const command = this.commands.get(name, agent) ?? (await this.list(agent)).find(other => other.name === name)
    if (!command) return undefined
    const { session } = agent
    return this.sessions.write(session, async () => {
      const commandId = newId()
      session.append('command/run', defined({ commandId, name, args: args || undefined, source: { kind: 'user' } }))
      const outcome = await run(command, { agent, args, commandId }, signal)
      session.append('command/done', { commandId, ...outcome })
      return outcome
    })
  }
}

async function run(
  command: SlashCommand,
  invocation: Omit<CommandInvocation, 'signal'>,
  given: AbortSignal | undefined,
): Promise<CommandOutcome> {
  const cancelled = new AbortController()
  const stopListening = invocation.agent.ctx.on('agent/cancelled', () => cancelled.abort())
  const signal = given ? AbortSignal.any([given, cancelled.signal]) : cancelled.signal
  try {
    return outcomeOf('success', await command.run({ ...invocation, signal }))
  } catch (error) {
    return outcomeOf('error', wordingOf(error))
  } finally {
    stopListening()
  }
}
