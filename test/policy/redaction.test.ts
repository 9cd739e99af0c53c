import { createHash } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { Conversation } from '../../src/client/conversation.ts'
import { attachmentBlock } from '../../src/context/mentions/service.ts'
import { placeholdersIn } from '../../src/policy/redaction/service.ts'
import { toy } from '../integrations/servers.ts'
import { bootApp, calls, says, type AppOptions } from '../support/app.ts'
import { makeScratch, writeFiles } from '../support/scratch.ts'

const made = (seed: string) => createHash('sha256').update(seed).digest('hex').slice(0, 30)
const SECRET = made('secret')

/** An app under full access, where nothing but redaction stands between a secret and the model. */
async function unconfined(options: AppOptions = {}) {
  const app = await bootApp({ approve: true, ...options })
  await app.ctx.permissionPresets.set(app.agent, 'danger-full-access')
  const progress: string[] = []
  app.ctx.on('tools/progress', (_exec, text) => void progress.push(text))
  return {
    ...app,
    async call(name: string, args: object) {
      app.model.play([calls(name, args), says('Done.')])
      await app.send('Go.')
      return app.results().at(-1)
    },
    /** All that was logged, sent or shown. */
    exposed: () => JSON.stringify([app.session.entries, app.model.bodies, progress.join('')]),
  }
}

test('keys, variables and settings files of the home and the project reach neither the log nor the model', async () => {
  const names = ['zshrc', 'saved', 'own', 'variable', 'npmrc', 'envrc', 'prod', 'tfvars']
  const scratch = makeScratch({
    '.npmrc': `//registry.test/:_authToken=${made('npmrc')}\n`,
    '.envrc': `export A_SECRET='${made('envrc')}'\n`,
    'deploy/eu/prod.env': `\uFEFFDATABASE_URL=postgres://app:${made('prod')}@db/app\r\nPORT=3000\r\n`,
    'infra/terraform.tfvars': `db_password = "${made('tfvars')}"\n`,
    'bare.txt': names.map(made).join('\n'),
  })
  onTestFinished(scratch.remove)
  writeFiles(scratch.userHome, { '.zshrc': `export FOO_TOKEN=${made('zshrc')}\n` })
  writeFiles(scratch.home, { '.credentials.yaml': `BRAVE_API_KEY: ${made('saved')}\n` })
  const app = await unconfined({ scratch, env: { DEEPSEEK_API_KEY: made('own'), CI_TOKEN: made('variable') } })

  const page = await app.call('read', { file_path: 'bare.txt' })
  expect(new Set(placeholdersIn(page)).size).toBe(names.length)
  expect(page.match(/Secrets are shown/g)).toHaveLength(1)
  expect(await app.call('bash', { command: 'cat ~/.zshrc; grep -r . . --color=always' })).toContain('PORT=3000')
  expect(await app.call('grep', { pattern: 'password' })).toContain('db_password = "[redacted:')
  expect(placeholdersIn(await app.call('bash', { command: 'base64 bare.txt' })).length).toBeGreaterThan(names.length)
  for (const name of names) expect(app.exposed()).not.toContain(made(name).slice(0, 12))
})

