/** The text of the document that shows one request. */
import type { Context } from '@deepseek-ai/cordis'
import * as vscode from 'vscode'
import { inspectRequest } from '../../context/inspect/request.ts'
import { totalsOf, type UsageTotals } from '../../context/usage/service.ts'
import type { StepPosition } from '../../session/events.ts'
import type { Session } from '../../session/session.ts'

export { requestsOf } from '../../context/inspect/request.ts'

/** The document opens beside the panel, where a longer line is out of sight. */
const NOTE_LINE = /\S.{0,42}(?: |$)|\S{1,43}/gu

export function labelOf({ turn, step }: StepPosition): string {
  return vscode.l10n.t('Turn {0}, step {1}', turn, step)
}

export async function describeRequest({ llm }: Context, session: Session, at: StepPosition): Promise<string> {
  const { request, usage, changes } = inspectRequest(session, at)
  const tokens = usage ? [describeInput(totalsOf(usage))] : []
  const sent = await llm.rebuild(request)
  let form = vscode.l10n.t('What the adapter of {0} was given:', request.provider)
  if (sent?.path) form = vscode.l10n.t('The body of POST {0}, with indentation added:', sent.path)
  else if (sent) form = vscode.l10n.t('What the model was given:')
  const notes = [labelOf(at), ...describePrefix(changes), ...tokens, form]
    .flatMap(note => note.replace(/\s+/g, ' ').match(NOTE_LINE) ?? [])
    .map(line => `// ${line.trimEnd()}\n`)
  return `${notes.join('')}${JSON.stringify(sent ? JSON.parse(sent.body) : request, undefined, 2)}\n`
}

function describePrefix(changes: readonly string[] | undefined): string[] {
  if (!changes) return [vscode.l10n.t('This is the first request of the session.')]
  if (changes.length) return [vscode.l10n.t('The cached prefix broke here:'), ...changes]
  return [vscode.l10n.t('It extends the request before it, so the cached prefix holds.')]
}

function describeInput({ inputTokens, cacheReadTokens, cacheWriteTokens, cacheUnknown }: UsageTotals): string {
  if (cacheUnknown) return vscode.l10n.t('Input tokens: {0}. The provider said nothing of its cache.', inputTokens)
  return vscode.l10n.t('Input tokens: {0} from the cache, {1} new.', cacheReadTokens, inputTokens + cacheWriteTokens)
}
