/** The presets that come with Reins. */
import { translatable } from '../../base/phrase.ts'
import type { AgentPreset } from './service.ts'

export const STANDARD = 'standard'

export const SHIPPED_PRESETS: readonly AgentPreset[] = [
  {
    id: STANDARD,
    name: translatable('Standard'),
    description: translatable('Every tool, with the rare ones loaded on demand.'),
  },
  {
    id: 'minimal',
    name: translatable('Minimal'),
    description: translatable('A shell, three file tools and a short prompt, for small models.'),
    persona:
      'Read the code before you change it, do only what was asked, run it to check, and say truthfully what you did.',
    tools: { allow: ['bash', 'pwsh', 'read', 'edit', 'write'] },
  },
  {
    id: 'full',
    name: translatable('Full'),
    description: translatable('Every tool offered directly, at the cost of a longer prompt.'),
    tools: { direct: true },
  },
  {
    id: 'explore',
    name: translatable('Explore'),
    description: translatable('Reads and searches. Changes nothing and runs nothing.'),
    persona:
      'You investigate; you cannot change files or run commands. Search widely first, with independent calls together in one step, then read what matters. ' +
      'Answer with what you found, citing path:line, and say what you looked for and did not find.',
    tools: {
      allow: [
        'read',
        'read_image',
        'glob',
        'grep',
        'lsp',
        'skill',
        'web_fetch',
        'web_search',
        'session_search',
        'ask_user_question',
        'report',
        'use_tool',
      ],
    },
  },
]
