// The lint rule that holds the import directions of docs/architecture.md, and forbids cycles, of types too.
import { readFileSync } from 'node:fs'
import { dirname, join, relative, resolve, sep } from 'node:path'

const ROOT = join(import.meta.dirname, '..', '..')
const COMPOSERS = ['boot', 'client', 'editor', 'cli']
const HOSTS = ['editor', 'cli']
const CLI_FRONT_ENDS = ['headless', 'acp', 'sdk']
/** The folders that may import one other at most. */
const ONLY_IMPORTS = { 'base': undefined, 'session': 'base', 'webview-ui': 'view' }
const PURE = ['base', 'session', 'view', 'webview-ui']
const STATIC_IMPORT = /^(?:import|export) [^'";]*?from '(\.[^']*)'/gm
/** The one part of base that is not pure, and so is not for the pure folders either. */
const DISK = join(ROOT, 'src', 'base', 'disk.ts')

const partsOf = path => relative(ROOT, path).split(sep)
const folderOf = path => (partsOf(path)[0] === 'src' ? partsOf(path)[1] : partsOf(path)[0])
const cliFrontEndOf = path => CLI_FRONT_ENDS.find(name => folderOf(path) === 'cli' && partsOf(path)[2] === name)
const isDefinition = path => /[/\\](service|events)\.ts$/.test(path)

/** What is wrong with the import, if anything. */
function breach(file, specifier) {
  const from = folderOf(file)
  if (specifier === 'vscode' && from !== 'editor') return 'Only src/editor may import vscode.'
  const needsNode = specifier.startsWith('node:') || resolve(dirname(file), specifier) === DISK
  if (needsNode && PURE.includes(from) && file !== DISK) return `${from} is pure, and may not import ${specifier}.`
  if (!specifier.startsWith('.')) return undefined

  const target = resolve(dirname(file), specifier)
  const to = folderOf(target)
  const [fromFrontEnd, toFrontEnd] = [file, target].map(cliFrontEndOf)
  if (fromFrontEnd && toFrontEnd && fromFrontEnd !== toFrontEnd)
    return 'A front end may not import another. What they share belongs in client or cli/serving.'
  if (from in ONLY_IMPORTS) {
    if (to === from || to === ONLY_IMPORTS[from]) return undefined
    return `${from} may not import ${to}.`
  }
  if (to === 'base' || to === 'session') return undefined
  if (HOSTS.includes(to) && to !== from) return `Nothing outside ${to} may import it.`
  if (to === 'client' && from !== to && !HOSTS.includes(from)) return 'Only editor and cli may import client.'
  if (isDefinition(target)) return undefined
  if (isDefinition(file) && from !== 'editor')
    return 'A definition may import only other definitions, base and session.'
  if (to === from || to === 'view' || COMPOSERS.includes(from)) return undefined
  return `${from} may import only the definitions of ${to} (service.ts, events.ts).`
}

const imports = new Map()
function importsOf(file) {
  if (!imports.has(file)) {
    const matches = readFileSync(file, 'utf8').matchAll(STATIC_IMPORT)
    imports.set(
      file,
      Array.from(matches, match => resolve(dirname(file), match[1])),
    )
  }
  return imports.get(file)
}

function reaches(from, goal, seen = new Set()) {
  if (from === goal) return true
  if (seen.has(from)) return false
  seen.add(from)
  return importsOf(from).some(next => reaches(next, goal, seen))
}

function makesCycle(file, node) {
  const specifier = node.source.value

  if (node.type === 'ImportExpression' || !specifier.startsWith('.')) return false
  return reaches(resolve(dirname(file), specifier), file)
}

export const boundaries = {
  create(context) {
    const check = node => {
      if (typeof node.source?.value !== 'string') return
      const message = breach(context.filename, node.source.value)
      if (message) context.report({ node, message })
      else if (makesCycle(context.filename, node)) context.report({ node, message: 'This import makes a cycle.' })
    }
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportNamedDeclaration: check,
      ExportAllDeclaration: check,
    }
  },
}
