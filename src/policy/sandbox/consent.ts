/** Decides which of the project's secrets one command gets. The user is asked once for the workspace. */
import { basename, join, relative } from 'node:path/posix'
import { phrase } from '../../base/phrase.ts'
import { KeyedQueue } from '../../base/queue.ts'
import { projectSecrets } from '../../base/secrets.ts'
import type { Session } from '../../session/session.ts'
import type { Concern } from '../approval/service.ts'
import { gitCall, type SimpleCommand } from '../command-line.ts'
import { some, under } from '../paths.ts'
import { registryHosts } from '../registries.ts'
import { heldRules } from '../rules/held.ts'
import type { AllowRule } from '../rules/service.ts'
import { mentions } from './explain.ts'
import { aboutRegistries } from './hosts.ts'
import type { SecretFile } from './secrets.ts'
import type { Situation } from './situation.ts'
import type { Surroundings, Workspace } from './workspace.ts'

export interface Consent {
  /** Whether programs may load the project's secrets. */
  readonly given: boolean
  /** The secret variables that the command gets. */
  readonly env: Readonly<Record<string, string>>
}

export interface SecretAccess extends Consent {
  /** The secrets that it was granted, or that the session made. */
  readonly shown: readonly string[]
  readonly masked: readonly string[]
  /** What it gets in place of each file of settings that holds a password. */
  readonly copies: ReadonlyMap<string, string>
}

/** They load no settings of their own accord. */
const PLAIN_PROGRAMS =
  `: [ [[ test true false cd pwd echo printf export set exit for sleep wait date ls cat head tail wc grep
  rg find sed awk sort uniq cut tr tee diff cmp cp mv rm ln mkdir rmdir touch chmod stat file du df tree which type
  basename dirname realpath readlink seq jq kill ps curl git`.split(/\s+/)
const READS_THE_TREE = /^(?:add|commit|stash|checkout|switch|restore|reset|merge|rebase|pull|cherry-pick|revert|clean)$/
const USES_ITS_CONFIG = /^(?:push|pull|fetch|remote|ls-remote|submodule|config|branch|checkout|switch)$/
const PACKAGE_MANAGER = /^(?:npm|npx|pnpm|yarn|bun|pip3?|uv|poetry|cargo|go|mvn|bundle|composer)$/
const INSTALLS = /^(?:install|i|ci|add|sync|fetch|get|download)$/
/** Each mask is a mount, which costs time and room on bubblewrap's command line. */
const MAX_MASKS = 200

const asking = new KeyedQueue()
/** The turn in which a session last found nobody to ask. */
const unanswered = new WeakMap<Session, number>()

const pathOf = ({ path }: SecretFile): string => path
const runsAProgram = (commands: readonly SimpleCommand[]): boolean =>
  commands.some(({ program }) => !PLAIN_PROGRAMS.includes(program))
const runsGit = (commands: readonly SimpleCommand[], verbs: RegExp): boolean =>
  commands.some(command => verbs.test(gitCall(command)?.verb ?? ''))

const installs = ({ program, args }: SimpleCommand): boolean =>
  PACKAGE_MANAGER.test(program) && (args.some(arg => INSTALLS.test(arg)) || !args.length)

export const givesSecrets = (rule: AllowRule): boolean => rule.kind === 'secrets' && rule.allowed

/** For a sandboxed command. `others` are the secrets outside the project that lie in its sight. */
export async function secretAccess(
  situation: Situation,
  workspace: Workspace,
  surroundings: Surroundings,
  others: readonly string[],
): Promise<SecretAccess> {
  const { policy, commands, clearance, questions } = situation
  const shown = [...situation.reads.values(), ...(await policy.ownKeys.list())]
  const configs = workspace.supervisor.guard.gitFolders().map(folder => join(folder, 'config'))
  // A remote that was added a moment ago must be in the copy.
  await policy.settings.readGit(configs)
  const all = await workspace.secretFiles(policy, surroundings)

  const isPlain = !runsAProgram(commands)
  const isGitAlone = isPlain && commands.some(gitCall)
  // Git would show a committed content anyway, and the user has seen a plain command that deletes.
  const isOpen = ({ path, status, isEnv }: SecretFile): boolean =>
    under(shown, path) ||
    (status === 'committed' && (isGitAlone || !isEnv)) ||
    (isPlain && clearance?.destroys === true)
  const closed = all.filter(file => !isOpen(file))
  const isNamed = ({ path }: SecretFile): boolean => situation.request.command.includes(basename(path))
  const files = [...closed.slice(0, MAX_MASKS), ...closed.slice(MAX_MASKS).filter(isNamed).slice(0, MAX_MASKS)]
  const gitConfigs = configs.filter(path => policy.settings.copies.has(path) && !under(shown, path))
  const consent = await consentFor(situation, files, gitConfigs)
  if (situation.fullAccess) return { ...consent, shown, masked: [], copies: new Map() }

  const withheld = consent.given ? [] : files.map(pathOf)
  if (withheld.length && closed.length > files.length && !isPlain)
    questions.notes.add(`Only the oldest ${MAX_MASKS} of the workspace's ${closed.length} key files were masked.`)
  const loaded = new Set(consent.given ? [...gitConfigs, ...all.map(pathOf)] : [])
  const masked = [...policy.secrets, ...others.filter(path => !loaded.has(path)), ...withheld]
  // Git would commit a copy that stood in for a file that it does not ignore.
  const tracked = new Set(all.filter(({ status }) => status !== 'ignored').map(pathOf))
  const copies = new Map<string, string>()
  for (const path of policy.settings.copies.keys()) {
    const text = policy.copyOf(path)
    if (text === undefined || under(shown, path) || loaded.has(path) || tracked.has(path)) continue
    copies.set(path, workspace.fileWith(text))
  }
  return { ...consent, shown, copies, masked: masked.filter(path => !under(shown, path)) }
}

