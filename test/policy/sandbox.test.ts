import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { writeFiles } from '../support/scratch.ts'
import { ONCE, rig } from './rig.ts'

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
    expect(await app.bash('touch ~/sub/x', { allow_write: ['out/sub'] })).toMatch(/^touch: /)
    expect(existsSync(join(app.scratch.userHome, 'sub/x'))).toBe(false)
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
      ).toMatch(/^\[Exit code 0.]$/)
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
      'not all of',
    )
  })

  test('a new granted path is a folder or a file as the command treats it, and one that is not used goes again', async () => {
    const app = await rig({ homeFiles: { 'out/old': '' } })
    app.answers.push(ONCE)
    const command = 'cd; mkdir -p out/v1.2 && touch out/v1.2/a && echo x > out/LOG && mkdir new/v2 && touch out/other'
    await app.bash(command, {
      allow_write: ['~/out/v1.2', '~/out/LOG', '~/new/v2', '~/out/unused.txt', '~/out/spare/'],
    })
    expect(readdirSync(app.scratch.userHome, { recursive: true }).sort().join(' ')).toBe(
      '.gitconfig new new/v2 out out/LOG out/old out/v1.2 out/v1.2/a',
    )
  })

  test('file tools and commands know the temporary folder by one name, and it outlasts the process', async () => {
    const app = await rig({ files: { 'data/only.db': 'the only copy' } })
    const name = `${app.scratch.dir}-own`
    await app.call('write', { file_path: `${name}/run.sh`, content: `mv data ${name}; echo $TMPDIR` })
    expect(await app.bash(`sh ${name}/run.sh`)).toBe('/tmp\n[Exit code 0.]')
    expect([existsSync(name), app.asked]).toEqual([false, []])
    expect(app.model.bodies.at(-1)).toContain('kept for 30 days')
    await app.dispose()

    const again = await rig({ scratch: app.scratch, resume: app.session.id })
    expect(await again.call('read', { file_path: `${name}/data/only.db` })).toContain('the only copy')
    expect(await again.call('grep', { pattern: 'only', path: name })).toContain('the only copy')
    expect(await again.bash(`cat ${name}/data/only.db`)).toContain('the only copy')
    expect(await (await rig({ scratch: app.scratch })).bash(`ls ${name}`)).toContain('No such file')
  })

  test("a file in the machine's /tmp is the same to tools and to a command that names it", async () => {
    const app = await rig()
    const path = `${app.scratch.dir}.log`
    writeFileSync(path, 'from the user')
    onTestFinished(() => rmSync(path))
    const results = await app.turn([
      ['bash', { command: `cat ${path}` }],
      ['read', { file_path: path }],
      ['bash', { command: `echo mine > ${path}` }],
      ['read', { file_path: path }],
    ])
    expect(results.map(text => /from the user|mine/.exec(text)?.[0])).toEqual([
      'from the user',
      'from the user',
      undefined,
      'mine',
    ])
    expect(readFileSync(path, 'utf8')).toBe('from the user')
  })

  test('a temporary folder goes once it has not been used for thirty days', async () => {
    const app = await rig()
    await app.bash('mkdir /tmp/a; touch /tmp/a/b; chmod 555 /tmp/a')
    const temp = await app.ctx.sandboxPolicy.tempFolder(app.session)
    await app.dispose()
    utimesSync(temp, 0, Date.now() / 1000 - 31 * 86_400)
    await (await rig({ scratch: app.scratch })).bash('true')
    await expect.poll(() => existsSync(temp)).toBe(false)
  })

  test("package managers read the user's caches, and what they write is kept for the workspace alone", async () => {
    const app = await rig({ homeFiles: { '.cache/tool/old': 'old ', '.cargo/bin/cargo': '' } })
    const { userHome } = app.scratch
    const result = await app.bash('cd; echo new | tee .cache/tool/old .cache/tool/new .npm/new .cargo/bin/planted')
    expect(result).toMatch(/planted: Read-only[^]*allow_write/)
    expect(readdirSync(userHome, { recursive: true }).filter(name => /new|planted/.test(String(name)))).toEqual([])
    expect(readFileSync(join(userHome, '.cache/tool/old'), 'utf8')).toBe('old ')

    const beside = await rig({ scratch: app.scratch })
    expect(await beside.bash('cd; cat .cache/tool/* .npm/new; touch .cache/second')).toMatch(/^new\nnew\nnew\n/)
    expect(await app.bash('ls ~/.cache/second ~/.cache/later')).toMatch(/later.*No such[^]*second\n/)
    writeFiles(userHome, { '.cache/later': 'later' })
    expect(await app.bash('cat ~/.cache/later')).toMatch(/^later/)
    await Promise.all([app.dispose(), beside.dispose()])
    expect(await (await rig({ scratch: app.scratch })).bash('cat ~/.cache/tool/new')).toMatch(/^new/)
    const other = await rig({ scratch: { ...app.scratch, workspace: join(userHome, '.cargo/bin') } })
    expect(await other.bash('cat ~/.cache/tool/*')).toMatch(/^old\n/)
  })

  test("the user's own data and installed programs are no cache, and Reins' ripgrep is at hand", async () => {
    const app = await rig({ files: { 'a.db': 'data' }, homeFiles: { '.local/share/notes/a': '', '.cache/a': '' } })
    expect(await app.bash('mv a.db ~/.local/share/')).toMatch(/Read-only[^]*allow_write/)
    expect(await app.bash('rg -c data a.db && cp a.db ~/.cache')).toMatch(/^1\n.*only in the sandbox's layer/)
  })

  test('thousands of guarded folders and keys stop nothing', async () => {
    const names = [
      ...Array.from({ length: 2000 }, (_, at) => `p${at}/.vscode/a`),
      ...Array.from({ length: 3500 }, (_, at) => `keys/${at}.key`),
    ]
    const app = await rig({ files: { ...Object.fromEntries(names.map(name => [name, 'x'])), '.env': 'SECRET1' } })
    expect(await app.bash('ls keys | wc -l; cat .e*')).toMatch(/^3500\ncat: .env: Permission denied/)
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
