/** The provider of `ctx.agentPresets`, which puts each agent under the scope of its preset. */
import { existsSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type {} from '../../agent/commands/service.ts'
import type {} from '../../agent/events.ts'
import { setParentScope, type ScopeKey } from '../../agent/scope/service.ts'
import type { Agent } from '../../agent/service.ts'
import { phrase, translatable } from '../../base/phrase.ts'
import type {} from '../../boot/service.ts'
import type {} from '../../llm/selection/service.ts'
import { ReinsError } from '../../base/errors.ts'
import type { Session } from '../../session/session.ts'
import type { AgentPreset, AgentPresets } from './service.ts'
import { SHIPPED_PRESETS, STANDARD } from './shipped.ts'

export const name = 'agent-presets'
export const inject = ['app', 'loader', 'sessions', 'systemPrompt', 'tools', 'commands']
export const Config = z.prefault(z.strictObject({ default: z._default(z.string(), STANDARD) }), {})

export function apply(ctx: Context, config: z.output<typeof Config>): void {
  const presets = new Presets(ctx)
  ctx.provide('agentPresets', presets)
  ctx.on('agent/setup', ({ agent, source }) =>
    presets.setUp(agent, source === 'startup' && !agent.session.firstLiveSeq ? config.default : undefined),
  )
  // First, so that --model wins over the preset's model.
  ctx.on('headless/flags', (agent, { preset }) => (preset === undefined ? undefined : presets.select(agent, preset)), {
    prepend: true,
  })
  ctx.commands.register({
    name: 'preset',
    description: translatable('List the agent presets, or change to one'),
    hint: translatable('[name]'),
    run: async ({ agent, args }) => {
      if (args) await presets.select(agent, args)
      const current = presets.current(agent.session)
      if (args) return phrase('The agent preset is now {0}.', current)
      const describe = ({ id, description, broken }: AgentPreset): string =>
        `${id}${id === current ? ' (current)' : ''}: ${broken ? `Broken. ${broken}` : description}`
      return (await presets.list()).map(describe).join('\n')
    },
  })
}

class Presets implements AgentPresets {
  private readonly scopes = new Map<string, Promise<ScopeKey>>()
  private readonly bound = new WeakMap<Agent, string>()
  private readonly ctx: Context
  private readonly dir: string

  constructor(ctx: Context) {
    this.ctx = ctx
    this.dir = join(ctx.app.home, '.agent-presets')
  }

  list(): Promise<AgentPreset[]> {
    return Promise.all(this.ids().map(id => this.read(id)))
  }

  async resolve(id: string): Promise<AgentPreset> {
    const ids = this.ids()
    if (!ids.includes(id))
      throw new ReinsError(
        'PRESET_NOT_FOUND',
        `There is no agent preset named "${id}". Choose one of: ${ids.join(', ')}.`,
      )
    const preset = await this.read(id)
    if (preset.broken)
      throw new ReinsError('PRESET_BROKEN', `The agent preset "${id}" cannot be used. ${preset.broken}`)
    return preset
  }

  async mount(id: string): Promise<ScopeKey> {
    return this.scopeOf(await this.resolve(id))
  }

  current(session: Session): string {
    return session.last('agent-preset/selected')?.data.agentPreset ?? session.header.agentPreset ?? STANDARD
  }

  select(agent: Agent, id: string): Promise<void> {
    const { session } = agent
    return this.ctx.sessions.write(session, async () => {
      const preset = await this.resolve(id)
      await this.scopeOf(preset)
      if (agent.status === 'running')
        throw new ReinsError(
          'AGENT_BUSY',
          'The agent preset cannot change during a turn. Stop the turn, or wait for it to end.',
        )
      if (id !== this.current(session)) session.append('agent-preset/selected', { agentPreset: id })
      if (preset.model && !agent.options.model) session.append('reins/model', preset.model)
      await this.bind(agent, preset)
    })
  }

  /** `fallback` is the preset for a new session that names none; a session with a history keeps what it had. */
  async setUp(agent: Agent, fallback: string | undefined): Promise<void> {
    const { session } = agent
    const follow = async (): Promise<void> => this.bind(agent, await this.resolve(this.current(session)))
    // Another process may change the preset. One that has gone fails the turn, because running without its limits is not safe.
    agent.ctx.on(
      'system-prompt/assemble',
      (_event, next) => (this.bound.get(agent) === this.current(session) ? next() : follow().then(next)),
      { prepend: true },
    )
    if (fallback === undefined) return follow().catch(() => undefined)
    const id = session.header.agentPreset ?? fallback
    const preset = await this.resolve(id)
    return preset.model || id !== this.current(session) ? this.select(agent, id) : this.bind(agent, preset)
  }

  private async bind(agent: Agent, preset: AgentPreset): Promise<void> {
    setParentScope(agent, await this.scopeOf(preset))
    this.bound.set(agent, preset.id)
  }

  private scopeOf(preset: AgentPreset): Promise<ScopeKey> {
    const { persona, tools, rows } = preset
    if (persona === undefined && !tools && !rows) return Promise.resolve(preset)
    const version = JSON.stringify([preset, rows && statSync(rows).mtimeMs])
    let scope = this.scopes.get(version)
    if (!scope) {
      scope = import('./mount.ts').then(({ mountPreset }) => mountPreset(this.ctx, preset))
      this.scopes.set(version, scope)
      scope.catch(() => this.scopes.delete(version))
    }
    return scope
  }

  private ids(): string[] {
    const own = existsSync(this.dir)
      ? readdirSync(this.dir, { withFileTypes: true }).filter(entry => !entry.isFile() && !entry.name.startsWith('.'))
      : []
    return [...new Set([...SHIPPED_PRESETS.map(({ id }) => id), ...own.map(entry => entry.name).sort()])]
  }

  /** The user's preset wins over a shipped one of the same name. */
  private async read(id: string): Promise<AgentPreset> {
    const dir = join(this.dir, id)
    const shipped = SHIPPED_PRESETS.find(preset => preset.id === id)
    if (shipped && !existsSync(dir)) return shipped
    return (await import('./folder.ts')).readPreset(dir, this.ctx.loader)
  }
}
