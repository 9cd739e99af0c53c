/**
 * Every tool, slash command and `reins` command that needs no editor, at a usual size and at ten times that. All grows together:
 * the call's input, the project, the session and the home. It fails if one of them has no case in `cases/`.
 */
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { readdirSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { ROOT } from '../../scripts/paths.mts'
import { freePort } from '../support/extension-host.ts'
import { says, startModel } from '../support/model.ts'
import { makeScratch, writeFiles } from '../support/scratch.ts'
import { CLI_COMMANDS } from './cases/cli.ts'
import { textsOf, times, webPage, writeProject } from './cases/inputs.ts'
import { assertCovered } from './cases/rig.ts'
import { CLI, sideBySide, timeProcess, type Figure } from './measure.mts'

const CLI_RUNS = 3
const { REINS_BENCH_ONLY = '' } = process.env
const texts = textsOf(ROOT)

/** Serves a page, search results and a list of models. */
async function startSite(scale: number) {
  const bodies = {
    '/page': webPage(texts, 50 * scale),
    '/search': JSON.stringify({
      web: {
        results: times(8, at => ({
          title: `Result ${at}`,
          url: `https://example.com/${at}`,
          description: texts.prose(scale, at),
        })),
      },
    }),
    '/models': JSON.stringify({
      data: [{ id: 'deepseek-flash' }, ...times(30 * scale, at => ({ id: `model-${at}` }))],
    }),
  }
  const server = createServer(({ url }, response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).end(bodies[url.split('?')[0]]),
  )
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    host: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  }
}

async function atScale(scale: number) {
  const scratch = makeScratch()
  const [site, model] = [await startSite(scale), await startModel(() => says('Fine.'))]
  const run = (args: string[], more: { input?: string; env?: object } = {}) =>
    timeProcess([...CLI, ...args], {
      ...more,
      cwd: scratch.workspace,
      env: { ...scratch.env, ...model.env, ...more.env },
    })
  try {
    writeProject(scratch.workspace, scratch.home, texts, scale)
    const toy = {
      command: process.execPath,
      args: [join(ROOT, 'test', 'integrations', 'toy-server.mjs'), '--tools', `${20 * scale}`],
    }
    writeFiles(scratch.home, { 'mcp.json': JSON.stringify({ servers: { toy } }) })
    writeFiles(scratch.dir, {
      'cases.yml': JSON.stringify([
        { id: 'headless', disabled: true },
        { id: 'terminals', disabled: false },
        { id: 'web', config: { allowPrivate: [site.host] } },
        { id: 'web-search-brave', config: { url: `http://${site.host}/search` } },
        { insert: [{ id: 'cases', name: join(import.meta.dirname, 'cases', 'front-end.ts') }] },
      ]),
    })
    const env = {
      REINS_BENCH_ONLY,
      BENCH_SITE: `http://${site.host}`,
      BRAVE_API_KEY: 'bench',
      DEEPSEEK_BASE_URL: `http://127.0.0.1:${await freePort()}`,
    }
    const { samples, sessionId } = JSON.parse(
      (await run(['--patch', join(scratch.dir, 'cases.yml'), `${scale}`], { env })).stdout,
    )

    // A server's own start would hide that of a task.
    const withServer = (label: string) =>
      writeFiles(scratch.home, { 'mcp.json': JSON.stringify({ servers: label.startsWith('mcp') ? { toy } : {} }) })
    const terminal = {
      ...scratch,
      ...texts,
      scale,
      sessionId,
      reins: async (...args: string[]) => (await run(args)).stdout,
    }
    for (const [label, prepare] of Object.entries(CLI_COMMANDS).filter(([label]) =>
      new RegExp(REINS_BENCH_ONLY).test(`reins ${label}`),
    )) {
      withServer(label)
      samples[`reins ${label}`] = []
      for (let round = 0; round < CLI_RUNS; round++) {
        const [args, expected, more] = await prepare(terminal, round)
        const { wallMs, stdout } = await run(args, {
          ...more,
          ...(['models', 'login'].includes(args[0]) && { env: { DEEPSEEK_BASE_URL: `http://${site.host}` } }),
        })
        assert.match(stdout, expected, `reins ${label} printed: ${stdout.slice(0, 500)}`)
        samples[`reins ${label}`].push(wallMs)
      }
    }
    return samples
  } finally {
    site.close()
    await model.close()
    scratch.remove()
  }
}

export async function measure(): Promise<Figure[]> {
  const words = readdirSync(join(ROOT, 'src', 'boot', 'bundles')).flatMap(name => /^command-(.*)/.exec(name)?.[1] ?? [])
  assertCovered(
    words,
    Object.keys(CLI_COMMANDS).map(label => label.split(/[ :]/)[0]),
  )
  return sideBySide(await atScale(1), await atScale(10))
}
