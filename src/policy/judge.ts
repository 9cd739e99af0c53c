/** Decides whether some access is free, needs approval or is refused. */
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../agent/service.ts'
import type { Access, PreExecuteDecision } from '../agent/tools/service.ts'
import type { App } from '../boot/service.ts'
import { contains, samePath, type FileSystem } from '../capabilities/fs/service.ts'
import type {} from '../capabilities/shell/service.ts'
import { defined } from '../base/json.ts'
import { phrase, spell, translatable, type Phrase } from '../base/phrase.ts'
import { raisedBy, type Concern } from './approval/concerns.ts'
import { judgedPaths, type JudgedPaths } from './judged-paths.ts'
import { rootOf } from './lineage.ts'
import type { PermissionPreset, PermissionPresets } from './permissions/service.ts'
import { placesOf, type Places } from './places.ts'
import type { PlanMode } from './plan/service.ts'
import { isRepositoryConfig } from './repository.ts'
import { commandParts, matchesWords, ruleFor } from './rules/command-parts.ts'
import type { AllowRule, StoredRule } from './rules/service.ts'
import type {} from './sandbox/service.ts'

interface Case {
  readonly agent: Agent
  readonly places: Places
  readonly preset: PermissionPreset
  readonly planning: boolean
  readonly trusted: boolean
  readonly paths: JudgedPaths | undefined
}

/** One thing that needs the user's leave. It is met when the stored rules cover all of `wants`; with none, it is always asked. */
interface Need {
  readonly ask: Phrase
  readonly wants?: readonly {
    readonly rule: AllowRule
    readonly coveredBy: (rule: AllowRule) => boolean | Promise<boolean>
  }[]
}
/** The model is told `refuse`, and the user `shown`. */
type Finding = Need | { readonly refuse: string; readonly shown: Phrase } | undefined

const ALLOW: PreExecuteDecision = { kind: 'allow' }
const UNTRUSTED =
  'This workspace is not trusted, so you can only read. The user can change that with "Workspaces: Manage Workspace Trust".'
const PLANNING = {
  refuse: 'Nothing can be written in plan mode. Finish your plan and call exit_plan_mode.',
  shown: phrase('Nothing is written in plan mode.'),
}
const OWN_TMP = phrase('Commands have a /tmp of their own. The agent was told where it is.')
/** They open no connection, so in the sandbox they need no rule of their own beside a command that does. */
const OFFLINE = new Set(['cd', 'echo', 'head', 'tail', 'grep', 'wc', 'cat', 'ls', 'true'])

export class Judge {
  private readonly ctx: Context
  private readonly app: App
  private readonly fs: FileSystem
  private readonly presets: PermissionPresets
  private readonly planMode: PlanMode

  constructor(ctx: Context) {
    this.ctx = ctx
    this.app = ctx.app
    this.fs = ctx.fs
    this.presets = ctx.permissionPresets
    this.planMode = ctx.planMode
  }

  async decide(agent: Agent, access: readonly Access[]): Promise<PreExecuteDecision> {
    const { session } = agent
    const trusted = this.app.trusted()
    if (!trusted && access.some(({ kind }) => kind !== 'read'))
      return { kind: 'deny', reason: UNTRUSTED, shown: phrase('This workspace is not trusted, so Reins only reads.') }
    const preset = trusted ? this.presets.get(session) : 'read-only'
    const planning = this.planMode.isActive(session)
    if (preset === 'danger-full-access' && !planning) return ALLOW

    const paths = access.some(({ kind }) => kind === 'command') ? { read: new Map(), write: new Map() } : undefined
    if (paths) judgedPaths.set(agent, paths)
    const at: Case = { agent, preset, planning, trusted, paths, places: await placesOf(session, this.app, this.fs) }
    const needs: Need[] = []
    for (const item of access) {
      const finding = await this.examine(item, at)
      if (finding && 'refuse' in finding) return { kind: 'deny', reason: finding.refuse, shown: finding.shown }
      if (finding) needs.push(finding)
    }
    const concerns = needs.length ? await this.unmet(needs, at) : []
    if (!concerns.length) return ALLOW
    raisedBy.set(access, concerns)
    return { kind: 'ask', reason: concerns.map(({ ask }) => spell(ask)).join(' ') }
  }

