/** What a fork of a session starts with. */
import { ReinsError } from '../base/errors.ts'
import { defined, isUint } from '../base/json.ts'
import type { CreateSessionOptions } from './service.ts'
import type { Session } from './session.ts'

/** The header facts and seed for a copy of `source` up to and including `boundary`. The source need not be live. */
export function forkOptions(source: Session, boundary?: number): Required<CreateSessionOptions> {
  if (boundary !== undefined && (!isUint(boundary) || boundary >= source.length)) {
    throw new ReinsError(
      'INVALID_BOUNDARY',
      `Session ${source.id} has no event ${boundary} to fork at; it has ${source.length} events.`,
    )
  }
  const seedLength = boundary === undefined ? source.length : boundary + 1
  const lastSeq = (type: 'turn/start' | 'turn/end'): number =>
    source.ofType(type).findLast(event => event.seq < seedLength)?.seq ?? -1
  if (lastSeq('turn/start') > lastSeq('turn/end'))
    throw new ReinsError('OPEN_TURN', 'A fork cannot end inside a turn. Fork at the end of a turn.')
  const { cwd, agentPreset } = source.header
  return {
    meta: defined({ cwd, agentPreset, parentSession: source.id, seedLength }),
    seed: source.entriesFrom(0, seedLength),
  }
}
