import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { Service } from '@deepseek-ai/cordis'
import { expect, onTestFinished, test } from 'vitest'
import * as z from 'zod/mini'
import { ToolError } from '../../src/agent/tools/service.ts'
import { makeScratch } from '../support/scratch.ts'
import { bootWithHome, toolPlugin } from './home.ts'

const insert = (...rows: string[]) => `- insert:\n${rows.map(row => `    - ${row}\n`).join('')}`

test.each([
  [
    'throws',
    'export function apply() { throw new Error("no luck") }',
    /"mine" \(.*cordis\.patch\.yml:2\) failed to start: no luck/,
  ],
  [
    'lacks a service',
    'export const inject = ["tools", "teleport"]\nexport function apply() {}',
    /"mine" \(.*:2\) needs teleport, which no running row provides\.$/,
  ],
  ['has a syntax error', 'export function apply( {\n', /"mine" .* cannot be loaded: .*mine\.ts: .*\(2:1\)/],
  [
    'imports what is not there',
    'import x from "left-out"\nexport const apply = x',
    /"mine" .* cannot be loaded: Cannot find module 'left-out'/,
  ],
  [
    'awaits at its top level',
    'console.log(await 1)\nexport function apply() {}',
    /mine\.ts: a plugin cannot use top-level await/,
  ],
  [
    'awaits something in brackets',
    'await (async () => {})()\nexport function apply() {}',
    /mine\.ts: a plugin cannot use top-level await/,
  ],
  [
    'declares a name twice',
    'let a, a\nexport function apply() {}',
    /mine\.ts: Identifier 'a' has already been declared/,
  ],
  [
    'has a tool with no name',
    'export const inject = ["tools"]\nexport const apply = ctx => void ctx.tools.register({ description: "", parameters: {}, execute() {} })',
    /"mine" .* needs the string "name"/,
  ],
  [
    'has a tool with no body',
    'export const inject = ["tools"]\nexport const apply = ctx => void ctx.tools.register({ name: "a", description: "", parameters: {} })',
    /needs the function "execute"/,
  ],
  ['is no plugin', 'export const name = "mine"', /exports no function named apply/],
  [
    'refuses its config',
    'import * as z from "zod"\nexport const Config = z.object({ size: z.int() })\nexport function apply() {}',
    /"mine" .* invalid config[^]*at size/,
  ],
])('a plugin that %s stops the boot by row, file and line', async (_what, source, message) => {
  await expect(
    bootWithHome({ 'mine.ts': source, 'cordis.patch.yml': insert('{id: mine, name: ./mine.ts, config: {size: big}}') }),
  ).rejects.toThrow(message)
})

test('a failed boot disposes of what had started', async () => {
  const { dir, remove } = makeScratch()
  onTestFinished(remove)
  await expect(
    bootWithHome({
      'good.js':
        'import { writeFileSync } from "node:fs"\nexport const apply = (ctx, path) => { ctx.effect(() => () => writeFileSync(path, "")) }',
      'cordis.patch.yml': `${insert(JSON.stringify({ id: 'good', name: './good.js', config: join(dir, 'disposed') }))}- {id: agent-loop, config: {maxParallelToolCalls: 0}}\n`,
    }),
  ).rejects.toMatchObject({
    message: expect.stringMatching(/"agent-loop" \(bundle base → .*:3\)[^]*maxParallelToolCalls/),
    location: { line: 3 },
  })
  expect(existsSync(join(dir, 'disposed'))).toBe(true)
})

test('an unknown plugin, and a service that a disabled row took away, are named', async () => {
  await expect(bootWithHome({ 'cordis.patch.yml': insert('{id: mine, name: mine.ts}') })).rejects.toThrow(
    /"mine.ts", which does not exist\. Start a path with \.\//,
  )
  await expect(bootWithHome({ 'cordis.patch.yml': '\n- {id: fs, disabled: true}' })).rejects.toMatchObject({
    message: expect.stringMatching(/needs fs, .* The row "fs" is disabled at .*:2\.$/),
    location: { line: 2 },
  })
})

test("the profile's patch comes before the home's", async () => {
  const app = await bootWithHome({
    'profiles/headless/cordis.patch.yml': `${insert('{id: mine, name: ../../mine.js, config: profile}')}- {id: tool-todo, disabled: true}`,
    'cordis.patch.yml': '- {id: mine, config: home}',
    'mine.js': toolPlugin('mine', 'config'),
  })
  expect([await app.ctx.tools.get('mine').execute(), app.ctx.tools.get('todo_write')]).toEqual(['home', undefined])
})

