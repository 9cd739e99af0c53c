import { createHash, generateKeyPairSync } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { Redactor } from '../../src/policy/redaction/redactor.ts'
import { PLACEHOLDER } from '../../src/policy/redaction/service.ts'

const RUNS = { seed: 15, numRuns: 300 }
const made = (seed: unknown, length = 32) =>
  createHash('sha512').update(String(seed)).digest('base64').replace(/\W/g, '').slice(0, length)

function redactorOf(settings: Record<string, string> = {}) {
  const redactor = new Redactor(() => Buffer.from('key'))
  for (const [name, value] of Object.entries(settings)) redactor.addSetting(name, value)
  return redactor
}
const marked = (text: string, settings?: Record<string, string>) =>
  redactorOf(settings).redact(text).replace(PLACEHOLDER, '█')

async function streamed(redactor: Redactor, pieces: string[], pauseMs = 0) {
  async function* source() {
    for (const piece of pieces) {
      yield piece
      if (pauseMs) await sleep(pauseMs)
    }
  }
  const shown: string[] = []
  for await (const piece of redactor.stream(source())) shown.push(piece)
  return shown
}

const secrets = fc
  .tuple(fc.nat(), fc.integer({ min: 8, max: 70 }), fc.constantFrom('', '/', '+', '@&', ' ', 'é', '"'))
  .map(([seed, length, odd]) => `q7${odd}Z${made(seed, length)}`)
const filler = fc.string({ unit: fc.constantFrom(...'ab \n=:é😀'), maxLength: 200, size: 'max' })

describe('a known secret', () => {
  test('is replaced, and nothing around it', async () => {
    await fc.assert(
      fc.property(secrets, filler, filler, (secret, before, after) => {
        expect(marked(before + secret + after, { A_TOKEN: secret })).toBe(`${before}█${after}`)
        expect(marked(`?a=${encodeURIComponent(secret)}&b`, { A_TOKEN: secret })).toBe('?a=█&b')
      }),
      RUNS,
    )
  })

  test('cannot be decoded from base64, at any alignment or wrapping', async () => {
    const wraps = fc.constantFrom('', '\n', '\r\n', '\n12\t')
    const encodings = fc.constantFrom('base64', 'base64url')
    await fc.assert(
      fc.property(secrets, filler, wraps, encodings, (secret, before, wrap, encoding) => {
        const encoded = Buffer.from(`${before}${secret}\n`).toString(encoding)
        const left = marked(encoded.replace(/.{64}/g, `$&${wrap}`), { A_TOKEN: secret }).replaceAll(wrap, '')
        const [head, ...rest] = left.split(/█+/)
        expect(Buffer.from(head, encoding).length).toBeLessThanOrEqual(Buffer.byteLength(before))
        expect(rest).toEqual([expect.stringMatching(/^.{0,5}$/)])
      }),
      RUNS,
    )
  })

  test('is hidden however a stream splits it', async () => {
    await fc.assert(
      fc.property(secrets, filler, fc.array(fc.nat(100), { maxLength: 8 }), async (secret, around, sizes) => {
        const chars = [...(around + secret + around)]
        const pieces = [...sizes.map(size => chars.splice(0, size).join('')), chars.join('')]
        const shown = await streamed(redactorOf({ A_TOKEN: secret }), pieces)
        expect(shown.join('').replace(PLACEHOLDER, '█')).toBe(`${around}█${around}`)
      }),
      RUNS,
    )
  })

  test('waits for its rest in a slow stream, and a prompt does not', async () => {
    const secret = made(1)
    const shown = await streamed(redactorOf({ A_TOKEN: secret }), ['> ', secret.slice(0, 6), secret.slice(6)], 150)
    expect(shown.map(piece => piece.replace(PLACEHOLDER, '█'))).toEqual(['> ', '█'])
  })

  test('is hidden in a line too long to hold back', async () => {
    const secret = made(2)
    const line = `${'😀'.repeat(37)} ${secret} `.repeat(1000)
    const shown = await streamed(redactorOf({ A_TOKEN: secret }), line.match(/.{1,4001}/gu) ?? [])
    expect(shown.join('').replace(PLACEHOLDER, '█').replace(/█+/g, '█')).toBe(line.replaceAll(secret, '█'))
  })

  test('is hidden when cut short or coloured', () => {
    const settings = { A_TOKEN: made(3, 50) }
    expect(marked(`a ${made(3, 20)} b`, settings)).toBe('a █ b')
    expect(marked(`a ${made(3, 5)}… b`, settings)).toBe('a █… b')
    expect(marked(`a ${made(3, 3)}\x1b[31m${made(3, 50).slice(3)}\x1b[0m`, settings)).toBe('a █')
  })

  test('that is an ordinary word is hidden only in its setting', () => {
    expect(marked('DB_PASSWORD=swordfish\na swordfish', { DB_PASSWORD: 'swordfish' })).toBe(
      'DB_PASSWORD=█\na swordfish',
    )
  })
})

