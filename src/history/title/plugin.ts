/** The provider of `ctx.sessionTitle`: a title from the first words at once, and a better one in the background. */
import { Service, type Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type {} from '../../agent/service.ts'
import { messageOf, ReinsError } from '../../base/errors.ts'
import type { SessionEvent, TitleSource } from '../../session/events.ts'
import { defined } from '../../base/json.ts'
import type { ProjectionDefinition } from '../../session/projections/service.ts'
import { isChunkRun, type LogEntry } from '../../session/entries.ts'
import type { SessionStore } from '../../session/service.ts'
import type { Session } from '../../session/session.ts'
import { within } from '../../base/waiting.ts'
import type { SessionTitles, TitleProvider, TitleRequest } from './service.ts'
import { cleanTitle, fallbackTitle, humanText, SHIPPED_LIMITS, type TitleLimits } from './text.ts'

const count = z.int().check(z.minimum(1))

export const name = 'session-title'
export const inject = ['sessions', 'sessionProjections']
export const Config = z.prefault(
  z.strictObject({
    fallbackMaxWords: z._default(count, SHIPPED_LIMITS.fallbackMaxWords),
    fallbackMaxBytes: z._default(count, SHIPPED_LIMITS.fallbackMaxBytes),
    maxTitleBytes: z._default(count, SHIPPED_LIMITS.maxTitleBytes),
  }),
  {},
)

/** How long closing a session, and so the command's exit, waits for a title that is on its way. */
const CLOSING_GRACE_MS = 300

const titleProjection: ProjectionDefinition<string | null, string | null> = {
  key: 'title',
  schema: z.nullable(z.string()),
  stateVersion: 1,
  events: ['session/title'],
  init: () => null,
  apply: (title, event) => (event.type === 'session/title' ? event.data.title : title),
  view: title => title,
}

export function apply(ctx: Context, limits: z.output<typeof Config>): void {
  new Titles(ctx, limits)
  ctx.sessionProjections.register(titleProjection)
}

class Titles extends Service implements SessionTitles {
  private readonly providers = new Set<TitleProvider>()
  /** Sessions with a prompt whose reply has not begun. */
  private readonly prompted = new WeakSet<Session>()
  private readonly attempts = new Map<Session, AbortController>()
  private readonly sessions: SessionStore
  private readonly limits: TitleLimits

  constructor(ctx: Context, limits: TitleLimits) {
    super(ctx, 'sessionTitle')
    this.sessions = ctx.sessions
    this.limits = limits
    ctx.on('session/entries', (session, entries, stored) => {
      if (!stored) this.follow(session, entries[0] as LogEntry)
    })
    ctx.on('session/disposed', session => this.attempts.get(session)?.abort())
    ctx.effect(() => () => {
      for (const attempt of this.attempts.values()) attempt.abort()
    })
  }

  get(session: Session): string | undefined {
    return session.last('session/title')?.data.title
  }

  async rename(session: Session, text: string): Promise<string> {
    const title = cleanTitle(text, this.limits.maxTitleBytes)
    if (!title) throw new ReinsError('SESSION_TITLE_INVALID', 'A title needs at least one visible character.')
    this.attempts.get(session)?.abort()
    await this.save(session, () =>
      session.append('session/title', { title, messageSeqs: [], source: { kind: 'user' } }),
    )
    return title
  }

  async refresh(session: Session, signal?: AbortSignal): Promise<string | undefined> {
    const replaced = session.last('session/title')
    if (!(await this.generate(session, replaced, signal)))
      await this.save(session, () => {
        if (replaced?.data.source.kind !== 'provider') this.fallBack(session, replaced)
      })
    return this.get(session)
  }

  register(given: Parameters<SessionTitles['register']>[0]): () => void {
    const [other] = this.providers
    if (other)
      throw new ReinsError(
        'SESSION_TITLE_PROVIDER_EXISTS',
        `Titles already come from "${other.id}". Disable its row before registering another provider.`,
      )
    const provider: TitleProvider =
      typeof given === 'function'
        ? { id: given.name || 'custom', automatic: 'first-prompt', generate: async ({ session }) => given(session) }
        : given
    const dispose = this.ctx.effect(() => {
      this.providers.add(provider)
      return () => {
        this.providers.delete(provider)
        for (const attempt of this.attempts.values()) attempt.abort()
      }
    })
    return () => void dispose()
  }

  private follow(session: Session, entry: LogEntry): void {
    if (entry.type === 'user/message' && entry.data.source.kind === 'user') {
      if (!session.last('session/title'))
        void this.inBackground(() =>
          this.save(session, () => {
            if (!session.last('session/title')) this.fallBack(session)
          }),
        )
      const [provider] = this.providers
      if (provider?.automatic === 'all-prompts' || !session.last('assistant/message')) this.prompted.add(session)
    } else if (this.prompted.has(session) && beginsReply(entry)) {
      // Asked only now, the provider cannot get ahead of the reply at a server that takes one request at a time.
      this.prompted.delete(session)
      if (
        !this.providers.size ||
        session.header.origin === 'subagent' ||
        session.last('session/title')?.data.source.kind === 'user'
      )
        return
      this.awaitOnClosing(
        session,
        this.inBackground(() => this.generate(session)),
      )
    }
  }

  private inBackground(task: () => Promise<unknown>): Promise<unknown> {
    return Promise.resolve()
      .then(task)
      .catch((error: unknown) => {
        this.ctx.logger.info('The session keeps its title: %s', messageOf(error))
      })
  }

  private awaitOnClosing(session: Session, attempt: Promise<unknown>): void {
    this.ctx
      .get('agents')
      ?.get(session.id)
      ?.ctx.effect(() => () => within(CLOSING_GRACE_MS, attempt))
  }

  /** False if there was no provider, or it had no title to give. */
  private async generate(session: Session, replaced?: SessionEvent, outer?: AbortSignal): Promise<boolean> {
    const [provider] = this.providers
    const messages = humanMessages(session).slice(0, provider?.automatic === 'first-prompt' ? 1 : undefined)
    if (!provider || !messages.length) return false
    const attempt = new AbortController()
    this.attempts.get(session)?.abort()
    this.attempts.set(session, attempt)
    try {
      const signal = outer ? AbortSignal.any([attempt.signal, outer]) : attempt.signal
      const result = await provider.generate({ session, messages, signal })
      signal.throwIfAborted()
      const { title: text = '', model } = typeof result === 'string' ? { title: result } : (result ?? {})
      const title = cleanTitle(text, this.limits.maxTitleBytes)
      if (title)
        await this.save(session, () => {
          offer(session, title, messages, defined({ kind: 'provider', provider: provider.id, model }), replaced)
        })
      return title !== ''
    } finally {
      if (this.attempts.get(session) === attempt) this.attempts.delete(session)
    }
  }

  private fallBack(session: Session, replaced?: SessionEvent): void {
    const messages = humanMessages(session).slice(0, 1)
    const title = fallbackTitle(messages[0]?.text ?? '', this.limits)
    if (title) offer(session, title, messages, { kind: 'fallback' }, replaced)
  }

  private save(session: Session, change: () => unknown): Promise<unknown> {
    if (this.sessions.get(session.id) !== session)
      throw new ReinsError('SESSION_NOT_LIVE', `Session ${session.id} is not open, so its title cannot change.`)
    return this.sessions.write(session, change)
  }
}

function beginsReply(entry: LogEntry): boolean {
  return (
    isChunkRun(entry) ||
    entry.type === 'assistant/message' ||
    (entry.type === 'assistant/chunk' && entry.data.chunk.type !== 'finish')
  )
}

function humanMessages(session: Session): TitleRequest['messages'] {
  return session
    .ofType('user/message')
    .map(event => ({ seq: event.seq, text: humanText(event) }))
    .filter(({ text }) => text)
}

/** Logs an automatic title, unless the user has named the session. `replaced` is the name that they asked to be rid of. */
function offer(
  session: Session,
  title: string,
  messages: TitleRequest['messages'],
  source: TitleSource,
  replaced?: SessionEvent,
): void {
  const last = session.last('session/title')
  if (last?.data.source.kind !== 'user' || last === replaced)
    session.append('session/title', { title, messageSeqs: messages.map(({ seq }) => seq), source })
}
