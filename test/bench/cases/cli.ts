/** A case for each `reins` command, as a whole process. Each gives the arguments to time and what they must print. */
import { appendFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { writeFiles, type Scratch } from '../../support/scratch.ts'
import { sourceName, times, type Texts } from './inputs.ts'

export interface Terminal extends Scratch, Texts {
  scale: number
  /** A session of 20 turns. */
  sessionId: string
  reins(...args: string[]): Promise<string>
}
export type Call = [args: string[], expected: RegExp, more?: { input?: string; env?: object }]

/** One of the worktrees, and a way to change 10 of its files. */
async function worktree({ reins, scale }: Terminal, run: number) {
  const all = (await reins('worktrees', 'list'))
    .trim()
    .split('\n')
    .map(line => line.split('\t'))
  const [name, , path] = all[run]
  return {
    name,
    change: () =>
      times(10 * scale, at => appendFileSync(join(path, sourceName(at * 9 + run)), `// From worktree ${run}.\n`)),
  }
}

const declare = ({ workspace, scale }: Terminal) =>
  writeFiles(workspace, {
    '.mcp.json': JSON.stringify({
      mcpServers: Object.fromEntries(times(3 * scale, at => [`server${at}`, { command: 'true', args: [`${at}`] }])),
    }),
  })

export const CLI_COMMANDS: Record<string, (terminal: Terminal, run: number) => Call | Promise<Call>> = {
  '--help': () => [['--help'], /^Usage/],
  '--version': () => [['--version'], /\d\.\d/],
  '--dump-config': () => [['--dump-config'], /agent-loop/],
  'a task with 500 lines piped in': ({ code, scale }) => [['Review this.'], /Fine/, { input: code(500 * scale) }],
  '--resume': ({ sessionId }) => [['--resume', sessionId, 'Go on.'], /Fine/],
  '--continue --json': () => [['--continue', '--json', 'Go on.'], /turn\/end/],
  'sessions list': ({ sessionId }) => [['sessions', 'list'], new RegExp(sessionId)],
  'sessions search': () => [['sessions', 'search', 'Follow'], /Follow/],
  'sessions show': ({ sessionId }) => [['sessions', 'show', sessionId], /Follow plan/],
  'sessions export': ({ sessionId }) => [['sessions', 'export', sessionId, '--format', 'jsonl'], /turn\/end/],
  'sessions import': async ({ reins, sessionId, dir }, run) => {
    writeFileSync(join(dir, 'export.jsonl'), await reins('sessions', 'export', sessionId, '--format', 'jsonl'))
    return [
      ['sessions', 'import', join(dir, 'export.jsonl')],
      /^1 imported/m,
      { env: { REINS_HOME: join(dir, `home${run}`) } },
    ]
  },
  'sessions fork': ({ sessionId }) => [['sessions', 'fork', sessionId], /^\S+\n$/],
  'sessions archive': async ({ reins, sessionId }) => (
    await reins('sessions', 'unarchive', sessionId),
    [['sessions', 'archive', sessionId], /rchived/]
  ),
  'sessions unarchive': async ({ reins, sessionId }) => (
    await reins('sessions', 'archive', sessionId),
    [['sessions', 'unarchive', sessionId], /./]
  ),
  'sessions verify': () => [['sessions', 'verify'], /nothing is damaged/],
  '--worktree: 1,000 files': () => [['--worktree', 'Look.'], /Fine/],
  'worktrees list: 3': () => [['worktrees', 'list'], /0 unapplied/],
  'worktrees apply: 10 files': async (terminal, run) => {
    const { name, change } = await worktree(terminal, run)
    change()
    return [['worktrees', 'apply', name], /^applied\t/]
  },
  'worktrees remove': async terminal => [['worktrees', 'remove', (await worktree(terminal, 0)).name], /^$/],
  'permissions allow: beside 3 rules': async ({ reins, scale }, run) => {
    for (let at = 0; !run && at < 3 * scale; at++) await reins('permissions', 'allow', 'make', `target${at}`)
    return [['permissions', 'allow', 'npm', `test${run}`], /^Allowed/]
  },
  'permissions list': () => [['permissions', 'list'], /target2/],
  'permissions revoke': async ({ reins }) => [
    ['permissions', 'revoke', JSON.parse(await reins('permissions', 'list', '--json'))[0].id],
    /^$/,
  ],
  'mcp: 20 tools': () => [['mcp'], /toy/],
  'trust: 3 servers': terminal => (declare(terminal), [['trust'], /Not accepted/]),
  'trust accept': () => [['trust', 'accept'], /Accepted/],
  'trust list': () => [['trust', 'list'], /mcp\.json/],
  'trust revoke': async ({ reins }) => (await reins('trust', 'accept'), [['trust', 'revoke'], /^Revoked/]),
  'models: 30': () => [['models', 'deepseek-official'], /model-29/],
  'login': () => [['login', 'deepseek-official'], /key is saved/, { input: 'bench-key' }],
  'logout': () => [['logout', 'deepseek-official'], /is saved now/],
}
