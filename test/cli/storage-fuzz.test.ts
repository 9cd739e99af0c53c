/** Seeded runs that cut and flip the bytes of a log. */
import { readFileSync, rmSync } from 'node:fs'
import { dirname } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { expandEntry } from '../../src/session/entries.ts'
import { encodeFrame } from '../../src/storage/jsonl/encode.ts'
import { headerLine } from '../../src/storage/service.ts'
import { bootApp, headerOf, parseLines, plant, sampleBatches, sampleFrames, savedTails } from '../storage/support.ts'

const eventsOf = (batches: string[]) => parseLines(batches.join('')).flatMap(expandEntry)
const endsOf = (frames: Buffer[]) => frames.map((_, at) => Buffer.concat(frames.slice(0, at + 1)).length)

test.each(['zstd', 'none'] as const)(
  'cut at any byte, a log keeps every finished write and saves the rest beside itself (%s)',
  async compression => {
    const {
      ctx: { sessionPersistence: persistence },
    } = await bootApp()
    const batches = compression === 'zstd' ? sampleBatches(1) : sampleBatches(1)[0].split(/(?<=\n)/)
    const frames =
      compression === 'zstd'
        ? sampleFrames('s', 1)
        : [headerLine(headerOf('s')), ...batches].map(line => Buffer.from(line))
    const [whole, ends, events] = [Buffer.concat(frames), endsOf(frames), eventsOf(batches)]
    for (let size = 1; size <= whole.length; size++) {
      const bytes = whole.subarray(0, size)
      const path = plant(persistence.root, 's', bytes, compression)
      const finished = ends.filter(end => end <= size)
      if (!finished.length) {
        expect((await persistence.inspectFile(path)).damage?.kind).toBe('corrupt')
        await expect(persistence.load('s')).rejects.toMatchObject({ code: 'SESSION_CORRUPT' })
        continue
      }
      const durable = eventsOf(batches.slice(0, finished.length - 1)).length
      const loaded = (await persistence.load('s')).events
      expect(loaded.slice(0, durable)).toEqual(events.slice(0, durable))
      const { session, damage, tornBytes } = await persistence.inspectFile(path)
      expect([session.length, damage, tornBytes]).toEqual([loaded.length, undefined, undefined])
      const cut = bytes.subarray(finished.at(-1))
      expect(savedTails(path).map(tail => tail.toString('hex'))).toEqual(cut.length ? [cut.toString('hex')] : [])
      rmSync(dirname(path), { recursive: true })
    }
  },
)

test.each(['compressed', 'stored'])(
  '500 flipped bits give no wrong event, and no loss that is not reported and kept (%s frames)',
  async kind => {
    const {
      ctx: { sessionPersistence: persistence },
    } = await bootApp()
    const batches =
      kind === 'stored'
        ? sampleBatches(2)
            .join('')
            .split(/(?<=\n)/)
        : sampleBatches(4)
    const frames =
      kind === 'stored'
        ? await Promise.all([headerLine(headerOf('s')), ...batches].map(encodeFrame))
        : sampleFrames('s', 4)
    const [whole, ends, events] = [Buffer.concat(frames), endsOf(frames), eventsOf(batches)]
    // Half of the flips hit the first bytes of a frame, where its lengths are.
    const inHead = fc
      .tuple(fc.constantFrom(0, ...ends.slice(0, -1)), fc.nat(11))
      .map(([start, offset]) => start + offset)
    const flips = await fc.sample(fc.tuple(fc.oneof(inHead, fc.nat(whole.length - 1)), fc.nat(7)), {
      seed: 3,
      numRuns: 500,
      unbiased: true,
    })
    let reported = 0
    for (const [at, bit] of flips) {
      const bytes = Buffer.from(whole)
      bytes[at] ^= 1 << bit
      const path = plant(persistence.root, 's', bytes)
      const { session, damage, tornBytes } = await persistence.inspectFile(path)
      const read = (await persistence.readFrom('s', 0)).flatMap(expandEntry)
      expect(read).toEqual(events.slice(0, read.length))
      expect(read.length).toBeGreaterThanOrEqual(
        eventsOf(batches.slice(0, Math.max(0, ends.filter(end => end <= at).length - 1))).length,
      )
      if (damage) {
        reported++
        await expect(persistence.load('s')).rejects.toMatchObject({ code: 'SESSION_CORRUPT' })
        expect(readFileSync(path).equals(bytes)).toBe(true)
      } else if (tornBytes) {
        expect(at).toBeGreaterThanOrEqual(ends.at(-2)!)
        await persistence.load('s')
        expect(savedTails(path)).toEqual([bytes.subarray(-tornBytes)])
      } else {
        expect(session.events).toEqual(events)
      }
      rmSync(dirname(path), { recursive: true })
    }
    expect(reported).toBeGreaterThan(400)
  },
)
