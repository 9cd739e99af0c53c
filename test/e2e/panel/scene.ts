/** A session that has one of every card, for the accessibility audit and the screenshots. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../../../scripts/paths.mts'
import type { Reply } from '../../support/model.ts'

const sample = (name: string) => readFileSync(join(ROOT, 'media/demo/project', name), 'utf8')
export const SHOP = Object.fromEntries(
  ['package.json', 'README.md', 'src/cart.js', 'test/cart.test.js'].map(name => [name, sample(name)]),
)

export const TASK = 'Two cart tests fail. Find out why and fix the code.'
const usage = (tokens: number) => ({
  prompt_tokens: tokens,
  prompt_cache_hit_tokens: tokens - 400,
  prompt_cache_miss_tokens: 400,
  completion_tokens: 180,
})
const todos = (...states: string[]) => ({
  todos: ['Find why the tests fail', 'Fix the cart', 'Run the tests'].map((content, at) => ({
    content,
    status: states[at],
  })),
})

export const FIX: Reply[] = [
  {
    reasoning: 'I should see what the tests expect before I touch the code.',
    calls: [
      ['todo_write', todos('in_progress', 'pending', 'pending')],
      ['grep', { pattern: 'subtotal|shipping' }],
      ['read', { file_path: 'src/cart.js' }],
      ['read', { file_path: 'test/cart.test.js' }],
    ],
    usage: usage(2600),
  },
  {
    text: 'There are two causes: `subtotal` ignores the quantity, and `shipping` leaves out an order of exactly 50.00.',
    calls: [
      [
        'edit',
        {
          file_path: 'src/cart.js',
          old_string: 'sum + item.price, 0)',
          new_string: 'sum + item.price * item.quantity, 0)',
        },
      ],
      [
        'edit',
        {
          file_path: 'src/cart.js',
          old_string: 'cents > FREE_SHIPPING_FROM',
          new_string: 'cents >= FREE_SHIPPING_FROM',
        },
      ],
    ],
    usage: usage(3900),
  },
  {
    calls: [
      ['bash', { command: 'node --test --test-reporter=spec | grep -v ℹ', description: 'Run the tests' }],
      ['todo_write', todos('completed', 'completed', 'completed')],
    ],
    usage: usage(4400),
  },
  { text: 'Both tests pass now. The fixes are in `src/cart.js:6` and `src/cart.js:16`.', usage: usage(4900) },
]

export const MARKDOWN = `## What changed

| Function | Before | After |
|---|---|--:|
| \`subtotal\` | ignored the **quantity** | 24.00 |
| \`shipping\` | charged at 50.00 | 0.00 |

\`\`\`js
// Prices are in cents.
export const subtotal = items => items.reduce((sum, { price, quantity = 1 }) => sum + price * quantity, 0)
console.log('total', subtotal([]))
\`\`\`

1. See src/cart.js:11 and [the docs](https://example.invalid/docs).
2. A list &amp; more:
   - [x] done
   - [ ] not yet

> A quoted remark.`

export const MATHS = String.raw`For $n$ items at prices \(p_i\), where shipping costs $5 or $10:

$$
T = \sum_{i=1}^{n} p_i q_i \cdot \left(1 - \frac{d}{100}\right) + \sqrt{x^2 + 1}
$$

That takes $O(n \log n)$ steps.`
