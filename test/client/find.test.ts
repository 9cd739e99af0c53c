import { expect, test } from 'vitest'
import { find } from '../../src/client/find.ts'
import { calls, says } from '../support/model.ts'
import { openView } from './support.ts'

const REPLY = `A **blue** widget, a [blue
widget](https://example.invalid/hidden) &amp; \`blue\` *widget*.

blue

widget`

async function conversation(model, files = {}) {
  const ui = await openView({ model, files })
  await ui.send('Paint the `blue` widget')
  await ui.see('Done.')
  await ui.idle()
  const found = async query =>
    (await find(ui.view, query)).map(({ at, ...hit }) => ({ kind: ui.screen.items[at].kind, ...hit }))
  return { ...ui, found }
}

test('Find counts the matches in the text as it is drawn, and follows the conversation', async () => {
  const ui = await conversation([
    says(REPLY, { calls: [['read', { file_path: '.' }]] }),
    says('Done.'),
    says('Blue widget'),
  ])
  const before = [
    { kind: 'prompt', count: 1 },
    { kind: 'text', count: 3 },
  ]
  expect(await ui.found('BLUE widget')).toEqual(before)
  expect(await ui.found('widget & blue')).toEqual([{ kind: 'text', count: 1 }])
  for (const undrawn of ['**', '/hidden', ' ']) expect(await ui.found(undrawn)).toEqual([])
  await ui.send('Again')
  await ui.see('Blue widget')
  expect(await ui.found('blue widget')).toEqual([...before, { kind: 'text', count: 1 }])
})

test('a match in output that its card cuts off comes with an excerpt', async () => {
  const files = { 'long.txt': `${`${'filler '.repeat(15)}\n`.repeat(200)}the needle is last\n` }
  const { found } = await conversation([calls('read', { file_path: 'long.txt' }), says('Done.')], files)
  expect(await found('needle')).toEqual([
    { kind: 'tool', count: 1, excerpt: expect.stringContaining('the needle is last') },
  ])
})
