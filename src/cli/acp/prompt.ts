/** One ACP prompt, from its content to the reason that the work stopped. */
import { fileURLToPath } from 'node:url'
import type { ContentBlock, StopReason } from '@agentclientprotocol/sdk'
import type { Context } from '@deepseek-ai/cordis'
import type { Conversation } from '../../client/conversation.ts'
import { attachmentBlock } from '../../context/mentions/service.ts'
import { messageOf, ReinsError } from '../../base/errors.ts'
import type { TurnEndReason } from '../../session/events.ts'
import { describeEnd } from '../../view/narration.ts'
import { contentOf, type PromptPart } from '../serving/content.ts'
import type { Reporter } from './reporter.ts'

export async function runPrompt(
  ctx: Context,
  conversation: Conversation,
  prompt: readonly ContentBlock[],
  reporter: Reporter,
  signal: AbortSignal,
): Promise<StopReason> {
  const content = await contentOf(ctx, prompt.flatMap(partsOf))
  const { command, reason, error } = await conversation.run(content, { signal })
  if (signal.aborted) return 'cancelled'
  if (reason) return stopReasonOf(reason, reporter)
  if (command) return 'end_turn'
  throw new ReinsError('TURN_FAILED', messageOf(error ?? 'The turn did not run.'))
}

function partsOf(block: ContentBlock): PromptPart[] {
  if (block.type === 'text') return [{ type: 'text', text: block.text }]
  if (block.type === 'image') return [{ type: 'image', data: block.data }]
  if (block.type === 'resource_link') return [{ type: 'text', text: ` @${pathOf(block.uri)} ` }]
  const { resource } = block.type === 'resource' ? block : {}
  if (resource && 'text' in resource)
    return [{ type: 'text', text: ` @${pathOf(resource.uri)} ` }, attachmentBlock(pathOf(resource.uri), resource.text)]
  if (resource?.mimeType?.startsWith('image/')) return [{ type: 'image', data: resource.blob }]
  throw new ReinsError('USAGE', 'A prompt may hold text, images and text files, but no audio or other binary data.')
}

/** A file as the path that tools take, with any lines that the URI names. */
function pathOf(uri: string): string {
  return uri.startsWith('file:///') ? fileURLToPath(uri) + new URL(uri).hash : uri
}

function stopReasonOf(reason: TurnEndReason, reporter: Reporter): StopReason {
  switch (reason.kind) {
    case 'completed':
      return 'end_turn'
    case 'max-tokens':
      return 'max_tokens'
    case 'error':
      throw new ReinsError(reason.error.code, reason.error.message)
    // Not `refusal`, on which a client takes the prompt and all that followed out of its transcript.
    case 'blocked':
      reporter.say(describeEnd(reason))
      return 'end_turn'
    default:
      if (reason.kind === 'aborted' && reason.reason.kind === 'hook') reporter.say(describeEnd(reason))
      return 'cancelled'
  }
}