test('a spill file, a job, and a secret that a command has just made hold placeholders', async () => {
  const app = await unconfined({ files: { '.env': `A_TOKEN=${SECRET}\n` } })
  await app.call('bash', { command: '. ./.env; for i in $(seq 3000); do echo "$i $A_TOKEN"; done' })
  const spill = join(app.scratch.home, 'spill')
  const [file] = readdirSync(spill, { recursive: true, encoding: 'utf8' }).filter(name => name.endsWith('.txt'))
  expect(placeholdersIn(readFileSync(join(spill, file), 'utf8'))).toHaveLength(3000)

  const command = '. ./.env; printf %s ${A_TOKEN:0:9}; sleep 0.3; echo ${A_TOKEN:9}; sleep 60'
  await app.call('bash', { command, run_in_background: true })
  expect(await app.call('job_output', { job_id: 'bash-1', wait: true, timeout_ms: 1500 })).toMatch(/^\[redacted:/)
  expect(app.exposed()).not.toContain(SECRET.slice(0, 9))

  const fresh = 'key=$(echo | sha1sum | cut -c1-30); echo B_SECRET=$key > new.env; echo $key'
  expect(await app.call('bash', { command: fresh })).toMatch(/^\[redacted:/)
})

test('a page of a file hides the part of a token that it shows', async () => {
  const token = `ghp_${made('a')}abcdef`
  const app = await unconfined({ files: { 'long.js': `${' '.repeat(1975)}${token} end\n` } })
  expect(await app.call('read', { file_path: 'long.js' })).toMatch(/ \[redacted:\w+\]…/)
})

test('instructions are redacted in the first request', async () => {
  const files = { 'AGENTS.md': `Log in with ${SECRET}.`, '.env': `A_TOKEN=${SECRET}\n` }
  const app = await bootApp({ files, model: [says('Yes.')] })
  await app.send('Hello.')
  expect(app.model.bodies[0]).toContain('Log in with [redacted:')
})

test("attachments and piped input are redacted, and the user's own words are not", async () => {
  const app = await bootApp({ files: { '.env': `A_TOKEN=${SECRET}\n` }, model: [says('Yes.')] })
  const typed = `Use B_TOKEN=${made('typed')}`
  const content = [{ type: 'text', text: `${typed}\n\n${SECRET}` } as const, attachmentBlock('a', `${SECRET}!`)]
  await new Conversation(app.ctx, app.session.id).run(content, { typed, signal: new AbortController().signal })
  expect(placeholdersIn(app.model.bodies[0])).toHaveLength(2)
  expect(app.model.bodies[0]).toContain(typed)
  expect(JSON.stringify(app.session.entries)).not.toContain(SECRET)
})

test("what a hook says is redacted before it is cut, and a server's own token is known", async () => {
  const scratch = makeScratch({ 'bare.txt': made('server') })
  onTestFinished(scratch.remove)
  const command = `printf '%110s' '' | tr ' ' .; echo ${SECRET}`
  writeFiles(scratch.home, { 'hooks.json': JSON.stringify({ hooks: { SessionStart: [{ hooks: [{ command }] }] } }) })
  const app = await unconfined({ scratch, env: { A_TOKEN: SECRET } })
  await app.ctx.mcp.attach(app.agent, { toy: { ...toy(), env: { TOY_TOKEN: made('server') } } })
  expect(await app.call('read', { file_path: 'bare.txt' })).toContain('1\t[redacted:')
  expect(app.model.bodies[0]).toContain('....[redacted:')
  expect(app.exposed()).not.toContain(SECRET.slice(0, 8))
})

test('context that holds a secret is told once', async () => {
  const app = await bootApp({ env: { A_TOKEN: SECRET }, app: { profile: 'acp' }, model: [says('A.'), says('B.')] })
  app.ctx.systemPrompt.context({ name: 'remote', order: 1, text: () => `It is at ${SECRET}.` })
  await app.send('One.')
  await app.send('Two.')
  expect(placeholdersIn(app.model.bodies[1])).toHaveLength(1)
  expect(JSON.stringify(app.session.entries)).not.toContain(SECRET)
})

test('edits keep the real value, also after a restart, and rewind restores it', async () => {
  const original = `A_TOKEN=${SECRET}\r\nPORT=1\r\n`
  const first = await unconfined({ files: { 'prod.env': original } })
  const [placeholder] = placeholdersIn(await first.call('read', { file_path: 'prod.env' }))
  await first.dispose()

  const app = await unconfined({ scratch: first.scratch, resume: first.session.id })
  const edit = { old_string: `A_TOKEN=${placeholder}\nPORT=1`, new_string: `B_TOKEN=${placeholder}\nPORT=2` }
  await app.call('edit', { file_path: 'prod.env', ...edit })
  const promptSeq = app.session.ofType('user/message').findLast(({ data }) => data.source.kind === 'user').seq
  expect(app.readDisk('prod.env')).toBe(`B_TOKEN=${SECRET}\r\nPORT=2\r\n`)
  await app.call('write', { file_path: 'prod.env', content: `PORT=3\nC_TOKEN=${placeholder}\n` })
  expect(app.readDisk('prod.env')).toBe(`PORT=3\r\nC_TOKEN=${SECRET}\r\n`)
  expect(app.exposed()).not.toContain(SECRET)

  await app.ctx.rewind.restoreFiles(app.session.id, promptSeq)
  expect(app.readDisk('prod.env')).toBe(original)
})

test('several edits in one call, a patch and a move keep the real value', async () => {
  const app = await unconfined({ files: { 'a.env': `A_TOKEN=${SECRET}\nPORT=1\n` } })
  const [placeholder] = placeholdersIn(await app.call('read', { file_path: 'a.env' }))
  const patch = (...lines: string[]) => ['*** Begin Patch', ...lines, '*** End Patch'].join('\n')
  const edits = [
    { old_string: 'PORT=1', new_string: 'PORT=2' },
    { old_string: `A_TOKEN=${placeholder}`, new_string: `B_TOKEN=${placeholder}` },
  ]
  await app.call('edit', { file_path: 'a.env', edits })
  expect(app.readDisk('a.env')).toBe(`B_TOKEN=${SECRET}\nPORT=2\n`)

  const rename = patch('*** Update File: a.env', '@@', `-B_TOKEN=${placeholder}`, `+C_TOKEN=${placeholder}`)
  await app.call('bash', { command: `apply_patch <<'EOF'\n${rename}\nEOF` })
  expect(app.readDisk('a.env')).toBe(`C_TOKEN=${SECRET}\nPORT=2\n`)

  const update = ['*** Update File: a.env', '*** Move to: b.env', '@@', ` C_TOKEN=${placeholder}`, '-PORT=2', '+PORT=3']
  const copy = patch(...update, '*** Add File: copy.txt', `+${placeholder}`)
  expect(await app.call('apply_patch', { input: copy })).toContain('does not hold')
  await app.call('apply_patch', { input: patch(...update) })
  expect(readdirSync(app.workspace)).toEqual(['b.env'])
  expect(app.readDisk('b.env')).toBe(`C_TOKEN=${SECRET}\nPORT=3\n`)
  expect(app.exposed()).not.toContain(SECRET)
})

test('a subagent is sent placeholders too', async () => {
  const app = await unconfined({ files: { 'bare.txt': SECRET }, env: { A_TOKEN: SECRET } })
  const delegate = calls('subagent', { description: 'Look', prompt: 'Read it.' })
  app.model.play([delegate, calls('read', { file_path: 'bare.txt' }), says('Read.'), says('Done.')])
  await app.send('Go.')
  expect(app.model.bodies[2]).toContain('[redacted:')
  expect(app.exposed()).not.toContain(SECRET)
})

test('a placeholder is refused in another file, in a command, and when it is damaged', async () => {
  const original = `A_TOKEN=${SECRET}\n`
  const app = await unconfined({ files: { 'prod.env': original } })
  const [placeholder] = placeholdersIn(await app.call('read', { file_path: 'prod.env' }))
  expect(await app.call('write', { file_path: 'copy.txt', content: placeholder })).toContain('does not hold')
  expect(await app.call('bash', { command: `echo 'A_TOKEN=${placeholder}' > prod.env` })).toContain('nothing ran')
  expect(await app.call('write', { file_path: 'prod.env', content: 'A_TOKEN=[REDACTED]\n' })).toContain(placeholder)
  const damage = { file_path: 'prod.env', old_string: placeholder.slice(-5), new_string: ']' }
  expect(await app.call('edit', damage)).toContain('nothing was written')
  expect(readdirSync(app.workspace)).toEqual(['prod.env'])
  expect(app.readDisk('prod.env')).toBe(original)
})

test('a password of plain words is hidden beside its name and in base64, and the words stay elsewhere', async () => {
  const app = await unconfined({ files: { '.env': 'DB_PASSWORD=correcthorse\n' } })
  const [plain, encoded, elsewhere] = (
    await app.call('bash', { command: 'cat .env; base64 .env; echo a correcthorse' })
  ).split('\n')
  expect([plain, encoded].map(line => placeholdersIn(line).length)).toEqual([1, 1])
  expect(elsewhere).toBe('a correcthorse')
})
