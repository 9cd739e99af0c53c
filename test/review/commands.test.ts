import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { dirname, join, relative } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import * as fc from 'fast-check'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { IgnoreRules } from '../../src/review/commands/ignore-rules.ts'
import { CommandWatcher } from '../../src/review/commands/watch.ts'
import { Contents } from '../../src/review/contents.ts'
import { makeScratch, writeFiles, type Files } from '../support/scratch.ts'
import { bootReview } from './support.ts'

/** Until the test ends. */
function replaceInFs(name, replacement) {
  const spy = vi.spyOn(fs, name).mockImplementation(replacement)
  syncBuiltinESMExports()
  onTestFinished(() => {
    spy.mockRestore()
    syncBuiltinESMExports()
  })
  return spy
}

/** Lets only so many more folders be watched. */
function limitWatches(count: number) {
  const { watch } = fs
  return replaceInFs('watch', (...args) => {
    if (count-- <= 0) throw Object.assign(new Error('No watch is left.'), { code: 'ENOSPC' })
    return watch(...args)
  })
}

const GIT_ENV = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_CONFIG_GLOBAL: '/dev/null' }
const COMMIT = 'git add -A && git -c user.name=test -c user.email=test@example.invalid commit -qm work'
const PACKED = `git init -q && ${COMMIT} && git gc -q`
const sh = (cwd: string, command: string) =>
  execFileSync('sh', ['-ec', command], { cwd, env: GIT_ENV, encoding: 'utf8', stdio: 'pipe' })
/** More files than are looked at after every command, so that only events can tell of a change. */
const many = (count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`many/${at % 5}/${at}`, `${at}\n`]))

async function setUp(files: Files, prepare = '', inner = '') {
  const scratch = makeScratch(files)
  sh(scratch.workspace, prepare)
  const root = join(scratch.workspace, inner)
  const app = await bootReview({ scratch, terminal: true, app: { roots: () => [root] } })
  const watcher = new CommandWatcher(app.ctx, new Contents(app.ctx))
  app.ctx.on('app/shutdown', () => watcher.close())
  app.ctx.effect(() => scratch.remove)
  await sleep(30)
  /** Gives the gaps, and each changed file's text before and after. */
  async function run(action: string | (() => void)) {
    const command = typeof action === 'string' ? action : ''
    const exec = { agent: { session: { header: {} } }, access: [{ kind: 'command', command }] }
    const { changes, gaps } = await watcher.around(exec as never, 'session', async () => {
      if (typeof action === 'string') sh(root, action)
      else action()
    })
    const texts = changes.map(({ path, before, after }) => [
      relative(root, path),
      [before, after].map(content => content && Buffer.from(content.bytes!).toString()),
    ])
    return { changes, gaps, texts: Object.fromEntries(texts) }
  }
  return { ...app, root, run }
}

describe('the bytes that a file had are recorded', () => {
  const ROT13 = 'tr a-z n-za-m'
  test.each([
    ['as Git holds them', 'one\ntwo\n', ''],
    ['under autocrlf', 'one\r\ntwo\r\n', 'git config core.autocrlf true'],
    ['with mixed line endings', 'one\r\ntwo\n', 'echo "* text=auto" > .gitattributes'],
    ['with attributes in the repository', 'one\r\ntwo\n', 'mkdir -p .git/info; echo "* text" > .git/info/attributes'],
    ['with an expanded ident', '$Id: 1234 $\n', 'echo "* ident" > .gitattributes'],
    [
      'behind a filter that keeps the size',
      'one\n',
      `git config filter.r.clean "${ROT13}"; echo "a filter=r" > .gitattributes`,
    ],
    ['behind a pointer, as with LFS', 'one\n', 'git config filter.p.clean sha1sum; echo "a filter=p" > .gitattributes'],
  ])('%s', async (_name, text, settings) => {
    const { run } = await setUp({ a: text }, `git init -q\n${settings}\ntouch -t 202001010000 a; ${PACKED}`)
    expect(await run('echo new > a')).toMatchObject({ gaps: [], texts: { a: [text, 'new\n'] } })
  })

  test.each([
    ['after autocrlf was unset', `git config core.autocrlf true; ${PACKED}; git config --unset core.autocrlf`],
    ['with an uncommitted change', `cp -p a b; echo old > a; ${PACKED}; mv b a`],
    [
      'that Git assumes unchanged',
      `cp -p a b; echo olde > a; ${PACKED}; git update-index --assume-unchanged a; mv b a`,
    ],
    ['with a split index', `${PACKED}; git update-index --split-index`],
    ['with a damaged index', `${PACKED}; echo broken > .git/index`],
    ['that is tracked though ignored', `${PACKED}; echo a > .gitignore`],
  ])('%s', async (_name, prepare) => {
    const { run } = await setUp({ a: 'one\r\n' }, `git init -q; touch -t 202001010000 a; ${prepare}`)
    expect(await run('echo new > a')).toMatchObject({ gaps: [], texts: { a: ['one\r\n', 'new\n'] } })
  })

  test.each([
    ['a folder of a repository', PACKED, 'lib'],
    ['a worktree', `${PACKED}; git worktree add -q other`, 'other/lib'],
  ])('in %s', async (_name, prepare, inner) => {
    const { run } = await setUp({ 'lib/a': 'one\n', '.gitignore': '/lib/*.log\n' }, prepare, inner)
    expect((await run('rm a; touch x.log')).texts).toEqual({ a: ['one\n', null] })
  })

  test.each([
    ['packed', 10, PACKED, 'rm -rf .g*t'],
    ['loose', 10, `git init -q; ${COMMIT}`, 'rm -rf .g*t'],
    ['rewritten and pruned', 10, PACKED, 'git update-ref -d HEAD; rm -r .g*t/index .g*t/logs; git repack -adq'],
    ['thousands of loose', 9000, `git init -q; git add -A`, 'rm -rf .git'],
  ])('though the command deletes %s objects', async (_name, count, prepare, command) => {
    const { run } = await setUp({ a: 'one\n', b: 'two\n', ...many(count) }, prepare)
    expect(await run(`${command}; rm a`)).toMatchObject({ gaps: [], texts: { a: ['one\n', null] } })
    expect(await run('rm b')).toMatchObject({ gaps: [], texts: { b: ['two\n', null] } })
  })
})

