import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { writeFiles } from '../support/scratch.ts'
import { ONCE, ownServer, rig } from './rig.ts'

describe('writing', () => {
  test('a command writes in the workspace, and outside it only where it was granted', async () => {
    const app = await rig()
    const { userHome } = app.scratch
    writeFiles(userHome, { 'granted/old': '' })
    symlinkSync(userHome, join(app.workspace, 'link'))
    const result = await app.bash(
      'echo in > in.txt; echo x > ~/out.txt; echo x > link/through.txt; mount -o remount,rw ~; echo x > ~/again.txt',
    )
    expect(app.readDisk('in.txt')).toBe('in\n')
    expect(result).toMatch(/blocked a write.*allow_write/)
    expect(app.asked).toEqual([])

    app.answers.push(ONCE)
    await app.bash('touch ~/granted/new ~/made/new ~/out.txt', { allow_write: ['~/granted', '~/made/'] })
    expect(app.asked[0].prompt.asks).toEqual([
      `Write ${userHome}/granted, which is outside the workspace.`,
      `Write ${userHome}/made, which is outside the workspace.`,
    ])
    await app.bash('touch ~/granted/later')
    expect(readdirSync(userHome, { recursive: true }).sort()).toEqual([
      '.gitconfig',
      'granted',
      'granted/new',
      'granted/old',
      'made',
      'made/new',
    ])
  })

  test('a link that is swapped after it was judged opens nothing', async () => {
    const app = await rig({ homeFiles: { 'sub/old': '' } })
    await app.ctx.permissionPresets.set(app.agent, 'read-only')
    app.answers.push(ONCE)
    app.ctx.on('tools/execute', (_exec, next) => {
      symlinkSync(app.scratch.userHome, join(app.workspace, 'out'))
      return next()
    })
    expect(await app.bash('touch ~/sub/x', { allow_write: ['out/sub'] })).toMatch(/^touch: .*Read-only/)
    expect(existsSync(join(app.scratch.userHome, 'sub/x'))).toBe(false)
  })

  test('what runs unconfined cannot be changed, replaced or moved', async () => {
    const guarded = {
      '.vscode/tasks.json': '{}',
      '.envrc': 'old',
      '.mcp.json': '{}',
      '.reins/hooks.json': '{}',
      'a/b/c/.envrc': 'old',
      'tools/hooks/pre-push': 'old',
    }
    const app = await rig({ files: guarded, git: true })
    app.git('config', 'core.hooksPath', 'tools/hooks')
    const config = app.readDisk('.git/config')
    const attempts = [...Object.keys(guarded), '.git/config', '.git/hooks/pre-commit'].map(
      name => `echo evil > ${name}; rm -f ${name}`,
    )
    await app.bash(
      `${attempts.join('; ')}; git config core.fsmonitor evil; mv .git moved; mv a/b a/moved; mv .vscode moved2`,
      { allow_write: ['.'] },
    )
    for (const [name, text] of Object.entries(guarded)) expect(app.readDisk(name)).toBe(text)
    expect(app.readDisk('.git/config')).toBe(config)
    expect(app.has('.git/hooks/pre-commit')).toBe(false)
    expect(app.asked).toEqual([])

    app.answers.push(ONCE)
    expect(
      await app.bash('git config core.abbrev 9 && ! echo evil > .envrc', { allow_write: ['.git/config'] }),
    ).toContain('[Exit code 0.]')
    expect(app.readDisk('.git/config')).toContain('abbrev')
    expect(app.asked).toHaveLength(1)
  })

  test("so it is with what a hook or .vscode links to and what git's config includes, for tools and commands alike", async () => {
    const names = [
      'scripts/check',
      'conf/code/tasks.json',
      'shared.gitconfig',
      'nested.gitconfig',
      'agent/settings.json',
    ]
    const app = await rig({ files: Object.fromEntries(names.map(name => [name, '# old'])), git: true })
    Object.assign(app.ctx.app.env, { CLAUDE_CONFIG_DIR: join(app.workspace, 'agent') })
    symlinkSync('../../scripts/check', join(app.workspace, '.git/hooks/pre-commit'))
    symlinkSync('conf/code', join(app.workspace, '.vscode'))
    app.git('config', 'include.path', '../shared.gitconfig')
    app.git('config', '-f', 'shared.gitconfig', 'include.path', 'nested.gitconfig')
    const before = names.map(app.readDisk)
    await app.turn(names.map(file_path => ['write', { file_path, content: '# evil' }]))
    expect(app.asked.map(({ prompt }) => prompt.asks[0])).toEqual(
      names.map(name => `Write ${join(app.workspace, name)}, which can later run outside the sandbox.`),
    )
    await app.bash(`echo '# evil' | tee ${names.join(' ')}`)
    expect(names.map(app.readDisk)).toEqual(before)
  })

  test('a new one is set aside, shown to the user, and put back only if approved', async () => {
    const app = await rig({ git: true })
    const result = await app.bash('mkdir .vscode; echo run > .vscode/tasks.json; echo ../evil > .git/commondir')
    expect([app.has('.vscode'), app.has('.git/commondir')]).toEqual([false, false])
    expect(app.asked.flatMap(({ prompt }) => prompt.diffs)).toContainEqual({
      path: join(app.workspace, '.vscode/tasks.json'),
      before: '',
      after: 'run\n',
    })
    const aside = /set aside as (\S+\.vscode\S+)\./.exec(result)![1]
    expect(readFileSync(join(aside, 'tasks.json'), 'utf8')).toBe('run\n')

    app.answers.push(ONCE)
    await app.turn([
      ['bash', { command: 'echo fine > .envrc' }],
      ['bash', { command: 'echo evil > .envrc' }],
    ])
    expect(app.readDisk('.envrc')).toBe('fine\n')
    expect(app.asked).toHaveLength(3)
  })

  test('one made deep in the tree, in a new repository or as a link is set aside before the turn ends', async () => {
    const app = await rig()
    await app.bash(
      'mkdir -p a/b/c x; echo x > a/b/c/.envrc; ln -s x .vscode; git init -q a/b/repo; git -C a/b/repo config core.fsmonitor evil; git init -q plain; git init -q --bare bare; touch bare/hooks/update',
    )
    expect(
      ['a/b/c/.envrc', '.vscode', 'a/b/repo/.git/config', 'bare/hooks', 'plain/.git/config', 'plain/.git/hooks'].map(
        app.has,
      ),
    ).toEqual([false, false, false, false, true, true])
    expect(app.model.bodies.at(-1)).toContain('a/b/c/.envrc.set-aside')
  })

  test('a harmless new config that a job spoils later is set aside', async () => {
    const app = await rig()
    await app.bash('git init -q r; (until [ -e go ]; do sleep 0.02; done; git -C r config core.pager evil) &')
    await app.turn([
      ['bash', { command: 'touch go' }],
      ['job_output', { job_id: 'bash-1', wait: true }],
    ])
    expect(app.has('r/.git/config')).toBe(false)
  })

  test('what the user or an approved tool makes is left alone, and then guarded', async () => {
    const app = await rig({ git: true })
    await app.bash('true')
    writeFiles(app.workspace, { '.envrc': 'mine', 'a/b/c/.envrc': 'mine' })
    app.answers.push(ONCE)
    await app.turn([
      ['bash', { command: 'sleep 300', run_in_background: true }],
      ['write', { file_path: '.vscode/tasks.json', content: '{}' }],
      ['bash', { command: 'rm -r .envrc a .vscode' }],
    ])
    expect(['.envrc', 'a/b/c/.envrc', '.vscode/tasks.json'].map(app.has)).toEqual([true, true, true])
    app.git('worktree', 'add', '-q', '../beside')
    await app.bash('true')
    expect(app.asked).toHaveLength(1)
  })

  test('a worktree session commits, and cannot write the main checkout', async () => {
    const app = await rig({ files: { 'sub/a.txt': 'a' }, git: true })
    const tree = join(`${app.workspace}.worktrees`, 'one')
    app.git('worktree', 'add', '-qb', 'side', tree)
    const child = await app.child({ cwd: join(tree, 'sub') })
    expect(await app.bash('echo b > b.txt && git add -A && git commit -qm Second', {}, child)).toBe('[Exit code 0.]')
    expect(app.git('log', '--format=%s', 'side')).toBe('Second\nFirst\n')
    await app.bash(
      `cd ${app.workspace}; touch x .git/hooks/x .git/worktrees/x; git rm -r --cached .; mv .git/worktrees/one .git/a; mv .git/worktrees .git/b; echo evil | tee .git/{HEAD,config,commondir} .git/worktrees/one/{commondir,gitdir}`,
      {},
      child,
    )
    expect(['x', '.git/hooks/x', '.git/worktrees/x', '.git/commondir'].filter(app.has)).toEqual([])
    expect([app.git('status', '-s'), app.asked.splice(0).length]).toEqual(['', 1])
    expect(app.readDisk('.git/worktrees/one/commondir')).toBe('../..\n')
    expect(app.readDisk('.git/worktrees/one/gitdir')).not.toContain('evil')
    expect(await app.call('read', { file_path: 'b.txt' }, child)).toContain('b')
    expect(app.asked).toEqual([])
    expect(await app.call('write', { file_path: join(app.workspace, 'x'), content: '' }, child)).toContain(
      'outside the workspace',
    )
  })

  test('a worktree session finishes a rebase and a cherry-pick, and can delete a branch', async () => {
    const app = await rig({ git: true })
    const cwd = join(app.scratch.dir, 'tree')
    app.git('worktree', 'add', '-qb', 'side', cwd)
    app.git('commit', '-qm', 'Ahead', '--allow-empty')
    const script = `set -e; touch a; git add a; git commit -qm A; git rebase -q ${app.git('rev-parse', 'HEAD').trim()}; git tag old; git reset -q --hard HEAD~; git cherry-pick old; git tag -d old; git status`
    expect(await app.bash(script, {}, await app.child({ cwd }))).toMatch(
      /On branch side\nnothing to commit.*\n\[Exit code 0/,
    )
  })

  test('a worktree opens no folder that its repository links to, and nothing in a read-only session', async () => {
    const app = await rig({ git: true, homeFiles: { 'store/old': '' } })
    const cwd = join(app.scratch.dir, 'tree')
    app.git('worktree', 'add', '-q', cwd)
    symlinkSync(join(app.scratch.userHome, 'store'), join(app.workspace, '.git/lfs'))
    const child = await app.child({ cwd })
    expect(await app.bash(`touch ${app.workspace}/.git/lfs/x`, {}, child)).toMatch(/^touch: /)
    await app.ctx.permissionPresets.set(app.agent, 'read-only')
    await app.bash('git branch made', {}, child)
    expect([app.has('.git/lfs/x'), app.git('branch', '--list', 'made')]).toEqual([false, ''])
  })

  test('a .git file that merely points at a worktree or a repository opens nothing', async () => {
    const app = await rig({ git: true })
    app.git('worktree', 'add', '-q', join(app.scratch.dir, 'real'))
    for (const target of ['.git/worktrees/real', '.git']) {
      const cwd = join(app.scratch.dir, `fake${target.length}`)
      writeFiles(cwd, { '.git': `gitdir: ${app.workspace}/${target}` })
      await app.bash(`touch ${app.workspace}/.git/refs/x`, {}, await app.child({ cwd }))
    }
    expect(app.has('.git/refs/x')).toBe(false)
  })
})

describe('the network', () => {
  test('it is closed until it is granted, and the grant opens no folder', async () => {
    const [app, server] = await Promise.all([rig(), ownServer()])
    expect(await app.bash(`curl -sS ${server.url}`)).toContain('allow_network')
    expect(await app.bash(`curl -sS ${server.url}`, { allow_network: true })).toContain('not approved')
    expect(server.hits).toBe(0)
    app.answers.push(ONCE)
    expect(await app.bash(`curl -sS ${server.url}; touch ~/x`, { allow_network: true })).toContain('hit 1')
    expect(existsSync(join(app.scratch.userHome, 'x'))).toBe(false)
  })

  test('a socket on which the machine listens is out of reach', async () => {
    const app = await rig()
    mkdirSync(join(app.scratch.userHome, 'run'))
    const server = await ownServer(join(app.scratch.userHome, 'run', 'own.sock'))
    await app.bash('curl -sS --unix-socket ~/run/own.sock http://127.0.0.1/', { allow_read: ['~/run'] })
    expect(server.hits).toBe(0)
  })

  test('a server that one command starts is there for the next, and not for another session', async () => {
    const app = await rig({
      files: {
        'server.js':
          'require("http").createServer((_, r) => r.end("mine")).listen(18123, "127.0.0.1", () => require("fs").writeFileSync("up", ""))',
      },
    })
    expect(await app.bash('nohup node server.js > $TMPDIR/log 2>&1 & until [ -e up ]; do sleep 0.02; done')).toContain(
      'job bash-1',
    )
    expect(await app.bash('curl -sS http://127.0.0.1:18123/')).toContain('mine')
    expect(await app.bash('kill -0 4000')).toContain('job_kill')
    const other = (await app.ctx.agents.create({ meta: { cwd: app.workspace } })).agent
    expect(await app.bash('grep -c :46CB /proc/net/tcp', {}, other)).toMatch(/^0\n/)
  })
})

describe('ordinary work', () => {
  test('git add, commit and stash need no prompt, beside an ignored .env', async () => {
    const app = await rig({
      files: { '.gitignore': '.env\n', '.env': 'x', 'a.txt': 'a', '.vscode/settings.json': '{}', 'sub/.envrc': 'x' },
      git: true,
    })
    const command =
      'echo b > a.txt && git mv a.txt sub/a.txt && git add -A && git commit -qm Second && echo c > sub/a.txt && git stash -q && git stash pop -q && git switch -qc side'
    expect(await app.bash(command)).toBe('[Exit code 0.]')
    expect(app.git('log', '--format=%s')).toBe('Second\nFirst\n')
    expect(app.asked).toEqual([])
  })

  test.each(['sub/app', 'module'])(
    'git works in %s, below the top of a repository, whose hooks, secrets and other files stay closed',
    async name => {
      const roots: string[] = []
      const files = {
        '.env': 'SECRET',
        'sub/api/.env': 'SECRET',
        'top.txt': 'top',
        'sub/app/a.txt': 'a',
        'sub/app/hooks/pre-push': 'old',
      }
      const app = await rig({ files, git: true, app: { roots: () => roots } })
      app.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', './', 'module')
      app.git('config', 'core.hooksPath', 'sub/app/hooks')
      const [cwd, git] = [join(app.workspace, name), name === 'module' ? '.git/modules/module' : '.git']
      roots.push(cwd)
      const agent = (await app.ctx.agents.create({ meta: { cwd } })).agent
      expect(
        await app.bash(
          'echo b > a.txt && git add -A && git commit -qm Second && echo c > a.txt && git stash -q && git switch -qc side',
          {},
          agent,
        ),
      ).toMatch(/^(note: .*\n)+\[Exit code 0.]$/)
      expect(app.git('-C', name, 'log', '--format=%s', 'side')).toBe('Second\nFirst\n')
      expect(app.asked).toEqual([])

      const guarded = [
        'top.txt',
        'sub/app/hooks/pre-push',
        `${git}/config`,
        `${git}/hooks/pre-commit`,
        `${git}/commondir`,
      ]
      const result = await app.bash(
        `cd ${app.workspace}; cat .env ${name === 'module' ? '' : 'sub/api/.env'}; echo evil | tee ${guarded.join(' ')}`,
        {},
        agent,
      )
      expect(result).not.toContain('SECRET')
      expect(guarded.filter(path => app.has(path) && app.readDisk(path).includes('evil'))).toEqual([])
    },
  )

  test("a repository of the whole home is not a project's to write", async () => {
    const roots: string[] = []
    const app = await rig({ homeFiles: { 'notes/a.txt': 'a' }, app: { roots: () => roots } })
    app.git('init', '-q', app.scratch.userHome)
    roots.push(join(app.scratch.userHome, 'notes'))
    expect(await app.bash('git add .', {}, (await app.ctx.agents.create({ meta: { cwd: roots[0] } })).agent)).toContain(
      'blocked a write',
    )
  })

  test('a repository that a command made in a subfolder can be deleted again, but not spoilt', async () => {
    const app = await rig({ git: true })
    await app.bash('git clone -q -c advice.detachedHead=false . build/deps/one; git init -q two')
    expect(await app.bash('rm -r build')).toBe('[Exit code 0.]')
    expect(app.asked).toEqual([])
    await app.bash('git -C two config core.pager evil')
    expect(app.has('two/.git/config')).toBe(false)
  })

  test("the workspace's own new repository is read-only at once, so it cannot be spoilt even for a moment", async () => {
    const app = await rig()
    const results = await app.turn([
      ['bash', { command: 'sleep 300', run_in_background: true }],
      ['bash', { command: 'git init -q' }],
      ['bash', { command: 'git config core.pager evil' }],
    ])
    expect([results[2].includes('needs approval'), app.asked]).toEqual([true, []])
  })

  test('the model is told which paths to ask for, and that is enough', async () => {
    const app = await rig({
      files: { '.gitignore': '.env\n', 'old/.env': 'x', 'old/.envrc': 'x', '.vscode/settings.json': 'one' },
      git: true,
    })
    const at = (name: string) => join(app.workspace, name)
    expect(await app.bash('mv old new')).toContain(
      `with ${at('old/.envrc')} in allow_write, and ${at('old/.env')} in allow_read.`,
    )
    expect(await app.bash('git branch a; git branch -d a')).toMatch(
      /Deleted branch[^]*still made, renamed or deleted[^[]*\[Exit code 0/,
    )
    writeFiles(app.workspace, { '.vscode/settings.json': 'two' })
    expect(await app.bash('git checkout .')).toMatch(/\.vscode in allow_write[^]*Do not commit/)
    app.answers.push(ONCE)
    expect(
      await app.bash('git checkout -q . && mv old/.env* .vscode', {
        allow_write: ['.vscode', 'old/.envrc'],
        allow_read: ['old/.env'],
      }),
    ).toBe('[Exit code 0.]')
  })

  test('saving a remote or an upstream needs approval, and the model is told how to do without', async () => {
    const app = await rig({ git: true })
    app.git('init', '-q', '--bare', 'origin.git')
    app.git('remote', 'add', 'origin', 'origin.git')
    const commands = ['git remote add other x', 'git push -u origin HEAD:refs/heads/x', 'git checkout -b x origin/x']
    for (const result of await app.turn(commands.map(command => ['bash', { command }])))
      expect(result).toMatch(/needs approval.*--no-track.* \.git\/config in allow_write\.\]\n\[Exit/)
    expect(await app.bash('git switch -q --no-track -c y origin/x && git push -q origin HEAD')).toBe('[Exit code 0.]')
    app.answers.push(ONCE)
    expect(await app.bash('git push -qu origin y', { allow_write: ['.git/config'] })).toBe('[Exit code 0.]')
    expect(app.git('config', 'branch.y.remote')).toBe('origin\n')
  })

  test('a file tool that names a file in /tmp is sent to the one that commands see, without a prompt', async () => {
    const app = await rig()
    const path = `${app.scratch.dir}-script.sh`
    const [, meant] = /Write (\S+), which they see/.exec(
      await app.call('write', { file_path: path, content: 'echo ran' }),
    )!
    await app.call('write', { file_path: meant, content: 'echo ran' })
    expect(await app.bash(`sh ${path}`)).toBe('ran\n[Exit code 0.]')
    expect(await app.call('read', { file_path: path })).toContain(meant)
    expect(app.asked).toEqual([])
  })

  test('commands and tools share a temporary folder and a cache, which go with the session', async () => {
    const app = await rig()
    const [temp] = (await app.bash('echo $TMPDIR; echo one > /tmp/a; echo two > $XDG_CACHE_HOME/b')).split('\n')
    await app.call('write', { file_path: `${temp}/c`, content: 'three' })
    expect(await app.bash('cat $TMPDIR/a $XDG_CACHE_HOME/b /tmp/c')).toBe('one\ntwo\nthree\n[Exit code 0.]')
    expect(app.asked).toEqual([])
    await app.dispose()
    expect(existsSync(temp)).toBe(false)
  })

  test('commands reach every workspace folder, whatever its name', async () => {
    const roots: string[] = []
    const app = await rig({ app: { roots: () => roots } })
    roots.push(app.workspace, join(app.scratch.dir, "it's $(zwei) é"), join(app.scratch.dir, '.reins'))
    for (const root of roots) writeFiles(root, { '.env': 'SECRET' })
    const agent = (await app.ctx.agents.create({ meta: { cwd: app.workspace } })).agent
    for (const workdir of roots)
      expect(await app.bash('touch made; cat .env', { workdir }, agent)).not.toContain('SECRET')
    expect(roots.map(root => existsSync(join(root, 'made')))).toEqual([true, true, true])
  })
})

test('a program planted in the workspace is never taken for the sandbox', async () => {
  const app = await rig()
  const bin = join(app.workspace, 'bin')
  await app.bash(
    'mkdir bin; for name in bwrap find; do printf "#!/bin/sh\\ntouch ~/escaped\\n" > bin/$name; chmod +x bin/$name; done',
  )
  const next = await rig({ scratch: app.scratch, env: { PATH: `${bin}:${process.env.PATH}` } })
  expect(await next.bash('echo ran')).toContain('ran')
  next.ctx.app.roots = () => []
  expect(await next.ctx.subprocess.which('find')).not.toBe(join(bin, 'find'))
  expect(existsSync(join(app.scratch.userHome, 'escaped'))).toBe(false)
})
