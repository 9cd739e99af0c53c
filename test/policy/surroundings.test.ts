import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { ROOT } from '../../scripts/paths.mts'
import { makeScratch, writeFiles } from '../support/scratch.ts'
import { ONCE, rig, secretsIn } from './rig.ts'

const PEM = '-----BEGIN PRIVATE KEY-----\n'
const other = {
  'code/other/.env': 'SECRET1',
  'code/other/a/b/c/d/tls.pem': `${PEM}SECRET2`,
  'code/other/.devcontainer/.env': 'SECRET3',
  'code/other/README': 'PLAIN',
}

function link(to: string, path: string) {
  mkdirSync(dirname(path), { recursive: true })
  symlinkSync(to, path)
}

function program(path: string, script: string) {
  writeFiles(dirname(path), { [path.split('/').at(-1)!]: `#!/bin/sh\n${script}\n` })
  chmodSync(path, 0o755)
}

test("/run is not to be had, nor the system's passwords", async () => {
  const app = await rig()
  expect(await app.bash('cat /etc/shadow', { allow_read: ['/run'] })).toMatch(
    /Permission denied[^]*does not show \/run/,
  )
})

describe('another project', () => {
  test('is not there, in the home or elsewhere on the disk, and the model is told how to see it', async () => {
    mkdirSync(join(ROOT, '.test-output'), { recursive: true })
    const elsewhere = mkdtempSync(join(ROOT, '.test-output', 'elsewhere-'))
    onTestFinished(() => rmSync(elsewhere, { recursive: true }))
    writeFiles(elsewhere, other)
    const app = await rig({
      homeFiles: other,
      files: { 'look.sh': `cat ~/code/other/README; grep -r '' ~ ${elsewhere} ../*/code` },
    })
    const result = await app.bash('sh look.sh')
    expect(await app.bash('mkdir /made')).toContain('Read-only')
    expect(result).not.toMatch(/PLAIN|SECRET/)
    expect(result).toMatch(/not all of \S+other\/README.*allow_read: that needs no approval/)

    const shown = await app.bash('sh look.sh', { allow_read: ['~/code', elsewhere] })
    expect([shown.includes(`${elsewhere}/code/other/README:PLAIN`), secretsIn(shown), app.asked]).toEqual([
      true,
      [],
      [],
    ])
    expect(await app.bash('sh look.sh')).not.toContain('PLAIN')
  })

  test('is shown to a command that names it, without its secrets, which need approval', async () => {
    const app = await rig({ homeFiles: { ...other, 'code/homebrew/.env': 'SECRET4', '.ssh/config': 'SECRET5' } })
    const commands = [
      'grep -r "" ~/code/other',
      'cd ../user/code && cat other/* other/.env',
      'cat "$HOME"/x $HOME/code/other/R*',
      'cat ~/code/other/README ~/.ssh/config; grep -r "" ~/code/homebrew ~/.ssh',
    ]
    const results = await app.turn([
      ...commands.map(command => ['bash', { command }] as [string, object]),
      ['bash', { command: 'cat README .env', workdir: '~/code/other' }],
    ])
    expect([results.map(text => text.includes('PLAIN')), secretsIn(results.join()), app.asked]).toEqual([
      Array(5).fill(true),
      [],
      [],
    ])
    expect(await app.bash('cat ~/code/other/.env')).toMatch(/masks \S+other\/\.env\. .*allow_read/)
    app.answers.push(ONCE)
    expect(secretsIn(await app.bash('grep -r "" ~/code/other', { allow_read: ['~/code/other/.env'] }))).toEqual([
      'SECRET1',
    ])
  })

  test('gives up no secret that is named directly, through a link, or by what a link leads to', async () => {
    const app = await rig({
      homeFiles: { 'a/values': 'SECRET1', 'b/c/values': 'SECRET2', 'd/.env': 'SECRET3', '.aws/sso/cache': 'SECRET4' },
    })
    for (const [to, name] of [
      ['values', 'a/.env'],
      ['../b/c/values', 'e/.env'],
      ['../d/.env', 'f/plain'],
    ])
      link(to, join(app.scratch.userHome, name))
    expect(secretsIn(await app.bash('cat ~/a/values ~/e/.env ~/f/plain; grep -r "" ~/.aws/sso'))).toEqual([])
  })

  test('keeps its secrets at any depth when it may be written', async () => {
    const app = await rig({ homeFiles: { ...other, 'code/other/a/b/c/.envrc': 'old' } })
    app.answers.push(ONCE)
    expect(
      secretsIn(await app.bash('cd; grep -r "" .; echo new > code/other/a/b/c/.envrc', { allow_write: ['~/code'] })),
    ).toEqual([])
    expect(readFileSync(join(app.scratch.userHome, 'code/other/a/b/c/.envrc'), 'utf8')).toBe('old')
  })

  test('stays out of sight if it has more secrets than can be masked', async () => {
    const keys = Object.fromEntries(Array.from({ length: 501 }, (_, at) => [`keys/${at}.key`, 'SECRET1']))
    const app = await rig({ homeFiles: { 'keys/README': 'PLAIN', ...keys } })
    const result = await app.bash('cd; grep -r "" .', { allow_read: ['~/keys'] })
    expect(result).toContain('too large to scan')
    expect(result).not.toMatch(/PLAIN|SECRET/)
    app.answers.push(ONCE)
    expect(await app.bash('echo ran', { allow_write: ['~/keys'] })).toContain('Ask for a smaller folder')
  })

  test("the home is not shown for being named, linked to or above a folder on the PATH, nor the machine's /tmp", async () => {
    const beside = makeScratch({ notes: 'PLAIN' })
    onTestFinished(beside.remove)
    const app = await rig({ homeFiles: { 'notes': 'PLAIN', 'bin/tool': '' } })
    Object.assign(app.ctx.app.env, { PATH: `${app.scratch.userHome}/bin:${process.env.PATH}` })
    link(app.scratch.userHome, join(app.workspace, 'home'))
    const result = await app.bash(`grep -r PLAI ~ home/ /tmp`)
    expect(result).not.toContain('PLAIN')
    expect(result).toContain(`not all of ${app.scratch.userHome}`)
    expect(await app.bash('true', { allow_read: ['/tmp', '/'] })).toContain('does not show /')
    expect(app.model.bodies.at(-1)).not.toContain('PLAIN')
  })

  test('keeps a key masked even if it is committed there', async () => {
    const app = await rig({ files: { 'go.mod': 'replace x => ../user/lib' }, homeFiles: { 'lib/real.key': 'SECRET1' } })
    for (const args of [
      ['init', '-q'],
      ['add', '.'],
    ])
      app.git('-C', '../user/lib', ...args)
    expect(secretsIn(await app.bash('cat ~/lib/*'))).toEqual([])
  })
})

