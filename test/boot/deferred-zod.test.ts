import fc from 'fast-check'
import { expect, test } from 'vitest'
import * as real from 'zod/mini'
import { deferZod } from '../../src/boot/deferred-zod.ts'

function deferred() {
  const state = { loaded: false, z: deferZod(() => Object.assign(state, { loaded: true }).real), real }
  return state
}

const { schema } = fc.letrec(tie => ({
  schema: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(
      z => z.string(),
      z => z.unknown(),
      z => z.int().check(z.minimum(1)),
      z => z._default(z.int(), 3),
      z => z._default(z.array(z.string()), () => ['a']),
    ),
    fc.tuple(fc.constantFrom('optional', 'nullable', 'array'), tie('schema')).map(
      ([wrap, inner]) =>
        z =>
          z[wrap](inner(z)),
    ),
    fc.tuple(tie('schema'), tie('schema')).map(options => z => z.union(options.map(option => option(z)))),
    tie('schema').map(inner => z => inner(z).check(z.refine(value => value !== 3))),
    fc
      .tuple(fc.constantFrom('object', 'strictObject'), fc.constantFrom({}, { a: 2 }), tie('schema'), tie('schema'))
      .map(
        ([kind, fallback, a, b]) =>
          z =>
            z.prefault(z[kind]({ a: a(z), b: b(z) }), fallback),
      ),
  ),
}))

test('a deferred schema gives what zod gives', () => {
  fc.assert(
    fc.property(schema, fc.constantFrom(undefined, undefined, {}, { a: 0 }, 'text', 5), (make, input) => {
      const { z } = deferred()
      expect(make(z)['~standard'].validate(input)).toStrictEqual(make(real)['~standard'].validate(input))
      expect(real.toJSONSchema(make(deferred().z), { io: 'input' })).toEqual(
        real.toJSONSchema(make(real), { io: 'input' }),
      )
    }),
    { numRuns: 400 },
  )
})

test('a config of nothing but defaults loads no zod, and one with a value does', () => {
  const state = deferred()
  const { z } = state
  const Config = z.prefault(
    z.strictObject({ size: z._default(z.int().check(z.minimum(1)), 10), text: z.optional(z.string()) }),
    {},
  )
  expect([Config['~standard'].validate(undefined), state.loaded]).toStrictEqual([{ value: { size: 10 } }, false])
  expect([Config['~standard'].validate({ size: 0 }).issues.length, state.loaded]).toEqual([1, true])
})
