/** The provider of `ctx.subprocess` for the local machine. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import type {} from '../../session/service.ts'
import type { Subprocess } from './service.ts'

export const name = 'subprocess-local'
export const inject = ['app']

export function apply(ctx: Context): void {
  const { app } = ctx
  const workspaces = (): string[] => [
    ...app.roots(),
    ...(ctx
      .get('sessions')
      ?.list()
      .flatMap(({ header }) => header.cwd ?? []) ?? []),
  ]
  const subprocess: Subprocess = {
    platform: process.platform,
    which: async program => (await import('./local-process.ts')).findProgram(program, app, workspaces()),
    spawn: async options => (await import('./local-process.ts')).startProcess(options, app),
  }
  ctx.provide('subprocess', subprocess)
}
