/** Runs hooks that are written for Claude Code. Until a file declares one, it only looks for such a file as each turn starts. */
import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../agent/events.ts'
import type { Agent } from '../../agent/service.ts'
import { lazy } from '../../base/lazy.ts'
import { userHome, type App } from '../../boot/service.ts'
import { findFiles, type ConfigFile } from '../config-paths.ts'

export const name = 'hooks'
export const inject = ['app', 'tools', 'trust', 'subprocess']

const PROJECT_FILES = ['.claude/settings.json', '.claude/settings.local.json', '.reins/hooks.json']

export function apply(ctx: Context): void {
  const { app } = ctx
  /** Why each session has started, until its hooks have heard. Merely opening a session runs nothing. */
  const starts = new WeakMap<Agent, string>()
  const lifecycle = lazy(async () => new (await import('./lifecycle.ts')).Lifecycle(ctx, starts))
  const trustedFiles = ({ session }: Agent): ConfigFile[] => (app.trusted() ? hookFiles(app, session.header.cwd) : [])

  ctx.on('agent/session-start', ({ agent, source }) => {
    starts.set(agent, source)
  })
  ctx.on(
    'agent/pre-step',
    (event, next) => {
      const files = event.step === 1 ? trustedFiles(event.agent) : undefined
      const loading = files?.length ? lifecycle.get() : lifecycle.loaded
      return loading ? loading.then(loaded => loaded.beforeStep(event, files, next)) : next()
    },
    { prepend: true },
  )
  ctx.on('trust/collect', async (folder, found) => {
    const files = hookFiles(app, folder)
    if (files.length)
      found.push(...(await import('./config.ts')).readHookFiles(files).flatMap(({ declaration }) => declaration ?? []))
  })
}

function hookFiles(app: App, cwd: string | undefined): ConfigFile[] {
  const own = [
    join(app.home, 'hooks.json'),
    join(app.env.CLAUDE_CONFIG_DIR ?? join(userHome(app), '.claude'), 'settings.json'),
  ]
  return findFiles(own, cwd === undefined ? [] : [cwd], PROJECT_FILES).filter(mayHoldHooks)
}

/** Most settings of Claude Code have none, and are not worth loading a parser for. */
function mayHoldHooks({ path }: ConfigFile): boolean {
  try {
    const stats = statSync(path)
    if (path.endsWith('hooks.json') || !stats.isFile() || stats.size > 1 << 20) return true
    return /hooks"|\0/i.test(readFileSync(path, 'latin1'))
  } catch {
    return true
  }
}
