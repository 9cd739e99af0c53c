/** Names a session by the first line of its first prompt, and asks no model. */
import { textOf, type Context } from 'reins'

export const name = 'first-line-title'
export const inject = ['sessionTitle']

export function apply(ctx: Context): void {
  ctx.sessionTitle.register(async session => {
    const text = textOf(session.deriveMessages()[0]?.content ?? [])
    return text.trim().split('\n', 1).join('')
  })
}
