/**
 * Random sequences of all that a user and an agent do to files, checked against a model after each step.
 *
 * Every line is unique, and its first letter says who wrote it: `u` the user, `a` the agent. So the model needs no diff:
 * it only remembers which lines were kept, and which the user gave up. REINS_SEED and REINS_RUNS try other sequences.
 */
import { readdirSync } from 'node:fs'
import { basename } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import type { PendingFile, ReviewTarget } from '../../src/review/service.ts'
import { openWindow, type Window } from './editor.ts'
import { bash, write } from './replies.ts'

const RUNS = Number(process.env.REINS_RUNS ?? 12)

const linesOf = (text: string | undefined) => text?.split('\n').filter(Boolean) ?? []
const textOf = (lines: string[]) => lines.map(line => `${line}\n`).join('')
const isAgents = (line: string) => line.startsWith('a')
const at = <T>(items: readonly T[], pick: number) => items[pick % items.length]

class World {
  app: Window
  second: Window | undefined
  readonly story: string[] = []
  /** The lines that the user wrote and has not given up. */
  readonly mine = new Set<string>()
  /** Lines of the agent that were kept. */
  readonly kept = new Set<string>()
  /** Lines of the user whose removal was kept. */
  readonly released = new Set<string>()
  /** By buffer, what was typed since it was last saved. */
  readonly typed = new Map<string, string[]>()
  /** Each turn's prompt, and the number of the first line that was written after it. */
  readonly turns: { prompt: number; from: number }[] = []
  private count = 0

  async start() {
    const file = () => textOf(Array.from({ length: 6 }, () => this.userLine()))
    this.app = await openWindow({ files: { f1: file(), f2: file() } })
  }

  fresh = (prefix: string) => `${prefix}${++this.count + 100}`
  userLine() {
    const line = this.fresh('u')
    this.mine.add(line)
    return line
  }

  onDisk = () => readdirSync(this.app.workspace).sort()
  buffers = () => [...this.app.unsaved.keys()].map(path => basename(path))
  names = () => [...new Set([...this.onDisk(), ...this.buffers()])]
  shownLines = () => new Set(this.names().flatMap(name => linesOf(this.app.shown(name))))
  diskLines = () => new Set(this.onDisk().flatMap(name => linesOf(this.app.onDisk(name))))
  allLines = () => new Set([...this.shownLines(), ...this.diskLines()])
  picture = () => this.names().map(name => [name, this.app.onDisk(name), this.app.inBuffer(name)])
  note = (text: string) => this.story.push(text)

  /** Inserts, replaces or deletes a line. */
  edited(text: string, pick: number, kind: number) {
    const lines = linesOf(text)
    const removes = lines.length > 1 && kind % 3 > 0
    const added = removes && kind % 3 === 2 ? [] : [this.fresh('a')]
    return textOf(lines.toSpliced(pick % (lines.length + (removes ? 0 : 1)), removes ? 1 : 0, ...added))
  }

  async turn(reply: () => ReturnType<typeof bash>) {
    const from = this.count + 101
    this.turns.push({ from, prompt: await this.app.turn('Work.', [reply()]) })
  }

  /** A hunk, a file or everything. */
  target(window: Window, pick: number, kind: number): ReviewTarget {
    const file = at(window.review.pending(), pick)
    if (!file || kind % 4 === 0) return {}
    const hunk = kind % 4 > 1 ? at(file.hunks, pick >> 2) : undefined
    return hunk ? { path: file.path, hunkId: hunk.id } : { path: file.path }
  }

  async keep(window: Window, target: ReviewTarget) {
    this.note(`keep ${JSON.stringify(window.review.pending(target).map(describe))}`)
    const [pending, before] = [this.pendingLines(), this.picture()]
    await window.review.keep(target)
    await this.settle()
    const left = this.pendingLines()
    for (const line of pending.written) if (!left.written.has(line)) this.kept.add(line)
    for (const line of pending.removed) if (!left.removed.has(line)) this.released.add(line)
    expect(window.review.pending(target), 'what was kept is not pending').toEqual([])
    expect(this.picture(), 'Keep changes no file').toEqual(before)
  }

