/** An outside plugin with a tool for each kind of card, and a model that calls them all. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { says } from './model.ts'
import { writeFiles } from './scratch.ts'

export function installCardsPlugin({ home }: { home: string }) {
  writeFiles(home, {
    'cards.js': readFileSync(join(import.meta.dirname, '../cli/fixtures/cards.js'), 'utf8'),
    'cordis.patch.yml': '[{ insert: [{ id: cards, name: ./cards.js }] }]',
  })
}

export const CARD_CALLS = [
  {
    calls: [
      ['find_owners', { subject: 'src' }],
      ['bump_version', { subject: 'VERSION' }],
      ['preview', { subject: 'serve site' }],
      ['explain', { subject: 'the total' }],
    ],
  },
  says('Shown.'),
]
