/** Reads a Markdown file with front matter, as skills and prompt files are written. */
import { readFileSync, realpathSync, statSync } from 'node:fs'
import { decodeText } from '../../boot/service.ts'
import { messageOf } from '../../base/errors.ts'
import { isRecord } from '../../base/json.ts'

const MAX_FILE_BYTES = 1024 * 1024
const FRONT_MATTER = /^\s*(?:<!--(?:(?!-->)[^])*-->\s*)*---[ \t]*\n((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|$)/
const PLAIN_LINE = /^([\w-]+): +(\p{L}[^#]*)$/u
/** A value that starts on its key's line, with the indented lines that go on with it. */
const WRAPPED_VALUE = /^[\w-]+:[ \t]+[^\s|>#].*(?:\n[ \t]+[^\s#].*)+/gm
const ONE_LINE_VALUE = /^([\w-]+:[ \t]+)([^\s|>].*?)[ \t]*$/

export interface Markdown {
  readonly fields: Readonly<Record<string, unknown>>
  readonly body: string
}

export async function readMarkdown(file: string): Promise<Markdown> {
  // A repository can hold a link to any file on the machine, and the text goes to the model unasked.
  if (!/\.md$/i.test(realpathSync.native(file))) throw new Error(`${file} is a link to a file that is not Markdown.`)
  if (statSync(file).size > MAX_FILE_BYTES) throw new Error(`${file} is larger than 1 MiB.`)
  const text = decodeText(readFileSync(file), file)
  const [head = '', yaml] = FRONT_MATTER.exec(text) ?? []
  if (!text.trim()) throw new Error(`${file} is empty.`)
  try {
    // Text pasted from a web page has no-break spaces, which YAML does not take for spaces.
    return {
      fields: yaml ? await parseFields(yaml.replaceAll('\u00A0', ' ')) : {},
      body: text.slice(head.length).trim(),
    }
  } catch (error) {
    throw new Error(`${file}: its front matter is not valid. ${messageOf(error)}`, { cause: error })
  }
}

/** Other agents accept lines that YAML does not, such as `description: Use when: asked` and `argument-hint: [a] [b]`, so people write them. */
async function parseFields(yaml: string): Promise<Record<string, unknown>> {
  const plain = yaml
    .trimEnd()
    .split('\n')
    .map(line => PLAIN_LINE.exec(line))
  // Nearly all front matter is this simple, and it is read before the first request.
  if (plain.every(match => match !== null)) return Object.fromEntries(plain.map(([, key = '', value]) => [key, value]))

  const { parse, parseDocument } = await import('yaml')
  const quoted = (line: string): string =>
    parseDocument(line).errors.length
      ? line.replace(ONE_LINE_VALUE, (_line, key: string, value: string) => key + JSON.stringify(value))
      : line
  const lines = yaml.replace(WRAPPED_VALUE, value => value.replace(/\n[ \t]+/g, ' ')).split('\n')
  const document = parseDocument(yaml)
  const fields: unknown =
    (document.errors.length ? parse(lines.map(quoted).join('\n'), { logLevel: 'error' }) : document.toJS()) ?? {}
  if (!isRecord(fields)) throw new Error('Write it as "key: value" lines.')
  return fields
}

export function textField({ fields }: Markdown, key: string): string | undefined {
  const value = fields[key]
  if (Array.isArray(value)) return `[${value.join(', ')}]`
  if (typeof value !== 'string' && typeof value !== 'number') return undefined
  return String(value).replace(/\s+/g, ' ').trim() || undefined
}

export function flagField({ fields }: Markdown, key: string): boolean | undefined {
  const value = fields[key]
  if (typeof value === 'string') return /^(true|yes|on)$/i.test(value.trim())
  return typeof value === 'boolean' ? value : undefined
}

/** Its own, else its first line. */
export function descriptionOf(markdown: Markdown): string {
  const [firstLine = ''] = markdown.body.split('\n', 1)
  return textField(markdown, 'description') ?? firstLine.replace(/^#+\s*/, '').trim()
}
