/** Reads a JSON file as people write it, and words what a repository's file asks the user to accept. */
import { hash } from 'node:crypto'
import { accessSync, constants, readFileSync, statSync } from 'node:fs'
import { relative, resolve } from 'node:path'
import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser/lib/esm/main.js'
import * as z from 'zod/mini'
import { ConfigError, decodeText } from '../boot/service.ts'
import { contains } from '../capabilities/fs/service.ts'
import type { Declaration } from '../policy/trust/service.ts'
import { attempt, describeIssues } from '../base/errors.ts'
import { isRecord } from '../base/json.ts'

const MAX_FILE_BYTES = 1 << 20
const SCRIPT = /\.(?:[cm]?[jt]s|py|rb|pl|php|lua|go|(?:ba|z|fi)?sh|ps1|bat|cmd|jar)$/i
/** Text pasted from a web page is indented with spaces that JSON does not know. Within a string they are meant. */
const STRING_OR_ODD_SPACE = /"(?:[^"\\\n]|\\.)*"|([\u00A0\u202F\u200B])/g

export function readText(file: string): string {
  const stats = statSync(file)
  if (!stats.isFile() || stats.size > MAX_FILE_BYTES) throw new ConfigError(`${file} must be a file of at most 1 MiB.`)
  return decodeText(readFileSync(file), file)
}

/** Comments and trailing commas are allowed. An empty file is an empty object, and a field that is `null` is absent. */
export function readJson(file: string): Record<string, unknown> {
  const text = readText(file).replace(STRING_OR_ODD_SPACE, (found, space?: string) => (space ? ' ' : found))
  const errors: ParseError[] = []
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {}
  const [error] = errors
  if (error) {
    const line = text.slice(0, error.offset).split('\n').length
    const problem = printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&')
    throw new ConfigError(`${file}:${line} is not valid JSON: ${problem.toLowerCase()}.`, { file, line })
  }
  if (!isRecord(value)) throw new ConfigError(`${file} must hold a JSON object.`)
  return JSON.parse(JSON.stringify(value, (_key, item: unknown) => item ?? undefined)) as Record<string, unknown>
}

/** The error names the field. */
export function checked<Schema extends z.ZodMiniType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = z.safeParse(schema, value)
  if (!result.success) throw new ConfigError(describeIssues(result.error.issues))
  return result.data
}

/** The project's scripts among `words`. Other files are left out, since a program may well write to those. */
export function scriptsAmong(words: readonly string[], project: string, cwd: string = project): string[] {
  const paths = words.map(word => resolve(cwd, word))
  return paths.filter(path => contains(resolve(project), path) && (SCRIPT.test(path) || isExecutable(path)))
}

function isExecutable(path: string): boolean {
  if (process.platform === 'win32') return false
  try {
    accessSync(path, constants.X_OK)
    return true
  } catch {
    return false
  }
}

/** A change to the settings or to any of the `loaded` files makes another declaration. The layout of the file does not. */
export function declarationOf(
  kind: string,
  source: string,
  project: string,
  settings: unknown,
  loaded: readonly string[],
): Declaration {
  const digests = [...new Set(loaded)].flatMap(path => {
    const digest = digestOf(path)
    return digest ? `// ${JSON.stringify(relative(project, path))}, SHA-256 ${digest}` : []
  })
  return { kind, source, content: [JSON.stringify(settings, null, 2), ...digests].join('\n') }
}

function digestOf(path: string): string | undefined {
  const bytes = attempt(() => (statSync(path).isFile() ? readFileSync(path) : undefined))
  return bytes && hash('sha256', bytes)
}
