/** Chat Completions on a server that cuts a long prompt without saying so and cannot be told not to. A prompt that seems too long is not sent, and the server's count is checked afterwards. */
import { FailureError } from '../../base/errors.ts'
import { encodeTools } from '../chat/stream.ts'
import { chatVendor } from '../chat/vendor.ts'
import type { Api } from '../providers/vendor.ts'
import { CountedHistory } from './counted-history.ts'
import { overflow, reportedBy, serverRoot, withinWindow } from './window.ts'

export function estimatedApi(howToRaise: string): Api<CountedHistory> {
  return {
    ...chatVendor,
    newEncoder: refused => new CountedHistory([...refused, 'consecutive_roles']),
    async *stream(exchange, history) {
      const { endpoint, request, info, servedContext } = exchange
      // The user's setting cannot make the server's window larger.
      const contextWindow = Math.min(info.contextWindow ?? Infinity, servedContext ?? Infinity)
      const { estimate, fewest, most } = await history.count(
        `${request.system ?? ''}\n${encodeTools(request.tools ?? [])}`,
      )
      const needed = Math.ceil(estimate * history.correction)
      if (needed >= contextWindow) throw overflow(exchange, contextWindow, `about ${needed}`, howToRaise)
      const reply = chatVendor.stream(
        { ...exchange, endpoint: { ...endpoint, baseUrl: `${serverRoot(endpoint.baseUrl)}/v1` } },
        history,
      )
      for await (const run of withinWindow(exchange, reply, howToRaise, contextWindow)) {
        // Checked only now, so that a server that is down or lacks the model says so itself.
        if (contextWindow === Infinity) {
          const message = `${endpoint.label} did not say what context it gives ${request.model}, and may cut the prompt. Update it, or set the model's contextWindow in models.yaml.`
          throw new FailureError({ code: 'UNKNOWN_CONTEXT', message })
        }
        const read = reportedBy(run)?.prompt
        if (read && read < fewest && most >= contextWindow)
          throw overflow(exchange, contextWindow, `more: the server cut it to ${read}`, howToRaise)
        if (read) history.correction = Math.max(history.correction, read / estimate)
        yield run
      }
    },
  }
}
