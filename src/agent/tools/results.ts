/** Makes the result that the model reads from a tool's value or failure. */
import { describeIssues, messageOf, ReinsError, wordingOf } from '../../base/errors.ts'
import { defined } from '../../base/json.ts'
import { withPhrase, type Wording } from '../../base/phrase.ts'
import { toBlocks } from '../../session/messages.ts'
import { ToolError, type ToolDefinition, type ToolResult } from './service.ts'

/** A refused call. `shown` says why to the user, where the model's wording would not do. */
export class Denial extends ToolError {
  override readonly wording: Wording

  constructor(reason: string, shown: Wording = reason) {
    super('TOOL_DENIED', reason)
    this.wording = shown
  }
}

export async function successResult(tool: ToolDefinition, args: unknown, value: unknown): Promise<ToolResult> {
  const { output } = tool
  const issues = (await output?.schema?.['~standard'].validate(value))?.issues
  if (issues)
    throw new ToolError(
      'INVALID_TOOL_OUTPUT',
      `${tool.name} returned a value that does not fit its output schema: ${describeIssues(issues)}.`,
    )
  const content = output?.render(value, args) ?? (typeof value === 'string' ? value : JSON.stringify(value ?? null))
  return defined({ content: toBlocks(content), isError: false, value, meta: output?.presentationMeta?.(value, args) })
}

export function errorResult(error: unknown): ToolResult {
  const { name, code } = error instanceof ReinsError ? error : { name: 'ToolError', code: 'TOOL_FAILED' }
  const { shown } = withPhrase(wordingOf(error))
  return {
    content: toBlocks(`Error: ${messageOf(error)}`),
    isError: true,
    error: { name, code },
    ...(shown && { meta: { shown } }),
  }
}

export function abortedResult(started: boolean): ToolResult {
  const error = started
    ? new ToolError('ABORTED', 'The call was stopped while it ran, and may have had part of its effect.')
    : new ToolError('ABORTED_BEFORE_DISPATCH', 'The turn was stopped before this call ran.')
  return errorResult(Object.assign(error, { name: 'AbortError' }))
}
