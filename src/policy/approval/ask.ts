/** One approval: what the user is shown, their answer, and the rules that it makes. */
import type { Context } from '@deepseek-ai/cordis'
import { defined } from '../../base/json.ts'
import { phrase, spell } from '../../base/phrase.ts'
import { rootOf } from '../../session/lineage.ts'
import { describeRule, rulePhrase } from '../rules/service.ts'
import { concernsOf, type ApprovalAnswer, type ApprovalRequest, type Concern, type PendingApproval } from './service.ts'

export async function ask(ctx: Context, request: ApprovalRequest & { id: string }): Promise<ApprovalAnswer> {
  const { agent, signal, access = [], reason } = request
  const { session } = agent
  // Full access logs `never` to say that Reins itself does not ask. A hook that wants the user asked still gets that.
  if (
    session.last('approval/policy')?.data.policy === 'never' &&
    session.last('sandbox/mode')?.data.mode !== 'danger-full-access'
  )
    return { outcome: 'rejected' }
  const raised = concernsOf.get(access) ?? []
  const concerns =
    !reason || reason === raised.map(concern => spell(concern.ask)).join(' ')
      ? raised
      : [...raised, { ask: request.shown ?? phrase(reason), rules: [] }]
  const rules = concerns.every(concern => concern.rules.length) ? concerns.flatMap(concern => concern.rules) : []
  const pending = {
    ...request,
    rootSessionId: rootOf(session, ctx.sessions).id,
    ...(await promptFor(request, concerns, rules)),
  }
  if (signal.aborted) return { outcome: 'cancelled' }

  const answered = new AbortController()
  const cancelled = new Promise<ApprovalAnswer>(resolve => {
    signal.addEventListener(
      'abort',
      () => {
        resolve({ outcome: 'cancelled' })
      },
      { signal: answered.signal },
    )
  })
  const unavailable = (): Promise<ApprovalAnswer> => Promise.resolve({ outcome: 'unavailable' })
  const answer = await Promise.race([
    cancelled,
    agent.events.waterfall('approval/request', pending, unavailable),
  ]).finally(() => {
    answered.abort()
  })
  const chosen = answer.scope ?? 'once'
  const scope = chosen === 'once' && concerns.some(concern => concern.lasting) ? 'workspace' : chosen
  if (answer.outcome === 'allowed-once' && scope !== 'once' && rules.length) {
    const kept = rules.map(rule => defined({ ...rule, sessionId: scope === 'session' ? rule.sessionId : undefined }))
    await ctx
      .get('allowRules')
      ?.add(kept)
      .catch((error: unknown) => {
        ctx.logger.error(error)
      })
  }
  return answer
}

async function promptFor(
  { toolName, access = [], arguments: args, title }: ApprovalRequest,
  concerns: readonly Concern[],
  rules: Concern['rules'],
): Promise<Pick<PendingApproval, 'prompt' | 'phrases'>> {
  const command = access.find(item => item.kind === 'command')
  // An edit that cannot be previewed fails when it runs, and says why. Its arguments are shown instead.
  const previews = await Promise.all(
    access.map(async item =>
      item.kind === 'write' && item.preview ? { path: item.path, ...(await item.preview()) } : [],
    ),
  ).catch(() => [])
  const diffs = previews.flat()
  const kinds = new Map(rules.map(({ rule }) => [describeRule(rule), rulePhrase(rule)]))
  const withoutCommand = diffs.length ? phrase('Make this change?') : phrase('Allow {0}?', toolName)
  const phrases = {
    title: title ?? (command ? phrase('Run this command?') : withoutCommand),
    asks: concerns.map(concern => concern.ask),
    rules: [...kinds.values()],
  }
  const prompt = defined({
    title: spell(phrases.title),
    asks: phrases.asks.map(asked => spell(asked)),
    justification: command?.justification,
    command: command && defined({ text: command.command, workdir: command.workdir }),
    diffs: diffs.length ? diffs : undefined,
    detail: command || diffs.length || args === undefined ? undefined : JSON.stringify(args, null, 2),
    rule: [...kinds.keys()].join(', ') || undefined,
    lasting: concerns.some(concern => concern.lasting) || undefined,
  })
  return { prompt, phrases }
}