  async undo(window: Window, target: ReviewTarget) {
    const files = window.review.pending(target)
    this.note(`undo ${JSON.stringify(files.map(describe))}`)
    const shown = this.shownLines()
    const outcome = await window.review.undo(target)
    await this.settle()
    expect(outcome.paths, 'the files that it says it undid').toEqual(expect.arrayContaining(files.map(f => f.path)))
    expect(window.review.pending(target), 'what was undone is not pending').toEqual([])
    const left = this.allLines()
    for (const { path, hunks, movedFrom } of files.filter(file => !file.movedFrom)) {
      const name = basename(path)
      const there = [...linesOf(window.onDisk(name)), ...linesOf(window.inBuffer(name))]
      const written = hunks.flatMap(hunk => linesOf(hunk.written.join('')))
      const stayed = written.filter(line => isAgents(line) && there.includes(line))
      expect(stayed, `"Undone" is true of ${name} ${movedFrom ?? ''}`).toEqual([])
    }
    const lost = [...this.kept].filter(line => shown.has(line) && !left.has(line))
    expect(lost, 'Undo leaves what was kept').toEqual([])
    return outcome
  }

  /** The file watcher's work. */
  async settle() {
    for (const { review } of [this.app, this.second ?? []].flat()) {
      await review.refresh('')
      for (const path of review.tracked()) await review.refresh(path)
    }
  }

  /** The lines that review marks as written and as removed, in either version. */
  pendingLines() {
    const { review, onDisk, shown } = this.app
    const [written, removed] = [new Set<string>(), new Set<string>()]
    for (const { path, hunks, status } of review.pending()) {
      const name = basename(path)
      for (const hunk of [...hunks, ...review.hunksIn(path, () => onDisk(name) ?? shown(name) ?? '')]) {
        for (const line of linesOf(hunk.written.join(''))) written.add(line)
        for (const line of linesOf(hunk.removed.join(''))) removed.add(line)
      }
      if (status === 'deleted') for (const line of linesOf(review.baseline(path))) removed.add(line)
    }
    return { written, removed }
  }

  check() {
    const { written, removed } = this.pendingLines()
    const there = this.allLines()
    const lost = [...this.mine].filter(line => !there.has(line) && !removed.has(line) && !this.released.has(line))
    expect(lost, 'nothing that the user wrote is lost').toEqual([])
    const unmarked = [...there].filter(line => isAgents(line) && !written.has(line) && !this.kept.has(line))
    expect(unmarked, "each of the agent's lines is pending or kept").toEqual([])
    for (const [name, ...texts] of this.picture())
      for (const lines of texts.map(linesOf))
        expect(lines, `no line of ${name} is doubled`).toEqual([...new Set(lines)])
  }
}

const describe = ({ path, status, hunks, diskOnly }: PendingFile) =>
  `${basename(path)} ${status}${diskOnly ? ' on disk' : ''} ${hunks.map(hunk => `-${linesOf(hunk.removed.join(''))}+${linesOf(hunk.added.join(''))}`).join(' ')}`

type Step = (world: World, pick: number, kind: number) => Promise<void>

