import { once } from 'node:events'
import { chmodSync, chownSync, readFileSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { pathPolicyOf } from '../../src/policy/path-policy.ts'
import { withoutPasswords } from '../../src/policy/tool-settings.ts'
import { makeScratch, writeFiles } from '../support/scratch.ts'
import { NO, NOBODY, ONCE, rig, secretsIn } from './rig.ts'

describe('secrets and commands', () => {
  const files = {
    '.env': 'SECRET1',
    '.env.example': 'EXAMPLE',
    'a/b/c/.env.local': 'SECRET2',
    'deploy/server.key': 'SECRET3',
  }
  const homeFiles = {
    '.ssh/id_ed25519': 'SECRET4',
    '.aws/credentials': 'SECRET5',
    '.npmrc': 'registry=http://127.0.0.1:1/\n//127.0.0.1:1/:_authToken=SECRET6\nkey=SECRET0\n',
    'notes.txt': 'NOTES',
  }
  const readAll =
    'cat .env .env.example a/b/c/.env.local deploy/* ~/.ssh/* ~/.aws/* ~/.npmrc ~/notes.txt $REINS_HOME/.cred* $REINS_HOME/skills/*; env; cat /proc/*/environ'

  test('they are masked, also with the network, and a grant opens only its own', async () => {
    const app = await rig({ files, homeFiles, env: { MY_TOKEN: 'SECRET8' } })
    writeFiles(app.scratch.home, { '.credentials.yaml': 'SECRET7', 'skills/one.md': 'SKILL' })
    const result = await app.bash(readAll, { allow_read: ['.', '~'] })
    expect(secretsIn(result)).toEqual([])
    for (const text of ['EXAMPLE', 'NOTES', 'SKILL', 'registry=http', 'allow_read']) expect(result).toContain(text)
    expect(result).not.toMatch(/DEEPSEEK_API_KEY|MY_TOKEN=/)
    app.answers.push(ONCE, ONCE)
    expect(secretsIn(await app.bash(readAll, { allow_network: true }))).toEqual([])
    expect(secretsIn(await app.bash(readAll, { allow_read: ['.env', '~/.aws/credentials'] }))).toEqual([
      'SECRET1',
      'SECRET5',
    ])
  })

  test("once the workspace's programs may load them, those in the home and Reins' own are still masked", async () => {
    const app = await rig({ files, homeFiles })
    writeFiles(app.scratch.home, { '.credentials.yaml': 'SECRET7' })
    symlinkSync('../user/.ssh/id_ed25519', join(app.workspace, 'deploy.key'))
    app.answers.push(ONCE)
    const result = await app.bash(`${readAll} deploy.key`)
    expect([secretsIn(result), result.includes('DEEPSEEK_API_KEY')]).toEqual([['SECRET1', 'SECRET2', 'SECRET3'], false])
  })

  const settings = {
    files: {
      '.gitignore': '.env',
      '.env': 'MODE=real\n',
      'Makefile': '-include .env\nall:\n\t@echo mode=$(MODE) $$TOKENIZERS_PARALLELISM $${DATABASE_URL:+db}',
    },
    env: { DATABASE_URL: 'postgres://me:Zq81mKd02xLw@db.invalid/a', TOKENIZERS_PARALLELISM: 'false' },
    git: true,
  }

  test('the user is asked once for the workspace, before the first command that may need them', async () => {
    const app = await rig(settings)
    await app.bash('ls; git add -A; git commit -m Nothing; grep -c all Makefile')
    expect(app.asked).toEqual([])
    app.answers.push(ONCE)
    expect(await app.bash('make')).toBe('mode=real false db\n[Exit code 0.]')
    expect(app.asked.map(({ prompt }) => prompt.asks.join())).toEqual([expect.stringContaining('.env, DATABASE_URL')])
    const later = await rig({ ...settings, git: false, scratch: app.scratch })
    expect([await later.bash('make'), later.asked]).toEqual(['mode=real false db\n[Exit code 0.]', []])
  })

  test('until then each result names what was withheld, and a refusal is not asked again', async () => {
    const app = await rig(settings)
    app.answers.push(NOBODY, NO)
    const twice = await app.turn([
      ['bash', { command: 'make' }],
      ['bash', { command: 'make' }],
    ])
    for (const result of [...twice, await app.bash('make'), await app.bash('make')])
      expect(result).toMatch(/^mode= false\n\[Withheld from this command: .env, DATABASE_URL.*--secrets/)
    expect(app.asked).toHaveLength(2)
  })

  test('a masked file is a regular one that never changes, so it wakes no watcher', async () => {
    const app = await rig(settings)
    const look = 'stat -c "%F %Y" .e*; echo > /dev/null; sleep 1; stat -c "%F %Y" .e*'
    expect(await app.bash(look)).toMatch(/^(regular empty file \d+)\n\1\n/)
  })

  test("under full access programs get the variables, but not Reins' own key", async () => {
    const app = await rig(settings)
    await app.ctx.permissionPresets.set(app.agent, 'danger-full-access')
    expect(await app.bash('make; echo "<$DEEPSEEK_API_KEY>"')).toMatch(/^mode=real false db\n<>\n/)
  })

  test('a job that has them is stopped when the rule is revoked', async () => {
    const app = await rig(settings)
    app.answers.push(ONCE)
    await app.bash('make; sleep 300', { run_in_background: true })
    for (const { id } of await app.ctx.allowRules.list()) await app.ctx.allowRules.revoke(id)
    await expect.poll(() => app.ctx.jobs.list(app.agent)[0].state).toBe('killed')
  })

  test('they cannot be carried out from under the mask', async () => {
    const app = await rig({ files })
    const results = await app.turn([
      [
        'bash',
        {
          command:
            'mkdir node_modules; mv a/b node_modules; mv .env x; ln .env y; umount .env; unshare -Urm sh -c "umount .env; cat .env"; cat .env; chmod 000 deploy',
        },
      ],
      ['bash', { command: 'chmod 755 deploy; cat x y node_modules/b/c/.env.local deploy/*' }],
    ])
    chmodSync(join(app.workspace, 'deploy'), 0o755)
    expect(secretsIn(results.join())).toEqual([])
    expect(app.readDisk('a/b/c/.env.local')).toBe('SECRET2')
  })

  test.runIf(process.getuid?.() === 0)(
    "another user's closed folder stays closed to root's commands, which still run",
    async () => {
      const app = await rig({ files: { 'volume/server.key': 'SECRET1' } })
      chownSync(join(app.workspace, 'volume'), 12345, 12345)
      chmodSync(join(app.workspace, 'volume'), 0o700)
      expect(await app.bash('echo ran; cat volume/*.key')).toMatch(/^ran\ncat: /)
    },
  )

  test('one that the user adds later, links to or names in capitals is masked too', async () => {
    const app = await rig()
    await app.bash('true')
    writeFiles(app.scratch.dir, {
      'vault/values': 'SECRET1',
      'project/x/y/z/.env': 'SECRET2',
      'project/Server.KEY': 'SECRET3',
    })
    symlinkSync('../vault/values', join(app.workspace, '.env'))
    expect(secretsIn(await app.bash('cat .env x/y/z/.env Server.KEY'))).toEqual([])
  })

  test('a committed test key stays readable, so git and the tests work; .env never does', async () => {
    const app = await rig({ files: { 'fixtures/test.key': 'FIXTURE', '.env': 'SECRET1' }, git: true })
    writeFiles(app.workspace, { 'fixtures/real.key': 'SECRET2' })
    const result = await app.bash('cat fixtures/* .env')
    expect([result.includes('FIXTURE'), secretsIn(result)]).toEqual([true, []])
  })

  test('a granted folder keeps its own hooks and secrets closed', async () => {
    const app = await rig({
      homeFiles: { 'other/.env': 'SECRET1', 'other/.envrc': 'old', '.bashrc': 'old', '.ssh/id_rsa': 'SECRET2' },
    })
    app.answers.push(ONCE)
    expect(
      secretsIn(
        await app.bash('cd ~; cat other/.env .ssh/*; echo evil | tee other/.envrc .bashrc new', { allow_write: ['~'] }),
      ),
    ).toEqual([])
    expect(
      ['other/.envrc', '.bashrc', 'new'].map(name => readFileSync(join(app.scratch.userHome, name), 'utf8')),
    ).toEqual(['old', 'old', 'evil\n'])
  })
})

describe('the settings of git and of package managers', () => {
  test.each([
    [
      '<server><id>a</id><password>\n  SECRET1\n</password><passphrase>SECRET2</passphrase></server>',
      '<server><id>a</id></server>',
    ],
    [
      '<configuration><httpHeaders><property><value>SECRET1</value></property></httpHeaders></configuration>',
      '<configuration></configuration>',
    ],
    [
      '<add key="Username" value="me" /><add key="ClearTextPassword" value="SECRET1" />',
      '<add key="Username" value="me" />',
    ],
    [
      'org.gradle.jvmargs=-Xmx2g\r\ngpr.key = SECRET1\\\r\n  SECRET2\r\nrepoPassword:SECRET3\r\n',
      'org.gradle.jvmargs=-Xmx2g\r\ngpr.key = "removed"\r\nrepoPassword:"removed"\r\n',
    ],
    ["credentials { username 'me'; password 'SECRET1' }", 'credentials { username \'me\'; password "removed" }'],
    [
      'index-url = https://me:SECRET1@x@pypi.invalid/simple\nkeyring-provider = import',
      'index-url = https://pypi.invalid/simple\nkeyring-provider = import',
    ],
    [
      'add_anaconda_token: false\r\ntoken_ttl = 30 # days\npassword: 123456',
      'add_anaconda_token: false\r\ntoken_ttl = 30 # days\npassword: "removed"',
    ],
    [
      '[url "https://SECRET1@git.invalid/"]\n\tinsteadOf = https://git.invalid/\n[http]\n\textraHeader = Authorization: SECRET2\n[user]\n\tsigningkey = A1',
      '[url "https://git.invalid/"]\n\tinsteadOf = https://git.invalid/\n[http]\n\textraHeader = "removed"\n[user]\n\tsigningkey = A1',
    ],
    ['channels:\n  - https://conda.invalid/t/SECRET1/team', 'channels:\n  - https://conda.invalid/team'],
  ])('lose their passwords and nothing else: %j', (text, left) => {
    expect(withoutPasswords(text)).toBe(left)
  })

  test('let git commit without the token in its config', async () => {
    const app = await rig({
      git: true,
      homeFiles: { '.gitconfig': '[user]\nname = Me\nemail = me@example.invalid\n[github]\ntoken = SECRET1\n' },
    })
    const result = await app.bash(
      'git commit -q --allow-empty -m Second && git log -1 --format=%an && git config --list',
    )
    expect([result.split('\n')[0], secretsIn(result), app.asked]).toEqual(['Me', [], []])
  })

  test('of a repository keep its token from commands and file tools, as do those of a submodule and what a config includes', async () => {
    const homeFiles = {
      '.gitconfig': '[user]\nname = Me\nemail = me@example.invalid\n[include]\npath = .gitconfig.local\n',
      '.gitconfig.local': '[github]\ntoken = SECRET1\n',
    }
    const app = await rig({
      git: true,
      homeFiles,
      files: { 'a.txt': '', '.gitignore': '*.inc', 'team.inc': '[http]\nextraheader = Authorization: basic SECRET2\n' },
    })
    app.git('remote', 'add', 'origin', 'https://me:SECRET3@git.invalid/a.git')
    app.git('config', 'include.path', '../team.inc')
    app.git('init', '-q', 'vendor/deep/lib')
    app.git('-C', 'vendor/deep/lib', 'remote', 'add', 'origin', 'https://SECRET4@git.invalid/lib.git')
    const reads = await app.turn([
      ...['.git/config', 'vendor/deep/lib/.git/config', '~/.gitconfig.local'].map(
        file_path => ['read', { file_path }] as [string, object],
      ),
      ['grep', { pattern: 'SECRET' }],
    ])
    expect([secretsIn(reads.join()), app.asked.length]).toEqual([[], 3])

    const result = await app.bash(
      'echo b >a.txt && git commit -qam Second && git remote -v && git config --list && git -C vendor/deep/lib remote -v && cat .git/config team.inc',
    )
    expect([secretsIn(result), app.asked.length]).toEqual([[], 4])
    expect(result).toMatch(/https:\/\/git.invalid\/a.git[^]*https:\/\/git.invalid\/lib.git/)
    expect(app.git('show', '--format=%s', '--name-only')).toBe('Second\n\na.txt\n')
  })

  test('of a repository do not open a secret by including it', async () => {
    const text = (number: number) => `token = x\nunusual = SECRET${number}\n`
    const includes = ['../.env', '../conf/values', '~/.aws/credentials'].map(path => `path = ${path}\n`).join('')
    const files = {
      '.env': text(1),
      'conf/values': text(2),
      'a/b/c/d': '',
      'odd.git/HEAD': 'ref: refs/heads/main\n',
      'odd.git/objects/a': '',
      'odd.git/config': `[include]\n${includes}`,
    }
    const app = await rig({ files, homeFiles: { '.aws/credentials': text(3) } })
    symlinkSync(join(app.workspace, 'conf/values'), join(app.workspace, 'a/b/c/.env'))
    const command = 'cat .env conf/values ~/.aws/credentials'
    const results = await app.turn([
      ['bash', { command }],
      ['bash', { command }],
    ])
    expect(secretsIn(results.join())).toEqual([])
  })

  test('of a repository are changed with their token intact once programs may load it', async () => {
    const app = await rig({ git: true })
    app.git('remote', 'add', 'origin', 'https://me:SECRET1@git.invalid/a.git')
    app.answers.push(ONCE)
    expect(await app.bash('git remote add other https://git.invalid/b.git')).toBe('[Exit code 0.]')
    expect(app.git('remote', '-v')).toMatch(/SECRET1[^]*b\.git/)
  })

  test('of a repository let a command log in once it may read them', async () => {
    const server = createServer(({ headers }, response) =>
      response.writeHead(headers.authorization ? 200 : 401, { 'www-authenticate': 'Basic' }).end(),
    )
    await once(server.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => void server.close())
    const app = await rig({ git: true })
    app.git('remote', 'add', 'origin', `http://me:SECRET1@127.0.0.1:${(server.address() as AddressInfo).port}/a.git`)
    app.answers.push(ONCE, NO, ONCE)
    expect(await app.bash('git ls-remote origin', { allow_network: true })).toContain('.git/config without passwords')
    expect(
      await app.bash('git ls-remote origin && echo in', { allow_network: true, allow_read: ['.git/config'] }),
    ).toMatch(/^in\b/)
  })

  test('are shown to commands without passwords, and whole after approval', async () => {
    const homeFiles = {
      '.m2/settings.xml': '<settings>é<password>SECRET1</password></settings>',
      'dotfiles/condarc': 'channel_alias: https://me:SECRET2@conda.invalid',
      '.gradle/gradle.properties': 'org.gradle.daemon=false',
      '.npmrc': '//npm.invalid/:_authToken=SECRET3',
    }
    const app = await rig({ homeFiles })
    symlinkSync('dotfiles/condarc', join(app.scratch.userHome, '.condarc'))
    const command = 'cd; cat .m2/* .condarc .gradle/* .npmrc; echo; echo npm error 401'
    expect(await app.bash(command)).toContain(
      '<settings>é</settings>channel_alias: https://conda.invalidorg.gradle.daemon=false',
    )
    const results = await app.turn([
      ['read', { file_path: '~/.gradle/gradle.properties' }],
      ['read', { file_path: '~/.m2/settings.xml' }],
      ['grep', { pattern: 'SECRET', path: '~/dotfiles' }],
    ])
    expect([secretsIn(results.join()), app.asked.length]).toEqual([[], 1])

    writeFiles(app.scratch.userHome, { '.gradle/gradle.properties': 'token=SECRET4' })
    app.answers.push(ONCE, ONCE)
    const online = await app.bash(command, { allow_network: true })
    expect([secretsIn(online), online]).toEqual([
      [],
      expect.stringMatching(/\.npmrc.*settings\.xml.* without passwords/),
    ])
    expect(secretsIn(await app.bash(command, { allow_read: ['~/.m2/settings.xml', '~/.npmrc'] }))).toEqual([
      'SECRET1',
      'SECRET3',
    ])
  })
})

describe('what a link named like a secret leads to', () => {
  test('is a secret under its own name, to read, search and change', async () => {
    const app = await rig({
      files: { 'conf/deep/values': 'SECRET1', 'conf/deep/later': 'SECRET2', 'apps/api/a.txt': '' },
      homeFiles: { 'vault': 'SECRET3', 'other/conf/values': 'SECRET4' },
    })
    const link = (to: string, name: string) => symlinkSync(to, join(app.workspace, name))
    link('../../conf/deep/values', 'apps/api/.env')
    link('../user/vault', '.env.local')
    link('conf/values', '../user/other/.env')
    await app.call('read', { file_path: 'apps/api/a.txt' })
    link('../../conf/deep/later', 'apps/api/tls.key')
    const reads = ['conf/deep/values', 'conf/deep/later', '~/vault', '~/other/conf/values'].map(
      file_path => ['read', { file_path }] as [string, object],
    )
    const results = await app.turn([
      ['grep', { pattern: 'SECRET' }],
      ...reads,
      ['write', { file_path: 'conf/deep/values', content: '' }],
    ])
    expect([secretsIn(results.join()), app.asked.length]).toEqual([[], 5])
  })

  test('also where only the sandbox has looked', async () => {
    const folders = Object.fromEntries(Array.from({ length: 250 }, (_, at) => [`d${at}/a`, '']))
    const app = await rig({ files: { ...folders, 'z/y/x/a': '', 'values': 'SECRET1' } })
    symlinkSync('../../../values', join(app.workspace, 'z/y/x/.env'))
    expect(
      secretsIn(
        (
          await app.turn([
            ['bash', { command: 'cat values' }],
            ['read', { file_path: 'values' }],
          ])
        ).join(),
      ),
    ).toEqual([])
  })
})

describe('a key that the session made', () => {
  test('is its own to use, change and delete, until somebody else changes it', async () => {
    const app = await rig()
    await app.turn([
      ['bash', { command: 'mkdir tls; cd tls && echo ONE > a.key; echo TWO > b.pem' }],
      ['write', { file_path: 'c.key', content: 'THREE' }],
    ])
    const results = await app.turn([
      ['bash', { command: 'cat tls/* c.key && rm tls/b.pem' }],
      ['read', { file_path: 'tls/a.key' }],
      ['write', { file_path: 'c.key', content: 'FOUR' }],
    ])
    expect([results[0], results[1].includes('ONE'), app.readDisk('c.key'), app.asked]).toEqual([
      'ONE\nTWO\nTHREE\n[Exit code 0.]',
      true,
      'FOUR',
      [],
    ])
    writeFiles(app.workspace, { 'tls/a.key': 'SECRET1' })
    expect(
      secretsIn(
        (
          await app.turn([
            ['bash', { command: 'cat tls/a.key' }],
            ['bash', { command: 'cat tls/a.key' }],
            ['read', { file_path: 'tls/a.key' }],
          ])
        ).join(),
      ),
    ).toEqual([])
  })

  test('is not one that was there, that it did not name, that it links to, or that it made with a grant', async () => {
    const app = await rig({
      files: { 'old.key': 'SECRET1', '.env': 'SECRET2', 'make.sh': 'echo SECRET3 > unnamed.key' },
    })
    app.answers.push(NO, ONCE, ONCE)
    await app.turn([
      ['bash', { command: 'ls old.key; sh make.sh; ln -s .env link.key' }],
      ['bash', { command: 'cp .env copy.key', allow_read: ['.env'] }],
      ['bash', { command: 'echo SECRET5 > fetched.key', allow_network: true }],
    ])
    expect(
      secretsIn(
        (
          await app.turn([
            ['bash', { command: 'cat *.key .env*' }],
            ['read', { file_path: 'link.key' }],
          ])
        ).join(),
      ),
    ).toEqual([])
    expect(await (await pathPolicyOf(app.session, app.ctx.app, app.ctx.fs)).ownKeys.list()).toEqual([])
  })
})

describe('git beside masked files', () => {
  test('works with a committed .env as it does outside, and marks nothing', async () => {
    const app = await rig({ files: { '.env': 'old', 'a.txt': 'a' }, git: true })
    writeFiles(app.workspace, { '.env': 'new' })
    app.git('commit', '-qam', 'Second')
    const result = await app.bash('echo b > a.txt; git stash -q; git status -s; git checkout -q HEAD~; git ls-files -v')
    expect([result, app.readDisk('.env'), app.asked]).toEqual(['H .env\nH a.txt\n[Exit code 0.]', 'old', []])
  })

  test('asks before it must read one, and if refused stops with nothing committed or changed', async () => {
    const app = await rig({ files: { '.env': 'old', 'a.txt': 'a' }, git: true })
    writeFiles(app.workspace, { '.env': 'SECRET1', 'b/.env.local': 'SECRET2' })
    const result = await app.bash('git add -A && git commit -m Second; git stash -u; git diff')
    expect([secretsIn(result), app.asked.length]).toEqual([[], 1])
    expect(result).toContain('Withheld from this command: .env, b/.env.local')
    expect([app.git('status', '-s'), app.git('log', '--all', '--format=%s')]).toEqual([' M .env\n?? b/\n', 'First\n'])
  })

  test('shows no false change in a read-only session', async () => {
    const app = await rig({ files: { '.env': 'SECRET1', 'a.txt': 'a' }, git: true })
    writeFiles(app.workspace, { 'a.txt': 'changed' })
    await app.ctx.permissionPresets.set(app.agent, 'read-only')
    expect(await app.bash('git status -s; git diff --name-only')).toBe(' M a.txt\na.txt\n[Exit code 0.]')
  })

  test('says how to sign a commit', async () => {
    const app = await rig({ git: true })
    expect(await app.bash('git -c gpg.program=false commit -S --allow-empty -m Second')).toContain('no_sandbox')
  })
})

test("the editor's logs are a secret, and each start-up file of the home is guarded even where the home is granted", async () => {
  const scratch = makeScratch()
  onTestFinished(scratch.remove)
  const names = ['.profile', '.zshrc', '.config/a/b', 'bin/a', '.local/bin/a', 'Library/LaunchAgents/a.plist']
  const homeFiles = { '.editor/logs/a': 'SECRET1', ...Object.fromEntries(names.map(name => [name, 'old'])) }
  const app = await rig({ scratch, homeFiles, app: { storageDir: join(scratch.userHome, '.editor/logs') } })
  app.answers.push(NO, ONCE)
  const results = await app.turn([
    ['read', { file_path: '~/.editor/logs/a' }],
    ['bash', { command: `cd; cat .editor/logs/a; echo new | tee notes ${names.join(' ')}`, allow_write: ['~'] }],
  ])
  expect(secretsIn(results.join())).toEqual([])
  expect(['notes', ...names].map(name => readFileSync(join(scratch.userHome, name), 'utf8'))).toEqual([
    'new\n',
    ...names.map(() => 'old'),
  ])
})
