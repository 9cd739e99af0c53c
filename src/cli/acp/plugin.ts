/** The `acp` front end: the Agent Client Protocol on stdin and stdout. */
import { Readable, Writable } from 'node:stream'
import { agent, ndJsonStream, PROTOCOL_VERSION, RequestError, type InitializeResponse } from '@agentclientprotocol/sdk'
import type { Context } from '@deepseek-ai/cordis'
import { codeOf, messageOf } from '../../base/errors.ts'
import { serveOnStdio } from '../serving/stdio.ts'
import { AcpServer } from './server.ts'

export const name = 'acp'

const INTERNAL_ERROR = -32603
const ERROR_CODES = new Map<string | undefined, number>([
  ['USAGE', -32602],
  ['SESSION_NOT_FOUND', RequestError.sessionNotFound('').code],
])

export function apply(ctx: Context): void {
  // On the root, because the connection outlives any row that is reloaded.
  ctx.provide('frontEnd', {
    description: 'an editor, through ACP',
    run: () => serveOnStdio(left => serve(ctx.root, left)),
  })
}

async function serve(ctx: Context, left: Promise<void>): Promise<void> {
  const server: AcpServer = new AcpServer(ctx, () => connection.client)
  const connection = agent({ name: 'reins' })
    .onRequest('initialize', () => introduce(ctx.app.version))
    .onRequest('authenticate', () => ({}))
    .onRequest('session/new', ({ params }) => explained(server.create(params)))
    .onRequest('session/load', ({ params }) => explained(server.resume(params, true)))
    .onRequest('session/resume', ({ params }) => explained(server.resume(params, false)))
    .onRequest('session/list', ({ params }) => explained(server.list(params)))
    .onRequest('session/close', ({ params }) => explained(server.close(params.sessionId)))
    .onRequest('session/set_mode', ({ params }) => explained(server.setMode(params)))
    .onRequest('session/prompt', ({ params, signal }) => explained(server.prompt(params, signal)))
    .onNotification('session/cancel', ({ params }) => server.cancel(params.sessionId))
    .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>))
  await Promise.race([left, connection.closed])
}

function introduce(version: string): InitializeResponse {
  return {
    protocolVersion: PROTOCOL_VERSION,
    agentInfo: { name: 'reins', title: 'Reins', version },
    agentCapabilities: {
      loadSession: true,
      promptCapabilities: { image: true, embeddedContext: true },
      mcpCapabilities: { http: true },
      sessionCapabilities: { list: {}, resume: {}, close: {} },
    },
    authMethods: [],
  }
}

/** The library would answer any other error with the words "Internal error". */
function explained<Result>(work: Promise<Result>): Promise<Result> {
  return work.catch((error: unknown) => {
    throw new RequestError(ERROR_CODES.get(codeOf(error)) ?? INTERNAL_ERROR, messageOf(error))
  })
}
