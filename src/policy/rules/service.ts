/**
 * `ctx.allowRules`: the approvals that the user has made last. They are kept in the Reins home, never in a repository or a log.
 *
 * Calls may overlap, also from other processes, and `list` gives what any of them has stored. They throw only if the
 * storage cannot be read or written.
 */
import { phrase, spell, type Phrase } from '../../base/phrase.ts'

export type AllowRule =
  /** A command that starts with these words, or with `exact` is just these, may `run` with no sandbox, or use the `network` from inside it. */
  | { readonly kind: 'run' | 'network'; readonly words: readonly string[]; readonly exact: boolean }
  | { readonly kind: 'read' | 'write'; readonly path: string }
  | { readonly kind: 'host' | 'external'; readonly name: string }
  /** Commands may connect to these hosts, which were the workspace's package registries when the rule was made. */
  | { readonly kind: 'registries'; readonly hosts: readonly string[] }
  /** Whether programs get the workspace's `.env` files and keys, and the variables that look secret. A refusal is kept too, so that it is asked once. */
  | { readonly kind: 'secrets'; readonly allowed: boolean }

export interface StoredRule {
  readonly id: string
  readonly rule: AllowRule
  /** The real path of the folder in which it holds. */
  readonly workspace: string
  /** It holds only for this session and its subagents. */
  readonly sessionId?: string
  /** It was made under `read-only`. No other rule holds there. */
  readonly readOnly?: boolean
}

export interface AllowRules {
  list(): Promise<StoredRule[]>
  add(rules: readonly Omit<StoredRule, 'id'>[]): Promise<void>
  /** False if there is no such rule. */
  revoke(id: string): Promise<boolean>
}

export function rulePhrase(rule: AllowRule): Phrase {
  switch (rule.kind) {
    case 'run':
      return phrase('running {0} with no sandbox', showWords(rule))
    case 'network':
      return phrase('network access for {0}', showWords(rule))
    case 'read':
      return phrase('reading {0}', rule.path)
    case 'write':
      return phrase('writing {0}', rule.path)
    case 'host':
      return phrase('connecting to {0}', rule.name)
    case 'registries':
      return phrase('connecting to package registries')
    case 'secrets':
      return rule.allowed
        ? phrase("programs loading the project's secrets")
        : phrase('withholding secrets from programs')
    case 'external':
      return phrase('using {0}', rule.name)
  }
}

export const describeRule = (rule: AllowRule): string => spell(rulePhrase(rule))

function showWords({ words, exact }: { words: readonly string[]; exact: boolean }): string {
  return [...words.map(word => (/^[^\s'"]+$/.test(word) ? word : JSON.stringify(word))), ...(exact ? [] : ['…'])].join(
    ' ',
  )
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    allowRules: AllowRules
  }
}
