/** The message that brings the model's view of the instruction files up to date. */
import { dirname } from 'node:path'
import { sessionFold, surfaceFold } from '../../session/fold.ts'
import { userMessage, type InstructionChange, type UserMessage } from '../../session/messages.ts'
import type { InstructionFile } from './find.ts'

/** The digest of each file that the model can still see, by path. */
export const toldIn = surfaceFold(
  () => new Map<string, string | undefined>(),
  (told, event) => {
    if (event.type !== 'user/message' || event.data.source.kind !== 'agent-instructions') return told
    for (const { action, path, digest } of event.data.source.changes) {
      if (action === 'remove') told.delete(path)
      else told.set(path, digest)
    }
    return told
  },
)

/** The folders whose files it has ever been given, which a compaction may since have taken from it. */
export const foldersEverTold = sessionFold(
  () => new Set<string>(),
  (folders, event) => {
    if (event.type !== 'user/message' || event.data.source.kind !== 'agent-instructions') return folders
    for (const { path } of event.data.source.changes) folders.add(dirname(path))
    return folders
  },
)

const PREAMBLE =
  "Instructions from the user's files. Each applies to its folder and below; a deeper one wins, and the user's own messages win over all."

/** `files` go from general to specific. When they do not fit `maxBytes`, the general ones are cut first. */
export function instructionsMessage(
  told: ReadonlyMap<string, string | undefined>,
  files: readonly InstructionFile[],
  gone: readonly string[],
  maxBytes: number,
): UserMessage | undefined {
  const fresh = files.filter(({ path, digest }) => told.get(path) !== digest)
  if (!fresh.length && !gone.length) return undefined
  let room = maxBytes
  const sections = fresh
    .toReversed()
    .map(({ path, text }) => {
      const bytes = Buffer.from(text)
      const shown =
        bytes.length <= room
          ? text
          : `${new TextDecoder().decode(bytes.subarray(0, room), { stream: true })}\n[Cut short. Read the file for the rest.]`
      room = Math.max(0, room - bytes.length)
      return `<instructions path=${JSON.stringify(path)}${told.has(path) ? ' replaces="the earlier version"' : ''}>\n${shown}\n</instructions>`
    })
    .reverse()
  const changes: InstructionChange[] = [
    ...fresh.map(({ path, digest }) => ({
      action: told.has(path) ? ('replace' as const) : ('set' as const),
      scope: dirname(path),
      path,
      digest,
    })),
    ...gone.map(path => ({ action: 'remove' as const, scope: dirname(path), path })),
  ]
  const text = [
    ...(fresh.length ? [PREAMBLE] : []),
    ...sections,
    ...gone.map(path => `The instructions in ${path} no longer apply.`),
  ].join('\n\n')
  return userMessage(text, {
    kind: 'agent-instructions',
    form: 'instructions',
    changes,
    ...(!told.size && { baseline: true }),
  })
}
