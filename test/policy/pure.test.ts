import { execFileSync } from 'node:child_process'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { contains, samePath } from '../../src/capabilities/fs/service.ts'
import { isGuardedName, isSecretName } from '../../src/policy/paths.ts'
import { commandParts, matchesWords, ruleFor } from '../../src/policy/rules/command-parts.ts'
import { describeRule } from '../../src/policy/rules/service.ts'
import { simpleCommands } from '../../src/policy/command-line.ts'
import { Layout } from '../../src/policy/sandbox/layout.ts'
import { seatbelt } from '../../src/policy/sandbox/seatbelt.ts'

test.each([
  'a $(b)',
  'a "$(b)"',
  'a `b`',
  'a "`b`"',
  'a $B',
  'A=1 a',
  'a > b',
  'a < b',
  'a <(b)',
  '(a)',
  '{ a; }',
  'a & b',
  'a *',
  'a ~',
  'a \\; b',
  'a "b',
  'a # b',
  'a\rb',
  'a 2>&1b',
  'a >/dev/null/../x',
  'sh -c a',
  '/bin/bash a',
  'a | xargs b',
  'env a',
  'sudo a',
  'if a; then b; fi',
  '',
])('%j matches no rule', command => {
  expect(commandParts(command)).toBeUndefined()
})

test('whatever is understood is what bash runs', async () => {
  const piece = fc.constantFrom(
    'p',
    'p ',
    ' ',
    ' ',
    'x',
    'é',
    "'",
    '"',
    ';',
    '\n',
    '&&',
    '\\',
    '$x',
    '*',
    '=',
    '#',
    '~',
    '{x,y}',
    "'a b'",
    '"a;b"',
    '-',
    '\t',
  )
  const samples = await fc.sample(fc.array(piece, { maxLength: 7 }), { seed: 6, numRuns: 6000 })
  const commands = samples.map(pieces => `p ${pieces.join('')}`)
  const understood = [...new Set(commands)].filter(command =>
    commandParts(command)?.every(([program]) => program === 'p'),
  )
  expect(understood.length).toBeGreaterThan(300)
  const script =
    'p() { printf "<%s>" p "$@"; }; while IFS= read -rd "" line; do eval "$line" 2>/dev/null || printf invalid; printf "\\0"; done'
  const ran = execFileSync('bash', ['-c', script], {
    input: understood.map(command => `${command}\0`).join(''),
    encoding: 'utf8',
  }).split('\0')
  understood.forEach((command, at) => {
    if (!ran[at].endsWith('invalid'))
      expect(ran[at], command).toBe(
        commandParts(command)!
          .flat()
          .map(word => `<${word}>`)
          .join(''),
      )
  })
})

test('PowerShell commands are understood only without quotes, splats or blocks', () => {
  expect(commandParts('git add src\\a.ts; npm test', 'pwsh')).toEqual([
    ['git', 'add', 'src\\a.ts'],
    ['npm', 'test'],
  ])
  for (const command of ['npm "a&b"', 'git @a', 'git (rm a)', 'git --% a', 'iex a', 'cmd.exe /c a'])
    expect(commandParts(command, 'pwsh')).toBeUndefined()
})

test("a rule covers a program's verb, and otherwise only the very command", () => {
  const rule = (command: string) => ruleFor('network', command.split(' '))
  expect(
    ['npm install a', 'npm run build -x', 'git -c a=b fetch', 'python3 a.py'].map(command =>
      describeRule(rule(command)).slice(19),
    ),
  ).toEqual(['npm install …', 'npm run build …', 'git -c a=b fetch', 'python3 a.py'])
  expect(matchesWords({ words: ['rm', 'a'], exact: true }, ['rm', 'a', 'b'])).toBe(false)
})

test('Windows paths match in any case, and by their other spellings', () => {
  expect([
    samePath('C:\\proj', 'c:\\proj'),
    contains('C:\\proj', 'c:\\PROJ\\a'),
    contains('C:\\proj', 'C:\\project'),
  ]).toEqual([true, true, false])
  expect([
    isSecretName('.env.'),
    isSecretName('.env::$DATA'),
    isGuardedName('.git.\\config'),
    isGuardedName('.VSCode\\tasks.json'),
  ]).toEqual([true, true, true, true])
})

test('a command line is read for what it plainly runs, past quotes, prefixes and here-documents', () => {
  const line = `cd sub && A=1 sudo /bin/rm -rf "a b" ~/c 2>&1 > out # rm x\ncat <<'END' | sh -c 'git push'\nrm -rf .git\nEND\necho $(ls)`
  expect(simpleCommands(line, '/w', '/h').map(({ program, args, outputs }) => [program, ...args, ...outputs])).toEqual([
    ['cd', 'sub'],
    ['rm', '-rf', 'a b', '/h/c', '/w/sub/out'],
    ['cat'],
    ['git', 'push'],
    ['echo'],
    ['ls'],
  ])
})

test('the Seatbelt profile denies by default, lets the innermost rule win, and keeps a path as text', () => {
  const layout = new Layout()
  layout.add({ path: '/w/a"))/.env', rights: 'masked', source: '/mask' })
  layout.add({ path: '/usr', rights: 'read' })
  layout.add({ path: '/w', rights: 'write' })
  const launch = { layout, cwd: '/w', home: '/h', temp: '/t', keeperPid: undefined }
  const profile = (network: boolean) => seatbelt('sandbox-exec').argv({ ...launch, network })[2]
  expect(profile(false).match(/\((?:allow|deny) (?:default|file-read\*|file-read-data|file-write-unlink).*/g)).toEqual([
    '(deny default)',
    '(allow file-read* (literal "/") (subpath "/dev"))',
    '(allow file-read* file-write* (subpath "/w"))',
    '(allow file-read* (subpath "/usr"))',
    '(deny file-read-data file-write* (subpath "/w/a\\"))/.env"))',
    '(deny file-write-unlink (literal "/w"))',
    '(deny file-write-unlink (literal "/w/a\\"))"))',
  ])
  expect([false, true].map(network => profile(network).includes('remote ip "*:*"'))).toEqual([false, true])
})