/** `files` and `gitConfigs` are those that are withheld unless the user agrees. */
export async function consentFor(
  situation: Situation,
  files: readonly SecretFile[] = [],
  gitConfigs: readonly string[] = [],
): Promise<Consent> {
  const { ctx, commands, request, questions } = situation
  const env = projectSecrets(ctx.app.env)
  const variables = Object.keys(env)
  if (situation.fullAccess) return { given: true, env }
  if (!files.length && !gitConfigs.length && !variables.length) return { given: false, env }

  const isProgram = runsAProgram(commands)
  const gitReadsTheTree = runsGit(commands, READS_THE_TREE)
  const mayLoad = ({ path, status }: SecretFile): boolean =>
    isProgram || (gitReadsTheTree && status === 'exposed') || request.command.includes(basename(path))
  const paths = [...files.filter(mayLoad).map(pathOf), ...(runsGit(commands, USES_ITS_CONFIG) ? gitConfigs : [])]
  const atStake = [
    ...paths.map(path => relative(request.cwd, path)),
    ...variables.filter(name => isProgram || mentions(request.command, name)),
  ]

  let given = await storedAnswer(situation)
  // A command that asked for particular secrets has had its question.
  if (given === undefined && atStake.length && !situation.reads.size)
    given = await asking.run(situation.policy.roots.join(), () => ask(situation, atStake))
  if (given) return { given, env }
  if (atStake.length)
    questions.notes.add(
      `Withheld from this command: ${some(atStake)}. If the result depends on that, run it again with a file in ` +
        'allow_read, or ask the user to run: reins permissions allow --secrets',
    )
  return { given: false, env: {} }
}

async function storedAnswer({ ctx, request: { agent } }: Situation): Promise<boolean | undefined> {
  const rules = (await heldRules(ctx, agent)).rules.map(({ rule }) => rule)
  if (rules.some(givesSecrets)) return true
  const isRefused = rules.some(rule => rule.kind === 'secrets')
  return isRefused || unanswered.get(agent.session) === agent.session.position.turn ? false : undefined
}

async function ask(situation: Situation, atStake: readonly string[]): Promise<boolean> {
  const { ctx, policy, questions } = situation
  const { agent } = situation.request
  const meanwhile = await storedAnswer(situation)
  if (meanwhile !== undefined) return meanwhile
  const held = await heldRules(ctx, agent)
  const secrets: Concern = {
    ask: phrase(
      "Let this workspace's programs load {0}. The model gets placeholders for the values. Either answer holds for the workspace.",
      some(atStake),
    ),
    rules: held.drafts([{ kind: 'secrets', allowed: true }]),
    lasting: true,
  }
  // An install would ask about the registries a moment later. After a refusal it still does.
  const asksForRegistries =
    !held.rules.some(({ rule }) => rule.kind === 'registries') && situation.commands.some(installs)
  const registries =
    asksForRegistries && !situation.request.grants.unconfined
      ? [aboutRegistries(registryHosts(policy.roots, policy.home, ctx.app.env), held)]
      : []
  const { outcome } = await questions.ask(phrase("Let programs load the project's secrets?"), [secrets, ...registries])
  if (outcome === 'unavailable') unanswered.set(agent.session, agent.session.position.turn)
  if (outcome === 'rejected') {
    const refusals = held.drafts([{ kind: 'secrets', allowed: false }])
    await ctx.allowRules.add(refusals.map(({ sessionId: _session, ...forWorkspace }) => forWorkspace))
  }
  return outcome === 'allowed-once'
}
