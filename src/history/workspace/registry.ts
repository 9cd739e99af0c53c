/** The workspace registry on its storage domain, whose lock puts the writes of all processes in one queue. */
// Not `node:fs/promises`, which a search would then have to load.
import { promises as fs } from 'node:fs'
import { basename } from 'node:path'
import { mainFolderOf } from '../../orchestration/worktrees/service.ts'
import type { Context } from '@deepseek-ai/cordis'
import { getOrCreate } from '../../base/lazy.ts'
import { Dispatcher } from '../../base/dispatch.ts'
import { ReinsError } from '../../base/errors.ts'
import { jsonEqual } from '../../base/json.ts'
import type { Domain } from '../../storage/domains/service.ts'
import type {} from '../../storage/service.ts'
import {
  folderKey,
  WorkspaceUnknownSessionError,
  type ArchiveState,
  type Workspace,
  type WorkspaceList,
  type WorkspaceRegistry,
} from './service.ts'
import {
  changed,
  ownedSessions,
  withoutWorkspace,
  withSessions,
  withWorkspace,
  workspaceAt,
  workspaceDomain,
  workspacesOf,
  type RegistryState,
} from './state.ts'

export class Registry implements WorkspaceRegistry {
  private readonly ctx: Context
  private readonly domain: Domain<RegistryState>

  constructor(ctx: Context) {
    this.ctx = ctx
    this.domain = ctx.storageDomain.open(workspaceDomain)
    const events = new Dispatcher(ctx)
    ctx.on('domain/changed', change => {
      if (change.name !== workspaceDomain.name) return
      const now = listOf(change.state as RegistryState)
      const before = listOf(change.previous as RegistryState)
      if (!jsonEqual(now.archivedSessionIds, before.archivedSessionIds))
        events.emit('workspace/archived', now.archivedSessionIds)
      if (!jsonEqual(now.items, before.items)) events.emit('workspace/changed', now.items)
    })
  }

  async watch(): Promise<void> {
    this.ctx.effect(() => this.domain.watch(() => undefined))
    await this.domain.read()
  }

  async list(): Promise<WorkspaceList> {
    return listOf(await this.domain.read())
  }

  async get(id: string): Promise<Workspace | undefined> {
    return (await this.list()).items.find(workspace => workspace.id === id)
  }

  async resolveByPath(path: string): Promise<Workspace | undefined> {
    return workspaceAt(await this.domain.read(), await fs.realpath(path).catch(() => path))
  }

  async create(path: string, title?: string): Promise<Workspace> {
    const real = await fs.realpath(path)
    return workspaceAt(
      await this.domain.update(state => withWorkspace(state, real, title ?? nameOf(real))),
      real,
    ) as Workspace
  }

  async delete(id: string): Promise<boolean> {
    let found = false
    await this.domain.update(state => {
      found = state.global.workspaceIds.includes(id)
      return withoutWorkspace(state, id)
    })
    return found
  }

  async insertBefore(id: string, beforeId?: string): Promise<void> {
    await this.domain.update(state => {
      const unknown = [id, beforeId ?? id].find(other => !state.global.workspaceIds.includes(other))
      if (unknown !== undefined) throw new ReinsError('workspace-not-found', `No workspace has the id ${unknown}.`)
      if (id === beforeId) return state
      const others = state.global.workspaceIds.filter(other => other !== id)
      return changed(state, {
        workspaceIds: others.toSpliced(beforeId === undefined ? others.length : others.indexOf(beforeId), 0, id),
      })
    })
  }

  async adopt(sessions: Parameters<WorkspaceRegistry['adopt']>[0]): Promise<void> {
    const known = await this.domain.read()
    const owned = ownedSessions(known)
    const realPaths = new Map<string, string | undefined>()
    const byFolder = new Map<string, string[]>()
    for (const { id, cwd: own } of sessions
      .filter(session => !owned.has(session.id))
      .sort((a, b) => b.createdAt - a.createdAt)) {
      if (own === undefined) continue
      const cwd = mainFolderOf(own)
      // A folder that is gone, or is on another machine, gets no new workspace.
      if (!realPaths.has(cwd)) realPaths.set(cwd, await fs.realpath(cwd).catch(() => workspaceAt(known, cwd)?.path))
      const path = realPaths.get(cwd)
      if (path !== undefined) getOrCreate(byFolder, path, () => []).push(id)
    }
    const adoptAll = (start: RegistryState): RegistryState =>
      [...byFolder].reduceRight(
        (state, [path, ids]) =>
          state.global.ungroupedPaths.includes(folderKey(path))
            ? state
            : withSessions(withWorkspace(state, path, nameOf(path)), path, ids),
        start,
      )
    if (adoptAll(known) !== known) await this.domain.update(adoptAll)
  }

  archiveSession(sessionId: string): Promise<ArchiveState> {
    return this.setArchived(sessionId, true)
  }

  unarchiveSession(sessionId: string): Promise<ArchiveState> {
    return this.setArchived(sessionId, false)
  }

  async logRoots(): Promise<readonly string[]> {
    return (await this.domain.read()).global.logRoots
  }

  async addLogRoots(roots: readonly string[]): Promise<void> {
    const add = (state: RegistryState): RegistryState =>
      changed(state, { logRoots: [...new Set([...state.global.logRoots, ...roots])] })
    const known = await this.domain.read()
    if (add(known) !== known) await this.domain.update(add)
  }

  private async setArchived(sessionId: string, archived: boolean): Promise<ArchiveState> {
    const { global } = await this.domain.update(async state => {
      const ids = state.global.archivedSessionIds
      // An id in the set may always leave it, even if its log is gone.
      if (ids.includes(sessionId))
        return archived ? state : changed(state, { archivedSessionIds: ids.filter(id => id !== sessionId) })
      if (!this.ctx.sessions.get(sessionId) && !(await this.ctx.sessionPersistence.listRevisions()).has(sessionId))
        throw new WorkspaceUnknownSessionError(sessionId)
      return archived ? changed(state, { archivedSessionIds: [...ids, sessionId] }) : state
    })
    return { archivedSessionIds: global.archivedSessionIds }
  }
}

function listOf(state: RegistryState): WorkspaceList {
  return { items: workspacesOf(state), archivedSessionIds: state.global.archivedSessionIds }
}

function nameOf(path: string): string {
  return basename(path) || path
}
