/** The conditions on a write, and the errors for those that fail. */
import type { Agent } from '../../agent/service.ts'
import { ToolError } from '../../agent/tools/service.ts'
import type { TextFile, WriteIntent } from './service.ts'

export function intentOf(
  agent: Agent,
  path: string,
  event: 'fs/write-intent' | 'fs/edit-intent' = 'fs/write-intent',
): WriteIntent {
  return agent.events.waterfall(event, agent, path, () => ({ kind: 'any' }))
}

export function checkIntent(path: string, file: TextFile | undefined, intent: WriteIntent): void {
  if (intent.kind === 'create' && file)
    throw new ToolError('FS_NOT_OBSERVED', `${path} already exists. Read it before you replace it.`)
  if (intent.kind === 'replace' && file?.version !== intent.version) throw staleVersion(path)
}

export function staleVersion(path: string): ToolError {
  return new ToolError('FS_STALE_VERSION', `${path} has changed since you read it. Read it again.`)
}

export function notFound(path: string): ToolError {
  return new ToolError('FS_NOT_FOUND', `${path} does not exist.`)
}
