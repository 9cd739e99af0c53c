/** The provider of `ctx.systemPrompt`. */
import { Service, type Context } from '@deepseek-ai/cordis'
import { ReinsError } from '../../base/errors.ts'
import type { ToolSchema } from '../../session/events.ts'
import { surfaceFold } from '../../session/fold.ts'
import { seal } from '../../base/json.ts'
import type {} from '../../policy/redaction/service.ts'
import { userMessage, type UserMessage } from '../../session/messages.ts'
import { ScopedRegistry } from '../scope/service.ts'
import type { Agent } from '../service.ts'
import type { Prompt, PromptContext, PromptSection, SystemPrompt } from './service.ts'

export const name = 'system-prompt'

export function apply(ctx: Context): void {
  const prompt = new Prompts(ctx, 'systemPrompt')
  prompt.variable('cwd', agent => agent.session.header.cwd ?? 'none')
}

const WITHDRAWN = 'This no longer applies.'

/** The last text that the model can still see for each context. */
const toldIn = surfaceFold(
  () => new Map<string, string>(),
  (told, event) => {
    const source = event.type === 'user/message' ? event.data.source : undefined
    if (source?.kind === 'plugin' && source.plugin === name)
      for (const section of source.sections ?? []) told.set(section.name, section.text)
    return told
  },
)

const byOrder = (a: { order: number; name: string }, b: typeof a): number => a.order - b.order || byName(a, b)
const byName = (a: { name: string }, b: typeof a): number => (a.name < b.name ? -1 : 1)

class Prompts extends Service implements SystemPrompt {
  private readonly sections = new ScopedRegistry<PromptSection>('prompt section')
  private readonly contexts = new ScopedRegistry<PromptContext>('prompt context')
  private readonly variables = new ScopedRegistry<{ name: string; value: (agent: Agent) => string }>('prompt variable')
  private readonly toolSources = new ScopedRegistry<{ name: string; schemas: (agent: Agent) => readonly ToolSchema[] }>(
    'tool source',
  )

  section(section: PromptSection): () => void {
    return this.sections.add(this.ctx, section)
  }

  context(context: PromptContext): () => void {
    return this.contexts.add(this.ctx, context)
  }

  variable(name: string, value: (agent: Agent) => string): () => void {
    return this.variables.add(this.ctx, { name, value })
  }

  tools(name: string, schemas: (agent: Agent) => readonly ToolSchema[]): () => void {
    return this.toolSources.add(this.ctx, { name, schemas })
  }

  async assemble(agent: Agent): Promise<Prompt> {
    const prompt = await agent.events.waterfall('system-prompt/assemble', { agent }, () => {
      const sections = this.sections.list(agent).sort(byOrder)
      const texts = sections.map(section => this.fill(section, agent))
      const tools = this.toolSources.list(agent).flatMap(source => source.schemas(agent))
      return Promise.resolve({ system: texts.filter(Boolean).join('\n\n'), tools: seal(tools.sort(byName)) })
    })
    agent.events.emit('system-prompt/assembled', { agent, prompt })
    return prompt
  }

  snapshot(agent: Agent): UserMessage | undefined {
    const told = toldIn(agent.session)
    const now = new Map<string, string>()
    for (const context of this.contexts.list(agent).sort(byOrder)) {
      const text = context.text(agent)
      if (text) now.set(context.name, text)
    }
    for (const key of told.keys()) if (!now.has(key)) now.set(key, WITHDRAWN)
    const sections = [...now]
      .filter(([key, text]) => told.get(key) !== text)
      .map(([key, text]) => ({ name: key, text: this.ctx.get('redaction')?.redact(text) ?? text }))
      // What was told is in the log with placeholders.
      .filter(section => told.get(section.name) !== section.text)
    if (!sections.length) return undefined
    const text = sections.map(section => `<context name="${section.name}">\n${section.text}\n</context>`).join('\n')
    return userMessage(text, { kind: 'plugin', plugin: name, form: 'snapshot', sections })
  }

  private fill(section: PromptSection, agent: Agent): string {
    return section.text.replace(/\{\{(\w+)\}\}/g, (_match, key: string) => {
      const variable = this.variables.get(key, agent)
      if (!variable)
        throw new ReinsError(
          'UNKNOWN_PROMPT_VARIABLE',
          `The prompt section "${section.name}" uses {{${key}}}, which no plugin defines.`,
        )
      return variable.value(agent)
    })
  }
}
