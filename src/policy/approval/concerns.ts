/** Carries what the access policy found to the approval that follows. */
import type { Access } from '../../agent/tools/service.ts'
import type { Phrase } from '../../base/phrase.ts'
import type { StoredRule } from '../rules/service.ts'

export interface Concern {
  /** What is being asked for, as a sentence. */
  readonly ask: Phrase
  /** The rules that would allow its kind for the session. Empty if no rule can. */
  readonly rules: readonly Omit<StoredRule, 'id'>[]
}

/** By the very list that was judged. */
export const raisedBy = new WeakMap<readonly Access[], readonly Concern[]>()
