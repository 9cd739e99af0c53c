/** Bytes to text and back. A write that would alter any byte it does not mean to is refused. */
import { isAscii, isUtf8 } from 'node:buffer'
import { createHash } from 'node:crypto'
import { ToolError } from '../../agent/tools/service.ts'
import type { TextFile } from './service.ts'

export const UTF8 = 'utf8'
const BOM = '\uFEFF'
const SAMPLE_BYTES = 32 << 10
const MULTI_BYTE = /^(UTF-8|Shift_JIS|Big5|EUC|GB)/

/** `setting` is the user's, and gives way only to a BOM. `hint` is the model's, and counts only where there is doubt. */
export interface EncodingChoice {
  readonly setting: string | undefined
  readonly hint: string | undefined
}

export function versionOf(text: string): string {
  return createHash('sha256').update(text).digest('base64url').slice(0, 22)
}

export async function decode(path: string, data: Uint8Array, { setting, hint }: EncodingChoice): Promise<TextFile> {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.length)
  const plain = isUtf8(bytes) && !bytes.includes(0)
  const chosen = setting === undefined || hasBom(bytes) ? undefined : setting
  // A UTF-8 file among others that the setting is meant for would end up with two encodings.
  const contested = chosen !== undefined && plain && !isAscii(bytes)
  let named = chosen ?? (plain ? UTF8 : hint)
  if (contested) named = hint ?? chosen
  const { encoding, doubtful } =
    named === undefined ? await guess(path, bytes) : { encoding: named, doubtful: contested && hint === undefined }
  const whole = await toText(bytes, encoding)
  if (whole.includes('\0')) throw notText(path, bytes)
  const bom = whole.startsWith(BOM)
  const text = bom ? whole.slice(1) : whole
  return { text, version: versionOf(text), encoding, bom, unsaved: false, bytes, doubtful }
}

export async function encode(
  path: string,
  text: string,
  like: TextFile | undefined,
  fallback: string = UTF8,
): Promise<Uint8Array> {
  const encoding = like?.encoding ?? fallback
  const mark = (like?.bom ?? encoding.startsWith('utf16')) ? BOM : ''
  const refuse = (problem: string): never => {
    throw new ToolError('FS_ENCODING', `${path} was not changed: ${problem}`)
  }
  if (text.includes('\0')) refuse('the new text holds a NUL character, which would make it a binary file.')
  if (like?.bytes && Buffer.compare(await toBytes(mark + like.text, encoding), like.bytes)) {
    refuse(
      `some of its bytes would not survive being written back as ${encoding}. If that is the wrong encoding, read it again with the right one. Otherwise ask the user to mend it.`,
    )
  }
  if (like?.doubtful) {
    const known = new Set(like.text)
    const novel = text.match(/\P{ASCII}/gu)?.find(character => !known.has(character))
    if (novel)
      refuse(
        `its encoding, ${encoding}, is only a guess, so "${novel}" might be written in the wrong one. Read it again with the encoding named, or keep to ASCII.`,
      )
  }
  const bytes = await toBytes(mark + text, encoding)
  const back = (await toText(bytes, encoding)).slice(mark.length)
  if (back !== text) {
    const returned = [...back]
    refuse(
      `${JSON.stringify([...text].find((character, at) => character !== returned[at]))} cannot be written in its encoding, ${encoding}. Use an escape or another character.`,
    )
  }
  return bytes
}

function hasBom(bytes: Buffer): boolean {
  return /^(efbbbf|fffe|feff)/.test(bytes.toString('hex', 0, 3))
}

async function guess(path: string, bytes: Buffer): Promise<{ encoding: string; doubtful: boolean }> {
  const marked = hasBom(bytes)
  if (!marked && bytes.includes(0)) throw notText(path, bytes)
  const [{ analyse }, { encodingExists }] = await Promise.all([import('chardet'), import('iconv-lite')])
  // Detection is slow, and ASCII tells it little, so it gets the part where the other bytes start.
  const start = marked ? 0 : Math.max(0, bytes.findIndex(byte => byte > 0x7f) - 1024)
  const fits = analyse(bytes.subarray(start, start + SAMPLE_BYTES)).filter(
    ({ name, confidence }) => confidence > 0 && encodingExists(name),
  )
  const [best] = fits
  return {
    encoding: best?.name ?? 'ISO-8859-1',
    doubtful: !best || (!marked && best.confidence < 100 && fits.some(({ name }) => MULTI_BYTE.test(name))),
  }
}

async function toText(bytes: Uint8Array, encoding: string): Promise<string> {
  if (encoding === UTF8) return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString()
  return (await library(encoding)).decode(bytes, encoding, { stripBOM: false })
}

async function toBytes(text: string, encoding: string): Promise<Uint8Array> {
  return encoding === UTF8 ? Buffer.from(text) : (await library(encoding)).encode(text, encoding, { addBOM: false })
}

async function library(encoding: string): Promise<typeof import('iconv-lite')> {
  const iconv = await import('iconv-lite')
  if (!iconv.encodingExists(encoding))
    throw new ToolError(
      'FS_ENCODING',
      `"${String(encoding)}" is not a known encoding. Use a name such as gbk, shift_jis, latin1 or utf16le.`,
    )
  return iconv
}

function notText(path: string, bytes: Uint8Array): ToolError {
  return new ToolError(
    'FS_NOT_TEXT',
    `${path} is a binary file of ${bytes.length} bytes. Use read_image for a picture, or a command such as file or xxd.`,
  )
}