  private examine(access: Access, at: Case): Finding | Promise<Finding> {
    switch (access.kind) {
      case 'read':
        return this.reading(access.path, at)
      case 'write':
        return at.planning ? PLANNING : this.writing(access.path, at)
      case 'command':
        return this.running(access, at)
      case 'network':
        return at.preset === 'danger-full-access'
          ? undefined
          : named('host', access.host.toLowerCase(), phrase('Connect to {0}.', access.host))
      case 'external':
        return unseen(
          named('external', access.name, phrase('Use {0}, whose effects Reins cannot see.', access.name)),
          at,
        )
      default:
        return unseen({ ask: phrase('Do something that Reins cannot see into.') }, at)
    }
  }

  private async reading(given: string, { agent, places, preset, trusted, paths }: Case): Promise<Finding> {
    if (preset === 'danger-full-access') return undefined
    const literal = this.fs.resolve(given, agent.session.header.cwd)
    const path = await this.fs.realPath(literal)
    if (await holdsSecret(places, path, literal)) {
      // A Python environment is often a folder named `.env`.
      if (
        inWorkspace(places, path) &&
        !places.secrets.some(secret => contains(secret, path)) &&
        (await this.fs.stat(path))?.kind === 'directory'
      )
        return undefined
      paths?.read.set(given, path)
      return {
        ask: phrase('Read {0}, which may hold secrets.', path),
        wants: [{ rule: { kind: 'read', path }, coveredBy: rule => rule.kind === 'read' && contains(rule.path, path) }],
      }
    }
    const meant = trusted && !paths && !inWorkspace(places, path) ? await this.inCommandsTmp(agent, path) : undefined
    if (meant && (await this.fs.stat(meant)))
      return { refuse: `Commands have a /tmp of their own. Their ${path} is ${meant}.`, shown: OWN_TMP }
    return trusted || inWorkspace(places, path) || places.shared.some(folder => contains(folder, path))
      ? undefined
      : { ask: phrase('Read {0}, which is outside this untrusted workspace.', path) }
  }

  private async writing(given: string, { agent, places, preset, paths }: Case): Promise<Finding> {
    const literal = this.fs.resolve(given, agent.session.header.cwd)
    const path = await this.fs.realPath(literal)
    const root = places.roots.find(folder => contains(folder, path))
    const isSensitive = async (other: string): Promise<boolean> => places.isSecret(other) || places.isGuarded(other)
    const need = (ask: Phrase, sensitive: boolean, granted = path): Need => ({
      ask,
      // A rule for an ordinary folder does not reach the hooks and keys in it.
      wants: [
        {
          rule: { kind: 'write', path: granted },
          coveredBy: async rule =>
            rule.kind === 'write' &&
            contains(rule.path, path) &&
            (!sensitive || rule.path === path || (await isSensitive(rule.path))),
        },
      ],
    })
    const temp = this.ctx.get('sandboxPolicy')?.tempFolder(agent)
    if (temp && contains(temp, path)) return undefined
    paths?.write.set(given, path)
    if ((await places.isGuarded(path)) || (await places.isGuarded(literal)))
      return need(phrase('Write {0}, which can later run outside the sandbox.', path), true)
    const meant = root === undefined && !paths ? await this.inCommandsTmp(agent, path) : undefined
    if (meant)
      return {
        refuse: `Commands have a /tmp of their own. Write ${meant}, which they see as ${path}. For the user's own /tmp, use a command with allow_write.`,
        shown: OWN_TMP,
      }
    if (root === undefined)
      return need(phrase('Write {0}, which is outside the workspace.', path), places.isSecret(path))
    if ((await holdsSecret(places, path)) && (await this.fs.stat(path)))
      return need(phrase('Change {0}, which may hold secrets.', path), true)
    if (preset === 'read-only') return need(phrase('Write {0}, in a read-only session.', path), false, root)
    return this.presets.askBeforeEdits ? need(phrase('Change {0}.', path), false, root) : undefined
  }

