/** The `vscode` provider: the models that other extensions, such as Copilot, offer through `vscode.lm`. A model is named `vendor/id`. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import { DEFAULT_TIMEOUT_SECONDS, runAttempt } from '../../llm/attempt.ts'
import { encodeAsSent } from '../../llm/history/as-sent.ts'
import { Conversations } from '../../llm/history/conversation.ts'
import { effectiveInfo } from '../../llm/model-info.ts'
import type { ChunkRun, LlmAdapter, LlmRequest, LoggedRequest, ModelInfo, SentRequest } from '../../llm/service.ts'
import { FailureError } from '../../base/errors.ts'
import { DataPart, EditorMessages } from './language-model-parts.ts'
import { streamEditorModel } from './language-model-stream.ts'

export class EditorModels implements LlmAdapter {
  readonly providers = [{ id: 'vscode', label: 'VS Code' }]
  private readonly ctx: Context
  private readonly conversations: Conversations
  private readonly found = new Map<string, vscode.LanguageModelChat>()

  constructor(ctx: Context) {
    this.ctx = ctx
    this.conversations = new Conversations(ctx)
    ctx.editor.own(
      ctx,
      vscode.lm.onDidChangeChatModels(() => {
        this.found.clear()
      }),
    )
  }

  async listModels(): Promise<ModelInfo[]> {
    return (await vscode.lm.selectChatModels()).map(infoOf)
  }

  async resolveModelInfo(_provider: string, name: string): Promise<ModelInfo> {
    return infoOf(await this.find(name))
  }

  async *stream(request: LlmRequest): AsyncGenerator<ChunkRun> {
    const model = await this.find(request.model)
    const { timeoutSeconds = DEFAULT_TIMEOUT_SECONDS, models } =
      (await this.ctx.modelSettings.read()).providers?.vscode ?? {}
    const images = Boolean(DataPart) && effectiveInfo(infoOf(model), models?.[request.model]).inputs.includes('image')
    const conversation = this.conversations.of(request, { images, sharedReasoning: false }, () => new EditorMessages())
    yield* runAttempt({
      label: model.name,
      request,
      timeoutSeconds,
      async *send(signal) {
        yield* streamEditorModel(model, request, await conversation.encode(request.messages), signal)
      },
    })
  }

  async rebuild(request: LoggedRequest): Promise<SentRequest> {
    const { messages, tools } = (await encodeAsSent(this.ctx, request, new EditorMessages())).argumentsFor(request)
    const shown = (part: object): object =>
      DataPart && part instanceof DataPart
        ? { mimeType: part.mimeType, data: Buffer.from(part.data).toString('base64') }
        : { ...part }
    return {
      body: JSON.stringify({
        tools,
        messages: messages.map(({ role, content }) => ({ role, content: content.map(shown) })),
      }),
    }
  }

  private async find(name: string): Promise<vscode.LanguageModelChat> {
    const [, vendor = '', id = ''] = /^([^/]+)\/(.+)$/.exec(name) ?? []
    const model = this.found.get(name) ?? (await vscode.lm.selectChatModels(id ? { vendor, id } : { id: name }))[0]
    if (!model) {
      const message = vscode.l10n.t(
        'VS Code does not offer the model {0} now. Sign in to the extension that provides it, or run "Reins: Select model".',
        name,
      )
      throw new FailureError({ code: 'MODEL_NOT_FOUND', message })
    }
    this.found.set(name, model)
    return model
  }
}

/** `capabilities` is not yet stable. Without it images are tried, and left out once the model refuses them. */
function infoOf({
  vendor,
  id,
  name,
  maxInputTokens,
  capabilities,
}: vscode.LanguageModelChat & { capabilities?: { supportsImageToText?: boolean } }): ModelInfo {
  const sees = DataPart && capabilities?.supportsImageToText !== false
  return {
    id: `${vendor}/${id}`,
    label: name,
    ...(maxInputTokens > 0 && { contextWindow: maxInputTokens }),
    ...(vendor === 'copilot' && { billsEachRequest: true }),
    efforts: [],
    inputs: sees ? ['text', 'image'] : ['text'],
  }
}
