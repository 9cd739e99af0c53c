/** The panel in a real VS Code: opening 10,000 messages, and a reply of 1,000 deltas a second while the user types. */
import { statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { DIST } from '../../scripts/paths.mts'
import { drivePanel } from '../e2e/panel/drive.ts'
import { MARKDOWN } from '../e2e/panel/scene.ts'
import { writeLog } from '../storage/sample-log.mts'
import type { Reply } from '../support/model.ts'
import { setup } from '../support/setup-vsix.ts'
import { openWorkbench } from '../support/workbench.ts'
import { median, type Figure } from './measure.mts'

/** Each turn has three messages, and eight events besides its deltas. */
const TURNS = 3334
const WORDS_A_REPLY = 60
const DELTAS = 5000

/** One block that never ends is the worst case, as none of it can be frozen. */
const ENDLESS_LIST = '- an item with `code` and **bold** words in it\n'

function torrent(repeated: string, last: string): Reply {
  const words = repeated.split(/(?<=\s)/)
  return {
    raw: async response => {
      const send = (delta: object, finish_reason?: string) =>
        response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`)
      response.writeHead(200, { 'content-type': 'text/event-stream' })
      for (let sent = 0, start = performance.now(); sent < DELTAS; await setTimeout(1)) {
        while (sent < Math.min(DELTAS, performance.now() - start)) send({ content: words[sent++ % words.length] })
      }
      send({ content: `\n\n${last}` }, 'stop')
      response.end('data: [DONE]\n\n')
    },
  }
}

export async function measure(): Promise<Figure[]> {
  await setup()
  const bench = await openWorkbench({
    prepare: ({ home, workspace }) =>
      writeLog(join(home, 'sessions'), 'long', workspace, TURNS * (WORDS_A_REPLY + 8), WORDS_A_REPLY),
  })
  const ui = drivePanel(bench)
  const browser = bench.page.context().browser()!
  const devtools = await bench.page.context().newCDPSession(bench.page)
  // In a browser the page shares its process with the workbench, so its heap is a difference.
  const heapMb = async () => {
    await devtools.send('HeapProfiler.collectGarbage')
    return (await devtools.send('Runtime.getHeapUsage')).usedSize / 1e6
  }
  const shownMs = async () => {
    await ui.see(`Task ${TURNS}`)
    return ui.log.evaluate(async () => {
      while (!performance.getEntriesByName('shown').length) await new Promise(requestAnimationFrame)
      const { startTime, duration } = performance.measure('open', 'ready', 'shown')
      return { opened: duration, shownAt: performance.timeOrigin + startTime + duration }
    })
  }
  async function stream(last: string, repeated = `${MARKDOWN}\n\n`) {
    await ui.log.evaluate(() => {
      const listening = 'bytes' in window
      const seen = Object.assign(window, { bytes: 0, longest: 0, keys: [] as number[] })
      if (listening) return
      addEventListener('message', ({ data }) => {
        if (data.type === 'changes') seen.bytes += JSON.stringify(data).length
      })
      // A task under 50 ms is not reported.
      new PerformanceObserver(list => {
        for (const { name, duration } of list.getEntries())
          if (name === 'self') seen.longest = Math.max(seen.longest, duration)
      }).observe({ type: 'longtask' })
      addEventListener(
        'keydown',
        ({ timeStamp }) => requestAnimationFrame(() => seen.keys.push(performance.now() - timeStamp)),
        true,
      )
    })
    bench.model.play([torrent(repeated, last)])
    await browser.startTracing(bench.page, { categories: ['disabled-by-default-devtools.timeline'] })
    await bench.send('Go.')
    await ui.button('Stop').waitFor()
    await bench.page.keyboard.type('typing while the reply streams in', { delay: 100 })
    await setTimeout(2500)
    await ui.see(last)
    const { traceEvents } = JSON.parse(String(await browser.stopTracing()))
    const busiest = traceEvents.reduce(
      (most: number, { name, tdur = 0 }) => (name === 'RunTask' ? Math.max(most, tdur / 1000) : most),
      0,
    )
    await ui.box.fill('')
    return {
      busiest,
      ...(await ui.log.evaluate(() => ({
        bytes: window.bytes as number,
        longest: window.longest as number,
        keys: window.keys as number[],
      }))),
    }
  }

  try {
    await ui.start()
    const short = await stream('The short end.')
    await bench.palette('View: Close All Editors')
    await bench.page.getByRole('tab', { name: 'Reins' }).first().click()
    const row = bench.page.getByRole('treeitem', { name: 'Task 1' })
    await row.waitFor()
    const heapBefore = await heapMb()
    const clickedAt = Date.now()
    await row.click()
    const { opened, shownAt } = await shownMs()
    await setTimeout(1000)
    const elements = await ui.panel.locator('*').count()
    const heap = (await heapMb()) - heapBefore
    const long = await stream('The long end.')
    const list = await stream('The end of the list.', ENDLESS_LIST)
    return [
      { label: '10,000 stored messages: page ready to last turn drawn', value: opened, unit: 'ms', goal: 300 },
      { label: '10,000 stored messages: click in the tree to last turn drawn', value: shownAt - clickedAt, unit: 'ms' },
      { label: '10,000 messages: elements', value: elements, unit: '', goal: 2500 },
      { label: '10,000 messages: heap that the panel adds', value: heap, unit: 'MB', goal: 100 },
      {
        label: '1,000 deltas a second: longest task (0 if none reached 50 ms)',
        value: Math.max(short.longest, long.longest, list.longest),
        unit: 'ms',
        goal: 50,
      },
      {
        label: '1,000 deltas a second: most CPU time in a task, mixed Markdown',
        value: Math.max(short.busiest, long.busiest),
        unit: 'ms',
        goal: 50,
      },
      {
        label: '1,000 deltas a second: most CPU time in a task, one list of 500 items',
        value: list.busiest,
        unit: 'ms',
        goal: 50,
      },
      { label: '1,000 deltas a second: key to next frame, median', value: median(long.keys), unit: 'ms', goal: 33 },
      { label: 'Posted for each delta, new session', value: short.bytes / DELTAS, unit: 'B' },
      {
        label: 'Posted for each delta, after 10,000 messages',
        value: long.bytes / DELTAS,
        unit: 'B',
        goal: (1.1 * short.bytes) / DELTAS,
      },
      { label: 'First script', value: statSync(join(DIST, 'webview', 'main.js')).size / 1000, unit: 'KB', goal: 200 },
    ]
  } finally {
    await bench.close()
  }
}
