/** Scripts for several agents that share one model server. */
import { fails, type Reply, type Responder, type WireRequest } from './model.ts'

export const promptsOf = ({ messages }: WireRequest) =>
  messages.filter(({ role }) => role === 'user').map(({ content }) => String(content))
export const toolsOf = (request: WireRequest) => request.tools?.map(tool => tool.function.name) ?? []
export const lastResult = ({ messages }: WireRequest) => messages.findLast(({ role }) => role === 'tool')?.content ?? ''

/** Each request plays the next reply of the script whose key starts the latest prompt that has one. */
export function byPrompt(scripts: Record<string, (Reply | Responder)[] | Responder>): Responder {
  return request => {
    const key = promptsOf(request)
      .reverse()
      .map(prompt => Object.keys(scripts).find(name => prompt.startsWith(name)))
      .find(Boolean)
    const script = scripts[key ?? '']
    const next = Array.isArray(script) ? script.shift() : script
    return typeof next === 'function' ? next(request) : (next ?? fails(404, `The test has no reply left for "${key}"`))
  }
}
