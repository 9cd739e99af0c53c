/** The servers of some folders, the user's own among them. Until a file declares one, it only looks whether there is such a file. */
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../agent/service.ts'
import { lazy } from '../../base/lazy.ts'
import { contains } from '../../capabilities/fs/service.ts'
import { mainFolderOf, worktreeAt } from '../../orchestration/worktrees/service.ts'
import { findFiles, type ConfigFile } from '../config-paths.ts'
import type { Hub } from './hub.ts'

const PROJECT_FILES = ['.mcp.json', '.vscode/mcp.json']

export interface Groups {
  of(agent: Agent): Group | undefined
  all(): Group[]
}

/** A worktree has the servers that its main checkout declares, perhaps in an ignored file, and they run in the worktree. */
export function serverFiles({ app }: Context, folders: readonly string[]): ConfigFile[] {
  const files = findFiles([join(app.home, 'mcp.json')], folders.map(mainFolderOf), PROJECT_FILES)
  const worktree = worktreeAt(folders[0])
  return files.map(({ path, project }) => {
    if (project === undefined) return { path }
    const isInMain = worktree && contains(worktree.repository, project)
    return { path, project: isInMain ? worktree.path + project.slice(worktree.repository.length) : project }
  })
}

export class Group {
  hub: Hub | undefined
  private readonly loader = lazy(async () => {
    const { Hub } = await import('./hub.ts')
    this.hub = new Hub(this.ctx, () => this.find(), this.folders)
    return this.hub
  })
  private readonly ctx: Context
  private readonly folders: () => readonly string[]

  /** The servers serve the scope of `ctx`, and stop with it. */
  constructor(ctx: Context, folders: () => readonly string[]) {
    this.ctx = ctx
    this.folders = folders
  }

  async refresh(ask: boolean): Promise<void> {
    if (this.loader.loaded || this.find().length) await (await this.loader.get()).refresh(ask)
  }

  async restart(name: string): Promise<void> {
    await (await this.loader.get()).restart(name)
  }

  private find(): ConfigFile[] {
    return this.ctx.app.trusted() ? serverFiles(this.ctx, this.folders()) : []
  }
}
