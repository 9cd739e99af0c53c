/** One session's history in the form that one model takes. Each message is mended and encoded once, so a step costs only what it added. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../context/attachments/service.ts'
import { untraced } from '../../base/dispatch.ts'
import { jsonEqual } from '../../base/json.ts'
import type { ImageAttachment, Message } from '../../session/messages.ts'
import type { Failure } from '../../base/errors.ts'
import type { SessionStore } from '../../session/service.ts'
import type { Session } from '../../session/session.ts'
import type { LeftOut, LlmRequest, Refusal } from '../service.ts'
import { Mender, type Entry, type InlineImage } from './mender.ts'

/** Collects entries in a provider's wire form. */
export interface Encoder {
  add(entry: Entry): void
}

export interface Audience {
  readonly images: boolean
  /** The provider's models can read one another's reasoning. */
  readonly sharedReasoning: boolean
  /** The API that is spoken, where the provider has several. */
  readonly api?: string | undefined
}

interface Progress<Wire> {
  readonly messages: Message[]
  readonly wire: Wire
  readonly mender: Mender
  readonly leftOut: LeftOut
  /** The ids of the messages whose images or reasoning are in `wire`. */
  readonly sent: Record<Refusal['part'], Set<string>>
}

const NOTHING: LeftOut = { reasoning: [], images: [] }
/** A gateway's error page has words such as `image/x-icon`, and blames nothing. */
const WEB_PAGE = /<(?:!doctype|html)\b.*/is
const ABOUT_IMAGES = /image|\bvision|multi-?modal/i
const ABOUT_REASONING =
  /signature|encrypted|thinking.{0,20}block|bound to a different|reasoning_(?:content|details)|'reasoning'|\brs_/i

export async function inlineImage(ctx: Context, attachment: ImageAttachment): Promise<InlineImage | undefined> {
  const bytes = await ctx
    .get('attachments')
    ?.readImage(attachment)
    .catch(() => undefined)
  return bytes && { type: 'image', mediaType: attachment.mediaType, base64: Buffer.from(bytes).toString('base64') }
}

export class Conversation<Wire extends Encoder> {
  /** Where what is sent is logged. A side request, such as for a title, has none. */
  readonly log: Session | undefined
  private readonly ctx: Context
  private readonly request: Pick<LlmRequest, 'provider' | 'model'> & { system: string | undefined }
  private readonly audience: Audience
  private readonly newEncoder: () => Wire
  private readonly refusals: Refusal[]
  /** Those that no reply has borne out yet. */
  private readonly suspected: Refusal[] = []
  private progress: Progress<Wire> | undefined

  constructor(
    ctx: Context,
    session: Session | undefined,
    { provider, model, system, purpose }: LlmRequest,
    audience: Audience,
    newEncoder: () => Wire,
  ) {
    this.log = purpose ? undefined : session
    this.ctx = ctx
    this.request = { provider, model, system }
    this.audience = audience
    this.newEncoder = newEncoder
    this.refusals = (session?.ofType('reins/refused') ?? [])
      .map(({ data }) => data)
      .filter(data => data.provider === provider && data.model === model)
  }

  suits({ provider, model, system }: LlmRequest, audience: Audience): boolean {
    return jsonEqual({ provider, model, system }, this.request) && jsonEqual(audience, this.audience)
  }

  async encode(messages: readonly Message[]): Promise<Wire> {
    const progress = this.progress?.messages.every((message, at) => message === messages[at])
      ? this.progress
      : this.begin()
    this.progress = undefined
    for (const message of messages.slice(progress.messages.length)) {
      await progress.mender.add(message)
      progress.messages.push(message)
    }
    progress.mender.settle()
    this.progress = progress
    const { log } = this
    if (log && !jsonEqual(log.last('reins/left-out')?.data ?? NOTHING, progress.leftOut))
      log.append('reins/left-out', structuredClone(progress.leftOut))
    return progress.wire
  }

  /** If the provider blames a picture or earlier reasoning, leaves out those that it was sent, until `conclude`. Returns whether to try again. */
  withhold({ message: said, status }: Failure): boolean {
    if (!this.progress) return false
    const {
      request: { provider, model },
      progress: { sent },
    } = this
    const words = said.replaceAll(model, '').replace(WEB_PAGE, '')
    const part =
      sent.images.size && (status === 413 || ABOUT_IMAGES.test(words))
        ? 'images'
        : sent.reasoning.size && ABOUT_REASONING.test(words) && 'reasoning'
    if (!part) return false
    this.suspected.push({ provider, model, part, messages: [...sent[part]], said })
    this.progress = undefined
    return true
  }

  /** What was withheld stays out for good if the request was `accepted` without it. Otherwise it may not have been the cause, and goes back in. */
  conclude(accepted: boolean): void {
    for (const refusal of this.suspected.splice(0)) {
      if (accepted) {
        this.refusals.push(refusal)
        this.log?.append('reins/refused', refusal)
      } else {
        this.progress = undefined
      }
    }
  }

  private withheld(part: Refusal['part']): Set<string> {
    return new Set(
      [...this.refusals, ...this.suspected].flatMap(refusal => (refusal.part === part ? refusal.messages : [])),
    )
  }

  private begin(): Progress<Wire> {
    const { provider, model } = this.request
    const wire = this.newEncoder()
    const sent = { images: new Set<string>(), reasoning: new Set<string>() }
    const withheld = { images: this.withheld('images'), reasoning: this.withheld('reasoning') }
    const leftOut = structuredClone(NOTHING)
    const mender = new Mender(
      {
        model,
        wrote: ({ id, source, content }) => {
          if (source.provider !== provider) return false
          const own = (this.audience.sharedReasoning || source.model === model) && !withheld.reasoning.has(id)
          if (!own) leftOut.reasoning.push(id)
          else if (source.replayState !== undefined || content.some(({ type }) => type === 'reasoning'))
            sent.reasoning.add(id)
          return own
        },
        image: async (attachment, { id }) => {
          const image = await this.image(attachment, withheld.images.has(id))
          if (typeof image === 'string')
            leftOut.images.push({ message: id, attachmentId: attachment.attachmentId, reason: image })
          else sent.images.add(id)
          return image
        },
      },
      entry => {
        wire.add(entry)
      },
    )
    return { messages: [], wire, mender, leftOut, sent }
  }

  private async image(attachment: ImageAttachment, refused: boolean): Promise<InlineImage | string> {
    if (!this.audience.images) return 'this model cannot see images'
    if (refused) return 'the provider refused it'
    return (await inlineImage(this.ctx, attachment)) ?? 'its file is missing'
  }
}

/** The conversations of live sessions. A side request gets one that is not kept. */
export class Conversations {
  private readonly bySession = new Map<string, Conversation<Encoder>>()
  private readonly ctx: Context
  private readonly sessions: SessionStore

  constructor(ctx: Context) {
    this.ctx = ctx
    this.sessions = untraced(ctx.sessions)
    ctx.on('session/disposed', ({ id }) => {
      this.bySession.delete(id)
    })
  }

  of<Wire extends Encoder>(request: LlmRequest, audience: Audience, newEncoder: () => Wire): Conversation<Wire> {
    const { purpose, sessionId = '' } = request
    const known = purpose ? undefined : this.bySession.get(sessionId)
    if (known?.suits(request, audience)) return known as Conversation<Wire>
    const conversation = new Conversation(this.ctx, this.sessions.get(sessionId), request, audience, newEncoder)
    if (conversation.log) this.bySession.set(sessionId, conversation)
    return conversation
  }
}
