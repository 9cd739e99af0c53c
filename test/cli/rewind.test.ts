import { execFileSync } from 'node:child_process'
import { chmodSync, existsSync, globSync, readFileSync, statSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { expect, test } from 'vitest'
import which from 'which'
import { bash } from '../review/replies.ts'
import { setUpCli } from '../support/cli.ts'
import { says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'

test('a kill in the middle of a snapshot leaves every .git as it was, and the next run records its command', async () => {
  const cli = await setUpCli({
    files: { 'a.txt': 'a\n', 'lib/b.txt': 'b\n' },
    model: [bash('echo x >> lib/b.txt'), bash('echo x >> lib/b.txt'), says('Done.')],
  })
  const repositories = [cli.workspace, join(cli.workspace, 'lib')]
  for (const cwd of repositories) execFileSync('git', ['init', '--quiet'], { cwd })
  const picture = () =>
    repositories.flatMap(dir =>
      globSync('**', { cwd: join(dir, '.git') })
        .sort()
        .map(name => [name, statSync(join(dir, '.git', name)).mtimeMs]),
    )
  const before = picture()

  // This git dies with its caller while it reads the index.
  const bin = join(cli.scratch.dir, 'bin')
  writeFiles(bin, {
    git: `#!/bin/sh\ncase "$*" in *ls-files*) kill -9 $PPID; exit 1;; esac\nexec '${which.sync('git')}' "$@"\n`,
  })
  chmodSync(join(bin, 'git'), 0o755)
  const args = ['--permission', 'danger-full-access', '--json', 'Go.']
  expect((await cli.run(args, { env: { PATH: bin + delimiter + process.env.PATH } })).code).toBeNull()
  expect(existsSync(join(cli.scratch.home, 'snapshots', 'stores'))).toBe(true)

  const { code, stdout } = await cli.run(args)
  expect([code, readFileSync(join(cli.workspace, 'lib/b.txt'), 'utf8')]).toEqual([0, 'b\nx\n'])
  const recorded = stdout
    .trim()
    .split('\n')
    .map(line => JSON.parse(line))
    .find(({ type }) => type === 'reins/files-changed')
  expect(recorded.data).toMatchObject({ gaps: [], changes: [{ path: join(cli.workspace, 'lib/b.txt'), added: 1 }] })
  expect(picture()).toEqual(before)
})
