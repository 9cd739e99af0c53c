/** The stored permissions: allow rules, and the sessions to which the user has given full access. */
import { jsonEqual } from '../../base/json.ts'
import { newId } from '../../session/messages.ts'
import type { Domain, DomainSpec } from '../../storage/domains/service.ts'
import type { AllowRules, StoredRule } from './service.ts'

export type PermissionState = {
  readonly global: null
  readonly tables: {
    readonly rules: Readonly<Record<string, Omit<StoredRule, 'id'>>>
    readonly fullAccess: Readonly<Record<string, true>>
  }
}

export const PERMISSIONS: DomainSpec<PermissionState> = {
  name: 'permissions',
  version: 1,
  initial: { global: null, tables: { rules: {}, fullAccess: {} } },
}

export function without<T>(table: Readonly<Record<string, T>>, key: string): Record<string, T> {
  return Object.fromEntries(Object.entries(table).filter(([other]) => other !== key))
}

export function storedRules(domain: Domain<PermissionState>): AllowRules {
  return {
    list: async () => Object.entries((await domain.read()).tables.rules).map(([id, rule]) => ({ id, ...rule })),
    async add(added) {
      await domain.update(state => {
        const rules = { ...state.tables.rules }
        for (const rule of added)
          if (!Object.values(rules).some(old => jsonEqual(old, rule))) rules[newId().slice(0, 8)] = rule
        return { ...state, tables: { ...state.tables, rules } }
      })
    },
    async revoke(id) {
      let found = false
      await domain.update(state => {
        found = Object.hasOwn(state.tables.rules, id)
        return found ? { ...state, tables: { ...state.tables, rules: without(state.tables.rules, id) } } : state
      })
      return found
    },
  }
}
