/** Reads the patch format that OpenAI's models were trained on. A line that means nothing is an error, and is never skipped. */
import { isAbsolute, join } from 'node:path'
import { ToolError } from '../../agent/tools/service.ts'
import type { PatchArgs } from './inputs.ts'

export const PATCH_FORMAT = `The input is:
*** Begin Patch
*** Update File: path
*** Move to: optional new path
@@ optional line above, such as a function's first
 context
-old
+new
*** Add File: path
+line
*** Delete File: path
*** End Patch`

export interface PatchLine {
  readonly sign: string
  readonly text: string
}

/** One run of changed lines with its context. */
export interface Chunk {
  /** Lines that lie above it, in order, from its `@@` headers. */
  readonly anchors: string[]
  /** Where it starts, from 0, if its header is that of a unified diff. */
  line?: number
  readonly lines: PatchLine[]
  atEnd?: boolean
}

export type FilePatch = { readonly path: string } & (
  | { readonly kind: 'add'; readonly text: string }
  | { readonly kind: 'delete' }
  | { readonly kind: 'update'; readonly moveTo: string | undefined; readonly chunks: readonly Chunk[] }
)

const FILE_HEADER = /^\*{3} (Add|Update|Delete) File: *(.*\S)/
const MOVE_HEADER = /^\*{3} Move to: *(.*\S)/
const BEGIN = /^\s*\*{3} Begin Patch[\s*]*$/
const END = /^\*{3} End Patch[\s*]*$/
const UNIFIED_HEADER = /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,\d+)? @@/

/** Every path that the patch names. It takes one that is unfinished or invalid, too. */
export function pathsIn({ input = '', workdir }: Partial<PatchArgs>): string[] {
  const paths = input.split('\n').flatMap(line => FILE_HEADER.exec(line)?.[2] ?? MOVE_HEADER.exec(line)?.[1] ?? [])
  return [...new Set(paths.map(path => within(workdir, path)))]
}

export function parsePatch({ input, workdir }: PatchArgs): FilePatch[] {
  const sections: { header: RegExpExecArray; body: string[] }[] = []
  let open: string[] | undefined
  for (const line of withoutWrapping(input).split(/\r?\n/)) {
    const header = FILE_HEADER.exec(line)
    if (header) {
      open = []
      sections.push({ header, body: open })
    } else if (END.test(line) || (!open && BEGIN.test(line))) open = undefined
    else if (open) open.push(line)
    else if (line.trim()) throw invalid(`"${line}" is not in a file's section`)
  }
  if (!sections.length) throw invalid('it names no file')
  if (open) throw invalid('it lacks its last line, "*** End Patch", so it may be cut short')

  return sections.map(({ header: [, verb, named = ''], body }): FilePatch => {
    const path = within(workdir, named)
    while (body.at(-1) === '') body.pop()
    if (verb === 'Add') return { kind: 'add', path, text: addedText(named, body) }
    if (verb === 'Delete') {
      if (body.some(line => !line.startsWith('-'))) throw invalid(`lines follow "Delete File: ${named}"`)
      return { kind: 'delete', path }
    }
    const moveTo = MOVE_HEADER.exec(body[0] ?? '')?.[1]
    const chunks = chunksOf(named, moveTo ? body.slice(1) : body)
    if (!moveTo && !chunks.some(({ lines }) => lines.some(({ sign }) => sign !== ' ')))
      throw invalid(`the section of ${named} has no line that starts with + or -`)
    return { kind: 'update', path, moveTo: moveTo && within(workdir, moveTo), chunks }
  })
}

function within(workdir: string | undefined, path: string): string {
  return !workdir || isAbsolute(path) || path.startsWith('~/') ? path : join(workdir, path)
}

/** Takes off a heredoc or a code fence. */
function withoutWrapping(input: string): string {
  const text = input.trim()
  const heredoc = /^(?:apply_patch\s*)?<<-?\s*['"]?(\w+)['"]?\r?\n([^]*)\n\1$/.exec(text)
  return heredoc?.[2] ?? /^```\w*\r?\n([^]*)\n```$/.exec(text)?.[1] ?? text
}

function addedText(path: string, body: readonly string[]): string {
  const lines = body[0]?.startsWith('@@') ? body.slice(1) : body
  const stray = lines.find(line => line && !line.startsWith('+'))
  if (stray) throw invalid(`each line of the new file ${path} must start with +, and "${stray}" does not`)
  return lines.map(line => `${line.slice(1)}\n`).join('')
}

function chunksOf(path: string, body: readonly string[]): Chunk[] {
  const hasFileNames = /^--- .*\n\+\+\+ .*\n@@/.test(body.slice(0, 3).join('\n'))
  let chunk: Chunk = { anchors: [], lines: [] }
  const chunks = [chunk]
  for (const line of body.slice(hasFileNames ? 2 : 0)) {
    if (line.startsWith('@@')) {
      if (chunk.lines.length) {
        chunk = { anchors: [], lines: [] }
        chunks.push(chunk)
      }
      readHeader(line, chunk)
    } else if (line.trimEnd() === '*** End of File') chunk.atEnd = true
    else if (/^([ +-]|$)/.test(line)) chunk.lines.push({ sign: line[0] ?? ' ', text: line.slice(1) })
    else if (line !== '\\ No newline at end of file')
      throw invalid(`in ${path}, "${line}" starts with neither a space, + nor -`)
  }
  return chunks.filter(({ lines }) => lines.length)
}

function readHeader(line: string, chunk: Chunk): void {
  const [, start, length] = UNIFIED_HEADER.exec(line) ?? []
  const anchor = line.replace(/^@@|@@\s*$/g, '').trim()
  // An empty range is numbered by the line before it.
  if (start) chunk.line = length === '0' ? Number(start) : Number(start) - 1
  else if (anchor) chunk.anchors.push(anchor)
}

function invalid(problem: string): ToolError {
  return new ToolError(
    'FS_INVALID_PATCH',
    `Nothing was changed, as the patch is not valid: ${problem}. ${PATCH_FORMAT}`,
  )
}
