/** Sets up the scripted demo: a scratch copy of the sample project, and the prompt that the script answers. */
import { cp, mkdtemp, readFile, realpath } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

export interface Demo {
  readonly cwd: string
  readonly prompt: string
}

const EDITED_FILE = join('src', 'cart.js')

/** An open folder is used only if it is an untouched copy of the sample, so the demo never changes a user's own files. */
export async function prepareDemo(installDir: string, roots: readonly string[] = []): Promise<Demo> {
  const sample = join(installDir, 'media', 'demo', 'project')
  const { prompt } = JSON.parse(await readFile(join(sample, '..', 'script.json'), 'utf8')) as { prompt: string }
  const original = await readFile(join(sample, EDITED_FILE), 'utf8')
  for (const root of roots) {
    if (root !== sample && (await readFile(join(root, EDITED_FILE), 'utf8').catch(() => undefined)) === original)
      return { cwd: root, prompt }
  }
  const cwd = join(await realpath(await mkdtemp(join(tmpdir(), 'reins-demo-'))), 'sample-shop')
  await cp(sample, cwd, { recursive: true })
  return { cwd, prompt }
}
