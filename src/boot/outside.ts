/**
 * Loads a plugin that is not part of Reins. Its own files, TypeScript or JavaScript, are compiled here and not by Node,
 * so that they get this process's Reins, Cordis and zod, can be loaded again after an edit, and leave the editor's module loader alone.
 * jiti cannot do this: it leaves an installed ES module to Node, which gives it a second zod, and it does not reload CommonJS.
 */
import { readFileSync, realpathSync } from 'node:fs'
import { dirname } from 'node:path'
import { pathToFileURL } from 'node:url'
import { compileFunction } from 'node:vm'
import * as cordis from '@deepseek-ai/cordis'
import { transform } from 'sucrase'
import * as zod from 'zod'
import * as zodMini from 'zod/mini'
import * as zodCore from 'zod/v4/core'
import { messageOf } from '../base/errors.ts'
import * as library from './library.ts'
import { findModule, requireFrom } from './packages.ts'
import { isRelative } from './rows.ts'

const SHARED = new Map<string, object>(
  Object.entries({
    'reins': library,
    '@deepseek-ai/cordis': cordis,
    'zod': zod,
    'zod/v4': zod,
    'zod/mini': zodMini,
    'zod/v4/mini': zodMini,
    'zod/v4/core': zodCore,
  }).map(([name, exports]) => [name, { ...exports, __esModule: true }]),
)
const SOURCE = /\.[cm]?[jt]s$/
const IMPORT_META = /\bimport\.meta\.(url|dirname|filename)\b/g
/** The compiled imports call `require`, so a module cannot have one of its own. The one that it is given does the same job. */
const OWN_REQUIRE = /^(const|let|var) require(?=\s*=\s*(?:\w+\.)?createRequire\()/m
const PARAMETERS = ['exports', 'require', 'module', '__filename', '__dirname', '__meta']
const NO_AWAIT = 'a plugin cannot use top-level await. Move it into apply, which may be async.'

interface Module {
  exports: unknown
}
type Compiled = ReturnType<typeof compileFunction>

export interface OutsidePlugin {
  readonly plugin: cordis.Plugin
  /** The text of each of its files, by path. */
  readonly files: ReadonlyMap<string, string>
}

/** A package is looked for from each of `dirs` in turn. Undefined if there is no such file or package. */
export function loadOutsidePlugin(name: string, dirs: readonly string[]): OutsidePlugin | undefined {
  const entry = dirs.map(dir => findModule(name, dir)).find(Boolean)
  if (!entry) return undefined
  const files = new Map<string, string>()
  const modules = new Map<string, Module>()

  function load(path: string): unknown {
    const file = realpathSync(path)
    const known = modules.get(file)
    if (known) return known.exports
    const dir = dirname(file)
    const module = { exports: {} }
    const text = readFileSync(file, 'utf8')
    modules.set(file, module)
    files.set(file, text)
    const native = requireFrom(dir)
    const require = Object.assign((wanted: string): unknown => {
      if (SHARED.has(wanted)) return SHARED.get(wanted)
      const found = findModule(wanted, dir)
      if (found && isRelative(wanted) && SOURCE.test(found)) return load(found)
      return native(found ?? wanted)
    }, native)
    try {
      compile(file, text).call(module.exports, module.exports, require, module, file, dir, {
        url: pathToFileURL(file).href,
        dirname: dir,
        filename: file,
      })
    } catch (error) {
      // `await (…)` compiles, as the call of a function of that name.
      throw messageOf(error) === 'await is not defined' ? new Error(`${file}: ${NO_AWAIT}`) : error
    }
    return module.exports
  }

  return { plugin: pluginIn(load(entry)), files }
}

function compile(filename: string, text: string): Compiled {
  try {
    const source = text.replace(/^#!/, '//').replace(OWN_REQUIRE, '$1 _ownRequire')
    const { code } = transform(source, {
      transforms: filename.endsWith('ts') ? ['typescript', 'imports'] : ['imports'],
      disableESTransforms: true,
    })
    // In a function of its own, where a module may declare `__dirname` and its like.
    const wrapped = (kind: string): Compiled =>
      compileFunction(`(${kind} () {${code.replace(IMPORT_META, '__meta.$1')}\n}).call(this)`, PARAMETERS, { filename })
    try {
      return wrapped('function')
    } catch (error) {
      // This throws any other syntax error again.
      wrapped('async function')
      throw new Error(NO_AWAIT, { cause: error })
    }
  } catch (error) {
    throw new Error(`${filename}: ${messageOf(error)}`, { cause: error })
  }
}

/** With a default export, `inject` and `Config` beside it still count. */
function pluginIn(exports: unknown): cordis.Plugin {
  if (typeof exports === 'function') return exports as cordis.Plugin
  const { default: main, ...named } = { ...(exports as Partial<cordis.Plugin.Object> & { default?: unknown }) }
  if (typeof named.apply === 'function') return named as cordis.Plugin
  if (typeof main === 'function')
    return Object.assign(
      main,
      named.inject && { inject: named.inject },
      named.Config && { Config: named.Config },
    ) as cordis.Plugin
  if (main) return pluginIn({ ...named, ...main })
  throw new Error('it exports no function named apply.')
}
