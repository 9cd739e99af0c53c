/** Settles what running commands put in guarded files: the user approves it, or it is taken back. */
import { basename, join } from 'node:path/posix'
import pLimit from 'p-limit'
import type { Access } from '../../agent/tools/service.ts'
import { phrase } from '../../base/phrase.ts'
import { some, under } from '../paths.ts'
import type { Change, Guard } from './guard.ts'
import { mayHaveMade, type Activity, type ProcessGroup } from './processes.ts'
import { refusal, type Questions } from './questions.ts'
import type { Entry } from './snapshot.ts'

export interface Supervised {
  readonly questions: Questions
  /** The guarded paths that it has been allowed to write. */
  readonly granted: readonly string[]
  /** Undefined until it has started. */
  readonly group: ProcessGroup | undefined
}

/** A running command may be in the middle of a change, so it gets this long to finish. An editor's git waits longer. */
const GRACE_MS = 200

export class Supervisor {
  readonly guard: Guard
  private readonly store: string
  private readonly warn: (text: string) => void
  /** With what each had written when the guarded files were last looked at. */
  private readonly running = new Map<Supervised, Activity | undefined>()
  private readonly blamed = new Map<string, { command: Supervised; since: number }>()
  /** What the user or an approved tool is writing. */
  private readonly excused: string[] = []
  private readonly inTurn = pLimit(1)

  /** What is taken back is kept below `store`. */
  constructor(guard: Guard, store: string, warn: (text: string) => void) {
    this.guard = guard
    this.store = store
    this.warn = warn
  }

  /** What changed while no command ran is the user's. `afresh` reads again where settings and links lead. */
  async prepare(afresh: boolean): Promise<void> {
    await this.check(false)
    if (afresh) await this.inTurn(() => this.guard.follow())
  }

  add(command: Supervised): void {
    this.running.set(command, { time: Date.now(), bytes: 0, diskBytes: 0 })
  }

  remove(command: Supervised): void {
    this.running.delete(command)
  }

  async excuse<T>(path: string, write: () => Promise<T>): Promise<T> {
    if (!this.running.size) return write()
    this.excused.push(path)
    try {
      return await write()
    } finally {
      await this.check(false)
      this.excused.splice(this.excused.indexOf(path), 1)
    }
  }

  /** With `final`, nothing is left for later. Questions are raised, and not waited for. */
  check(final: boolean): Promise<void> {
    return this.inTurn(async () => {
      const { guard, blamed } = this
      const changes = await this.blame()
      // A command may be in the middle of making or deleting a whole repository.
      const canWait = ({ after, inNewRepository }: Change): boolean => !final && (!after || inNewRepository)
      const isDue = (change: Change): boolean =>
        final || (!canWait(change) && Date.now() - (blamed.get(change.path)?.since ?? 0) >= GRACE_MS)
      const commands = new Set(changes.filter(isDue).flatMap(({ path }) => blamed.get(path)?.command ?? []))
      for (const command of commands) {
        command.group?.signal('SIGSTOP')
        let settling: Promise<void> | undefined
        try {
          const own = (await this.blame()).filter(({ path }) => blamed.get(path)?.command === command)
          const left = await guard.unexplained(own.filter(change => !change.inNewRepository || final))
          if (left.length) settling = this.settle(command, left)
          await guard.follow()
        } finally {
          command.questions.track(Promise.resolve(settling).finally(() => command.group?.signal('SIGCONT')))
        }
      }
    })
  }

  /** Accepts the changes that no running command can have made, or that one was allowed to, and gives the rest. */
  private async blame(): Promise<Change[]> {
    const { guard, running, blamed } = this
    const earlier = new Map(running)
    for (const command of running.keys()) running.set(command, command.group?.activity())
    const changes = await guard.changes()
    const paths = new Set(changes.map(({ path }) => path))
    for (const path of blamed.keys()) if (!paths.has(path)) blamed.delete(path)
    if (!changes.length) return []

    const latestFirst = [...earlier]
      .toReversed()
      .map(([command, start]) => ({ command, start, end: command.group?.activity() }))
    const allowed = [...this.excused, ...latestFirst.flatMap(({ command }) => command.granted)]
    for (const change of changes.filter(({ path }) => !blamed.has(path))) {
      const suspect = latestFirst.find(({ start, end }) => mayHaveMade(change, start, end))
      if (suspect) blamed.set(change.path, { command: suspect.command, since: Date.now() })
    }
    for (const path of blamed.keys()) if (under(allowed, path)) blamed.delete(path)
    const innocent = changes.filter(({ path }) => !blamed.has(path))
    guard.accept(innocent)
    if (innocent.length === changes.length) await guard.follow()
    return changes.filter(({ path }) => blamed.has(path))
  }

  /** They are taken back first, so that nothing runs them while the user is away. */
  private async settle({ questions }: Supervised, changes: readonly Change[]): Promise<void> {
    const folder = join(this.store, 'taken-back', new Date().toISOString().replaceAll(':', '-'))
    this.guard.takeBack(changes, folder)
    const paths = some(changes.map(({ path }) => path))
    const ask = phrase('{0} changed while this command ran, and can later run outside the sandbox.', paths)
    const answer = await questions.ask(phrase('Keep this change?'), [{ ask, rules: [] }], previews(changes))
    let note = `The change to ${paths} was taken back, since it can later run outside the sandbox. ${refusal(answer)}`
    if (changes.some(({ kept }) => kept)) note += " Of git's settings, only those that can start a program were."
    if (answer.outcome === 'allowed-once') {
      const left = await this.inTurn(async () => {
        const moved = this.guard.putBack(changes)
        await this.guard.follow()
        return moved
      })
      if (!left.length) return
      note = `The change to ${some(left)} was approved, but could not be put back.`
    }
    note += ` What was written is kept below ${folder}.`
    if (answer.outcome !== 'rejected') this.warn(note)
    questions.urgent.add(`${note} To ask for it beforehand, put the path in allow_write.`)
  }
}

/** Of files with the same change, such as a tool's stub for each hook, one is shown. Settings come first. */
function previews(changes: readonly Change[]): Access[] {
  const alike = Map.groupBy(changes, ({ before, after }) => `${textOf(before)}\0${textOf(after)}`)
  const shown = [...alike.values()].flatMap(([first, ...rest]) => {
    const others = rest.map(({ path }) => basename(path))
    return first ? { ...first, path: [first.path, ...others].join(', ') } : []
  })
  return shown.sort((a, b) => Number(Boolean(b.kept)) - Number(Boolean(a.kept))).map(preview)
}

function preview({ path, before, after, kept }: Change): Access {
  return { kind: 'write', path, preview: async () => ({ before: textOf(kept ?? before), after: textOf(after) }) }
}

function textOf(entry: Entry | undefined): string {
  if (!entry) return ''
  const text = entry.bytes?.toString() ?? '(too large to show)'
  return entry.stats.isSymbolicLink() ? `(a link to ${text})` : text
}