test('the files of an inner repository outlast it, also where its objects cannot be linked', async () => {
  const { run } = await setUp({ 'lib/a': 'one\n' }, `cd lib; ${PACKED}`)
  replaceInFs('linkSync', () => {
    throw Object.assign(new Error('It is on another disk.'), { code: 'EXDEV' })
  })
  expect(await run('rm -rf lib')).toMatchObject({ gaps: [], texts: { 'lib/a': ['one\n', null] } })
})

test('in a folder of dependencies, what Git tracks is recorded', async () => {
  const { run } = await setUp({ 'test/node_modules/a': 'one\n', ...many(3000) }, PACKED)
  expect((await run('cd test/node_modules; rm a; touch b')).texts).toEqual({ 'test/node_modules/a': ['one\n', null] })
})

test('nothing that a repository names is run', async () => {
  const { run, scratch } = await setUp({ 'a': 'one\n', 'lib/b': 'two\n' }, `(cd lib; ${PACKED}); ${PACKED}`)
  const ran = join(scratch.dir, 'ran')
  for (const cwd of [scratch.workspace, join(scratch.workspace, 'lib')]) {
    for (const key of ['core.fsmonitor', 'core.pager', 'filter.x.clean', 'filter.x.smudge', 'filter.x.process']) {
      sh(cwd, `git config ${key} 'touch ${ran}'; echo '* filter=x' > .gitattributes; touch *`)
    }
  }
  expect((await run('rm a lib/b')).texts).toEqual({ 'a': ['one\n', null], 'lib/b': ['two\n', null] })
  expect(fs.existsSync(ran)).toBe(false)
})

test('a write through a hard link is recorded under every name', async () => {
  const { run } = await setUp({ a: 'a\n', b: 'b\n', ...many(3000) }, 'ln a ../outside')
  expect((await run('echo x >> ../outside')).texts).toEqual({ a: ['a\n', 'a\nx\n'] })
  expect((await run('ln b c; echo x >> c')).texts).toEqual({ b: ['b\n', 'b\nx\n'], c: [null, 'b\nx\n'] })
})

test('a write that sends no event is recorded after a long command, and one from earlier is named', async () => {
  const { run, root } = await setUp({ a: 'a\n', b: 'b\n', ...many(1000) })
  await run('')
  sh(root, 'ln b ../b; echo x >> ../b')
  await sleep(30)
  const { texts, gaps } = await run('ln a ../a; echo x >> ../a; sleep 0.2')
  expect(texts).toEqual({ a: ['a\n', 'a\nx\n'] })
  expect(gaps).toEqual([expect.stringMatching(/^Changed earlier.*: b\.$/)])
})

test('ignore rules count from the moment that they change', async () => {
  const { run } = await setUp({ '.gitignore': 'old/\n', 'old/kept': 'kept\n', ...many(300) }, 'git init -q')
  expect((await run('mkdir out; echo "*" > out/.gitignore; touch out/x old/y')).texts).toEqual({})
  await sleep(30)
  expect(await run('echo "many/" > .gitignore; echo x > old/new')).toMatchObject({ gaps: [], changes: { length: 2 } })
  expect((await run('rm -r many old/kept')).texts).toEqual({ 'old/kept': ['kept\n', null] })
  expect((await run('echo old >> .git/info/exclude; touch old/z')).texts).toEqual({})
})

test('a file that is moved in from outside is named, and left in place', async () => {
  const { run } = await setUp({}, 'echo only copy > ../data')
  expect(await run('mv ../data .')).toMatchObject({ changes: [], gaps: [expect.stringMatching(/^Moved in.*data/)] })
})

test('a file that is moved aside for a new one is recorded under both names', async () => {
  const { run } = await setUp({ log: 'old\n' })
  const texts = { 'log': ['old\n', 'new\n'], 'log.1': [null, 'old\n'] }
  expect(await run('mv log log.1; echo new > log')).toMatchObject({ gaps: [], texts })
})

