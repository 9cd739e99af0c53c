/** Words an approval for a person: what the tool does in place of its name, and only the arguments that say something new. */
import type { ApprovalPhrases, PendingApproval } from '../policy/approval/service.ts'
import { isRecord } from '../base/json.ts'
import { phrase, type Phrase } from '../base/phrase.ts'
import { foreignTool } from './tool-names.ts'

type Worded = ApprovalPhrases & { readonly detail: string }

export function wordApproval({
  toolName,
  arguments: args,
  prompt,
  phrases,
}: Pick<PendingApproval, 'toolName' | 'arguments' | 'prompt' | 'phrases'>): Worded {
  const given = isRecord(args) ? args : undefined
  const plain = { ...phrases, detail: (given && !Object.keys(given).length ? undefined : prompt.detail) ?? '' }
  // A rule is on offer only if the reason names the file, which is all that the arguments would tell.
  if ((toolName === 'read' || toolName === 'read_image') && phrases.rules.length)
    return { ...plain, title: phrase('Read this file?'), detail: '' }
  if (toolName === 'web_fetch' && typeof given?.url === 'string')
    return { ...plain, title: phrase('Fetch this page?'), detail: given.url }
  if (toolName === 'web_search' && Array.isArray(given?.queries))
    return { ...plain, title: phrase('Search the web?'), detail: given.queries.join('\n') }

  const foreign = foreignTool(toolName)
  if (!foreign) return plain
  const label = foreign.server
    ? phrase('{0} from the MCP server {1}', foreign.tool, foreign.server)
    : phrase('{0} from another extension', foreign.tool)
  const relabel = ({ code, facts }: Phrase): Phrase => ({
    code,
    facts: facts.map(fact => (typeof fact !== 'string' ? relabel(fact) : fact === toolName ? label : fact)),
  })
  // When only a hook asks, no reason names the tool.
  const title = phrases.asks.some(({ facts }) => facts.includes(toolName))
    ? phrase('Use this tool?')
    : relabel(phrases.title)
  return { ...plain, title, asks: phrases.asks.map(relabel), rules: phrases.rules.map(relabel) }
}