  /** Where a file tool must go for the file that commands know by this path, if that is elsewhere. */
  private async inCommandsTmp(agent: Agent, path: string): Promise<string | undefined> {
    const seen = path.includes('/tmp/') ? await this.ctx.get('sandboxPolicy')?.seenByCommands(agent, path) : path
    return seen === path ? undefined : seen
  }

  private async running({ command, network, unconfined }: Access & { kind: 'command' }, at: Case): Promise<Finding> {
    const status = (await this.ctx.get('sandboxPolicy')?.status()) ?? {
      available: false,
      advice: translatable('The sandbox row is disabled.'),
    }
    const each = (kind: 'run' | 'network', ask: Phrase): Need => {
      const parts = commandParts(command, this.ctx.get('shell')?.dialect)?.filter(
        ([program = '']) => kind === 'run' || !OFFLINE.has(program),
      )
      const wants = parts?.map(words => ({
        rule: ruleFor(kind, words),
        coveredBy: (rule: AllowRule) => rule.kind === kind && matchesWords(rule, words),
      }))
      return defined({ ask, wants })
    }
    if (!status.available)
      return unseen(
        each('run', phrase('Run with your full rights, since there is no sandbox. {0}', phrase(status.advice))),
        at,
      )
    if (unconfined)
      return at.planning ? PLANNING : each('run', phrase('Run outside the sandbox, with your full rights.'))
    return network && at.preset !== 'danger-full-access'
      ? each('network', phrase('Use the network. The rest of the sandbox stays on.'))
      : undefined
  }

  private async unmet(needs: readonly Need[], { agent, preset, trusted }: Case): Promise<Concern[]> {
    const root = rootOf(agent.session, this.ctx.sessions)
    const { cwd } = root.header
    const owner =
      cwd === undefined || !trusted
        ? undefined
        : { workspace: await this.fs.realPath(cwd), sessionId: root.id, readOnly: preset === 'read-only' }
    const holds = (stored: StoredRule): boolean =>
      owner !== undefined &&
      samePath(stored.workspace, owner.workspace) &&
      (stored.sessionId ?? root.id) === root.id &&
      (!owner.readOnly || stored.readOnly === true)
    const rules = (await this.ctx.allowRules.list()).filter(holds).map(({ rule }) => rule)
    const concerns: Concern[] = []
    for (const { ask, wants = [] } of needs) {
      const missing: AllowRule[] = []
      for (const { rule, coveredBy } of wants)
        if (!(await Promise.all(rules.map(async stored => coveredBy(stored)))).includes(true)) missing.push(rule)
      if (missing.length || !wants.length)
        concerns.push({ ask, rules: owner ? missing.map(rule => ({ ...owner, rule })) : [] })
    }
    return concerns
  }
}

/** `path` is real, and `literal` is the name by which it was asked for. */
async function holdsSecret(places: Places, path: string, literal = path): Promise<boolean> {
  await places.links.lookAround(path)
  if (isRepositoryConfig(path)) await places.settings.readGit([path])
  return (places.isSecret(path) || (literal !== path && places.isSecret(literal))) && !(await places.ownKeys.has(path))
}

function inWorkspace({ roots }: Places, path: string): boolean {
  return roots.some(root => contains(root, path))
}

function named(kind: 'host' | 'external', name: string, ask: Phrase): Need {
  return { ask, wants: [{ rule: { kind, name }, coveredBy: rule => rule.kind === kind && rule.name === name }] }
}

/** Something that may write without Reins knowing. No rule lets it through in plan mode, and full access never asks. */
function unseen(need: Need, { planning, preset }: Case): Finding {
  if (!planning) return need
  return preset === 'danger-full-access'
    ? PLANNING
    : { ask: phrase('{0} Plan mode cannot keep it from writing.', need.ask) }
}
