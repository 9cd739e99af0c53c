/** Which files below a root are ignored, by Git's rules and ripgrep's. A folder's rules are read when first needed. */
import { existsSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import ignore, { type Ignore } from 'ignore'
import { textAt } from '../../base/disk.ts'

/** In rising order of precedence. */
const RULE_FILES = ['.gitignore', '.ignore', '.rgignore']
const RULE_FILE = /(?:^|\/)\.(?:git|rg)?ignore$/

/** The repository that holds the root. `excludeFiles` are its rules from outside the checkout. */
export interface OuterRules {
  readonly top: string
  readonly excludeFiles: readonly string[]
}

interface FolderRules {
  readonly patterns: string
  /** With those of the folders above. Undefined if the whole folder is ignored. */
  readonly matcher: Ignore | undefined
}

/** Of a name with `/`: its folder with a final slash, or empty at the root. */
export const folderOf = (name: string): string => name.slice(0, name.lastIndexOf('/', name.length - 2) + 1)

export class IgnoreRules {
  private readonly root: string
  private readonly outer: OuterRules
  /** The root as the patterns name it, which are all relative to the top. */
  private readonly base: string
  private readonly folders = new Map<string, FolderRules>()

  constructor(root: string, outer: OuterRules) {
    this.root = root
    this.outer = outer
    this.base = prefixOf(outer.top, root)
  }

  ignores(name: string): boolean {
    return this.rulesOf(folderOf(name)).matcher?.ignores(this.base + name) ?? true
  }

  /** Reads again the rules that these files may have changed, and gives the folders whose rules did change. */
  reload(names: readonly string[]): string[] {
    const suspects = new Set(['', ...names.filter(name => RULE_FILE.test(name)).map(folderOf)])
    const changed = [...suspects].filter(folder => {
      const known = this.folders.get(folder)
      return known?.matcher !== undefined && known.patterns !== this.patternsOf(folder)
    })
    for (const folder of changed) {
      for (const known of this.folders.keys()) if (known.startsWith(folder)) this.folders.delete(known)
    }
    return changed
  }

  private rulesOf(folder: string): FolderRules {
    const rules = this.folders.get(folder) ?? this.load(folder)
    this.folders.set(folder, rules)
    return rules
  }

  private load(folder: string): FolderRules {
    if (folder && this.ignores(folder)) return { patterns: '', matcher: undefined }
    const patterns = this.patternsOf(folder)
    // The rules of a repository do not reach into another one.
    const inherits = folder !== '' && !existsSync(join(this.root, folder, '.git'))
    const above = inherits ? this.rulesOf(folderOf(folder)).matcher : undefined
    if (above && !patterns) return { patterns, matcher: above }
    return { patterns, matcher: matcherOf(above ?? [], patterns) }
  }

  private patternsOf(folder: string): string {
    const own = this.patternsIn(join(this.root, folder))
    if (folder) return own
    const { top, excludeFiles } = this.outer
    let above = ''
    for (let inner = this.root; inner !== top; inner = dirname(inner)) above = this.patternsIn(dirname(inner)) + above
    above = excludeFiles.map(file => patternsAt(file, '')).join('') + above
    // A workspace that the repository around it ignores is a project of its own.
    return this.base && matcherOf(above).ignores(this.base) ? own : above + own
  }

  private patternsIn(folder: string): string {
    const prefix = prefixOf(this.outer.top, folder)
    return RULE_FILES.map(name => patternsAt(join(folder, name), prefix)).join('')
  }
}

function matcherOf(...layers: (Ignore | string | string[])[]): Ignore {
  const matcher = ignore({ ignorecase: false, allowRelativePaths: true })
  for (const layer of layers) matcher.add(layer)
  return matcher
}

function prefixOf(top: string, folder: string): string {
  const path = relative(top, folder)
  return path && `${path.split(sep).join('/')}/`
}

/** A line for each pattern of a file in the folder `prefix`, rewritten to match the same from the top. */
function patternsAt(file: string, prefix: string): string {
  const folder = `/${prefix.replace(/[\\*?[\]]/g, '\\$&')}`
  const lines = textAt(file)
    .replace(/^\uFEFF/, '')
    .split(/\r?\n/)
    .filter(line => /^[^#]/.test(line) && /[^!/ ]/.test(line))
  const rewritten = lines.map(line => {
    if (!prefix) return `${line}\n`
    const negation = line.startsWith('!') ? '!' : ''
    const pattern = line.slice(negation.length)
    const isAnchored = /\/ *[^ ]/.test(pattern)
    return `${negation}${folder}${isAnchored ? pattern.replace(/^\//, '') : `**/${pattern}`}\n`
  })
  return rewritten.join('')
}
