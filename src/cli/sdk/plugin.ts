/** The `sdk` front end: JSON-RPC 2.0 on stdin and stdout, one message a line. */
import { createInterface } from 'node:readline'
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
  const send = (messages: readonly unknown[]): void => {
    process.stdout.write(messages.map(message => `${JSON.stringify(message)}\n`).join(''))
  }
  const client = new JSONRPCClient(request => {
    send([request])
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
  for (const [method, handle] of Object.entries(sdkMethods(ctx, client))) server.addMethod(method, handle)
  announceActivity(ctx, (method, all) => {
    send(all.map(params => ({ jsonrpc: '2.0', method, params })))
  })

  const lines = createInterface({ input: process.stdin, crlfDelay: Infinity })
  server.addMethod('shutdown', async () => {
    lines.close()
    await ctx.agents.disposeAll()
    return {}
  })
  // In order, so that a client need not wait for one answer before its next request. None of them waits for a turn.
  let answered = Promise.resolve()
  lines.on('line', text => {
    const line = text.trim()
    const reply = parseJson(line)
    if (isRecord(reply) && isJSONRPCResponse(reply)) client.receive(reply)
    else if (line)
      answered = answered
        .then(() => server.receiveJSON(line))
        .then(answer => {
          if (answer) send([answer])
        })
  })
  await Promise.race([left, new Promise(resolve => lines.once('close', resolve))])
  await answered
}
