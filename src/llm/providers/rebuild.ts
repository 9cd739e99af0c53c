/** Gets the body of a logged request by making the request again and catching it before it leaves, so the two cannot differ. */
import type { Context } from '@deepseek-ai/cordis'
import { encodeAsSent } from '../history/as-sent.ts'
import type { LoggedRequest, SentRequest } from '../service.ts'
import { apiOf, type Exchange, type ProviderSpec } from './vendor.ts'

export async function rebuild(ctx: Context, spec: ProviderSpec, request: LoggedRequest): Promise<SentRequest> {
  const vendor = await spec.load()
  const api = apiOf(vendor, request.wire?.api)
  const history = await encodeAsSent(ctx, request, api.newEncoder(request.wire?.refused ?? []))
  const baseUrl = 'http://server.invalid'
  return new Promise((resolve, reject) => {
    const exchange: Exchange = {
      request,
      info: vendor.describe(request.model),
      servedContext: undefined,
      endpoint: { label: spec.label, baseUrl, headers: {}, proxied: false, keyAdvice: '', reachAdvice: '' },
      signal: new AbortController().signal,
      refused: new Set(request.wire?.refused),
      post(address, body) {
        const { optionalFields = [] } = api
        resolve({ path: address.slice(baseUrl.length), body: Buffer.concat(body).toString(), optionalFields })
        return Promise.reject(new Error('The request is only being inspected.'))
      },
    }
    api.stream(exchange, history)[Symbol.asyncIterator]().next().catch(reject)
  })
}
