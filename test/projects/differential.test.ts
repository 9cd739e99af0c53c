/** Whole tasks with real package managers and registries, by hand and through Reins. Exit codes and trees must agree. */
import { execFile, execFileSync } from 'node:child_process'
import { existsSync, readdirSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { beforeAll, expect, onTestFinished, test } from 'vitest'
import which from 'which'
import { CACHE } from '../../scripts/paths.mts'
import { ONCE, rig } from '../policy/rig.ts'
import { writeFiles, type Files, type Scratch } from '../support/scratch.ts'

const TOOLS = join(CACHE, 'package-managers')
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => /CERT|_CA_|CAINFO|^JAVA_HOME$|^GOROOT$|_proxy$/i.test(name)),
  ),
  PATH: [
    join(TOOLS, 'node_modules/.bin'),
    join(TOOLS, 'python/bin'),
    ...process.env.PATH!.split(':').filter(folder => !folder.includes('node_modules')),
  ].join(':'),
  RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), '.rustup'),
  GIT_AUTHOR_DATE: '2020-01-01T00:00Z',
  GIT_COMMITTER_DATE: '2020-01-01T00:00Z',
}

beforeAll(() => {
  const missing = ['python3', 'cargo', 'go', 'mvn', 'make'].filter(program => !which.sync(program, { nothrow: true }))
  if (missing.length) throw new Error(`These tests need programs that are missing: ${missing.join(', ')}`)
  if (existsSync(join(TOOLS, 'python/bin/pre-commit'))) return
  writeFiles(TOOLS, { 'package.json': '{"allowScripts":{"pnpm":true}}' })
  execFileSync('sh', ['-ec', 'npm install pnpm; python3 -m venv python; python/bin/pip install uv pre-commit'], {
    cwd: TOOLS,
  })
})

function byHand(scratch: Scratch, command: string) {
  return new Promise<{ code: number; output: string }>(resolve =>
    execFile(
      'bash',
      ['-c', `exec 2>&1; ${command}`],
      { cwd: scratch.workspace, env: { ...scratch.env, ...env } },
      (error, output) => resolve({ code: Number(error?.code ?? 0), output }),
    ),
  )
}

/** Every file's name, and the contents of what git tracks or `dist` holds. Other output holds paths and times. */
async function treeOf(scratch: Scratch) {
  const names = `find . -name .git -prune -o -name __pycache__ -prune -o -name .fingerprint -prune -o -name incremental -prune -o ! -type d -print`
  const { output } = await byHand(
    scratch,
    `${names} | grep -v '^./target/.*-[0-9a-f]\\{16\\}' | sort; git log --format='%T %s'; git status -s; git config --local -l; ls .git/hooks; grep -rs '' dist | sort`,
  )
  return output.split('\n')
}

const COMMIT = 'git add -A && git commit -qm Work'
const MAVEN = 'mvn -B -q -Dmaven.repo.local=$HOME/.m2/repository'
const node = (more: object) => JSON.stringify({ name: 'app', version: '1.0.0', type: 'module', ...more })
const nodeTest = { 'a.test.js': "import isNumber from 'is-number'\nif (!isNumber(1)) process.exit(1)\n" }
const pythonTest = {
  'test_a.py': 'import six, unittest\nclass T(unittest.TestCase):\n    def test(self): self.assertTrue(six.PY3)\n',
}
const vite = {
  'package.json': node({ scripts: { build: 'vite build' }, devDependencies: { vite: '8' } }),
  'index.html': '<title>%VITE_TITLE%</title>',
  '.env': 'VITE_TITLE=From the settings\n',
}

interface Task {
  files: Files
  commands: string[]
  approvals: number
  /** What the user has run before, outside. */
  before?: string
}

