/** Every English text that a user of the editor can see, from the code and the manifest. */
import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { buildManifest } from '../../scripts/build/manifest.mts'
import { ROOT } from '../../scripts/paths.mts'

/** Providers name these, so the source does not. */
const EFFORTS = ['off', 'low', 'medium', 'high', 'xhigh', 'max']

export function englishTexts() {
  const sources = globSync(['src/**/*.ts', 'webview-ui/**/*.{ts,tsx}'], { cwd: ROOT })
    .sort()
    .map(file => readFileSync(join(ROOT, file), 'utf8'))
  const literals = sources.flatMap(source =>
    [...source.matchAll(/\b(?:t|phrase|translatable)\(\s*(['"])((?:(?!\1)[^\\]|\\.)*)\1/g)].map(([, , text]) =>
      text.replace(/\\(.)/g, (_, char) => (char === 'n' ? '\n' : char)),
    ),
  )
  return [...new Set([...literals, ...EFFORTS, ...buildManifest().texts])]
}
