import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { MarkedOutput } from '../../src/integrations/ssh/marked-output.ts'

const MARK = '\x01mark'
const bytes = fc.array(fc.constantFrom('\x01', '\x01ma', ';', '\0', 'ÿ', '7', 'x')).map(parts => parts.join(''))

test('however it is cut, the marks come out and every byte after the first mark stays', () =>
  fc.assert(
    fc.property(bytes, bytes, bytes, fc.integer({ min: 1, max: 9 }), async (greeting, during, after, size) => {
      const whole = Buffer.from(`${greeting}${MARK}4242;${during}${MARK}3;${after}`, 'latin1')
      const chunks = Array.from({ length: Math.ceil(whole.length / size) }, (_, at) =>
        whole.subarray(at * size, (at + 1) * size),
      )
      const output = Readable.from(chunks).pipe(new MarkedOutput(MARK))
      expect((await buffer(output)).toString('latin1')).toBe(during + after)
      expect([await output.pid, await output.status]).toEqual([4242, 3])
    }),
  ))
