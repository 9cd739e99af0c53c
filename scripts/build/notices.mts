/** Writes the licences of the packages whose code or files are in the build. */
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { Metafile } from 'esbuild'
import { DIST, ROOT } from '../paths.mts'

interface Package {
  name: string
  version: string
  license?: string
  author?: string | { name: string }
  homepage?: string
}

const PACKAGE_DIR = /^(.*node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+)[/\\]/
const LEGAL_FILE = /^(licen[cs]e|copying|notice|third-?party-?notices)/i
/** What packages leave out: `<licence>.txt` for one that only names its licence, and `<scope>+<name>.txt` for others' code inside one. */
const SUPPLEMENTS = join(ROOT, 'scripts', 'build', 'licences')

/** The paths of the files of which some code is in the output. */
export function bundledFiles({ outputs }: Metafile): string[] {
  return Object.values(outputs)
    .flatMap(({ inputs }) => Object.entries(inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .map(([file]) => resolve(ROOT, file))
}

/** `files` were bundled or copied. */
export function writeNotices(files: readonly string[]): void {
  const dirs = new Set(files.flatMap(file => PACKAGE_DIR.exec(file)?.[1] ?? []))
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
