/** The stored form of the workspace registry, and its changes as pure functions. Each returns the same state if it changes nothing. */
import * as z from 'zod/mini'
import { jsonEqual } from '../../base/json.ts'
import { newId } from '../../session/messages.ts'
import type { DomainSpec } from '../../storage/domains/service.ts'
import { folderKey, type Workspace } from './service.ts'

const names = z._default(z.array(z.string()), [])
const workspaceRecord = z.looseObject({
  path: z.string(),
  title: z.string(),
  sessionIds: names,
  createdAt: z.string(),
  updatedAt: z.string(),
})

const workspaceDomainState = z.object({
  global: z.looseObject({
    initialized: z._default(z.boolean(), false),
    workspaceIds: names,
    archivedSessionIds: names,
    /** The places outside the home where windows keep logs. */
    logRoots: names,
    /** Folders whose workspace was deleted, and is not made again unasked. */
    ungroupedPaths: names,
    pendingMutation: z.optional(z.object({ operation: z.enum(['create', 'delete']), workspaceId: z.string() })),
  }),
  tables: z.object({ workspaces: z.record(z.string(), workspaceRecord) }),
})
export type RegistryState = z.output<typeof workspaceDomainState>
type Records = RegistryState['tables']['workspaces']

export const workspaceDomain: DomainSpec<RegistryState> = {
  name: 'workspace',
  version: 2,
  initial: {
    global: { initialized: false, workspaceIds: [], archivedSessionIds: [], logRoots: [], ungroupedPaths: [] },
    tables: { workspaces: {} },
  },
  parse(stored) {
    const result = workspaceDomainState.safeParse(stored)
    if (!result.success) throw new Error(z.prettifyError(result.error).replace(/\s+/g, ' '))
    return recover(result.data)
  },
}

/**
 * Gives each workspace one place and each session one owner. Our own writes are atomic; a `pendingMutation` comes from
 * a writer whose are not, and names a workspace that was half made or half deleted. Either way it goes.
 */
function recover({ global: { pendingMutation, ...global }, tables }: RegistryState): RegistryState {
  const ids = new Set([...global.workspaceIds, ...Object.keys(tables.workspaces)])
  const workspaces = new Map<string, Records[string]>()
  const owned = new Set<string>()
  for (const id of ids) {
    const record = Object.hasOwn(tables.workspaces, id) ? tables.workspaces[id] : undefined
    if (!record || id === pendingMutation?.workspaceId) continue
    const sessionIds = [...new Set(record.sessionIds)].filter(session => !owned.has(session))
    for (const session of sessionIds) owned.add(session)
    workspaces.set(id, { ...record, sessionIds })
  }
  return {
    global: { ...global, workspaceIds: [...workspaces.keys()] },
    tables: { workspaces: Object.fromEntries(workspaces) },
  }
}

export function workspacesOf({ global, tables }: RegistryState): Workspace[] {
  return global.workspaceIds.map(id => ({ ...(tables.workspaces[id] as Records[string]), id }))
}

export function workspaceAt(state: RegistryState, path: string): Workspace | undefined {
  return workspacesOf(state).find(workspace => folderKey(workspace.path) === folderKey(path))
}

/** Every change goes through here, so none can drop a part of `global` that it does not know. */
export function changed(
  state: RegistryState,
  global: Partial<RegistryState['global']>,
  workspaces: Records = state.tables.workspaces,
): RegistryState {
  const next = { global: { ...state.global, ...global }, tables: { workspaces } }
  return jsonEqual(next, state) ? state : next
}

export function withWorkspace(state: RegistryState, path: string, title: string): RegistryState {
  if (workspaceAt(state, path)) return state
  const [id, now] = [newId(), new Date().toISOString()]
  const ungroupedPaths = state.global.ungroupedPaths.filter(other => other !== folderKey(path))
  const record = { path, title, sessionIds: [], createdAt: now, updatedAt: now }
  return changed(
    state,
    { initialized: true, workspaceIds: [id, ...state.global.workspaceIds], ungroupedPaths },
    { ...state.tables.workspaces, [id]: record },
  )
}

export function withoutWorkspace(state: RegistryState, id: string): RegistryState {
  const { workspaceIds, ungroupedPaths } = state.global
  const { [id]: record, ...others } = state.tables.workspaces
  if (!record || !workspaceIds.includes(id)) return state
  return changed(
    state,
    {
      workspaceIds: workspaceIds.filter(other => other !== id),
      ungroupedPaths: [...ungroupedPaths, folderKey(record.path)],
    },
    others,
  )
}

export function ownedSessions(state: RegistryState): Set<string> {
  return new Set(Object.values(state.tables.workspaces).flatMap(({ sessionIds }) => sessionIds))
}

/** Puts the sessions that have no owner first in the workspace at `path`. */
export function withSessions(state: RegistryState, path: string, sessionIds: readonly string[]): RegistryState {
  const owned = ownedSessions(state)
  const added = sessionIds.filter(id => !owned.has(id))
  const workspace = workspaceAt(state, path)
  if (!workspace || !added.length) return state
  const { id, ...record } = workspace
  return changed(
    state,
    {},
    {
      ...state.tables.workspaces,
      [id]: { ...record, sessionIds: [...added, ...record.sessionIds], updatedAt: new Date().toISOString() },
    },
  )
}
