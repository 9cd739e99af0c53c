/** Writes the licences of the packages whose code or files are in the build. */
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DIST, ROOT } from '../paths.mts'

interface Package {
  name: string
  version: string
  license?: string
  author?: string | { name: string }
  homepage?: string
}

const PACKAGE_DIR = /^(?:\0asset:)?([^\0]*node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+)[/\\]/
const LEGAL_FILE = /^(licen[cs]e|copying|notice|third-?party-?notices)/i
/** What packages leave out: `<licence>.txt` for one that only names its licence, and `<scope>+<name>.txt` for others' code inside one. */
const SUPPLEMENTS = join(ROOT, 'scripts', 'build', 'licences')

/** `modules` are the bundler's ids, or the paths of files that were copied. */
export function writeNotices(modules: readonly string[]): void {
  const dirs = new Set(modules.flatMap(id => PACKAGE_DIR.exec(id)?.[1] ?? []))
  const notices = new Set(
    [...dirs]
      .filter(dir => existsSync(join(dir, 'package.json')))
      .map(noticeOf)
      .sort(),
  )
  writeFileSync(
    join(DIST, 'THIRD-PARTY-NOTICES.md'),
    `# Third-party notices\n\nReins includes code or files from these packages.\n\n${[...notices].join('\n')}`,
  )
}

function noticeOf(dir: string): string {
  const { name, version, license, author, homepage } = JSON.parse(
    readFileSync(join(dir, 'package.json'), 'utf8'),
  ) as Package
  const own = readdirSync(dir, { withFileTypes: true })
    .filter(file => file.isFile() && LEGAL_FILE.test(file.name))
    .map(file => join(dir, file.name))
  const supplements = [...(own.length || !license ? [] : [license]), name.replace('/', '+')]
    .map(key => join(SUPPLEMENTS, `${key}.txt`))
    .filter(existsSync)
  const texts = [...own, ...supplements].map(file => readFileSync(file, 'utf8').trim())
  if (!texts.length)
    throw new Error(`${name} comes with no licence text, so it cannot be bundled until ${SUPPLEMENTS} has one.`)
  const facts = [
    license && `Licence: ${license}.`,
    author && `By ${typeof author === 'string' ? author : author.name}.`,
    homepage,
  ]
  return (
    [
      `## ${name} ${version}`,
      facts.filter(Boolean).join(' '),
      ...texts.map(text => `~~~~~~text\n${text}\n~~~~~~`),
    ].join('\n\n') + '\n'
  )
}
