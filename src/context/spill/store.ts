/** The provider of `ctx.spillStore` for the local disk. */
import { createHash, randomUUID } from 'node:crypto'
import { mkdir, open, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import type { SpillStore } from './service.ts'

export const name = 'spill-local'
export const inject = ['app']

export function apply(ctx: Context): void {
  const root = join(ctx.app.home, 'spill')
  const newPath = async (sessionId: string): Promise<string> => {
    const folder = join(root, createHash('sha256').update(sessionId).digest('hex').slice(0, 16))
    await mkdir(folder, { recursive: true, mode: 0o700 })
    return join(folder, `${randomUUID()}.txt`)
  }
  const store: SpillStore = {
    async saveText(sessionId, text) {
      const path = await newPath(sessionId)
      await writeFile(path, text, { flag: 'wx', mode: 0o600 })
      return path
    },
    async open(sessionId) {
      const path = await newPath(sessionId)
      return { path, stream: (await open(path, 'wx', 0o600)).createWriteStream() }
    },
  }
  ctx.provide('spillStore', store)
}
