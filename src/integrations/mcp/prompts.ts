/** A server's prompts, as slash commands. */
import type { Context } from '@deepseek-ai/cordis'
import type { Prompt } from '@modelcontextprotocol/client'
import type { SlashCommand } from '../../agent/commands/service.ts'
import { defined } from '../../base/json.ts'
import type {} from '../../policy/redaction/service.ts'
import { userMessage } from '../../session/messages.ts'
import { blocksOf } from './foreign.ts'
import type { Remote } from './tools.ts'

const WORD = /(?:([\w-]+)=)?(?:"([^"]*)"|'([^']*)'|(\S+))/g

export function commandsOf(ctx: Context, server: Remote, prompts: readonly Prompt[]): SlashCommand[] {
  return prompts.map(prompt => ({
    ...defined({
      name: `${server.name}:${prompt.name}`.replace(/\s+/g, '-'),
      description: prompt.description ?? prompt.title ?? `A prompt of ${server.name}`,
      hint: hintOf(prompt) || undefined,
    }),
    run: async ({ agent, args, signal }) => {
      const request = { name: prompt.name, arguments: argumentsOf(prompt, args) }
      const { messages } = await server.request(signal, (client, options) => client.getPrompt(request, options))
      if (!messages.length) throw new Error(`${server.name} gave an empty prompt.`)
      const dialogue = messages.some(({ role }) => role !== 'user')
      const parts = messages.flatMap(({ role, content }) =>
        dialogue ? [{ type: 'text' as const, text: `[${role}]` }, content] : content,
      )
      const blocks = await blocksOf(ctx, parts)
      // It enters the history as the user's own words, which are not redacted there.
      const redactor = await ctx.get('redaction')?.prepare(agent)
      agent.followup(userMessage(redactor?.redactJson(blocks) ?? blocks))
      return undefined
    },
  }))
}

function hintOf(prompt: Prompt): string {
  return prompt.arguments?.map(({ name, required }) => (required ? `<${name}>` : `[${name}]`)).join(' ') ?? ''
}

/** By `name=value` or in order. The last one takes all the words that are left. */
export function argumentsOf(prompt: Prompt, text: string): Record<string, string> {
  const wanted = prompt.arguments ?? []
  const given = new Map<string, string>()
  const words: { value: string; typed: string }[] = []
  for (const { 0: whole, 1: key, 2: double, 3: single, 4: bare = '', index } of text.matchAll(WORD)) {
    const value = double ?? single ?? bare
    if (key && wanted.some(({ name }) => name === key)) given.set(key, value)
    else
      words.push({
        value: key ? whole : value,
        typed: whole + (/^\s*/.exec(text.slice(index + whole.length))?.[0] ?? ''),
      })
  }
  const open = wanted.filter(({ name }) => !given.has(name))
  for (const { name } of open) {
    const taken = words.splice(0, name === open.at(-1)?.name ? words.length : 1)
    const typed = taken.map(word => word.typed).join('')
    const value = taken.length > 1 ? typed.trimEnd() : taken[0]?.value
    if (value !== undefined) given.set(name, value)
  }
  if (words.length || wanted.some(({ name, required }) => required && !given.has(name)))
    throw new Error(`This prompt takes ${hintOf(prompt) || 'no arguments'}.`)
  return Object.fromEntries(given)
}
