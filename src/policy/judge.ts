/** Decides whether some access is free, needs approval or is refused. */
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../agent/service.ts'
import type { Access, PreExecuteDecision } from '../agent/tools/service.ts'
import type { App } from '../boot/service.ts'
import { contains, type FileSystem } from '../capabilities/fs/service.ts'
import type {} from '../capabilities/shell/service.ts'
import { defined } from '../base/json.ts'
import { phrase, spell, translatable, type Phrase } from '../base/phrase.ts'
import type {} from '../capabilities/tracker/service.ts'
import { concernsOf, type Concern } from './approval/service.ts'
import { clearances, type Clearance } from './clearance.ts'
import { simpleCommands } from './command-line.ts'
import { under } from './paths.ts'
import type { PermissionPreset, PermissionPresets } from './permissions/service.ts'
import { pathPolicyOf, type PathPolicy } from './path-policy.ts'
import type { PlanMode } from './plan/service.ts'
import { gitThrough, isRepositoryConfig } from './repository.ts'
import { matchesWords, partsNeeding, ruleFor } from './rules/command-parts.ts'
import { heldRules } from './rules/held.ts'
import type { AllowRule } from './rules/service.ts'
import type {} from './sandbox/service.ts'

interface Case {
  readonly agent: Agent
  readonly policy: PathPolicy
  readonly preset: PermissionPreset
  readonly planning: boolean
  readonly trusted: boolean
  /** For a command. */
  readonly clearance: Clearance | undefined
}

