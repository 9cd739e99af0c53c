import { expect, test } from 'vitest'
import { afterCrash, bootApp } from '../storage/support.ts'
import { FOREVER, says } from '../support/app.ts'

test.each(['before its step', 'during the reply'])(
  'a prompt whose process died %s reaches the model once when the session goes on',
  async moment => {
    const app = await bootApp({ model: [says('One.'), says('Tw', { hold: FOREVER })] })
    await app.send('First.')
    const waiting = Promise.withResolvers<void>()
    app.ctx.on('agent/pre-step', async ({ signal }, next) => {
      if (moment === 'during the reply') return next().finally(waiting.resolve)
      waiting.resolve()
      await new Promise(resolve => signal.addEventListener('abort', resolve))
      return next()
    })
    await app.start('Second.')
    await waiting.promise
    if (moment === 'during the reply') await expect.poll(() => app.model.requests.length).toBe(2)
    await app.ctx.sessions.flush(app.session)

    const next = await afterCrash(app, { model: () => says('Done.') })
    const { agent } = await next.ctx.agents.open(app.session.id)
    await next.send('Third.', agent)
    await next.send('Fourth.', agent)
    expect(next.model.bodies.map(body => body.match(/First\.|Second\.|Third\.|Fourth\./g)?.join(' '))).toEqual([
      'First. Second. Third.',
      'First. Second. Third. Fourth.',
    ])
  },
)
