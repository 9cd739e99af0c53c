/** Lets the user change a text, such as a plan, in their own editor. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { App } from '../../boot/service.ts'

/** An editor that fails changes nothing. */
export async function editText(text: string, env: App['env']): Promise<string> {
  const editor = env.VISUAL || env.EDITOR || (process.platform === 'win32' ? 'notepad' : 'vi')
  const folder = await mkdtemp(join(tmpdir(), 'reins-edit-'))
  const file = join(folder, 'text.md')
  try {
    await writeFile(file, text)
    const [code] = (await once(spawn(`${editor} "${file}"`, { shell: true, env, stdio: [0, 2, 2] }), 'exit')) as [
      number | null,
    ]
    return code === 0 ? await readFile(file, 'utf8') : text
  } finally {
    await rm(folder, { recursive: true, force: true })
  }
}
