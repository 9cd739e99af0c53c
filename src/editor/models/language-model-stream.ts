/** One request through `vscode.lm`. */
import * as vscode from 'vscode'
import { BlockWriter } from '../../llm/block-writer.ts'
import { chatUsage } from '../../llm/chat/reply-reader.ts'
import { providerFailure } from '../../llm/http/failure.ts'
import { inRuns } from '../../llm/runs.ts'
import type { ChunkRun, LlmRequest } from '../../llm/service.ts'
import { codeOf, FailureError, messageOf } from '../../base/errors.ts'
import { defined, isRecord, isUint, parseJson, type Json } from '../../base/json.ts'
import type { Usage } from '../../session/messages.ts'
import { untilAborted, within } from '../../base/waiting.ts'
import { DataPart, ThinkingPart, type EditorMessages, type ThinkingMarks } from './language-model-parts.ts'

/** The type of the data part in which Copilot and others report usage, in the form of Chat Completions. */
const USAGE = 'usage'
const COUNTING_MS = 2000

export async function* streamEditorModel(
  model: vscode.LanguageModelChat,
  request: LlmRequest,
  history: EditorMessages,
  signal: AbortSignal,
): AsyncGenerator<ChunkRun> {
  const cancellation = new vscode.CancellationTokenSource()
  signal.addEventListener('abort', () => {
    cancellation.cancel()
  })
  const reply = new PartReader()
  try {
    const { messages, ...offered } = history.argumentsFor(request)
    const options = {
      justification: vscode.l10n.t('Reins sends your task and the code it reads to this model.'),
      ...offered,
    }
    const { stream } = await untilAborted(model.sendRequest(messages, options, cancellation.token), signal)
    const runs = inRuns(stream, reply.writer, part => {
      reply.read(part)
    })
    // Some versions of VS Code do not pass a cancellation on once the reply has begun.
    while (true) {
      signal.throwIfAborted()
      const next = await untilAborted(runs.next(), signal)
      if (next.done) break
      yield next.value
    }
  } catch (error) {
    throw failureOf(model, error)
  } finally {
    if (!signal.aborted) cancellation.dispose()
  }
  const usage = reply.usage ?? (await countUsage(model, history.count(model, request), reply.words))
  reply.writer.finish({ kind: 'stop' }, usage, reply.replayState)
  yield reply.writer.take()
}

class PartReader {
  readonly writer = new BlockWriter()
  usage: Usage | undefined
  /** All that the model wrote. */
  words = ''
  private thinking: ThinkingMarks | undefined
  private calls = 0

  /** Copied through JSON, because a provider can put anything in its metadata. */
  get replayState(): Json | undefined {
    return this.thinking && (JSON.parse(JSON.stringify({ thinking: this.thinking })) as Json)
  }

  read(part: unknown): void {
    if (part instanceof vscode.LanguageModelTextPart) {
      this.write('text', part.value)
    } else if (part instanceof vscode.LanguageModelToolCallPart) {
      const input = JSON.stringify(part.input ?? {})
      this.words += part.name + input
      this.writer.toolCall(this.calls++, part.callId, part.name, input)
    } else if (ThinkingPart && part instanceof ThinkingPart && !part.metadata?.vscode_reasoning_done) {
      this.write('reasoning', [part.value].flat().join(''))
      this.thinking = { ...this.thinking, ...defined({ id: part.id || undefined, metadata: part.metadata }) }
    } else if (DataPart && part instanceof DataPart && part.mimeType === USAGE) {
      const reported = parseJson(Buffer.from(part.data).toString())
      if (isRecord(reported) && reported.prompt_tokens) this.usage = chatUsage(reported)
    }
  }

  private write(type: 'text' | 'reasoning', text: string): void {
    this.words += text
    this.writer.text(type, text)
  }
}

/** For a provider that reports no usage. The reply does not depend on it, so a count that fails or is slow is left out. */
async function countUsage(
  model: vscode.LanguageModelChat,
  input: Promise<number | undefined>,
  words: string,
): Promise<Usage | undefined> {
  const counted = input.then(async inputTokens => {
    if (!inputTokens || !isUint(inputTokens)) return undefined
    const outputTokens = await model.countTokens(words)
    return isUint(outputTokens) ? { inputTokens, outputTokens } : undefined
  })
  return within(COUNTING_MS, counted).catch(() => undefined)
}

/** VS Code may wrap a provider's error in one of its own. */
function isNamed(error: unknown, name: string): boolean {
  if (!(error instanceof Error)) return false
  return error.name === name || codeOf(error) === name || isNamed(error.cause, name)
}

function failureOf({ name }: vscode.LanguageModelChat, error: unknown): FailureError {
  const code = error instanceof vscode.LanguageModelError ? error.code : undefined
  if (code === 'NoPermissions') {
    return new FailureError({
      code: 'NO_PERMISSION',
      message: vscode.l10n.t(
        'Reins may not use {0}. Allow it under "Manage Language Model Access" in the Accounts menu.',
        name,
      ),
    })
  }
  // Copilot throws a plain error with this name. Trying again cannot help until the quota is renewed.
  if (code === 'Blocked' || isNamed(error, 'ChatQuotaExceeded'))
    return new FailureError({
      code: 'QUOTA',
      message: vscode.l10n.t('{0} is blocked: {1} Check your quota, or choose another model.', name, messageOf(error)),
    })
  return providerFailure(
    { label: name, keyAdvice: vscode.l10n.t('Sign in again to the extension that provides it.') },
    { body: messageOf(error) },
  )
}
