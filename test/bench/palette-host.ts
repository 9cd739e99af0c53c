/** The part of the palette benchmark that runs in the extension host. It leaves its figures in `.test-output`. */
import { join } from 'node:path'
import * as vscode from 'vscode'
import { hostTest, roots, startSession } from '../host/harness.ts'
import { writeFiles } from '../support/scratch.ts'
import { LIST_CASES } from './cases/editor-lists.ts'
import { EDITOR_CASES, writeTypeScript } from './cases/editor.ts'
import { textsOf, writeProject } from './cases/inputs.ts'
import { PAGE_CASES } from './cases/page.ts'
import { assertCovered, namesIn, openRig, type Rig } from './cases/rig.ts'
import { TOOLS } from './cases/tools.ts'

const RUNS = 3
const CASES = { ...EDITOR_CASES, ...LIST_CASES }
const samples = {}
let rig: Rig

hostTest('set up', async () => {
  const { ctx, model } = await startSession([])
  const scale = Number(ctx.app.env.BENCH_SCALE)
  writeProject(roots()[0], ctx.app.home, textsOf(ctx.app.installDir), scale)
  rig = await openRig(ctx, model, scale)
  writeTypeScript(rig)
  const commands = vscode.extensions
    .getExtension('reins.reins')
    .packageJSON.contributes.commands.map(({ command }) => command)
  assertCovered(
    [...commands, ...ctx.tools.list(rig.agent).map(({ name }) => name)],
    namesIn({ ...TOOLS, ...CASES, ...PAGE_CASES }),
  )
})

for (const [label, body] of Object.entries(CASES)) {
  hostTest(label, async () => {
    Object.assign(samples, await rig.run({ [label]: body }, RUNS))
    writeFiles(join(rig.ctx.app.installDir, '.test-output'), { 'palette-bench.json': JSON.stringify(samples) })
  })
}