const TASKS: Record<string, Task> = {
  'npm and husky': {
    files: {
      ...nodeTest,
      'package.json': node({
        scripts: { prepare: 'husky', test: 'node --test' },
        devDependencies: { 'husky': '9', 'is-number': '7' },
      }),
      '.husky/pre-commit': 'npm test && date +ran > hook.txt',
    },
    commands: ['npm install', 'npm test', `${COMMIT} && test -e hook.txt`, 'npm run missing'],
    approvals: 2,
  },
  'pnpm': {
    files: { ...nodeTest, 'package.json': node({ scripts: { test: 'node --test' } }) },
    commands: ['pnpm add is-number@7', 'pnpm test', 'pnpm install --offline --frozen-lockfile', COMMIT],
    approvals: 1,
  },
  'vite with a .env and husky': {
    files: {
      ...vite,
      'package.json': node({
        scripts: { prepare: 'husky', build: 'vite build' },
        devDependencies: { husky: '9', vite: '8' },
      }),
    },
    commands: ['npm install', 'npm run build', COMMIT],
    approvals: 2,
  },
  'pip': {
    files: pythonTest,
    commands: [
      'python3 -m venv .venv',
      '. .venv/bin/activate && pip install six==1.17.0',
      '.venv/bin/python -m unittest',
      `.venv/bin/pip freeze > requirements.txt && ${COMMIT}`,
    ],
    approvals: 1,
  },
  'pip with an index in a local folder': {
    files: pythonTest,
    before:
      'python3 -m pip download -q -d ~/wheels six==1.17.0 && mkdir -p ~/.config/pip && printf "[global]\\nno-index = true\\nfind-links = $HOME/wheels\\n" > ~/.config/pip/pip.conf',
    commands: ['python3 -m venv .venv && .venv/bin/pip install six', '.venv/bin/python -m unittest'],
    approvals: 0,
  },
  'uv': {
    files: { ...pythonTest, 'pyproject.toml': '[project]\nname = "app"\nversion = "1"\n' },
    commands: ['uv add --system-certs six==1.17.0', 'uv run --offline python -m unittest', COMMIT],
    approvals: 1,
  },
  'pre-commit': {
    files: {
      '.pre-commit-config.yaml': `repos:\n- repo: local\n  hooks:\n  - {id: six, name: six, language: python, additional_dependencies: [six], entry: 'python -c "import six, sys; sys.exit(\\"bad\\" in sys.argv)"'}\n`,
    },
    before: 'pre-commit install --install-hooks',
    commands: [`touch good && ${COMMIT}`, `touch bad && ${COMMIT}`, 'git rm -qf bad'],
    approvals: 0,
  },
  'cargo': {
    files: {
      'Cargo.toml': '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2024"\n[dependencies]\nitoa = "1"\n',
      'src/lib.rs': '#[test]\nfn formats() { assert_eq!(itoa::Buffer::new().format(1), "1") }\n',
    },
    commands: ['cargo fetch', 'cargo build --offline', 'cargo test', COMMIT],
    approvals: 1,
  },
  'go': {
    files: {
      'go.mod': 'module app\n\ngo 1.27\n',
      'a_test.go':
        'package app\nimport ("testing"; "github.com/google/uuid")\nfunc TestA(t *testing.T) { uuid.New() }\n',
    },
    commands: ['go get github.com/google/uuid@v1.6.0', 'go test -vet=off ./...', COMMIT],
    approvals: 1,
  },
  'Maven': {
    files: {
      'pom.xml':
        '<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>app</artifactId><version>1</version><properties><maven.compiler.release>17</maven.compiler.release></properties></project>',
      'src/main/java/A.java': 'class A {}',
      'src/test/java/ATest.java': 'public class ATest { public void testA() { new A(); } }',
    },
    commands: [`${MAVEN} test`, `${MAVEN} --offline test`, `touch done && ${COMMIT}`],
    approvals: 1,
  },
  'make with a .env': {
    files: {
      '.env': 'MODE=real\n',
      'a.c': 'int main(void) { return 0; }',
      'Makefile': '-include .env\ntest: a\n\t./a && mkdir -p dist && echo $(MODE) > dist/mode\n',
    },
    commands: ['make', COMMIT],
    approvals: 1,
  },
}

async function open(files: Files, scratch?: Scratch) {
  const ignored = { '.gitignore': 'node_modules\n.venv\n__pycache__\ntarget\ndist\n.env\n' }
  const app = await rig(scratch ? { scratch, env } : { files: { ...ignored, ...files }, env, git: true })
  app.answers.push(...Array(5).fill(ONCE))
  return app
}

test.each(Object.keys(TASKS))('%s', async name => {
  const { files, commands, approvals, before } = TASKS[name]
  const [{ scratch: outside }, app] = [await open(files), await open(files)]
  for (const scratch of [outside, app.scratch]) {
    onTestFinished(async () => void (await byHand(scratch, `chmod -R u+rwX ${scratch.dir}`)))
    if (before) expect(await byHand(scratch, before)).toMatchObject({ code: 0 })
  }
  const home = () => readdirSync(app.scratch.userHome, { recursive: true }).sort()
  const homeBefore = home()
  const codes: number[] = []
  for (const command of commands) {
    const [expected, result] = await Promise.all([byHand(outside, command), app.bash(command, { timeoutMs: 600_000 })])
    expect(result, `${command}\nBy hand: ${expected.output}`).toContain(`[Exit code ${expected.code}.]`)
    expect(expected.code, expected.output).toBe(/missing|touch bad/.test(command) ? 1 : 0)
    codes.push(expected.code)
  }
  expect(await treeOf(app.scratch)).toEqual(await treeOf(outside))
  expect([app.asked.map(({ prompt }) => prompt.asks).length, home()]).toEqual([approvals, homeBefore])

  await app.dispose()
  const second = await open(files, app.scratch)
  for (const command of commands.filter(each => !each.includes('git ')))
    expect(await second.bash(command, { timeoutMs: 600_000 }), command).toContain(
      `[Exit code ${codes[commands.indexOf(command)]}.]`,
    )
  expect(second.asked).toEqual([])
})

test('a Vite server with a .env serves the user and the agent, and does not restart', async () => {
  const app = await open(vite)
  await app.bash('npm install')
  await app.bash('npx vite', { run_in_background: true })
  const [job] = app.ctx.jobs.list(app.agent)
  let output = ''
  await expect.poll(() => (output += job.read())).toContain('It listens at')
  const url = /It listens at (\S+),/.exec(output)![1]
  expect(await (await fetch(url)).text()).toContain('From the settings')
  expect(await app.call('web_fetch', { url: `${url}@vite/client` })).toContain('import')
  expect(await app.bash(`curl -s ${url}`)).toContain('From the settings')
  await sleep(2000)
  expect([output + job.read(), app.asked.length]).toEqual([expect.not.stringContaining('restart'), 1])
})
