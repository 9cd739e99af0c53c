/** Boots the base bundle with files in the Reins home. */
import { onTestFinished } from 'vitest'
import { bootApp, type AppOptions } from '../support/app.ts'
import { makeScratch, writeFiles, type Files } from '../support/scratch.ts'

export function bootWithHome(home: Files, options: AppOptions = {}) {
  const scratch = makeScratch(options.files)
  onTestFinished(scratch.remove)
  writeFiles(scratch.home, home)
  return bootApp({ ...options, scratch })
}

/** The source of a plugin that registers one tool, which answers with the value of the expression. */
export const toolPlugin = (name: string, answer = "'ok'") => `export const inject = ['tools']
export function apply(ctx, config) { ctx.tools.register({ name: '${name}', description: 'A test tool.', parameters: { type: 'object' }, execute: () => ${answer} }) }`
