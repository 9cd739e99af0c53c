/** The commands whose work is in the panel's page, in a real VS Code, on stored sessions of 1,000 and 10,000 messages. */
import { join } from 'node:path'
import { drivePanel } from '../e2e/panel/drive.ts'
import { writeLog } from '../storage/sample-log.mts'
import { setup } from '../support/setup-vsix.ts'
import { openWorkbench } from '../support/workbench.ts'
import { PAGE_CASES } from './cases/page.ts'
import { sideBySide, type Figure } from './measure.mts'

const RUNS = 3
/** Each turn has three messages, and eight events besides its deltas. */
const WORDS_A_REPLY = 60

async function withTurns(turns: number) {
  const bench = await openWorkbench({
    prepare: ({ home, workspace }) =>
      writeLog(join(home, 'sessions'), 'long', workspace, turns * (WORDS_A_REPLY + 8), WORDS_A_REPLY),
  })
  const [ui, lastPrompt] = [drivePanel(bench), `Task ${turns}`]
  const samples: Record<string, number[]> = {}
  try {
    await bench.page.getByRole('tab', { name: 'Reins' }).first().click()
    await bench.page.getByRole('treeitem', { name: 'Task 1' }).click()
    await ui.see(lastPrompt)
    for (const [label, body] of Object.entries(PAGE_CASES)) {
      async function timed(title: string, shown: () => Promise<unknown>) {
        await bench.palette(`Reins: ${title}`)
        const started = performance.now()
        await shown()
        samples[label].push(performance.now() - started)
      }
      for (samples[label] = []; samples[label].length < RUNS;) await body({ bench, ui, lastPrompt, timed })
    }
    return samples
  } finally {
    await bench.close()
  }
}

export async function measure(): Promise<Figure[]> {
  await setup()
  return sideBySide(await withTurns(334), await withTurns(3334))
}
