/** The `sdk` front end: JSON-RPC 2.0 on stdin and stdout, one message a line. */
import { createInterface } from 'node:readline'
import { Transform } from 'node:stream'
import type { Context } from '@deepseek-ai/cordis'
import {
  createJSONRPCErrorResponse,
  isJSONRPCResponse,
  JSONRPCClient,
  JSONRPCErrorCode,
  JSONRPCServer,
} from 'json-rpc-2.0'
import { codeOf, messageOf } from '../../base/errors.ts'
import { isRecord, parseJson } from '../../base/json.ts'
import type { Conversation } from '../../client/conversation.ts'
import { escapeSeparators, printJson } from '../print.ts'
import { serveOnStdio } from '../serving/stdio.ts'
import { sdkMethods } from './methods.ts'
import { announceActivity } from './notifications.ts'

export const name = 'sdk-jsonrpc-server'

export function apply(ctx: Context): void {
  // On the root, because the connection outlives any row that is reloaded.
  ctx.provide('frontEnd', {
    description: 'a program, through the SDK',
    run: () => serveOnStdio(left => serve(ctx.root, left)),
  })
}

async function serve(ctx: Context, left: Promise<void>): Promise<void> {
  const client = new JSONRPCClient(request => {
    printJson([request])
  })
  const server = new JSONRPCServer({ errorListener: () => undefined })
  server.mapErrorToJSONRPCErrorResponse = (id, error: unknown) => {
    const code = codeOf(error)
    return createJSONRPCErrorResponse(
      id,
      code === 'USAGE' ? JSONRPCErrorCode.InvalidParams : JSONRPCErrorCode.InternalError,
      messageOf(error),
      code && { code },
    )
  }
  const inCommand = new Map<unknown, Conversation>()
  for (const [method, handle] of Object.entries(sdkMethods(ctx, client, inCommand))) server.addMethod(method, handle)
  announceActivity(ctx, (method, all) => {
    printJson(all.map(params => ({ jsonrpc: '2.0', method, params })))
  })

  const input = new Transform({
    decodeStrings: false,
    transform: (text: string, _encoding, done) => done(null, escapeSeparators(text)),
  })
  const lines = createInterface({ input: process.stdin.setEncoding('utf8').pipe(input), crlfDelay: Infinity })
  server.addMethod('shutdown', async () => {
    lines.close()
    await ctx.agents.disposeAll()
    return {}
  })
  // In order, so that a client need not wait for one answer before its next request. None of them waits for a turn.
  let answered = Promise.resolve()
  lines.on('line', text => {
    const line = text.trim()
    if (!line) return
    const message = parseJson(line)
    if (isRecord(message)) {
      const { method, params } = message
      if (isJSONRPCResponse(message)) return client.receive(message)
      // A slash command can take long, and the request that stops it would wait behind it.
      if (method === 'session/cancel' && isRecord(params)) void inCommand.get(params.sessionId)?.stop()
    }
    answered = answered.then(async () => {
      const answer = await server.receiveJSON(line)
      if (answer) printJson([answer])
    })
  })
  void left.then(() => {
    for (const conversation of inCommand.values()) void conversation.stop()
  })
  await Promise.race([left, new Promise(resolve => lines.once('close', resolve))])
  await answered
}
