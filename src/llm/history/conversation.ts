/** One session's history in the form that one model takes. Each message is mended and encoded once, so a step costs only what it added. */
import { translatable } from '../../base/phrase.ts'
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../context/attachments/service.ts'
import { untraced } from '../../base/dispatch.ts'
import { defined, jsonEqual } from '../../base/json.ts'
import type { ImageAttachment, Message } from '../../session/messages.ts'
import type { SessionStore } from '../../session/service.ts'
import type { Session } from '../../session/session.ts'
import { isAmong } from '../limits/service.ts'
import type { LeftOut, LlmRequest } from '../service.ts'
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
}

/** What decides how a history is encoded, besides its audience. */
type Head = Pick<LlmRequest, 'provider' | 'model' | 'system' | 'limits'>

const NOTHING: LeftOut = { reasoning: [], images: [] }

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
  private readonly request: Head
  private readonly audience: Audience
  private readonly newEncoder: () => Wire
  private progress: Progress<Wire> | undefined

  constructor(
    ctx: Context,
    session: Session | undefined,
    request: LlmRequest,
    audience: Audience,
    newEncoder: () => Wire,
  ) {
    this.log = request.purpose ? undefined : session
    this.ctx = ctx
    this.request = headOf(request)
    this.audience = audience
    this.newEncoder = newEncoder
  }

  suits(request: LlmRequest, audience: Audience): boolean {
    return jsonEqual(headOf(request), this.request) && jsonEqual(audience, this.audience)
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

  private begin(): Progress<Wire> {
    const { provider, model, limits } = this.request
    const wire = this.newEncoder()
    const leftOut = structuredClone(NOTHING)
    const mender = new Mender(
      {
        wrote: ({ id, source }) => {
          if (source.provider !== provider) return false
          const own = (this.audience.sharedReasoning || source.model === model) && !isAmong(limits?.reasoning, id)
          if (!own) leftOut.reasoning.push(id)
          return own
        },
        image: async (attachment, { id }) => {
          const image = await this.image(attachment, isAmong(limits?.images, id))
          if (typeof image === 'string')
            leftOut.images.push({ message: id, attachmentId: attachment.attachmentId, reason: image })
          return image
        },
      },
      entry => {
        wire.add(entry)
      },
    )
    return { messages: [], wire, mender, leftOut }
  }

  private async image(attachment: ImageAttachment, refused: boolean): Promise<InlineImage | string> {
    if (!this.audience.images) return translatable('this model cannot see images')
    if (refused) return translatable('the provider refused it')
    return (await inlineImage(this.ctx, attachment)) ?? translatable('its file is missing')
  }
}

function headOf({ provider, model, system, limits }: LlmRequest): Head {
  return defined({ provider, model, system, limits })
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
