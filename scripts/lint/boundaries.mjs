// The lint rule that holds the import directions of docs/architecture.md, and forbids cycles.
import { readFileSync } from 'node:fs'
import { dirname, join, relative, resolve, sep } from 'node:path'

const ROOT = join(import.meta.dirname, '..', '..')
const COMPOSERS = ['boot', 'client', 'editor', 'cli']
const FRONT_ENDS = ['editor', 'cli']
const PURE = ['base', 'session', 'view', 'webview-ui']
const VALUE_IMPORT = /^(?:import|export) (?!type\b)[^'";]*?from '(\.[^']*)'/gm

const partsOf = path => relative(ROOT, path).split(sep)
const folderOf = path => (partsOf(path)[0] === 'src' ? partsOf(path)[1] : partsOf(path)[0])
const isDefinition = path => /[/\\](service|events)\.ts$/.test(path)

function breach(file, specifier) {
  const from = folderOf(file)
  if (specifier === 'vscode') return from !== 'editor' && 'Only src/editor may import vscode.'
  if (specifier.startsWith('node:')) return PURE.includes(from) && `${from} is pure, and may not import ${specifier}.`
  if (!specifier.startsWith('.')) return false
  const target = resolve(dirname(file), specifier)
  const to = folderOf(target)
  if (from === 'webview-ui') return to !== from && to !== 'view' && 'webview-ui may import only src/view.'
  if (to === 'base') return false
  if (from === 'base') return 'base may import no other folder.'
  if (to === 'session') return false
  if (from === 'session') return 'session may import only base.'
  if (FRONT_ENDS.includes(to) && to !== from) return `Nothing outside ${to} may import it.`
  if (isDefinition(target)) return false
  if (isDefinition(file) && from !== 'editor')
    return 'A definition may import only other definitions, base and session.'
  if (to === from || to === 'view') return false
  if (to === 'client') return !FRONT_ENDS.includes(from) && 'Only the front ends may import client.'
  if (COMPOSERS.includes(from)) return false
  return `${from} may import only the definitions of ${to} (service.ts, events.ts).`
}

const imports = new Map()
function valueImports(file) {
  if (!imports.has(file))
    imports.set(
      file,
      [...readFileSync(file, 'utf8').matchAll(VALUE_IMPORT)].map(match => resolve(dirname(file), match[1])),
    )
  return imports.get(file)
}

function reaches(from, goal, seen = new Set()) {
  return (
    from === goal || (!seen.has(from) && seen.add(from) && valueImports(from).some(next => reaches(next, goal, seen)))
  )
}

export const boundaries = {
  create(context) {
    const check = node => {
      const specifier = node.source?.value
      if (typeof specifier !== 'string') return
      const loadsAtStart =
        specifier.startsWith('.') && node.type !== 'ImportExpression' && (node.importKind ?? node.exportKind) !== 'type'
      const message =
        breach(context.filename, specifier) ||
        (loadsAtStart &&
          reaches(resolve(dirname(context.filename), specifier), context.filename) &&
          'This import makes a cycle.')
      if (message) context.report({ node, message })
    }
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportNamedDeclaration: check,
      ExportAllDeclaration: check,
    }
  },
}