test('a group passes on disabled, inject and isolate, and a label shares a service between rows', async () => {
  const app = await bootWithHome({
    'give.js': 'export const apply = (ctx, value) => { ctx.provide("colour", value) }',
    'take.js':
      'export default class { static inject = ["tools"]; constructor(ctx, name) { ctx.tools.register({ name, description: ctx.colour, parameters: {}, execute() {} }) } }',
    'cordis.patch.yml':
      insert(
        '{id: take-global, name: ./take.js, config: global, inject: [colour]}',
        '{id: give-global, name: ./give.js, config: white}',
        '{id: own, group: true, isolate: {colour: true}, config: [{id: give-own, name: ./give.js, config: red}, {id: inner, group: true, inject: [colour]}]}',
        '{id: give-shared, name: ./give.js, config: blue, isolate: {colour: sea}}',
        '{id: take-shared, name: ./take.js, config: shared, inject: [colour], isolate: {colour: sea}}',
        '{id: off, group: true, disabled: true, config: [{id: never, name: ./missing.js}]}',
      ) + '- {id: inner, insert: [{id: take-own, name: ./take.js, config: own}]}',
  })
  expect(['global', 'own', 'shared'].map(name => app.ctx.tools.get(name)?.description)).toEqual([
    'white',
    'red',
    'blue',
  ])
})

test("a package in the profile gets the product's own modules, even when it brings copies", async () => {
  const modules = 'profiles/headless/node_modules'
  const app = await bootWithHome({
    [`${modules}/zod/index.js`]: 'throw new Error("a second zod")',
    [`${modules}/helper/index.js`]: 'module.exports = "helped"',
    [`${modules}/@me/plugin/package.json`]: '{"type": "module", "exports": {".": {"import": "./lib/main.js"}}}',
    [`${modules}/@me/plugin/lib/parts.ts`]:
      'export { ToolError } from "reins"\nexport const here: string = import.meta.dirname',
    [`${modules}/@me/plugin/lib/main.js`]: `import { Service } from '@deepseek-ai/cordis'\nimport { z } from 'zod'\nimport * as mini from 'zod/mini'\nimport helper from 'helper'
      import { ToolError, here } from './parts.js'
      export const inject = ['tools']
      export default (ctx) => { ctx.provide('seen', { Service, ToolError, here, helper, schemas: [z.string(), mini.string()], tools: ctx.tools }) }`,
    'cordis.patch.yml': insert('{id: mine, name: "@me/plugin"}'),
  })
  const seen = app.ctx.get('seen')
  expect(seen).toMatchObject({
    Service,
    ToolError,
    helper: 'helped',
    here: join(app.scratch.home, modules, '@me/plugin/lib'),
  })
  expect(seen.schemas[1].constructor).toBe(z.ZodMiniString)
})

test('a plugin in CommonJS loads, and what it logs while it starts is kept', async () => {
  const app = await bootWithHome({
    'mine.cjs': 'exports.apply = (ctx) => { ctx.logger.warn("mind the gap") }',
    'cordis.patch.yml': insert('{id: mine, name: ./mine.cjs}'),
  })
  expect(app.logged).toContain('warn: mind the gap')
})

test('an ES module may make its own require, __filename and __dirname', async () => {
  const app = await bootWithHome({
    'mine.mjs': `#!/usr/bin/env node
import { createRequire } from 'node:module'
import { dirname } from 'node:path'
import { fileURLToPath } from 'node:url'
const require = createRequire(import.meta.url)
const __filename = fileURLToPath(import.meta.url)
const __dirname = dirname(__filename)
export const apply = (ctx) => { ctx.provide('seen', { dir: __dirname, data: require('./data.json') }) } // the end`,
    'data.json': '[1]',
    'cordis.patch.yml': insert('{id: mine, name: ./mine.mjs}'),
  })
  expect(app.ctx.get('seen')).toEqual({ dir: app.scratch.home, data: [1] })
})

test('a service that was not injected is a real error, whose stack leads to the plugin', async () => {
  const { ctx } = await bootWithHome({})
  await expect(
    ctx
      .plugin(function careless(own) {
        void own.tools
      })
      .await(),
  ).rejects.toMatchObject({
    message: 'cannot get property "tools" without inject',
    stack: expect.stringContaining('careless'),
  })
})
