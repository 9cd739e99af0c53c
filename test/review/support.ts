/** Boots the product with review mounted, as the editor has it. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as reviewRow from '../../src/review/pending/plugin.ts'
import { bootApp, says, type AppOptions } from '../support/app.ts'
import type { Reply } from '../support/model.ts'

export async function bootReview(options: AppOptions & { terminal?: boolean } = {}) {
  const app = await bootApp({ approve: true, ...options })
  if (!options.terminal) await app.ctx.plugin(reviewRow)
  const { review, rewind } = { review: app.ctx.get('review')!, rewind: app.ctx.rewind }
  await review?.ready
  const path = (name: string) => join(app.workspace, name)
  return {
    ...app,
    review,
    rewind,
    path,
    /** Runs a turn, and gives the seq of its prompt. */
    async turn(prompt: string, replies: Reply[], agent = app.agent) {
      app.model.play([...replies, says('Done.')])
      await app.send(prompt, agent)
      return agent.session.ofType('user/message').findLast(({ data }) => data.source.kind === 'user')!.seq
    },
    /** The user saves a file. */
    async save(name: string, content: string) {
      writeFileSync(path(name), content)
      await review?.refresh(path(name))
    },
    another: async (meta = {}) => (await app.ctx.agents.create({ meta: { cwd: app.workspace, ...meta } })).agent,
    hunks: (name: string) => review.pending({ path: path(name) }).flatMap(file => file.hunks),
    bytes: (name: string) => (existsSync(path(name)) ? readFileSync(path(name)) : undefined),
  }
}
