/** The folders in which skills and prompt files are kept, the most specific first. */
import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expandHome, foldersUpToRepository, userHome, type App } from '../../boot/service.ts'

export function skillDirs(app: App, cwd: string | undefined, configured: readonly string[]): string[] {
  const own = configured.map(dir => resolve(app.home, expandHome(dir, userHome(app))))
  return existing([
    ...under(projectDirs(app, cwd), '.reins/skills', '.agents/skills', '.claude/skills'),
    ...own,
    join(app.home, 'skills'),
    ...under([userHome(app)], '.agents/skills', '.claude/skills'),
  ])
}

export function commandDirs(app: App, cwd: string | undefined): string[] {
  return existing([
    ...under(projectDirs(app, cwd), '.reins/commands', '.claude/commands', '.github/prompts'),
    join(app.home, 'commands'),
    ...under([userHome(app)], '.claude/commands'),
  ])
}

const under = (dirs: readonly string[], ...names: string[]): string[] =>
  dirs.flatMap(dir => names.map(name => join(dir, name)))
const existing = (dirs: readonly string[]): string[] => [...new Set(dirs)].filter(dir => existsSync(dir))

/** From the working directory up to the root of its repository. An untrusted workspace gives the model no instructions. */
function projectDirs(app: App, cwd: string | undefined): string[] {
  return cwd === undefined || !app.trusted() ? [] : foldersUpToRepository(cwd)
}
