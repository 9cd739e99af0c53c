/** `npm run gallery [pattern]`: drives the panel through its states in a real VS Code, checks each, and leaves a contact sheet of each in `.test-output/gallery`. */
import { setup } from '../../support/setup-vsix.ts'
import { ASKS } from './gallery/asks.ts'
import { CONVERSATION } from './gallery/conversation.ts'
import { DETAILS } from './gallery/details.ts'
import { MISHAPS } from './gallery/mishaps.ts'
import { PLACES } from './gallery/places.ts'
import { openStage } from './gallery/stage.ts'
import { TOOLS } from './gallery/tools.ts'
import { WORK } from './gallery/work.ts'

const all = [...CONVERSATION, ...DETAILS, ...ASKS, ...WORK, ...TOOLS, ...MISHAPS, ...PLACES]
const chosen = all.filter(({ name }) => new RegExp(process.argv[2] ?? '').test(name))
if (!chosen.length)
  throw new Error(`No scene matches ${process.argv[2]}. There are: ${all.map(({ name }) => name).join(', ')}.`)

await setup()
for (const [window, scenes] of Map.groupBy(chosen, ({ window }) => window)) {
  const stage = await openStage(window)
  try {
    for (const scene of scenes) await stage.play(scene)
  } finally {
    await stage.bench.close()
  }
}