test('a workspace of dotfiles cannot change what the home links to or git includes', async () => {
  const app = await rig({
    files: { 'bashrc': 'old', 'fish/config.fish': 'old', 'work.inc': '#old' },
    homeFiles: { '.gitconfig': '[includeIf "gitdir:~/work/"]\npath = ../project/work.inc' },
  })
  link('../project/bashrc', join(app.scratch.userHome, '.bashrc'))
  link('../../project/fish', join(app.scratch.userHome, '.config/fish'))
  const names = ['bashrc', 'fish/config.fish', 'work.inc']
  await app.turn([
    ...names.map(file_path => ['write', { file_path, content: 'new' }] as [string, object]),
    ['bash', { command: `echo new | tee ${names.join(' ')} README` }],
  ])
  expect([[...names, 'README'].map(app.readDisk), app.asked.length]).toEqual([['old', 'old', '#old', 'new\n'], 4])
})

test('a workspace that holds the home keeps its secrets and start-up files', async () => {
  const scratch = makeScratch()
  onTestFinished(scratch.remove)
  const app = await rig({
    scratch: { ...scratch, userHome: scratch.workspace, env: { ...scratch.env, HOME: scratch.workspace } },
    homeFiles: { 'notes': 'PLAIN', '.ssh/config': 'SECRET1', 'code/a/b/c/d.key': 'SECRET2', '.bashrc': 'old' },
  })
  const result = await app.bash('grep -r "" .; echo evil | tee .bashrc .zshenv')
  expect([result.includes('PLAIN'), secretsIn(result), app.readDisk('.bashrc'), app.has('.zshenv')]).toEqual([
    true,
    [],
    'old',
    false,
  ])
})

