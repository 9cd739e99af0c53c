/** Tells the model what the user has undone or rewound. It is derived from the log, so no stop or restart can lose it. */
import { translatable } from '../base/phrase.ts'
import type { SessionEvent } from '../session/events.ts'
import { seal } from '../base/json.ts'
import { noticeMessage, type UserMessage } from '../session/messages.ts'
import type { Session } from '../session/session.ts'
import type {} from './events.ts'

/** A notice's id ends in the seq of the last event that it tells of. */
const ID_PREFIX = 'review-notice-'
const FILES_SHOWN = 20

const REVERSALS = ['reins/review-decision', 'reins/review-redo', 'reins/files-rewound'] as const
type Reversal = SessionEvent<(typeof REVERSALS)[number]>

/** For each session, a seq up to which there is nothing to tell. */
const told = new WeakMap<Session, number>()

export function noticeFor(session: Session): UserMessage | undefined {
  const latest = Math.max(...REVERSALS.map(type => session.last(type)?.seq ?? -1))
  if (latest <= (told.get(session) ?? -1)) return undefined
  const last = session.ofType('user/message').findLast(({ data }) => data.id.startsWith(ID_PREFIX))
  const since = last ? Number(last.data.id.slice(ID_PREFIX.length)) : -1
  const reversals = REVERSALS.flatMap((type): readonly Reversal[] => session.ofType(type))
    .filter(({ seq, data }) => seq > since && !('verdict' in data && data.verdict === 'keep'))
    .sort((a, b) => a.seq - b.seq)
  if (!reversals.length) {
    told.set(session, latest)
    return undefined
  }
  const text = `${reversals.map(describe).join('\n\n')}\n\nRead these files again before you edit them, and do not redo what the user took back unless they ask.`
  const summary = reversals.some(({ type }) => type === 'reins/files-rewound')
    ? translatable('Told the agent that you rewound files')
    : translatable('Told the agent what you undid')
  return seal({ ...noticeMessage('review', summary, text), id: `${ID_PREFIX}${latest}` })
}

function describe(event: Reversal): string {
  if (event.type === 'reins/files-rewound') {
    const what =
      event.data.undoes === undefined
        ? 'rewound these files to how they were at an earlier prompt'
        : 'took back a rewind, so these files again hold what they did before it'
    return `The user ${what}:\n${listed(event.data.changes.map(({ path, after }) => (after ? path : `${path} (deleted)`)))}`
  }
  if (event.type === 'reins/review-redo')
    return `The user then brought back your changes to:\n${listed(event.data.paths)}`
  const { files, reason } = event.data
  const undone = listed(files.map(({ path, excerpt }) => (excerpt ? `${path}\n${excerpt}` : path)))
  return `The user undid these changes of yours:\n${undone}${reason ? `\nTheir reason: ${reason}` : ''}`
}

function listed(items: readonly string[]): string {
  const more = items.length > FILES_SHOWN ? `\nand ${items.length - FILES_SHOWN} more files` : ''
  return items.slice(0, FILES_SHOWN).join('\n') + more
}
