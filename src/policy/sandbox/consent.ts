/** Decides whether one command gets the project's secrets. The user is asked once for the workspace. */
import { basename, relative } from 'node:path/posix'
import type { Context } from '@deepseek-ai/cordis'
import { phrase } from '../../base/phrase.ts'
import { KeyedQueue } from '../../base/queue.ts'
import type { Session } from '../../session/session.ts'
import type { SimpleCommand } from '../command-line.ts'
import { some } from '../paths.ts'
import { heldRules } from '../rules/held.ts'
import type { AllowRule } from '../rules/service.ts'
import { mentions } from './explain.ts'
import type { Questions } from './questions.ts'
import { gitReadsTheTree, gitUsesItsConfig, runsAProgram, type SecretFile } from './secrets.ts'

export interface Secrets {
  readonly files: readonly SecretFile[]
  /** The configs of the workspace's repositories that hold a password. */
  readonly gitConfigs: readonly string[]
  /** Their names. */
  readonly variables: readonly string[]
}

export const givesSecrets = (rule: AllowRule): boolean => rule.kind === 'secrets' && rule.allowed

const asking = new KeyedQueue()
/** The turn in which a session last found nobody to ask. */
const unanswered = new WeakMap<Session, number>()

/** The secrets that the command may load, by their names. */
export function secretsAtStake(
  secrets: Secrets,
  commands: readonly SimpleCommand[],
  line: string,
  cwd: string,
): string[] {
  const isProgram = runsAProgram(commands)
  const inGitsWay = gitReadsTheTree(commands)
  const files = secrets.files.filter(
    ({ path, status }) => isProgram || (inGitsWay && status === 'exposed') || line.includes(basename(path)),
  )
  const paths = [...files.map(({ path }) => path), ...(gitUsesItsConfig(commands) ? secrets.gitConfigs : [])]
  const variables = secrets.variables.filter(name => isProgram || mentions(line, name))
  return [...paths.map(path => relative(cwd, path)), ...variables]
}

/** `atStake` are the names of what the command may load. With none, nothing is asked. */
export async function mayLoadSecrets(ctx: Context, questions: Questions, atStake: readonly string[]): Promise<boolean> {
  const { agent } = questions.request
  const { session } = agent
  const decide = async (mayAsk: boolean): Promise<boolean | undefined> => {
    const held = await heldRules(ctx, agent)
    if (held.rules.some(({ rule }) => givesSecrets(rule))) return true
    const isRefused = held.rules.some(({ rule }) => rule.kind === 'secrets')
    if (isRefused || !atStake.length || unanswered.get(session) === session.position.turn) return false
    if (!mayAsk) return undefined

    const ask = phrase(
      "Let this workspace's programs load {0}, from now on. The model gets placeholders for the values.",
      some(atStake),
    )
    const rules = held.drafts([{ kind: 'secrets', allowed: true }])
    const { outcome } = await questions.ask(phrase("Let programs load the project's secrets?"), {
      ask,
      rules,
      lasting: true,
    })
    if (outcome === 'unavailable') unanswered.set(session, session.position.turn)
    if (outcome === 'rejected') {
      const refusals = held.drafts([{ kind: 'secrets', allowed: false }])
      await ctx.allowRules.add(refusals.map(({ sessionId: _session, ...forWorkspace }) => forWorkspace))
    }
    return outcome === 'allowed-once'
  }
  return (await decide(false)) ?? (await asking.run(session.header.cwd ?? '', () => decide(true))) ?? false
}

export function withheldNote(names: readonly string[]): string {
  return (
    `Withheld from this command: ${some(names)}. If the result depends on that, run it again with a file in allow_read, ` +
    'or ask the user to run: reins permissions allow --secrets'
  )
}
