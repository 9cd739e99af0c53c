/** Runs a source module inside the build. */
import { createRequire } from 'node:module'
import { compileFunction } from 'node:vm'
import { rolldown } from 'rolldown'

const loaded = new Map<string, Promise<unknown>>()

/** Packages stay outside the bundle, so every module that is run this way shares one zod. Each runs once. */
export function runSourceModule<Exports>(path: string): Promise<Exports> {
  if (!loaded.has(path)) loaded.set(path, run(path))
  return loaded.get(path) as Promise<Exports>
}

async function run(path: string): Promise<unknown> {
  const bundle = await rolldown({ input: path, platform: 'node', external: /^[^./\\](?!:)/ })
  const {
    output: [{ code }],
  } = await bundle.generate({ format: 'cjs' })
  await bundle.close()
  const exports = {}
  compileFunction(code, ['exports', 'require'], { filename: path }).call(undefined, exports, createRequire(path))
  return exports
}
