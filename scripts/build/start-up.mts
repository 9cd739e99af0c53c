/**
 * Puts what is loaded at every start in one file, and what every start but that of `reins sessions` adds in another.
 * Left alone, the bundler cuts them up by which late file shares which part.
 */
import { join } from 'node:path'
import type { CodeSplittingOptions, Plugin, PluginContext } from 'rolldown'
import { ROOT } from '../paths.mts'

const MAIN = join(ROOT, 'src', 'cli', 'main.ts')
const EVERY_START = [
  '\0reins:bundle/base',
  join(ROOT, 'src', 'boot', 'boot.ts'),
  join(ROOT, 'src', 'boot', 'profile.ts'),
]
const AGENT_START = ['\0reins:agent-rows/base']
/** What a list or a search loads later. The part that they share with the agent must not bring the agent's file with it. */
const SESSIONS_COMMAND = [
  '\0reins:bundle/command-sessions',
  ...[
    'history/feed/feed.ts',
    'history/cache/cache.ts',
    'history/query/search.ts',
    'history/workspace/registry.ts',
    'storage/reading/stored-sessions.ts',
  ].map(file => join(ROOT, 'src', file)),
]

export function startUpChunk(): { plugin: Plugin; codeSplitting: CodeSplittingOptions } {
  const fileOf = new Map<string, string>()
  return {
    plugin: {
      name: 'reins-start-up',
      buildEnd() {
        // What the extension's activation needs stays out, or it would load all the rest with it.
        const otherEntries = [...this.getModuleIds()].filter(id => id !== MAIN && this.getModuleInfo(id)?.isEntry)
        const early = staticImports(this, otherEntries)
        const withoutAgent = staticImports(this, [...EVERY_START, ...SESSIONS_COMMAND])
        for (const id of staticImports(this, [...EVERY_START, ...AGENT_START]))
          if (!early.has(id)) fileOf.set(id, withoutAgent.has(id) ? 'boot' : 'core')
      },
    },
    codeSplitting: {
      includeDependenciesRecursively: false,
      groups: [{ debugName: 'start-up', name: id => fileOf.get(id) }],
    },
  }
}

function staticImports(context: PluginContext, roots: readonly string[]): Set<string> {
  const reached = new Set(roots)
  for (const id of reached) for (const next of context.getModuleInfo(id)?.importedIds ?? []) reached.add(next)
  return reached
}
