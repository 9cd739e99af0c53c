/** Runs a source module inside the build. */
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { compileFunction } from 'node:vm'
import { build } from 'esbuild'
import { ROOT } from '../paths.mts'

/** `file` counts from `src`. Packages stay outside the bundle, so every module that is run this way shares one zod. */
export async function runSourceModule<Exports>(file: string): Promise<Exports> {
  const path = join(ROOT, 'src', file)
  const { outputFiles } = await build({
    entryPoints: [path],
    bundle: true,
    packages: 'external',
    platform: 'node',
    write: false,
  })
  const module = { exports: {} }
  const run = compileFunction(outputFiles[0]?.text ?? '', ['module', 'require'], { filename: path })
  run.call(undefined, module, createRequire(path))
  return module.exports as Exports
}
