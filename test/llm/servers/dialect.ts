/**
 * What a scripted provider must know of one API.
 * Each refusal names its source: a page of the provider's, or the API definition that it publishes. Where no such source was found, the
 * refusal says so, and rests on an error that the provider's users report.
 */
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http'

export const KEY = 'sk-the-right-key'

export interface Reply {
  reasoning?: string
  text?: string
  calls?: [name: string, args: object][]
  capped?: boolean
  /** Leaves out the events that end the reply. */
  cut?: 'end' | 'reset' | 'stall'
  raw?: (response: ServerResponse) => unknown
}

/** What a reply needs besides its script: `sign` makes a signature that this server will accept back. */
export interface Turn {
  reply: Reply
  id: string
  sign: (content?: string) => string
}
export interface Checks {
  require(rule: unknown, complaint: string, source: string): void
  signed(signature: unknown, content?: string): boolean
}

export interface Dialect {
  provider: string
  model: string
  env(origin: string): Record<string, string>
  path: RegExp
  /** The default is a server-sent event. */
  frame?(event): string | Buffer
  keyOf(headers: IncomingHttpHeaders, request: IncomingMessage, body: string): unknown
  /** The answer to any other path, such as the list of models. */
  other(path: string, body): object | undefined
  check(body, checks: Checks): void
  /** The events of the reply, then those that end it. Usage is always 100 in, of which 60 are cached, and 7 out. */
  events(turn: Turn): [content: unknown[], ending: unknown[]]
  /** The pieces of the prompt, in the order in which the provider caches them. */
  prompt(body): unknown[]
  errors: Record<'key' | 'overflow' | 'busy', [status: number, body: object]> & { inStream: object }
}

export const frame = (event): string =>
  `${event.type ? `event: ${event.type}\n` : ''}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`
export const words = (content = '') => content.split(/(?<=\s)/).filter(Boolean)
export const undocumented = (provider: string) =>
  `no page of ${provider}'s was found that says so; its users report the error`
