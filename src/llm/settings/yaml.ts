/** Reads and rewrites the YAML of a user's file. */
import { mkdir, readFile, realpath, rename, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { LineCounter, parseDocument, type Document } from 'yaml'
import { decodeText } from '../../boot/service.ts'
import { FailureError, ignoreMissing, messageOf } from '../../base/errors.ts'
import { newId } from '../../session/messages.ts'

export async function loadYaml<Value>(path: string, check: (data: unknown) => Value | Promise<Value>): Promise<Value> {
  const document = await readDocument(path)
  try {
    return await check(document.toJS({ reviver: (_key, value) => value ?? undefined }) ?? {})
  } catch (error) {
    throw unusable(path, messageOf(error))
  }
}

export async function editYaml(path: string, keys: readonly string[], value: unknown): Promise<void> {
  const document = await readDocument(path)
  if (value === undefined && !document.hasIn(keys)) return
  const holder = keys.findIndex((_key, at) => !document.getIn(keys.slice(0, at + 1)))
  const depth = holder < 0 ? keys.length : holder + 1
  const node = document.createNode(keys.slice(depth).reduceRight((inner, key) => ({ [key]: inner }), value))
  if (value === undefined) document.deleteIn(keys)
  else if (document.toJS() === null) document.contents = document.createNode({ [keys[0] ?? '']: node })
  else document.setIn(keys.slice(0, depth), node)

  const target = (await realpath(path).catch(ignoreMissing)) ?? path
  const temporary = `${target}.${newId()}.tmp`
  await mkdir(dirname(target), { recursive: true, mode: 0o700 })
  await writeFile(temporary, document.toString({ lineWidth: 0 }), { mode: 0o600, flush: true })
  await rename(temporary, target)
}

async function readDocument(path: string): Promise<Document> {
  const bytes = (await readFile(path).catch(ignoreMissing)) ?? new Uint8Array()
  const lineCounter = new LineCounter()
  // The parser's own messages quote the file, which may hold keys.
  const document = parseDocument(decodeText(bytes, path), { lineCounter, prettyErrors: false })
  const [error] = document.errors
  if (error) {
    const { line } = lineCounter.linePos(error.pos[0])
    throw unusable(path, `line ${line} is not valid YAML (${error.code.toLowerCase().replaceAll('_', ' ')})`)
  }
  return document
}

function unusable(path: string, problem: string): FailureError {
  return new FailureError({ code: 'INVALID_SETTINGS', message: `Correct ${path} and try again: ${problem}` })
}
