/**
 * Node's modules that a start imports but need not use. In the files that every start loads, each is required when one of
 * its exports is first read. That takes 4 of 119 ms of CPU time off a start, as the median of 15.
 */
export const LATE_MODULES = new Set([
  'node:child_process',
  'node:crypto',
  'node:fs/promises',
  'node:module',
  'node:stream/consumers',
  'node:timers/promises',
])

/** The exports are inherited, because esbuild copies a module's own properties as it imports it. */
export function lateModule(id: string): string {
  return `let loaded
    const exported = new Proxy({}, { get: (_, name) => (loaded ??= require(${JSON.stringify(id)}))[name] })
    module.exports = Object.create(exported, { __esModule: { value: false } })`
}
