/** One tool of `vscode.lm`, as a tool of ours. */
import type { Context } from '@deepseek-ai/cordis'
import type { ContentBlock } from '@modelcontextprotocol/client'
import * as vscode from 'vscode'
import type { ToolDefinition } from '../../agent/tools/service.ts'
import { blocksOf, toolName, toolParameters } from '../../integrations/mcp/foreign.ts'
import { isRecord } from '../../base/json.ts'
import { phrase } from '../../base/phrase.ts'
import type { Block } from '../../session/messages.ts'
import { untilAborted } from '../../base/waiting.ts'

export function extensionTool(
  ctx: Context,
  tool: vscode.LanguageModelToolInformation,
): ToolDefinition<object, readonly Block[]> {
  const name = toolName('vscode', tool.name)
  return {
    name,
    description: tool.description,
    parameters: toolParameters(tool.inputSchema),
    rare: true,
    access: () => [{ kind: 'external', name }],
    presentCall: input => ({ title: tool.name, detail: JSON.stringify(input) }),
    presentApproval: () => ({ label: phrase('{0} from another extension', tool.name) }),
    output: { render: blocks => blocks },
    execute: async (input, { signal }) => {
      const cancellation = new vscode.CancellationTokenSource()
      try {
        // A tool that ignores its token must not keep the turn from stopping.
        const result = await untilAborted(
          vscode.lm.invokeTool(tool.name, { input, toolInvocationToken: undefined }, cancellation.token),
          signal,
        )
        return await blocksOf(ctx, result.content.map(contentOf))
      } finally {
        if (signal.aborted) cancellation.cancel()
        cancellation.dispose()
      }
    },
  }
}

function contentOf(part: unknown): ContentBlock {
  const { value, data, mimeType } = isRecord(part) ? part : {}
  if (data instanceof Uint8Array)
    return { type: 'image', data: Buffer.from(data).toString('base64'), mimeType: String(mimeType) }
  return { type: 'text', text: typeof value === 'string' ? value : textIn(value) || JSON.stringify(value ?? part) }
}

/** The text of a tree that `@vscode/prompt-tsx` has rendered. */
function textIn(node: unknown): string {
  if (!isRecord(node)) return ''
  if (typeof node.text === 'string') return `${node.lineBreakBefore ? '\n' : ''}${node.text}`
  return [node.node, node.children].flat().map(textIn).join('')
}
