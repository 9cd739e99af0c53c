/** What becomes of a worktree's work and its review once it is applied, and what a worktree starts with. */
import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { serverFile, toy } from '../integrations/servers.ts'
import { calls } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'
import { edit, write } from './replies.ts'
import { bootReview } from './support.ts'

const FIVE = 'one\ntwo\nthree\nfour\nfive\n'

async function inWorktree({ files = {}, accept = true } = {}) {
  const app = await bootReview({
    files: { 'a.txt': FIVE, 'b.txt': FIVE, '.gitignore': '.mcp.json\nbuilt\n', ...files },
    env: { REINS_MCP_WAIT_MS: '50000' },
  })
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', ...args], {
      cwd: app.workspace,
      encoding: 'utf8',
      stdio: 'pipe',
    })
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) git(...args)
  const asked: string[] = []
  app.ctx.on('trust/request', async ({ kind }) => asked.push(kind) > 0 && accept)
  const { worktrees } = app.ctx
  const worktree = await worktrees.create(app.workspace)
  const agent = await app.another({ cwd: worktree.cwd })
  return {
    ...app,
    git,
    asked,
    worktrees,
    worktree,
    inTree: agent,
    work: (...replies) => app.turn('Go.', replies, agent),
  }
}

test('review follows applied work, so Undo all takes it out of the main checkout, and Apply brings it back', async () => {
  const app = await inWorktree()
  await app.turn('Here.', [edit('a.txt', 'three', 'THREE')])
  const prompt = await app.work(edit('a.txt', 'one', 'ONE'), edit('a.txt', 'five', 'FIVE'), write('new.txt', 'new\n'))
  await app.review.keep({ hunkId: app.review.pending({ sessionId: app.inTree.id })[0].hunks[0].id })
  await app.worktrees.apply(app.worktree)
  expect((await app.rewind.preview(app.inTree.id, prompt)).gaps).toEqual([expect.stringContaining('main checkout')])

  await app.review.undo({ sessionId: app.inTree.id })
  expect([app.readDisk('a.txt'), app.bytes('new.txt')]).toEqual(['ONE\ntwo\nTHREE\nfour\nfive\n', undefined])
  expect(app.hunks('a.txt')).toMatchObject([{ added: ['THREE\n'] }])
  expect(await app.worktrees.apply(app.worktree)).toMatchObject({ unapplied: ['a.txt', 'new.txt'] })
  expect([app.readDisk('a.txt'), app.readDisk('new.txt')]).toEqual(['ONE\ntwo\nTHREE\nfour\nFIVE\n', 'new\n'])
  expect(await app.worktrees.remove(app.worktree)).toBeUndefined()
})

test('work that was applied and then discarded or rewritten is not lost with its worktree', async () => {
  const app = await inWorktree()
  await app.work(edit('a.txt', 'one', 'ONE'), edit('b.txt', 'one', 'ONE'))
  await app.worktrees.apply(app.worktree)
  app.git('checkout', 'a.txt')
  writeFiles(app.workspace, { 'b.txt': 'rewritten\n' })
  expect(await app.worktrees.status(app.worktree)).toMatchObject({ unapplied: [], discarded: ['a.txt'] })
  await app.worktrees.apply(app.worktree)
  expect([app.readDisk('a.txt'), app.readDisk('b.txt')]).toEqual([FIVE.replace('one', 'ONE'), 'rewritten\n'])

  app.git('checkout', '.')
  const savedAs = await app.worktrees.remove(app.worktree)
  expect(app.git('show', `${savedAs}:a.txt`)).toBe(FIVE.replace('one', 'ONE'))
})

test('new work is applied without what the user discarded of the old', async () => {
  const app = await inWorktree()
  await app.work(edit('a.txt', 'one', 'ONE'))
  await app.worktrees.apply(app.worktree)
  await app.review.undo({})
  await app.work(edit('b.txt', 'one', 'ONE'))
  expect(await app.worktrees.apply(app.worktree)).toMatchObject({ unapplied: ['b.txt'], discarded: ['a.txt'] })
  expect(app.readDisk('a.txt')).toBe(FIVE)
})

test("the project's script prepares a worktree once it is accepted, and a failure is told", async () => {
  const script = (text: string) => ({ '.reins/worktree-setup.sh': text })
  const files = script('#!/bin/bash\r\ncp "$REINS_MAIN_CHECKOUT/a.txt" built\r\n')
  const app = await inWorktree({ files })
  expect([app.worktree.setupProblem, readFileSync(join(app.worktree.path, 'built'), 'utf8')]).toEqual([undefined, FIVE])
  writeFiles(app.workspace, script('echo No such package. >&2\n(exit 3)\ntouch built\n'))
  const failed = await app.worktrees.create(app.workspace)
  expect([failed.setupProblem, app.asked.length]).toEqual([expect.stringMatching(/exit code 3.\nNo such package/), 2])

  const { worktree } = await inWorktree({ files, accept: false })
  expect(worktree.setupProblem).toContain('not accepted')
  expect(existsSync(join(worktree.path, 'built'))).toBe(false)
})

test("a worktree's MCP servers run in it with no second consent, and its session never reaches the main checkout's", async () => {
  const servers = { toy: toy(), local: { ...toy(), cwd: 'built' } }
  const app = await inWorktree({ files: { '.mcp.json': serverFile(servers), 'built/x': '' } })
  await app.ctx.mcp.refresh({ ask: true })
  await app.ctx.mcp.settled()
  const answerIn = ({ session }) => JSON.stringify(session.last('tool/result').data).replaceAll('\\', '')
  await app.work(calls('mcp__local__facts', {}))
  expect(answerIn(app.inTree)).toContain('not running in the worktree')
  await app.work(calls('mcp__toy__facts', {}))
  await app.turn('Here.', [calls('mcp__toy__facts', {})])
  expect(answerIn(app.inTree)).toContain(`"cwd":"${app.worktree.path}"`)
  expect(answerIn(app.agent)).toContain(`"cwd":"${app.workspace}"`)
  expect(app.asked).toEqual(['MCP servers'])
})