test.each([
  'export FOO_TOKEN=█',
  'FOO_API_KEY="█"',
  '.npmrc:1://registry.test/:_authToken=█',
  'db_password = "█"',
  '  "clientSecret": "█",',
  '{\\"access_token\\":\\"█\\"}',
  'api_key: █',
  '> Authorization: Bearer █',
  'https://a.test/?access_token=█&b=1',
  'postgres://app:█@db/app',
  'origin\thttps://█@git.test/a/b.git (fetch)',
  'url = https://█:x-oauth-basic@git.test/a/b.git',
])('an unknown secret is found in %s', line => {
  expect(marked(line.replace('█', made(4)))).toBe(line)
})

test.each([
  `ghp_${made(5, 36)}`,
  `sk_live_${made(6)}`,
  `xoxb-12345-${made(7, 24)}`,
  `AKIA${made(8, 16).toUpperCase()}`,
])('the format of token %# is known', token => {
  expect(marked(`some.other.long.identifier and (${token}) too`)).toBe('some.other.long.identifier and (█) too')
})

test('each line of a private key is hidden: numbered, quoted, cut off or streamed', async () => {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 1024 })
  const pem = privateKey.export({ type: 'pkcs8', format: 'pem' }).toString()
  const hidden = pem.replace(/^[^-\n]+$/gm, '█')
  const numbered = (text: string) => text.split('\n').map((line, at) => `${at + 1}\t${line}\n`)
  expect(marked(numbered(pem).join(''))).toBe(numbered(hidden).join(''))
  expect(marked(JSON.stringify({ pem }))).toBe(JSON.stringify({ pem: hidden }))
  expect(marked(numbered(pem).slice(0, 4).join(''))).toBe(numbered(hidden).slice(0, 4).join(''))
  const shown = await streamed(redactorOf(), pem.split(/(?<=\n)/))
  expect(shown.join('').replace(PLACEHOLDER, '█')).toBe(hidden)
})

test('ordinary settings, code and output stay as they are', () => {
  const settings = {
    PORT: '3000',
    TOKENIZERS_PARALLELISM: 'false',
    DB_PASSWORD: 'postgres',
    ADMIN_PASSWORD: 'password',
    USER_PASSWORD: 'password123',
    TEST_SECRET: 'test',
    API_KEY: 'your-api-key-here',
    STORAGE_KEY: 'shop_user_preferences',
    DATABASE_URL: 'postgres://postgres:postgres@localhost/app',
  }
  const text = `${Object.entries(settings)
    .map(([name, value]) => (name === 'STORAGE_KEY' ? `load('${value}')` : `${name}=${value}`))
    .join('\n')}
    max_tokens = 4096
    ssh://git@git.test/a.git https://some-long-organisation-name@git.test/a
    token = getToken()
    const secret = process.env.OAUTH2_CLIENT_SECRET
    API_TOKEN=\${CI_JOB_TOKEN2} SECRET_KEY=$(openssl rand -hex 32)
    password: base64EncodedPassword,
    requestedPasswordAttribute: SignUpAttributeV2;
    "integrity": "sha512-${made(9, 80)}==",
    "js-tokens": "4.0.0", key: "${made(10)}"
    commit ${createHash('sha1').update('').digest('hex')}
    if (text.startsWith('-----BEGIN PRIVATE KEY-----')) return parsePrivateKey(text)`
  expect(marked(text, settings)).toBe(text)
})

test('a megabyte of unfinished terminal sequences is passed through', () => {
  const text = '\x1b[0m\x1b]'.repeat(200_000)
  expect(marked(text) === text).toBe(true)
})

test('redacting twice changes nothing more', () => {
  const redactor = redactorOf()
  const once = redactor.redact(`A_TOKEN=${made(11)} "password": "${made(12)}" redis://:${made(13)}@host`)
  expect(redactor.redact(once)).toBe(once)
})
