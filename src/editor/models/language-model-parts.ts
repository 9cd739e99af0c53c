/** A history as `vscode.lm` takes it, with the parts that only later versions of VS Code have. It has no system role. */
import * as vscode from 'vscode'
import type { Encoder } from '../../llm/history/conversation.ts'
import { reasoningOf, type Entry } from '../../llm/history/mender.ts'
import { objectRooted } from '../../llm/history/tool-schema.ts'
import type { LlmRequest } from '../../llm/service.ts'
import { isRecord, type JsonObject } from '../../base/json.ts'

/** What the provider wants back with a reply's reasoning. Logged under the key `thinking`. */
export type ThinkingMarks = { id?: string; metadata?: JsonObject }

interface LaterParts {
  LanguageModelDataPart?: new (data: Uint8Array, mimeType: string) => { data: Uint8Array; mimeType: string }
  /** Not yet stable, but VS Code hands it to every extension. Without it, reasoning is not shown and nothing else changes. */
  LanguageModelThinkingPart?: new (
    value: string,
    id?: string,
    metadata?: JsonObject,
  ) => ThinkingMarks & { value: string | string[] }
}
export const { LanguageModelDataPart: DataPart, LanguageModelThinkingPart: ThinkingPart } = vscode as LaterParts

export class EditorMessages implements Encoder {
  private readonly messages: vscode.LanguageModelChatMessage[] = []
  private uncounted: string[] | undefined = []
  private tokens = 0
  private countedHead = false

  add(entry: Entry): void {
    this.messages.push(messageOf(entry))
    this.uncounted?.push(wordsOf(entry))
  }

  argumentsFor({ system, tools }: LlmRequest): {
    messages: vscode.LanguageModelChatMessage[]
    tools?: vscode.LanguageModelChatTool[]
  } {
    const messages = [...this.messages]
    if (system) messages.unshift(vscode.LanguageModelChatMessage.User(system))
    if (!tools) return { messages }
    const offered = tools.map(({ name, description, parameters }) => ({
      name,
      description,
      inputSchema: objectRooted(parameters),
    }))
    return { messages, tools: offered }
  }

  /** The tokens of the request's text. Each piece is counted once. After a count that failed or hangs, there are no more. */
  async count(model: vscode.LanguageModelChat, { system = '', tools = [] }: LlmRequest): Promise<number | undefined> {
    const { uncounted } = this
    if (!uncounted) return undefined
    const { length } = this.messages
    this.uncounted = undefined
    if (!this.countedHead) uncounted.unshift(system, JSON.stringify(tools))
    this.tokens += await model.countTokens(uncounted.join('\n'))
    this.countedHead = true
    if (this.messages.length === length) this.uncounted = []
    return this.tokens
  }
}

function wordsOf(entry: Entry): string {
  if (entry.role === 'tool') return entry.text
  const parts = entry.role === 'user' ? entry.parts : entry.blocks
  const texts = parts.map(part => {
    if (part.type === 'tool-call') return part.name + part.arguments
    return part.type === 'text' ? part.text : ''
  })
  return texts.join('\n')
}

function messageOf(entry: Entry): vscode.LanguageModelChatMessage {
  const { LanguageModelChatMessage: Message, LanguageModelTextPart: Text } = vscode
  if (entry.role === 'tool')
    return Message.User([new vscode.LanguageModelToolResultPart(entry.call.id, [new Text(entry.text)])])
  if (entry.role === 'user') {
    const parts = entry.parts.flatMap((part): object[] => {
      if (part.type === 'text') return [new Text(part.text)]
      return DataPart ? [new DataPart(Buffer.from(part.base64, 'base64'), part.mediaType)] : []
    })
    return Message.User(parts as vscode.LanguageModelTextPart[])
  }
  const marks = isRecord(entry.replayState) ? (entry.replayState.thinking as ThinkingMarks | undefined) : undefined
  const thinking = ThinkingPart && marks ? [new ThinkingPart(reasoningOf(entry), marks.id, marks.metadata)] : []
  const parts = entry.blocks.flatMap((block): object[] => {
    if (block.type === 'tool-call') return [new vscode.LanguageModelToolCallPart(block.id, block.name, block.input)]
    return block.type === 'text' ? [new Text(block.text)] : []
  })
  return Message.Assistant([...thinking, ...parts] as vscode.LanguageModelTextPart[])
}
