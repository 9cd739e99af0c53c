/** One connection to a server, on the official SDK, which only this file loads. */
import {
  Client,
  ReadBuffer,
  SdkHttpError,
  serializeMessage,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  UnauthorizedError,
  type JSONRPCMessage,
  type jsonSchemaValidator,
  type Prompt,
  type Tool,
  type Transport,
} from '@modelcontextprotocol/client'
import { messageOf } from '../../base/errors.ts'
import { within } from '../../base/waiting.ts'
import type { Program, Target } from './target.ts'

/** `npx` may have a package to download first. */
const START_TIMEOUT_MS = 120_000
const GOODBYE_MS = 300
const MAX_MESSAGE_BYTES = 64 << 20
const PROBLEM_CHARS = 1000
/** A result goes to a model as text, so one that strays from its output schema is still of use. */
const ANY_OUTPUT: jsonSchemaValidator = {
  getValidator: () => data => ({ valid: true, data: data as never, errorMessage: undefined }),
}

export interface Offer {
  readonly tools: readonly Tool[]
  readonly prompts: readonly Prompt[]
  readonly resources: boolean
  readonly instructions: string | undefined
}
export interface ConnectionEvents {
  changed(): void
  closed(): void
}

export class Connection {
  readonly client: Client
  private readonly transport: Transport

  constructor(target: Target, version: string, events: ConnectionEvents) {
    const watch = {
      autoRefresh: false,
      debounceMs: 0,
      onChanged: () => {
        events.changed()
      },
    }
    this.client = new Client(
      { name: 'reins', version },
      { jsonSchemaValidator: ANY_OUTPUT, logger: {}, listChanged: { tools: watch, prompts: watch } },
    )
    this.client.onclose = () => {
      events.closed()
    }
    this.transport = transportTo(target)
  }

  async open(signal: AbortSignal): Promise<void> {
    await this.client.connect(this.transport, { signal, timeout: START_TIMEOUT_MS })
  }

  async offer(): Promise<Offer> {
    const { client } = this
    const { tools, prompts, resources } = client.getServerCapabilities() ?? {}
    // Some servers claim prompts and then refuse to list them. Their tools still work.
    const lists = await Promise.all([
      tools && client.listTools(),
      prompts && client.listPrompts().catch(() => undefined),
    ])
    return {
      tools: lists[0]?.tools ?? [],
      prompts: lists[1]?.prompts ?? [],
      resources: Boolean(resources),
      instructions: client.getInstructions(),
    }
  }

  async close(): Promise<void> {
    if (this.transport instanceof StreamableHTTPClientTransport)
      await within(
        GOODBYE_MS,
        this.transport.terminateSession().catch(() => undefined),
      )
    await this.transport.close()
  }

  /** The server no longer knows this connection, so it did not act on the request. The standard says 404; many answer 400. */
  isForgotten(error: unknown): boolean {
    return (
      error instanceof SdkHttpError &&
      this.transport.sessionId !== undefined &&
      (error.status === 404 || error.status === 400)
    )
  }

  isUnreachable(error: unknown): boolean {
    return (
      (error instanceof TypeError && error.cause !== undefined) ||
      (error instanceof SdkHttpError && error.status >= 502)
    )
  }

  explain(error: unknown): string {
    if (this.transport instanceof ProgramTransport && this.transport.ending) return this.transport.ending
    if (error instanceof UnauthorizedError || (error instanceof SdkHttpError && [401, 403].includes(error.status))) {
      return 'The server refused access. Put a token in its "headers": Reins cannot sign in with OAuth.'
    }
    return error instanceof TypeError && error.cause
      ? `The server cannot be reached: ${messageOf(error.cause)}`
      : messageOf(error).slice(0, PROBLEM_CHARS)
  }
}

function transportTo(target: Target): Transport {
  if ('program' in target) return new ProgramTransport(target.program)
  const options = { requestInit: { headers: target.headers }, fetch: target.fetch }
  return new (target.sse ? SSEClientTransport : StreamableHTTPClientTransport)(target.url, options)
}

/** The SDK's own would start the program itself, outside the process group that ends when Reins does. */
class ProgramTransport implements Transport {
  onclose?: () => void
  onerror?: (error: Error) => void
  onmessage?: (message: JSONRPCMessage) => void
  /** How the program ended, and its last words. */
  ending: string | undefined
  private readonly program: Program

  constructor(program: Program) {
    this.program = program
  }

  start(): Promise<void> {
    const { stdout, ended } = this.program
    const buffer = new ReadBuffer({ maxBufferSize: MAX_MESSAGE_BYTES })
    stdout.on('data', (chunk: Buffer) => {
      try {
        buffer.append(chunk)
      } catch {
        this.ending = 'The server sent a message of more than 64 MiB.'
        void this.close()
      }
      this.deliver(buffer)
    })
    void ended.then(ending => {
      this.ending ??= ending
      this.onclose?.()
    })
    return Promise.resolve()
  }

  send(message: JSONRPCMessage): Promise<void> {
    this.program.stdin?.write(serializeMessage(message))
    return Promise.resolve()
  }

  async close(): Promise<void> {
    this.program.stdin?.end()
    await this.program.kill()
  }

  /** Servers print logs among their messages. */
  private deliver(buffer: ReadBuffer): void {
    for (;;) {
      try {
        const message = buffer.readMessage()
        if (!message) return
        this.onmessage?.(message)
      } catch (error) {
        this.onerror?.(error as Error)
      }
    }
  }
}
