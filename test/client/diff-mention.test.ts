import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readDiff } from '../../src/client/mentions/diff.ts'
import { pathPolicyOf } from '../../src/policy/path-policy.ts'
import { bootApp } from '../support/app.ts'
import { writeFiles } from '../support/scratch.ts'

const KEYS = Array.from({ length: 20 }, (_, at) => `KEY_${at}=hush\n`).join('')

async function repository(files: Record<string, string>) {
  const { ctx, scratch } = await bootApp()
  const top = scratch.workspace
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', ...args], {
      cwd: top,
      env: scratch.env,
    })
  writeFiles(top, files)
  git('init', '-q')
  git('add', '.')
  const policy = await pathPolicyOf(undefined, ctx.app, ctx.fs)
  return {
    top,
    git,
    diff: (folder = '.') => readDiff(ctx.subprocess, 'git', join(top, folder), path => policy.isSecret(path)),
  }
}

test('@diff names a secret file that was changed, deleted or renamed, and has none of its text', async () => {
  const { top, git, diff } = await repository({
    '.env': 'A=hush\n',
    'é [x]/.ENV.local': 'B=hush\n',
    'tls.key': 'hush\n',
    '.env.old': KEYS,
    '.env.example': 'A=\n',
    'app/a.js': 'one\n',
  })
  expect(await diff()).toContain('+one')
  expect(await diff()).not.toContain('hush')

  git('commit', '-qm', 'Start')
  expect(await diff()).toBe('There are no uncommitted changes.')
  git('rm', '-q', 'tls.key')
  git('mv', '.env.old', 'notes.txt')
  git('config', 'diff.renames', 'false')
  git('config', 'diff.relative', 'true')
  writeFiles(top, {
    '.env': 'A=hush2\n',
    'é [x]/.ENV.local': 'B=hush2\n',
    'notes.txt': `${KEYS}C=hush\n`,
    '.env.example': 'B=\n',
    'app/a.js': 'two\n',
  })
  for (const text of [await diff(), await diff('app')]) {
    expect(text).not.toContain('hush')
    for (const part of ['+two', '+B=\n', 'secrets: .env, .env.old, notes.txt, tls.key, é [x]/.ENV.local]'])
      expect(text).toContain(part)
  }
})

test('@diff does not run a converter that would decrypt a file', async () => {
  const { git, diff } = await repository({ '.gitattributes': 'vault diff=open\n', 'vault': 'uhfu\n' })
  git('config', 'diff.open.textconv', 'tr a-z n-za-m <')
  expect(await diff()).toContain('+uhfu')
})
