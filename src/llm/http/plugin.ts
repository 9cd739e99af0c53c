/** The provider of `ctx.proxy`. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import type { ProxyAgents } from './service.ts'

export const name = 'proxy'
export const inject = ['app']

export function apply(ctx: Context): void {
  const { app } = ctx
  const proxy: ProxyAgents = {
    agentFor: async url => (app.profile === 'vscode' ? undefined : (await import('./proxy.ts')).agentFor(url)),
  }
  ctx.provide('proxy', proxy)
}
