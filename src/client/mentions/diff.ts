/** What `@diff` attaches: the uncommitted changes, without the text of files that may hold secrets. */
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import type { Subprocess } from '../../capabilities/shell/service.ts'

/** No setting may bring in text from elsewhere: a converter can decrypt, and a submodule has files of its own. */
const DIFF = [
  'diff',
  '--no-color',
  '--no-ext-diff',
  '--no-textconv',
  '--no-relative',
  '--submodule=short',
  '--find-renames',
]
/** One change of `--name-status -z`. A rename or a copy has two names. */
const CHANGE = /[RC]\d*\0([^\0]+)\0([^\0]+)\0|[A-Z]\d*\0([^\0]+)\0/g

export async function readDiff(
  subprocess: Subprocess,
  git: string,
  cwd: string,
  isSecret: (path: string) => boolean,
): Promise<string> {
  const run = async (...args: string[]): Promise<string> => {
    const child = await subprocess.spawn({
      argv: [git, '--no-optional-locks', '-c', 'core.quotePath=false', '-c', 'color.status=false', ...args],
      cwd,
    })
    const [output, errors, { code }] = await Promise.all([text(child.stdout), text(child.stderr), child.exited])
    if (code !== 0) throw new Error(errors.split('\n')[0])
    return output
  }
  const [status, top, base] = await Promise.all([
    run('status', '--short', '--no-branch'),
    run('rev-parse', '--show-toplevel').then(line => line.replace(/\n$/, '')),
    // A repository with no commit has no HEAD.
    run('rev-parse', '--verify', 'HEAD').then(
      () => 'HEAD',
      () => '--cached',
    ),
  ])
  if (!status) return 'There are no uncommitted changes.'
  const changes = [...(await run(...DIFF, '--name-status', '-z', base, '--')).matchAll(CHANGE)].map(match =>
    match.slice(1).filter(Boolean),
  )
  const hidden = changes.filter(names => names.some(name => isSecret(join(top, name)))).flat()
  const diff = await run(...DIFF, base, '--', ':/', ...hidden.map(name => `:(top,literal,exclude)${name}`))
  return `${status}\n${hidden.length ? `[Left out, since they may hold secrets: ${hidden.join(', ')}]\n\n` : ''}${diff}`
}
