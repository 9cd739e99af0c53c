/** Plays random runs of what a user does against the real client, and against a plain account of what should happen. */
import * as fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { fails, says } from '../support/model.ts'
import { crash, history, openView } from './support.ts'

class Expected {
  history = []
  waiting = []
  running = false
  undone = false
  requests = 0

  add(text, steering) {
    const message = { text, steering: steering && this.running, paused: false, overtaken: false }
    this.waiting.splice(this.waiting.findLastIndex(({ paused }) => !paused) + 1, 0, message)
    message.older = this.waiting.filter(({ paused }) => paused)
    if (!this.running) this.next()
  }

  remove(text) {
    this.waiting = this.waiting.filter(message => message.text !== text)
  }

  /** The next step of the running turn, or else the next turn. */
  next() {
    const ready = this.waiting.filter(({ paused }) => !paused)
    const steering = ready.filter(({ steering }) => steering)
    const first = this.running && steering.length ? undefined : ready.find(({ steering }) => !steering)
    for (const older of first?.older ?? []) older.overtaken = true
    this.enter([...steering, ...(first ? [first] : [])].map(({ text }) => text))
  }

  enter(texts) {
    texts.forEach(text => this.remove(text))
    this.history.push(...texts)
    this.running = texts.length > 0
    this.undone = false
    if (this.running) this.requests++
  }

  halt() {
    this.undone ||= this.running
    this.running = false
    for (const message of this.waiting) message.paused = true
  }

  goOn() {
    for (const message of this.waiting) message.paused = message.overtaken
    const steering = this.waiting.filter(({ steering, paused }) => steering && !paused)
    this.enter([...steering.map(({ text }) => text), '(continue)'])
  }

  release() {
    for (const message of this.waiting) message.paused = false
    if (!this.running && this.waiting.length) this.next()
  }

  get queue() {
    const inOrder = this.waiting.toSorted((a, b) => Number(b.steering) - Number(a.steering))
    return inOrder.map(({ text, steering, paused }) => ({ text, steering, paused }))
  }
}

const MOVES = [
  'send',
  'send',
  'send',
  'steer',
  'finish',
  'finish',
  'fail',
  'stop',
  'continue',
  'continue',
  'release',
  'run now',
  'remove',
  'restart',
  'crash',
]

test('over random sends, steers, stops, failures and restarts, every message runs once, in the order that the user chose', async () => {
  const ui = await openView()
  const { view } = ui
  let replies = []
  ui.model.play(() => new Promise(resolve => replies.push(resolve)))

  async function play(moves) {
    const expected = new Expected()
    const sent = []
    replies = []
    await view.show(undefined)

    async function make(move, pick = 0) {
      const { conversation } = view
      const chosen = ui.screen.state.queue[pick % ui.screen.state.queue.length]
      if (move === 'send' || move === 'steer') {
        sent.push(`Message ${sent.length}`)
        await ui.send(sent.at(-1), [], move === 'steer')
        expected.add(sent.at(-1), move === 'steer')
      } else if (move === 'finish' && expected.running) {
        replies.at(-1)(says('Done.'))
        expected.next()
      } else if (move === 'fail' && expected.running) {
        replies.at(-1)(fails(401, 'Invalid key'))
        expected.halt()
      } else if (move === 'stop') {
        await conversation.stop()
        expected.halt()
      } else if (move === 'restart') {
        await (await ui.ctx.agents.open(view.sessionId)).dispose()
        await view.show(view.sessionId)
        expected.halt()
      } else if (move === 'crash') {
        await crash(ui)
        expected.halt()
      } else if (move === 'continue' && expected.undone) {
        await conversation.retry()
        expected.goOn()
      } else if (move === 'release') {
        await view.releaseQueue()
        expected.release()
      } else if (move === 'run now' && chosen && !expected.running) {
        await conversation.runQueued(chosen.id)
        expected.remove(chosen.text)
        expected.add(chosen.text, false)
      } else if (move === 'remove' && chosen) {
        await conversation.removeQueued(chosen.id)
        expected.remove(chosen.text)
        sent[sent.indexOf(chosen.text)] = undefined
      }
      await vi.waitFor(
        () => {
          view.page(0, 0)
          const { running, queue } = ui.screen.state
          expect({ running, queue, history: history(ui), requests: replies.length }).toMatchObject({
            running: expected.running,
            queue: expected.queue,
            history: expected.history,
            requests: expected.requests,
          })
        },
        { interval: 2, timeout: 5000 },
      )
    }

    await make('send')
    for (const [move, pick] of moves) await make(move, pick)
    await make('release')
    while (expected.running) await make('finish')
    const ran = history(ui).filter(text => text !== '(continue)')
    expect(ran.toSorted()).toEqual(sent.filter(Boolean).toSorted())
  }

  const moves = fc.array(fc.tuple(fc.constantFrom(...MOVES), fc.nat(5)), { minLength: 10, maxLength: 30, size: 'max' })
  const seed = Number(process.env.REINS_SEED ?? 19)
  await fc.assert(fc.asyncProperty(moves, play), { seed, numRuns: 40, endOnFailure: true })
}, 120_000)
