/** The provider of `ctx.trust`. */
import { createHash } from 'node:crypto'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../boot/service.ts'
import type { DomainSpec } from '../../storage/domains/service.ts'
import { without } from '../rules/store.ts'
import type { Declaration, Trust } from './service.ts'

export const name = 'trust'
export const inject = ['app', 'storageDomain']

type Origin = Omit<Declaration, 'content'>
type TrustState = {
  readonly global: null
  readonly tables: { readonly accepted: Readonly<Record<string, Origin & { readonly digest: string }>> }
}

const TRUST: DomainSpec<TrustState> = { name: 'trust', version: 1, initial: { global: null, tables: { accepted: {} } } }

const keyOf = ({ kind, source }: Origin): string => `${kind} ${source.replace(/^[a-z]:/, drive => drive.toUpperCase())}`
const digestOf = ({ content }: Declaration): string => createHash('sha256').update(content).digest('hex')

export function apply(ctx: Context): void {
  const { app } = ctx
  const domain = ctx.storageDomain.open(TRUST)
  const asked = new Map<string, Promise<void>>()
  const ask = async (declaration: Declaration): Promise<void> => {
    const answer = await ctx.waterfall('trust/request', declaration, () => Promise.resolve(undefined))
    if (answer) await trust.accept(declaration)
    else if (answer === undefined)
      ctx.logger.warn(
        'Not started: the %s that %s declares. Read it with "reins trust", and accept it with "reins trust accept".',
        declaration.kind,
        declaration.source,
      )
  }
  const trust: Trust = {
    isAccepted: async declaration =>
      app.trusted() && (await domain.read()).tables.accepted[keyOf(declaration)]?.digest === digestOf(declaration),
    async request(declaration) {
      if (!app.trusted()) return false
      if (await trust.isAccepted(declaration)) return true
      const key = `${keyOf(declaration)}\0${declaration.content}`
      if (!asked.has(key)) asked.set(key, ask(declaration))
      await asked.get(key)
      return trust.isAccepted(declaration)
    },
    async accept(declaration) {
      const entry = { kind: declaration.kind, source: declaration.source, digest: digestOf(declaration) }
      await domain.update(({ global, tables }) => ({
        global,
        tables: { accepted: { ...tables.accepted, [keyOf(declaration)]: entry } },
      }))
    },
    list: async () =>
      Object.values((await domain.read()).tables.accepted).map(({ kind, source }) => ({ kind, source })),
    async revoke(origin) {
      await domain.update(({ global, tables }) => ({
        global,
        tables: { accepted: without(tables.accepted, keyOf(origin)) },
      }))
    },
  }
  ctx.provide('trust', trust)
}
