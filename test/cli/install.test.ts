import { execFile } from 'node:child_process'
import { cpSync, existsSync, globSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { ROOT } from '../../scripts/paths.mts'
import { setUpCli } from '../support/cli.ts'
import { calls, says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'

/** The Node that runs npm, which may be as old as 20, and not the one that npm scripts get. */
const USER_NODE = process.env.npm_node_execpath ?? process.execPath
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|VITEST|GIT_)/.test(name)))
const run = (cwd, program, ...args) => promisify(execFile)(program, args, { cwd, env, maxBuffer: 1 << 26 })

test.concurrent.for(['npm pack', 'a git URL'])(
  '%s installs outside the checkout and runs a task',
  { timeout: 300_000 },
  async (source, { onTestFinished }) => {
    const cli = await setUpCli(
      { files: { 'a.txt': 'needle\n' }, model: [calls('grep', { pattern: 'needle' }), says('Found.')] },
      onTestFinished,
    )
    const [copy, prefix] = ['copy', 'prefix'].map(name => join(cli.scratch.dir, name))
    // A copy, so that packing does not rebuild the `dist` that other tests are running.
    const files = (await run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard')).stdout.split(
      '\0',
    )
    for (const file of files) if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(copy, file))
    let spec = `git+file://${copy}`
    if (source === 'npm pack') {
      symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'), 'junction')
      await run(copy, 'npm', 'pack')
      spec = globSync(join(copy, '*.tgz'))[0]
    } else {
      for (const args of [
        ['init'],
        ['add', '.'],
        ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', 'commit', '--no-gpg-sign', '-m', 'Copy'],
      ])
        await run(copy, 'git', ...args)
    }
    writeFiles(prefix, { 'package.json': '{}' })
    await run(prefix, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', spec)

    expect(
      await cli.run(['Find it'], { command: [USER_NODE, join(prefix, 'node_modules', '.bin', 'reins')] }),
    ).toMatchObject({ code: 0, stdout: 'Found.\n' })
    expect(cli.model.requests[1].messages.at(-1).content).toMatch(/a\.txt.*needle/s)
  },
)
