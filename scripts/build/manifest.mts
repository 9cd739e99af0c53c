/** Writes the editor's part of `package.json` from the `manifest.json` that each feature keeps beside its code, and its translations from `l10n`. */
import { globSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../paths.mts'

type Tree = Record<string, unknown>

/** The keys whose text people read. */
const SHOWN = new Set([
  'title',
  'shortTitle',
  'name',
  'label',
  'contents',
  'contextualTitle',
  'altText',
  'description',
  'markdownDescription',
  'enumDescriptions',
  'markdownEnumDescriptions',
  'enumItemLabels',
  'deprecationMessage',
  'patternErrorMessage',
])

const readJson = (file: string): Tree => JSON.parse(readFileSync(join(ROOT, file), 'utf8')) as Tree

/** The merged manifest with each text as `%text%`, which VS Code looks up in `package.nls*.json`, and those texts. */
export function buildManifest(): { manifest: Tree; texts: string[] } {
  const texts = new Set<string>()
  const mark = (value: unknown, key: string): unknown => {
    if (typeof value === 'string') return SHOWN.has(key) && value !== 'Reins' && texts.add(value) ? `%${value}%` : value
    if (typeof value !== 'object' || !value || key === 'default' || key === 'configurationDefaults') return value
    return Array.isArray(value)
      ? value.map(item => mark(item, key))
      : Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, mark(inner, name)]))
  }
  const manifest = mark(
    globSync('src/editor/**/manifest.json', { cwd: ROOT }).sort().map(readJson).reduce(merge, {}),
    '',
  ) as Tree
  return { manifest, texts: [...texts] }
}

export function writeManifest(): void {
  const { manifest, texts } = buildManifest()
  const format = (value: Tree): string => `${JSON.stringify(value, null, 2)}\n`
  const old = readJson('package.json')
  if (format({ ...old, ...manifest }) !== format(old))
    writeFileSync(join(ROOT, 'package.json'), format({ ...old, ...manifest }))

  const writeTexts = (suffix: string, bundle: Tree): void => {
    writeFileSync(
      join(ROOT, `package.nls${suffix}.json`),
      format(Object.fromEntries(texts.map(text => [text, bundle[text] ?? text]))),
    )
  }
  writeTexts('', {})
  for (const file of globSync('l10n/bundle.l10n.*.json', { cwd: ROOT }))
    writeTexts(file.replace(/^.*bundle\.l10n|\.json$/g, ''), readJson(file))
}

function merge(into: Tree, part: Tree): Tree {
  for (const [key, value] of Object.entries(part)) {
    const old = into[key]
    if (Array.isArray(old)) into[key] = old.concat(value)
    else into[key] = old && typeof old === 'object' ? merge(old as Tree, value as Tree) : value
  }
  return into
}