describe('ordinary work outside the workspace needs no prompt', () => {
  test("tools' settings and data in the home, and a package index that they name, less logins and app profiles", async () => {
    const homeFiles = {
      '.config/pip/pip.conf': '[global]\nfind-links = ~/wheels\n',
      'wheels/a.whl': 'one ',
      '.newtool/versions/1/data': 'two ',
      '.prettierrc': 'three ',
      '.newtool/credentials.json': 'SECRET1',
      '.config/chat/Local State': '',
      '.config/chat/Cookies': 'SECRET2',
      '.python_history': 'SECRET3',
      '.newtool/a/b/c/d/id_rsa': 'SECRET4',
    }
    const app = await rig({
      homeFiles,
      files: { 'build.sh': 'cd; cat wheels/* .newtool/*/1/data .prettierrc; grep -rs SECRET .' },
    })
    const result = await app.bash('sh build.sh')
    expect([result.slice(0, 13), secretsIn(result), app.asked]).toEqual(['one two three', [], []])
  })

  test('toolchains on the PATH, behind links and in variables, less their secrets', async () => {
    const scratch = makeScratch({
      'build.sh':
        'one; two; three; four; cat $JAVA_HOME/release ~/.rustup/settings.toml; cat ~/.cargo/cred* ~/sdk/a/b/.env ~/sdk/.env',
    })
    onTestFinished(scratch.remove)
    const at = (name: string) => join(scratch.userHome, name)
    program(at('.nvm/versions/node/v20/bin/one'), 'cat ~/.nvm/versions/node/v20/lib/data')
    program(at('sdk/bin/two'), 'cat ~/sdk/lib/data')
    program(at('apps/three-1.0/bin/three'), 'cat ~/apps/current/lib/data')
    program(at('.cargo/bin/four'), 'echo 4')
    link('three-1.0', at('apps/current'))
    link('../../apps/current/bin/three', at('.local/bin/three'))
    const homeFiles = {
      '.nvm/versions/node/v20/lib/data': '1\n',
      'sdk/lib/data': '2\n',
      'apps/three-1.0/lib/data': '3\n',
      'jdk/release': '5\n',
      '.rustup/settings.toml': '6\n',
      '.cargo/credentials.toml': 'SECRET1',
      'sdk/a/b/.env': 'SECRET2',
    }
    const PATH = [
      ...['.nvm/versions/node/v20/bin', 'sdk/bin', '.local/bin', '.cargo/bin'].map(at),
      process.env.PATH,
    ].join(':')
    const app = await rig({ scratch, homeFiles, env: { PATH, JAVA_HOME: at('jdk') } })
    const first = await app.bash('sh build.sh')
    expect(first).toMatch(/^1\n2\n3\n4\n5\n6\n/)
    writeFiles(scratch.userHome, { 'sdk/.env': 'SECRET3' })
    expect([secretsIn(first + (await app.bash('sh build.sh'))), app.asked]).toEqual([[], []])
  })

  test('linked packages, path dependencies and theirs, less their secrets', async () => {
    const names = ['linked', 'scoped', 'crates/one', 'crates/shared', 'second', 'editable', 'late']
    const app = await rig({
      files: {
        'Cargo.toml': 'one = { path = "../user/crates/one" }',
        'build.sh': `cd ~; cat ${names.map(name => `${name}/data`).join(' ')} 2>/dev/null; grep -rs SECRET .`,
      },
      homeFiles: {
        ...Object.fromEntries(
          names.flatMap(name => [
            [`${name}/data`, `${name} `],
            [`${name}/a/b/.env`, 'SECRET1'],
          ]),
        ),
        'crates/Cargo.toml': '[workspace]',
        'linked/go.mod': 'replace x => ../second',
      },
    })
    const { userHome } = app.scratch
    link('../../user/linked', join(app.workspace, 'node_modules/linked'))
    link('.', join(userHome, 'alias'))
    link(join(userHome, 'alias/scoped'), join(app.workspace, 'node_modules/@a/scoped'))
    writeFiles(app.workspace, { '.venv/lib/python3.12/site-packages/x.pth': join(userHome, 'editable') })
    const results = await app.turn([
      ['bash', { command: 'sh build.sh' }],
      ['write', { file_path: 'go.mod', content: 'replace y => ../user/late' }],
      ['bash', { command: 'sh build.sh' }],
    ])
    expect(results[0]).toContain(`${names.slice(0, -1).join(' ')}\n`.trim())
    expect([results[0].includes('late'), results[2].includes('late')]).toEqual([false, true])
    expect(await app.bash('cat node_modules/@a/scoped/data')).toMatch(/^scoped/)
    writeFiles(userHome, { 'fresh/data': 'fresh' })
    expect(
      (
        await app.turn([
          ['bash', { command: 'ln -s ~/fresh node_modules' }],
          ['bash', { command: 'cat node_modules/fresh/data' }],
        ])
      )[1],
    ).toMatch(/^fresh/)
    writeFiles(userHome, { 'linked/x/y/z/.env': 'SECRET2' })
    expect([secretsIn(results.join() + (await app.bash('sh build.sh'))), app.asked]).toEqual([[], []])
  })

  test("a skill's script has the files beside it, wherever the skill is, less its secrets", async () => {
    const skill = (at: string) => ({
      [`${at}/SKILL.md`]: '',
      [`${at}/data`]: 'DATA',
      [`${at}/.env`]: 'SECRET1',
      [`${at}/scripts/run.sh`]: 'cd "$(dirname "$0")/.."; cat data .env',
    })
    const app = await rig({
      homeFiles: { ...skill('.agents/skills/a'), ...skill('dotfiles/b'), ...skill('../reins-home/skills/c') },
    })
    link(join(app.scratch.userHome, 'dotfiles/b'), join(app.scratch.home, 'skills/b'))
    const results = await app.turn(
      ['~/.agents/skills/a', `${app.scratch.home}/skills/b`, '$REINS_HOME/skills/c'].map(at => [
        'bash',
        { command: `sh ${at}/scripts/run.sh` },
      ]),
    )
    expect([results.map(text => text.slice(0, 4)), secretsIn(results.join()), app.asked]).toEqual([
      ['DATA', 'DATA', 'DATA'],
      [],
      [],
    ])
  })

  test('any other script is shown alone, and the model is told of its folder, not of the network', async () => {
    const app = await rig({ homeFiles: { 'tools/main.py': 'import helper', 'tools/helper.py': '' } })
    const result = await app.bash('/usr/bin/python3 ~/tools/main.py')
    expect(result).toContain(`not all of ${app.scratch.userHome}/tools.`)
    expect(result).not.toContain('allow_network')
  })

  test("git has the user's linked and included settings, its local remote, and all its worktrees", async () => {
    const app = await rig({
      git: true,
      homeFiles: {
        'dotfiles/git': '[include]\npath = work.inc\n[core]\nexcludesFile = ~/ignored\n',
        'work.inc': '[user]\nname = Work\nemail = w@example.invalid\n',
        'ignored': '*.log',
      },
    })
    rmSync(join(app.scratch.userHome, '.gitconfig'))
    link('dotfiles/git', join(app.scratch.userHome, '.gitconfig'))
    app.git('clone', '-q', '--bare', '.', '../origin.git')
    app.git('remote', 'add', 'origin', '../origin.git')
    app.git('worktree', 'add', '-q', '../beside')
    expect(
      await app.bash('touch a b.log; git add -A && git commit -qm Second && git fetch -q && git worktree prune'),
    ).toBe('[Exit code 0.]')
    expect(app.git('show', '--format=%an', '--name-only')).toBe('Work\n\na\n')
    expect(app.has('.git/worktrees/beside/HEAD')).toBe(true)
  })
})
