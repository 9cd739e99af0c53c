import { execFileSync } from 'node:child_process'
import { appendFileSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { writeFiles } from '../support/scratch.ts'
import { NOBODY, ONCE, rig } from './rig.ts'

describe('what a command puts where it can later run', () => {
  test('is shown to the user, and kept only if they approve', async () => {
    const app = await rig({ git: true, files: { '.envrc': 'old\n' } })
    app.answers.push(NOBODY)
    const result = await app.bash('mkdir .vscode; echo run > .vscode/tasks.json; echo evil >> .envrc; echo x > a.txt')
    expect([app.has('.vscode'), app.readDisk('.envrc'), app.has('a.txt')]).toEqual([false, 'old\n', true])
    expect(app.asked.flatMap(({ prompt }) => prompt.diffs)).toContainEqual({
      path: join(app.workspace, '.envrc'),
      before: 'old\n',
      after: 'old\nevil\n',
    })
    const kept = /taken back.*kept below (\S+)\. /.exec(result)![1]
    expect(readFileSync(join(kept, app.workspace, '.vscode/tasks.json'), 'utf8')).toBe('run\n')
    expect(app.logged.join()).toContain('taken back')

    app.answers.push(ONCE)
    const [approved] = await app.turn([
      ['bash', { command: 'echo fine > .envrc' }],
      ['bash', { command: 'echo evil > .envrc' }],
    ])
    expect([approved, app.readDisk('.envrc'), app.asked.length]).toEqual(['[Exit code 0.]', 'fine\n', 3])
  })

  test.each([
    ['echo evil > .git/hooks/pre-commit', '.git/hooks/pre-commit'],
    ['echo evil > .git/hooks/pre-commit; chmod 111 .git/hooks', '.git/hooks/pre-commit'],
    ['git config core.fsmonitor evil', '.git/config'],
    ['git config alias.st "!evil"; git remote add a "ext::evil"', '.git/config'],
    ['git config include.path ../evil', '.git/config'],
    ['printf "[core] pager = evil\\n" >> .git/config', '.git/config'],
    ['echo ../evil > .git/commondir', '.git/commondir'],
    ['git init -q a/b/repo; git -C a/b/repo config core.pager evil', 'a/b/repo/.git/config'],
    ['git init -q --bare bare; echo evil > bare/hooks/update', 'bare/hooks/update'],
    ['mkdir sub; git init -q /tmp/evil; echo "gitdir: $TMPDIR/evil/.git" > sub/.git', 'sub/.git'],
    ['mkdir x; echo evil > x/tasks.json; ln -s x .vscode', '.vscode/tasks.json'],
    ['mkdir x; echo evil > x/pre-commit; rm -r .git/hooks; ln -s ../x .git/hooks', '.git/hooks/pre-commit'],
    [
      'echo evil > x; git add x; git commit -qm X; git mv x .mcp.json; git commit -qm Y; git checkout -q .',
      '.mcp.json',
    ],
    ...[
      'a.code-workspace',
      '.devcontainer/a',
      '.reins/hooks.json',
      '.claude/settings.json',
      '.codex/a',
      '.husky/a',
      '.githooks/a',
    ].map(name => [`mkdir -p $(dirname ${name}); echo evil > ${name}`, name]),
  ])('is taken back after %s', async (command, name) => {
    const app = await rig({ git: true })
    expect(await app.bash(command)).toContain('taken back')
    expect(app.has(name) ? app.readDisk(name) : '').not.toContain('evil')
    expect(app.git('log', '--reverse', '--format=%s')).toMatch(/^First/)
  })

  test("a config keeps its harmless changes, and the user's hook comes back if it is deleted", async () => {
    const app = await rig({ git: true })
    app.git('config', 'core.pager', 'less')
    writeFiles(app.workspace, { '.git/hooks/pre-push': 'mine' })
    await app.bash(
      'git remote add origin x; git config alias.co checkout; git config core.pager evil; rm .git/hooks/pre-push',
    )
    expect([
      app.git('remote') + app.git('config', 'alias.co'),
      app.git('config', 'core.pager'),
      app.readDisk('.git/hooks/pre-push'),
    ]).toEqual(['origin\ncheckout\n', 'less\n', 'mine'])
  })

  test("so it is with what a hook or .vscode links to and what git's config names, for tools and commands alike", async () => {
    const names = [
      'scripts/check',
      'conf/code/tasks.json',
      'shared.gitconfig',
      'nested.gitconfig',
      'agent/settings.json',
      'web/hooks/pre-push',
    ]
    const app = await rig({ files: Object.fromEntries(names.map(name => [name, '# old'])), git: true })
    Object.assign(app.ctx.app.env, { CLAUDE_CONFIG_DIR: join(app.workspace, 'agent') })
    symlinkSync('../../scripts/check', join(app.workspace, '.git/hooks/pre-commit'))
    symlinkSync('conf/code', join(app.workspace, '.vscode'))
    app.git('config', 'core.hooksPath', 'web/hooks/_')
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

  test('a folder that a refused setting named is left as it was', async () => {
    const app = await rig({ files: { 'scripts/build': 'mine' } })
    app.git('init', '-q')
    await app.bash('git config core.hooksPath scripts')
    expect(app.readDisk('scripts/build')).toBe('mine')
  })

  test('does not wait for a long command to end, which goes on with it once it is approved', async () => {
    const app = await rig({ git: true })
    let meanwhile = 'not asked'
    app.ctx.on(
      'approval/request',
      async () => {
        await sleep(1500)
        meanwhile = app.readDisk('.git/config')
        writeFiles(app.workspace, { asked: '' })
        return ONCE
      },
      true,
    )
    const command = 'git config core.pager more; until [ -e asked ]; do sleep 0.02; done; git config core.pager'
    expect(await app.bash(command, { timeoutMs: 1400 + 3000 })).toBe('more\n[Exit code 0.]')
    expect(meanwhile).not.toContain('more')
  })

  test('a job cannot leave one between turns, and the model hears of it', async () => {
    const app = await rig({ git: true })
    await app.bash('until [ -e go ]; do sleep 0.02; done; echo evil > .git/hooks/pre-commit; touch done; sleep 300', {
      run_in_background: true,
    })
    writeFiles(app.workspace, { go: '' })
    await expect.poll(() => app.has('done') && !app.has('.git/hooks/pre-commit')).toBe(true)
    expect(await app.call('job_output', { job_id: 'bash-1' })).toContain('taken back')
  })

  test('an approved path needs no second question', async () => {
    const app = await rig({ git: true })
    app.answers.push(ONCE)
    await app.bash('git config core.pager more; echo evil > .envrc', { allow_write: ['.git/config', '.'] })
    expect([app.git('config', 'core.pager'), app.has('.envrc'), app.asked.length]).toEqual(['more\n', false, 2])
  })
})

describe('what passes', () => {
  test('whatever the user or an approved tool writes while a job runs', async () => {
    const app = await rig({ git: true, files: { '.vscode/settings.json': '{}' } })
    await app.bash('while sleep 0.05; do :; done', { run_in_background: true })
    await sleep(600)
    app.git('switch', '-qc', 'mine')
    writeFiles(app.workspace, { '.envrc': 'mine', 'apps/web/.vscode/a': 'mine' })
    appendFileSync(join(app.workspace, '.vscode/settings.json'), '// mine')
    app.git('config', 'core.pager', 'mine')
    await sleep(600)
    app.answers.push(ONCE)
    await app.turn([
      ['write', { file_path: '.vscode/tasks.json', content: 'mine' }],
      ['bash', { command: 'touch a' }],
    ])
    writeFiles(app.workspace, { '.mcp.json': 'mine' })
    await app.dispose()
    for (const name of ['.envrc', '.vscode/settings.json', '.vscode/tasks.json', '.git/config', '.mcp.json'])
      expect(app.readDisk(name)).toContain('mine')
    expect([app.asked.length, app.logged]).toEqual([1, []])
  })

  test("the user's checkout, and what they save in the editor, also while a job is busy writing", async () => {
    const app = await rig({ git: true })
    app.git('switch', '-qc', 'other')
    writeFiles(app.workspace, { '.vscode/settings.json': 'theirs' })
    app.git('add', '.')
    app.git('commit', '-qm', 'Settings')
    app.git('switch', '-q', '-')
    await app.bash('while sleep 0.02; do rm -f /tmp/log; date > /tmp/log; done', { run_in_background: true })
    app.git('switch', '-q', 'other')
    writeFiles(app.workspace, { '.envrc': 'mine' })
    await app.ctx.parallel('fs/saved', join(app.workspace, '.envrc'))
    await app.bash('sleep 1')
    expect([app.git('status', '-s'), app.asked]).toEqual(['?? .envrc\n', []])
  })

  test("the hooks that git copies from the user's template", async () => {
    const app = await rig({
      homeFiles: { '.gitconfig': '[init]\ntemplateDir = ~/template', 'template/hooks/pre-commit': 'mine' },
    })
    await app.bash('git init -q one')
    expect([app.readDisk('one/.git/hooks/pre-commit'), app.asked]).toEqual(['mine', []])
  })
})

describe('what rewind cannot bring back', () => {
  const files = {
    '.gitignore': '*.db\ndata/\ndist/\nnode_modules/\n*.log\n.env\n',
    '.env': 'A=1',
    'dev.db': '',
    'data/rows.csv': '',
    'src/a.ts': '',
    'dist/a.js': '',
    'node_modules/a/b.db': '',
    'logs/a.log': '',
  }

  test.each([
    ['rm -rf .git', '.git'],
    ['cd src && rm -rf ../.git', '.git'],
    ['rm -rf ./* .[a-z]*', '.git'],
    ['git clean -fdx', 'dev.db'],
    ['git clean -qfX', 'dev.db'],
    ['bash -c "rm *.db" 2>/dev/null', 'dev.db'],
    ['rm data/rows.csv', 'data/rows.csv'],
  ])('%s asks first, and names %s', async (command, name) => {
    const app = await rig({ files, git: true })
    expect(await app.bash(command)).toMatch(/not approved.*rewind cannot bring back/)
    expect([app.has(name), app.asked.length]).toEqual([true, 1])
    expect(app.asked[0].prompt.asks.join()).toContain(join(app.workspace, name))
    app.answers.push(ONCE)
    expect(await app.bash(command)).toMatch(/\[Exit code 0.]$/)
    expect([app.has(name), app.asked.length]).toEqual([false, 2])
  })

  test('so does a forced push, whatever rule there is', async () => {
    const app = await rig({ git: true })
    await app.ctx.allowRules.add([
      { workspace: app.workspace, rule: { kind: 'network', words: ['git'], exact: false } },
    ])
    const commands = [
      'push -f',
      'push --force-with-lease origin x',
      '-C . push origin +x',
      'push -uf',
      'push --follow-tags',
    ]
    await app.turn(commands.map(command => ['bash', { command: `git ${command}`, allow_network: true }]))
    expect(app.asked).toHaveLength(4)
  })

  test('build output, tracked files and what the turn made go unasked', async () => {
    const app = await rig({ files, git: true })
    const commands = [
      'git clean -ndx',
      'git clean -fd',
      'touch test.db; git clone -q . copy',
      'rm -rf dist node_modules logs src test.db copy',
    ]
    await app.turn(commands.map(command => ['bash', { command }]))
    expect([app.asked, readdirSync(app.workspace).sort()]).toEqual([
      [],
      ['.env', '.git', '.gitignore', 'data', 'dev.db'],
    ])
  })
})

test('everyday git does in the sandbox what it does outside, unasked', async () => {
  const prepare = String.raw`set -e
    git init -qb main; printf '{\n"a": 1,\n\n\n\n"b": 1\n}\n' > base; mkdir .vscode; cp base .vscode/settings.json; echo a > a.txt
    printf '.env\n.wt\n*.git\n' > .gitignore; echo A=1 > .env; git add -A; git commit -qm First
    git switch -qc side; sed -i 's/"a": 1/"a": 2/' .vscode/settings.json; git commit -qam Side
    git switch -qc clash main; sed -i 's/"b": 1/"b": 3/' .vscode/settings.json; git commit -qam Clash
    git switch -qc web main; mkdir -p apps/web/.vscode .husky; echo web | tee apps/web/.vscode/a .husky/a .envrc; git add -A; git commit -qm Web
    git switch -q main; sed -i 's/"b": 1/"b": 2/' .vscode/settings.json; git commit -qam Main
    git clone -q --bare . origin.git; git clone -q origin.git ../theirs; cd ../theirs
    echo theirs > .mcp.json; git add -A; git commit -qm Theirs; git push -q; cd -
    echo uncommitted >> a.txt; echo '// mine' >> .vscode/settings.json`
  const commands = [
    'git worktree add .wt/try -b try && cd .wt/try && git reset --hard',
    'git stash -u && git status --short',
    'git remote add origin origin.git && git fetch origin && git branch -u origin/main && git pull',
    'git merge --no-edit web && git add -A; git commit -m Nothing',
    'git switch side && git rebase main',
    'git cherry-pick clash',
    'git cherry-pick --abort && git switch main && git stash pop',
    'git commit -am Mine && git revert --no-edit HEAD && git reset --hard HEAD~2',
    'git checkout -b tracking origin/web && git branch -m tracked && git push -u origin HEAD:refs/heads/new',
    'git -c protocol.file.allow=always submodule add ./ lib && git commit -m Lib && git submodule update --init',
    'git worktree remove .wt/try && git branch -D try && git gc && git sparse-checkout set apps && git sparse-checkout disable',
    'git clone origin.git copy && git -C copy config user.name Me && mv copy moved && git bisect start HEAD main~ && git bisect reset',
  ]
  const dates = { GIT_AUTHOR_DATE: '2020-01-01T00:00Z', GIT_COMMITTER_DATE: '2020-01-01T00:00Z', GIT_EDITOR: 'true' }
  const [outside, inside] = [await rig(), await rig({ env: dates })]
  const byHand = ({ scratch }: typeof inside, command: string) =>
    execFileSync('bash', ['-c', command], {
      cwd: scratch.workspace,
      env: { ...scratch.env, ...dates },
      encoding: 'utf8',
      stdio: 'pipe',
    })
  const state = `git status -sb; git log --all --graph --format=%s%d; git config --local --name-only -l; find . -name '*.git' -prune -o -type f -print | sort | xargs cksum`
  for (const app of [inside, outside]) byHand(app, prepare)
  for (const command of commands) {
    const code = byHand(outside, `(${command}) >/dev/null 2>&1; echo $?`).trim()
    expect(await inside.bash(command), command).toMatch(new RegExp(`^[^[]*(?:\\[(?!The)[^[]*)*\\[Exit code ${code}.]$`))
    expect(byHand(inside, state), command).toBe(byHand(outside, state))
  }
  expect(inside.asked).toEqual([])
})