const STEPS: Record<string, [weight: number, Step]> = {
  edit: [
    5,
    async (world, pick, kind) => {
      const name = at(world.names(), pick)
      if (name) await world.turn(() => write(name, world.edited(world.app.shown(name), pick >> 2, kind)))
    },
  ],
  create: [1, world => world.turn(() => write(world.fresh('f'), textOf([world.fresh('a'), world.fresh('a')])))],
  command: [
    3,
    async (world, pick, kind) => {
      const name = at(world.onDisk(), pick)
      if (name)
        await world.turn(() => bash(`printf '${world.edited(world.app.onDisk(name), pick >> 2, kind)}' > ${name}`))
    },
  ],
  move: [
    1,
    async (world, pick, kind) => {
      const name = at(world.onDisk(), pick)
      if (name) await world.turn(() => bash(kind % 3 ? `mv ${name} ${world.fresh('f')}` : `rm ${name}`))
    },
  ],
  type: [
    5,
    async (world, pick, kind) => {
      const name = at(world.names(), pick)
      if (!name) return
      const line = world.userLine()
      const lines = linesOf(world.app.shown(name))
      world.typed.set(name, [...(world.typed.get(name) ?? []), line])
      const place = (pick >> 2) % (lines.length + 1)
      const replaced = kind % 2 && isAgents(lines[place] ?? '') ? 1 : 0
      await world.app.type(name, () => textOf(lines.toSpliced(place, replaced, line)))
    },
  ],
  save: [
    2,
    async (world, pick) => {
      const name = at(world.buffers(), pick)
      if (!name) return
      world.typed.delete(name)
      await world.app.saveBuffer(name)
    },
  ],
  revert: [
    1,
    async (world, pick) => {
      const name = at(world.buffers(), pick)
      if (!name) return
      for (const line of world.typed.get(name) ?? []) world.mine.delete(line)
      world.typed.delete(name)
      await world.app.revert(name)
    },
  ],
  rename: [
    1,
    async (world, pick) => {
      const [name, newName] = [at(world.onDisk(), pick), world.fresh('f')]
      if (!name) return
      world.typed.set(newName, world.typed.get(name))
      await world.app.rename(name, newName)
    },
  ],
  keep: [2, (world, pick, kind) => world.keep(world.app, world.target(world.app, pick, kind))],
  undo: [
    3,
    async (world, pick, kind) => {
      const before = world.picture()
      const { id, paths } = await world.undo(world.app, world.target(world.app, pick, kind))
      if (!paths.length || kind < 8) return
      await world.app.review.redo(id)
      expect(world.picture(), '"Bring back" is true').toEqual(before)
    },
  ],
  rewind: [
    2,
    async (world, pick, kind) => {
      const turn = at(world.turns, pick)
      if (!turn) return
      const { rewind, session } = world.app
      const before = world.picture()
      const { files } = await rewind.preview(session.id, turn.prompt)
      const seq = await rewind.restoreFiles(session.id, turn.prompt, 'keep')
      world.note(`to before line ${turn.from}: ${JSON.stringify(world.picture())}`)
      const stayed = [...world.allLines()].filter(line => isAgents(line) && Number(line.slice(1)) >= turn.from)
      expect(stayed, '"The files are rewound" is true').toEqual([])
      const changed = world.picture().filter(file => !before.some(old => String(old) === String(file)))
      const named = files.map(({ path }) => basename(path))
      expect(named, 'the preview names each file').toEqual(expect.arrayContaining(changed.map(([name]) => name)))
      if (seq === undefined || kind < 7) return
      await world.settle()
      world.check()
      await rewind.undo(session.id, seq)
      expect(world.picture(), '"Undo rewind" is true').toEqual(before)
    },
  ],
  reload: [
    1,
    async world => {
      const { scratch, session, unsaved } = world.app
      await world.app.dispose()
      world.app = await openWindow({ scratch, unsaved, resume: world.turns.length ? session.id : undefined })
    },
  ],
  // It sees only the disk, so it decides only files that have no unsaved text in the first window.
  secondWindow: [
    2,
    async (world, pick, kind) => {
      world.second ??= await openWindow({ scratch: world.app.scratch })
      await world.settle()
      const target = world.target(world.second, pick, kind)
      if (world.app.unsaved.has(target.path) || (!target.path && world.app.unsaved.size)) return
      await world[kind < 6 ? 'keep' : 'undo'](world.second, target)
    },
  ],
}

const step = fc.tuple(
  fc.oneof(...Object.entries(STEPS).map(([name, [weight]]) => ({ weight, arbitrary: fc.constant(name) }))),
  fc.noBias(fc.nat(255)),
  fc.noBias(fc.nat(11)),
)

test(
  "the user's work is never lost, each change is pending, kept or undone, and each message is true",
  async () => {
    await fc.assert(
      fc.property(fc.array(step, { minLength: 20, maxLength: 30 }), async steps => {
        const world = new World()
        await world.start()
        try {
          for (const [name, pick, kind] of steps) {
            world.note(`${name}:`)
            await STEPS[name][1](world, pick, kind)
            await world.settle()
            world.note(`  ${JSON.stringify(world.picture())}\n  ${world.app.review.pending().map(describe).join('; ')}`)
            world.check()
          }
          await world.undo(world.app, {})
          world.check()
        } catch (error) {
          const story = [...world.story, JSON.stringify(world.picture())].join('\n').replaceAll('\\n', ' ')
          throw new Error(`${story}\n${error.message} ${JSON.stringify(error.actual)}`, { cause: error })
        } finally {
          await Promise.all([world.app.dispose(), world.second?.dispose()])
        }
      }),
      { numRuns: RUNS, endOnFailure: true },
    )
  },
  RUNS * 30_000,
)
