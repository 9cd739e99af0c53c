/** Words an approval for a person: what the tool does in place of its name, and only the arguments that say something new. */
import type { ApprovalWording } from '../agent/tools/service.ts'
import { isRecord } from '../base/json.ts'
import { phrase, type Phrase } from '../base/phrase.ts'
import type { ApprovalPhrases, PendingApproval } from '../policy/approval/service.ts'

export function wordApproval(request: PendingApproval): ApprovalPhrases & { readonly detail: string } {
  const { toolName, arguments: args, prompt, phrases } = request
  const hasNoArguments = isRecord(args) && !Object.keys(args).length
  const declared = declaredWording(request)
  const { label } = declared
  const relabel = (said: Phrase): Phrase => (label ? withFactReplaced(said, toolName, label) : said)
  const facts = phrases.asks.flatMap(ask => ask.facts)

  let title = declared.title ?? relabel(phrases.title)
  // When only a hook asks, no reason names the tool, so the title must.
  if (label && facts.includes(toolName)) title = phrase('Use this tool?')
  let detail = declared.detail ?? prompt.detail ?? ''
  const reasonNamesIt = facts.some(fact => typeof fact === 'string' && `/${fact}`.endsWith(`/${detail}`))
  if (hasNoArguments || reasonNamesIt) detail = ''
  return { title, detail, asks: phrases.asks.map(relabel), rules: phrases.rules.map(relabel) }
}

function declaredWording({ agent, toolName, arguments: args }: PendingApproval): ApprovalWording {
  try {
    return agent.ctx.get('tools')?.get(toolName, agent)?.presentApproval?.(args) ?? {}
  } catch (failure) {
    agent.ctx.logger.warn('The approval of %s could not be worded: %s', toolName, failure)
    return {}
  }
}

function withFactReplaced({ code, facts }: Phrase, old: string, replacement: Phrase): Phrase {
  const replace = (fact: string | Phrase): string | Phrase => {
    if (typeof fact !== 'string') return withFactReplaced(fact, old, replacement)
    return fact === old ? replacement : fact
  }
  return { code, facts: facts.map(replace) }
}
