/** The manual against the product. */
import { existsSync, globSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { ROOT } from '../../scripts/paths.mts'

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8')
const pages = ['README.md', ...globSync('docs/*.md', { cwd: ROOT })]
const manual = pages.map(read).join('\n')
const contributed = globSync('src/editor/**/manifest.json', { cwd: ROOT }).map(
  path => JSON.parse(read(path)).contributes ?? {},
)

test('every command and setting of the manifest is described', () => {
  const titles = contributed.flatMap(({ commands = [] }) =>
    commands.map(({ title }) => title.replace(/(…|\.\.\.)$/, '')),
  )
  const settings = contributed.flatMap(({ configuration }) => Object.keys(configuration?.properties ?? {}))
  expect(titles.length).toBeGreaterThan(20)
  expect([...titles, ...settings].filter(name => !manual.toLowerCase().includes(name.toLowerCase()))).toEqual([])
})

test("the extension's page names only commands that exist, and links to no file, which VS Code could not show", () => {
  const page = read('media/extension.md')
  const titles = contributed.flatMap(({ commands = [] }) => commands.map(({ title }) => `**Reins: ${title}**`))
  expect(page.match(/\*\*Reins: .*?\*\*/g).filter(named => !titles.includes(named))).toEqual([])
  expect(page).not.toMatch(/\]\((?!https:)/)
})

test('every link between pages leads to a file and a heading', () => {
  const anchors = (path: string) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    )
  const broken = pages.flatMap(page =>
    [
      ...read(page)
        .replace(/```[^]*?```/g, '')
        .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g),
    ].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page
      return existsSync(join(ROOT, target)) && (!anchor || anchors(target).includes(anchor)) ? [] : `${page}: ${link}`
    }),
  )
  expect(broken).toEqual([])
})