test('what is ignored agrees with Git', async () => {
  const part = fc.constantFrom('a', 'b', '[c]', 'x.log')
  const word = fc.constantFrom('a', 'b', '\\[c]', '*.log', '*', '**')
  const pattern = fc
    .tuple(fc.constantFrom('', '', '!', '/', '!/'), fc.array(word, { minLength: 1, maxLength: 2 }), fc.boolean())
    .map(([start, words, isFolder]) => start + words.join('/') + (isFolder ? '/' : ''))
  const ruleFile = fc.tuple(fc.array(part, { maxLength: 2 }), fc.array(pattern, { maxLength: 3 }))
  const parts = ['a', 'b', '[c]', 'x.log']
  const names = parts.flatMap(one => parts.flatMap(two => [`${one}/${two}/f.log`, `${one}/${two}/a`, `${one}/f`]))
  const property = fc.property(fc.array(ruleFile, { maxLength: 3 }), ruleFiles => {
    const { workspace, remove } = makeScratch(Object.fromEntries(names.map(name => [name, ''])))
    try {
      for (const [folder, lines] of ruleFiles)
        writeFiles(workspace, { [join(...folder, '.gitignore')]: lines.join('\n') })
      const shown = sh(workspace, 'git init -q; git ls-files -z -o --exclude-standard').split('\0')
      const rules = new IgnoreRules(workspace, { top: workspace, excludeFiles: [] })
      expect(names.filter(name => !rules.ignores(name))).toEqual(names.filter(name => shown.includes(name)))
    } finally {
      remove()
    }
  })
  await fc.assert(property, { seed: 15, numRuns: 80 })
})

describe('over random file operations, what is recorded equals the difference of two full scans', () => {
  const path = fc.array(fc.constantFrom('a', 'b', 'é c'), { minLength: 1, maxLength: 3 }).map(parts => parts.join('/'))
  const kind = fc.constantFrom(
    'write',
    'write',
    'append',
    'remove',
    'move',
    'move',
    'copy',
    'mode',
    'link',
    'hard link',
  )
  const operation = fc.record({ kind, from: path, to: path, number: fc.nat(3) })

  function apply(root: string, { kind, number, ...names }: { kind: string; from: string; to: string; number: number }) {
    const [from, to] = [join(root, names.from), join(root, names.to)]
    fs.mkdirSync(dirname(to), { recursive: true })
    if (kind === 'write') fs.writeFileSync(to, `${number}\n`)
    if (kind === 'append') fs.appendFileSync(to, `${number}\r\n`)
    if (kind === 'remove') fs.rmSync(to, { recursive: true })
    if (kind === 'move') fs.renameSync(from, to)
    if (kind === 'copy') fs.cpSync(from, to, { recursive: true })
    if (kind === 'mode') fs.chmodSync(to, [0o755, 0o711, 0o775, 0o751][number])
    if (kind === 'link') fs.symlinkSync(`/nowhere/${number}`, `${to}.link`)
    if (kind === 'hard link') fs.linkSync(from, to)
  }

  function scan(root: string) {
    const entries = fs.readdirSync(root, { recursive: true, withFileTypes: true }).filter(entry => !entry.isDirectory())
    const paths = entries
      .map(entry => join(entry.parentPath, entry.name))
      .filter(each => !/\/(\.git|many)\//.test(each))
    const describe = (each: string) =>
      fs.lstatSync(each).isFile() ? `${fs.statSync(each).mode & 0o777} ${fs.readFileSync(each)}` : fs.readlinkSync(each)
    return new Map(paths.map(each => [each, describe(each)]))
  }

  test.each([
    ['in a repository', PACKED, Infinity],
    ['with no repository', '', Infinity],
    ['when the watches run out', PACKED, 12],
    ['with no watches', PACKED, 0],
  ])('%s', async (name, prepare, watches) => {
    const watch = limitWatches(watches)
    const { root, run } = await setUp({ 'a/a': 'x\n', 'a/b/a': 'y\n', 'b/b': 'z\n', ...many(400) }, prepare)
    let recorded = 0
    for (const operations of await fc.sample(fc.array(operation, { maxLength: 6 }), {
      seed: name.length,
      numRuns: 150,
    })) {
      const state = scan(root)
      const { changes, gaps } = await run(() => {
        for (const each of operations) {
          try {
            apply(root, each)
          } catch {
            // Such as a write to a folder.
          }
        }
      })
      const describe = (content: (typeof changes)[0]['before']) =>
        content ? `${content.link ? '' : `${content.mode} `}${Buffer.from(content.bytes!)}` : undefined
      for (const { path, before, after } of changes) {
        expect(describe(before), path).toBe(state.get(path))
        if (after) state.set(path, describe(after)!)
        else state.delete(path)
      }
      expect({ gaps, state }, JSON.stringify(operations)).toEqual({ gaps: [], state: scan(root) })
      recorded += changes.length
    }
    expect(recorded).toBeGreaterThan(100)
    if (process.platform === 'linux') expect(watch).toHaveBeenCalled()
  })
})
