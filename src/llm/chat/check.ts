/** Whether an address takes chat requests with these credentials. Its list of models does not tell: it may be public, or missing. */
import { codeOf } from '../../base/errors.ts'
import { send, type Endpoint } from '../http/client.ts'

const REFUSALS = new Set(['AUTH', 'FORBIDDEN', 'HTTP_404', 'HTTP_405'])

/**
 * The request has no messages, so nothing is generated or billed, and a complaint about that is a pass.
 * Naming a model can make a local server load it, so `model` is named only if the server refuses a request without one.
 */
export async function checkChat(endpoint: Endpoint, path: string, signal: AbortSignal, model?: string): Promise<void> {
  const ask = async (fields: object): Promise<void> => {
    const body = [Buffer.from(JSON.stringify({ ...fields, messages: [], max_tokens: 1 }))]
    try {
      const response = await send(endpoint, endpoint.baseUrl + path, { body, signal })
      response.destroy()
    } catch (error) {
      const code = codeOf(error) ?? ''
      const isRedirect = code.startsWith('HTTP_3')
      if (REFUSALS.has(code) || isRedirect) throw error
    }
  }
  await ask({}).catch((error: unknown) => {
    if (model === undefined) throw error
    return ask({ model })
  })
}
