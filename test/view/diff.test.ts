import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { fileDiffs } from '../../src/view/diff.ts'

const lines = fc.array(fc.constantFrom(...'abcdef'), { maxLength: 30 })
const textOf = (list: string[], ending = '\n') => list.map(line => line + ending).join('')

test('each line is shown once under its own number, with a gap only where some are left out', async () => {
  await fc.assert(
    fc.property(lines, lines, fc.constantFrom('\n', '\r\n'), (before, after, ending) => {
      const change = { path: 'a', oldText: textOf(before, ending), newText: textOf(after, ending), newStart: 10 }
      const [diff] = fileDiffs({ diffs: [change] })
      expect(diff.added - diff.removed).toBe(after.length - before.length)
      let next
      for (const { sign, text, line } of diff.lines) {
        if (sign === 'gap') expect(line).toBeGreaterThan(next)
        else expect(line).toBe(next ?? line)
        const isInNewFile = sign === '+' || sign === ' '
        if (isInNewFile) expect(text).toBe(after[line - 10])
        next = isInNewFile ? line + 1 : line
      }
    }),
    { seed: 1 },
  )
})

test('a change has two lines of context on each side', () => {
  const [diff] = fileDiffs({
    diffs: [{ path: 'a', oldText: textOf([...'abcdefgh']), newText: textOf([...'AbcdefgH']) }],
  })
  expect(diff.lines.map(({ sign, text }) => sign + text).join()).toBe('-a,+A, b, c,gap, f, g,-h,+H')
})