/** One thing that needs the user's permission. It is met when the stored rules cover all of `wants`; with none, it is always asked. */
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
const MAY_DESTROY = /\b(?:rm|clean|push)\b/
const isDotGit = (name: string): boolean => name === '.git'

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

    const command = access.find(item => item.kind === 'command')
    const clearance = command && { read: new Map(), write: new Map(), relies: [], destroys: false }
    if (clearance) clearances.set(agent, clearance)
    const policy = await pathPolicyOf(session, this.app, this.fs)
    const at: Case = { agent, preset, planning, trusted, clearance, policy }
    const needs: Need[] = []
    for (const item of access) {
      const finding = await this.examine(item, at)
      if (finding && 'refuse' in finding) return { kind: 'deny', reason: finding.refuse, shown: finding.shown }
      if (finding) needs.push(finding)
    }
    if (clearance && !planning && MAY_DESTROY.test(command.command)) needs.push(...(await this.losses(command, at)))
    at.clearance?.relies.push(...needs.flatMap(({ wants = [] }) => wants.map(want => want.coveredBy)))
    const concerns = needs.length ? await this.unmet(needs, at) : []
    if (!concerns.length) return ALLOW
    concernsOf.set(access, concerns)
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
        return this.connecting(access.host, at)
      case 'external':
        return unseen(
          named('external', access.name, phrase('Use {0}, whose effects Reins cannot see.', access.name)),
          at,
        )
      default:
        return unseen({ ask: phrase('Do something that Reins cannot see into.') }, at)
    }
  }

  private async connecting(host: string, { agent, preset }: Case): Promise<Finding> {
    if (preset === 'danger-full-access' || (await this.ctx.get('sandboxPolicy')?.serves(agent.session, host)))
      return undefined
    return named('host', host.toLowerCase(), phrase('Connect to {0}.', host))
  }

  /** The name by which a path was asked for, and where it really leads. Undefined in the session's temporary folder. */
  private async locate(given: string, { agent: { session }, trusted }: Case): Promise<[string, string] | undefined> {
    const sandbox = trusted ? this.ctx.get('sandboxPolicy') : undefined
    const isTemporary = /^(?:\/var)?\/tmp\//.test(given)
    // What a name in /tmp means depends on whether there is a sandbox.
    if (isTemporary) await sandbox?.status()
    const literal = this.fs.locate(given, session)
    const path = await this.fs.realPath(literal)
    const temp = await sandbox?.tempFolder(session)
    return temp && contains(temp, path) ? undefined : [literal, path]
  }

  private async reading(given: string, at: Case): Promise<Finding> {
    const { policy, preset, trusted, clearance } = at
    const located = await this.locate(given, at)
    if (!located || preset === 'danger-full-access') return undefined
    const [literal, path] = located
    if (await holdsSecret(policy, path, literal)) {
      // A Python environment is often a folder named `.env`.
      if (inWorkspace(policy, path) && !under(policy.secrets, path) && (await this.fs.stat(path))?.kind === 'directory')
        return undefined
      clearance?.read.set(given, path)
      return {
        ask: phrase('Read {0}, which may hold secrets.', path),
        wants: [{ rule: { kind: 'read', path }, coveredBy: rule => rule.kind === 'read' && contains(rule.path, path) }],
      }
    }
    return trusted || inWorkspace(policy, path) || under(policy.shared, path)
      ? undefined
      : { ask: phrase('Read {0}, which is outside this untrusted workspace.', path) }
  }

  private async writing(given: string, at: Case): Promise<Finding> {
    const { policy, preset, clearance } = at
    const located = await this.locate(given, at)
    if (!located) return undefined
    const [literal, path] = located
    const root = policy.roots.find(folder => contains(folder, path))
    const isSensitive = async (other: string): Promise<boolean> => policy.isSecret(other) || policy.isGuarded(other)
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
    clearance?.write.set(given, path)
    if ((await policy.isGuarded(path)) || (await policy.isGuarded(literal)))
      return need(phrase('Write {0}, which can later run outside the sandbox.', path), true)
    if (root === undefined)
      return need(phrase('Write {0}, which is outside the workspace.', path), policy.isSecret(path))
    if ((await holdsSecret(policy, path)) && (await this.fs.stat(path)))
      return need(phrase('Change {0}, which may hold secrets.', path), true)
    if (preset === 'read-only') return need(phrase('Write {0}, in a read-only session.', path), false, root)
    return this.presets.askBeforeEdits ? need(phrase('Change {0}.', path), false, root) : undefined
  }

  /** What the command plainly destroys that rewind cannot bring back. No rule allows that. */
  private async losses({ command, workdir = '.' }: Access & { kind: 'command' }, at: Case): Promise<Need[]> {
    const { policy, agent, clearance } = at
    const tracker = this.ctx.get('tracker')
    const subprocess = this.ctx.get('subprocess')
    // The tracker's row is disabled where the files are on another machine.
    if (!tracker || !subprocess || !clearance) return []
    const { irreversible } = await import('./irreversible.ts')
    const cwd = this.fs.locate(workdir, agent.session)
    const losses = await irreversible(simpleCommands(command, cwd, policy.home), {
      roots: policy.roots,
      git: gitThrough(subprocess),
      since: agent.session.last('turn/start')?.time ?? Date.now(),
      repositories: async () => (await Promise.all(policy.roots.map(root => tracker.find(root, isDotGit)))).flat(),
    })
    clearance.destroys = losses.length > 0
    return losses.map(ask => ({ ask }))
  }

  private async running({ command, network, unconfined }: Access & { kind: 'command' }, at: Case): Promise<Finding> {
    const status = (await this.ctx.get('sandboxPolicy')?.status()) ?? {
      available: false,
      advice: translatable('The sandbox row is disabled.'),
    }
    const each = (kind: 'run' | 'network', ask: Phrase): Need => {
      const parts = partsNeeding(kind, command, this.ctx.get('shell')?.dialect)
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

  private async unmet(needs: readonly Need[], { agent }: Case): Promise<Concern[]> {
    const held = await heldRules(this.ctx, agent)
    const rules = held.rules.map(({ rule }) => rule)
    const concerns: Concern[] = []
    for (const { ask, wants = [] } of needs) {
      const missing: AllowRule[] = []
      for (const { rule, coveredBy } of wants)
        if (!(await Promise.all(rules.map(async stored => coveredBy(stored)))).includes(true)) missing.push(rule)
      if (missing.length || !wants.length) concerns.push({ ask, rules: held.drafts(missing) })
    }
    return concerns
  }
}

/** `path` is real, and `literal` is the name by which it was asked for. */
async function holdsSecret(policy: PathPolicy, path: string, literal = path): Promise<boolean> {
  await policy.links.lookAround(path)
  if (isRepositoryConfig(path)) await policy.settings.readGit([path])
  return (policy.isSecret(path) || (literal !== path && policy.isSecret(literal))) && !(await policy.ownKeys.has(path))
}

function inWorkspace({ roots }: PathPolicy, path: string): boolean {
  return under(roots, path)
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
