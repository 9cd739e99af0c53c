/** Judges what each call is about to do, notes the keys that a tool makes, and keeps secrets out of search results. */
import { basename } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { lazy } from '../base/lazy.ts'
import type {} from '../boot/service.ts'
import { contains } from '../capabilities/fs/service.ts'
import { isSecretName } from './paths.ts'
import { pathPolicyOf } from './path-policy.ts'
import type {} from './sandbox/service.ts'

export const name = 'access-policy'
export const inject = ['app', 'fs', 'sessions', 'permissionPresets', 'planMode', 'allowRules']

export function apply(ctx: Context): void {
  const { app, fs, permissionPresets } = ctx
  const judge = lazy(async () => new (await import('./judge.ts')).Judge(ctx))
  ctx.on('tools/access', async ({ agent }, access, next) => {
    if (!access.length) return next()
    const decision = await (await judge.get()).decide(agent, access)
    if (decision.kind === 'deny') return decision
    const later = await next()
    return later.kind === 'deny' || decision.kind === 'allow' ? later : decision
  })
  ctx.on('fs/change', async ({ agent }, { path, movedFrom }, next) => {
    if (movedFrom !== undefined || !isSecretName(basename(path))) return next()
    const made = await (await pathPolicyOf(agent.session, app, fs)).ownKeys.expect([path])
    return next().finally(made)
  })
  ctx.on('fs/hidden', async ({ session }, next) => {
    if (app.trusted() && permissionPresets.get(session) === 'danger-full-access') return next()
    const [policy, hidden] = await Promise.all([pathPolicyOf(session, app, fs), next()])
    const temp = await ctx.get('sandboxPolicy')?.tempFolder(session)
    return path => (policy.isSecret(path) && !(temp && contains(temp, path))) || hidden(path)
  })
}
