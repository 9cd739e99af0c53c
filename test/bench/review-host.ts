/** The part of the review benchmark that runs in the extension host. It leaves its figures in `.test-output`. */
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import * as vscode from 'vscode'
import { hostTest, roots, startSession } from '../host/harness.ts'
import { edit } from '../review/replies.ts'
import { says } from '../support/model.ts'
import { writeFiles } from '../support/scratch.ts'

const RUNS = 9

hostTest('review', async () => {
  const samples: Record<string, number[]> = {}
  const app = await startSession([])
  const { review } = app.ctx
  let startedAt = 0
  app.ctx.on('fs/change', (_exec, _change, next) => ((startedAt = performance.now()), next()), { prepend: true })

  for (const [key, lines, unsaved] of [
    ['saved', 10_000, false],
    ['unsaved', 10_000, true],
    ['diff', 10_000, false],
    ['large', 100_000, false],
  ] as const) {
    const path = join(roots()[0], `${key}.txt`)
    writeFiles(roots()[0], {
      [`${key}.txt`]: Array.from({ length: lines }, (_, at) => `line ${at} of a file with many lines\n`).join(''),
    })
    const editor = await vscode.window.showTextDocument(vscode.Uri.file(path))
    if (unsaved) await editor.edit(builder => builder.insert(new vscode.Position(0, 0), 'typed '))
    const [shown, known, typed] = [
      (samples[key] = [] as number[]),
      (samples[`${key}Known`] = [] as number[]),
      (samples[`${key}Typed`] = [] as number[]),
    ]
    const hunks = () => review.hunksIn(path, () => editor.document.getText()).length

    for (let run = 0; run < RUNS; run++) {
      await setTimeout(700)
      // These listeners come after the ones that paint, and the round trip ends once the window has taken in the paint.
      const [painted, counted] = [Promise.withResolvers<void>(), Promise.withResolvers<number>()]
      const check = () => {
        if (hunks() > run) painted.resolve()
      }
      const listener = vscode.workspace.onDidChangeTextDocument(check)
      const stop = app.ctx.on('review/changed', () => {
        if (review.pending({ path })[0]?.hunks.length > run) counted.resolve(performance.now())
        check()
      })
      app.model.play([edit(path, `line ${run * 1000 + 5} of`, `changed ${run} of`), says('Done.')])
      const turn = app.send('Edit.')
      await painted.promise
      await vscode.commands.executeCommand('setContext', 'bench', run)
      shown.push(performance.now() - startedAt)
      known.push((await counted.promise) - startedAt)
      await turn
      if (key === 'diff') await vscode.commands.executeCommand('reins.openDiff', editor.document.uri)
      listener.dispose()
      stop()
      const before = performance.now()
      hunks()
      typed.push(performance.now() - before)
    }
  }
  writeFiles(join(app.ctx.app.installDir, '.test-output'), { 'review-bench.json': JSON.stringify(samples) })
})
