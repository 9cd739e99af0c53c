/** Works out which call each streamed piece belongs to. Servers leave out, repeat and reuse both indexes and ids. */
import { isName, isRecord, parseJson, type Json } from '../../base/json.ts'
import type { BlockWriter } from '../block-writer.ts'

export interface WireCall {
  index?: number | null
  id?: string | null
  function?: { name?: string | null; arguments?: unknown } | null
  extra_content?: Json
}
interface Call {
  readonly slot: number
  readonly index: number | undefined
  id: string | undefined
  name: string
  text: string
  extra: Json
}

export class CallSorter {
  private readonly calls: Call[] = []
  private readonly writer: BlockWriter

  constructor(writer: BlockWriter) {
    this.writer = writer
  }

  /** What each call must take back to the server, such as Gemini's signature. */
  get extras(): Json[] | undefined {
    return this.calls.some(({ extra }) => extra) ? this.calls.map(({ extra }) => extra) : undefined
  }

  read(piece: WireCall): void {
    const index = piece.index ?? undefined
    const id = isName(piece.id) ? piece.id : undefined
    const name = isName(piece.function?.name) ? piece.function.name : ''
    const given = piece.function?.arguments ?? ''
    const text = typeof given === 'string' ? given : JSON.stringify(given)
    let call = this.continued(index, id, name, text)
    if (!call && !id && !name && !text) return
    if (!call) {
      call = { slot: this.calls.length, index, id, name: '', text: '', extra: null }
      this.calls.push(call)
    }
    call.id ??= id
    // A name is repeated whole, or comes in pieces before the arguments.
    if (name.startsWith(call.name)) call.name = name
    else if (!call.text) call.name += name
    call.text += text
    call.extra = piece.extra_content ?? call.extra
    this.writer.toolCall(call.slot, id, call.name, text)
  }

  private continued(index: number | undefined, id: string | undefined, name: string, text: string): Call | undefined {
    const candidates = this.calls.filter(call => index === undefined || call.index === index)
    const atIndex = candidates.at(-1)
    const withId = id ? candidates.findLast(call => call.id === id) : undefined
    // Only a piece with a name can begin a call beside one that is still open.
    if (!name) return withId ?? atIndex ?? this.calls.findLast(call => !id || call.id === id)
    if (id && !withId && atIndex?.id) return undefined
    const call = withId ?? atIndex
    if (!call?.text.trimEnd().endsWith('}') || !isRecord(parseJson(call.text))) return call
    // The call is complete, so the piece repeats it or begins another.
    const hasOtherArguments = !withId && text.trim() !== '' && text !== call.text
    return name !== call.name || hasOtherArguments ? undefined : call
  }
}
