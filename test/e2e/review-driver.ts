/** What the browser tests of review share. */
import { execFileSync } from 'node:child_process'
import { expect } from 'vitest'
import { says, type Reply } from '../support/model.ts'
import type { Files } from '../support/scratch.ts'
import { openWorkbench } from '../support/workbench.ts'

/** Not those of a diff's old side. */
const LINE = '.monaco-editor:not(.original-in-monaco-diff-editor) .view-lines:not(.line-delete) > .view-line'

/** Only a full install has a Git extension that works. */
export const HAS_GIT = Boolean(process.env.REINS_CODE_SERVER)

/** A window on a repository in which the files are committed. */
export async function openReview(files: Files) {
  const bench = await openWorkbench({
    files,
    prepare({ workspace: cwd }) {
      for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']])
        execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', ...args], {
          cwd,
          stdio: 'pipe',
        })
    },
    settings: { 'window.autoDetectColorScheme': true, 'javascript.validate.enable': false, 'git.enabled': HAS_GIT },
  })
  const { page } = bench
  const lenses = (title: string) =>
    page.locator('.codelens-decoration a').getByText(title, { exact: true }).filter({ visible: true })
  const line = (text: string) => page.locator(LINE, { hasText: text }).filter({ visible: true }).first()
  return {
    ...bench,
    lenses,
    line,
    lensCount: (expected: number) => expect.poll(() => lenses('Keep').count()).toBe(expected),
    count: () => page.locator('.statusbar-item', { hasText: 'to review' }),
    removed: (text: string) => page.locator('.view-lines.line-delete', { hasText: text }).first(),
    tabs: () => page.locator('.tabs-container').first().locator('.tab .label-name').allInnerTexts(),
    messageBox: () => bench.panel().getByRole('textbox', { name: 'Message' }),
    async turn(prompt: string, ...replies: Reply[]) {
      const answer = `Finished “${prompt}”`
      bench.model.play([...replies, says(answer)])
      await bench.send(prompt)
      await bench.panel().getByText(answer).waitFor()
    },
    async screenshots(name: string) {
      for (const [colorScheme, theme] of [
        ['dark', 'vs-dark'],
        ['light', 'vs'],
      ] as const) {
        await page.emulateMedia({ colorScheme })
        await page.locator(`.monaco-workbench.${theme}`).waitFor()
        await bench.screenshot(`review-${name}-${colorScheme}`)
      }
    },
  }
}
export type ReviewBench = Awaited<ReturnType<typeof openReview>>
