/** Prepares one command: what it sees and may write, which secrets it gets, and who watches it. */
import { join } from 'node:path/posix'
import type { Context } from '@deepseek-ai/cordis'
import { statOf } from '../../base/disk.ts'
import { ToolError } from '../../agent/tools/service.ts'
import { projectSecrets } from '../../capabilities/shell/environment.ts'
import { clearances, type Clearance } from '../clearance.ts'
import { gitCall, namedPaths, simpleCommands, type SimpleCommand } from '../command-line.ts'
import { HOME_STARTUP, some, under } from '../paths.ts'
import type { Places } from '../places.ts'
import { heldRules } from '../rules/held.ts'
import { arrange } from './arrange.ts'
import type { Cell } from './cell.ts'
import type { Setup } from './confinement.ts'
import { givesSecrets, mayLoadSecrets, secretsAtStake, withheldNote, type Secrets } from './consent.ts'
import type { Attempt } from './explain.ts'
import { Hosts } from './hosts.ts'
import { tempEntry, type Runner } from './layout.ts'
import type { Questions } from './questions.ts'
import { runsAProgram } from './secrets.ts'
import type { ConfineRequest } from './service.ts'
import type { TempFolder } from './temp.ts'
import type { View } from './visibility.ts'
import type { Surroundings, Workspace } from './workspace.ts'
import { prepareGrant, type WriteGrant } from './write-grants.ts'

export interface Confines {
  readonly runner: Runner
  readonly workspace: Workspace
  readonly cell: Cell
  readonly temp: TempFolder
  /** Names the turn of the session that the user is talking to. */
  readonly turn: string
}

/** Each mask is a mount, which costs time and a place on bubblewrap's command line. */
const MAX_MASKS = 200

export class Launcher {
  private readonly ctx: Context
  private readonly places: Places
  private readonly questions: Questions
  private readonly request: ConfineRequest
  private readonly clearance: Clearance | undefined
  private readonly commands: readonly SimpleCommand[]
  private readonly fullAccess: boolean
  private readonly variables: Record<string, string>

  constructor(ctx: Context, places: Places, questions: Questions) {
    const { agent, command, cwd } = questions.request
    this.ctx = ctx
    this.places = places
    this.questions = questions
    this.request = questions.request
    this.clearance = clearances.get(agent)
    this.commands = simpleCommands(command, cwd, places.home)
    this.fullAccess = ctx.permissionPresets.get(agent.session) === 'danger-full-access'
    this.variables = projectSecrets(ctx.app.env)
  }

  async unconfined(): Promise<Setup> {
    const loads = await this.mayLoad({ files: [], gitConfigs: [], variables: Object.keys(this.variables) })
    return { env: loads ? this.variables : {}, ruleIds: await this.ruleIds(loads), tidy: async () => undefined }
  }

  async confined({ runner, workspace, cell, temp, turn }: Confines): Promise<Setup> {
    const { ctx, places, questions, fullAccess } = this
    const { agent, command, cwd, grants } = this.request
    const isNewTurn = !cell.isIn(turn)
    temp.touch()
    const [opened, surroundings] = await Promise.all([
      cell.enter(turn, places, workspace.store),
      workspace.prepare(turn, places),
    ])

    const limit = this.limit()
    const readGrants = this.granted('read')
    const asked = (grants.read ?? [])
      .filter(given => !readGrants.has(given))
      .map(given => ctx.fs.resolve(given, agent.session.header.cwd))
    const named = [cwd, ...namedPaths(command, cwd, places.home)]
    const outputs = this.commands.flatMap(each => each.outputs)
    // A file in /tmp that the command writes is its own, even if the machine has one of that name.
    const onMachine = named.filter(path => temp.locate(path) === path && !outputs.includes(tempEntry(path) ?? ''))
    const view = await workspace.visibility.extend(surroundings.view, asked, onMachine)
    if (fullAccess) view.paths.add('/')

    const unmasked = [...readGrants.values(), ...(await places.ownKeys.list())]
    const { loads, masked, open, tracked } = await this.projectSecrets(workspace, surroundings, unmasked)
    const free = limit ? [] : places.roots
    const written = limit === 'plan' ? new Map<string, string>() : this.granted('write')
    const { prepared, supervisors } = await this.openGrants(workspace, view, written, free)
    const granted = (
      await Promise.all([...written.values()].map(async path => ((await places.isGuarded(path)) ? path : [])))
    ).flat()
    const writable = [...free, ...prepared.map(({ path }) => path)]
    const writesWorkspace = places.roots.some(root => under(writable, root))
    const exempt = [...unmasked, ...open]
    const isWithheld = (path: string): boolean => !fullAccess && !under(exempt, path)
    // Git would commit a copy that stood in for a file that it does not ignore.
    const copies = [...places.settings.copies.keys()]
      .filter(path => isWithheld(path) && !tracked.includes(path))
      .flatMap(path => {
        const text = places.copyOf(path)
        return text === undefined ? [] : [[path, workspace.fileWith(text)] as const]
      })
    const layout = arrange({
      view,
      writable,
      temp: temp.path,
      replacesTmp: opened.keeper !== undefined,
      caches: opened.caches,
      repositories: writesWorkspace ? surroundings.repositories : [],
      shown: [...places.roots, ...places.shared, ...unmasked],
      readOnly: HOME_STARTUP.map(name => join(places.home, name)).filter(path => !under(granted, path)),
      secrets: [...[...places.secrets, ...view.secrets, ...masked].filter(isWithheld), ...surroundings.sockets],
      copies: new Map(copies),
      mask: workspace.mask(),
    })

    const wholeNetwork = fullAccess || grants.network === true
    const hosts = wholeNetwork ? undefined : new Hosts(ctx, places, questions)
    const connection = hosts && (await opened.network.open(hosts.gate, ctx.app.env, isNewTurn))
    // With a secret or the network at hand, a new key may be a copy of a real one.
    const adopt = await places.ownKeys.expect(
      loads || readGrants.size || wholeNetwork ? [] : named.filter(path => under(free, path)),
    )
    const launch = {
      layout,
      cwd,
      home: places.home,
      temp: temp.path,
      network: wholeNetwork,
      keeperPid: opened.keeper?.pid,
    }
    const attempt: Attempt = { ...launch, places, limit, command, asked }
    const tmp = opened.keeper ? '/tmp' : temp.path
    const layers = opened.caches.mounts.filter(({ source, path }) => source && layout.mounts.get(path)?.source)
    const inLayers = outputs.filter(
      path =>
        under(
          layers.map(layer => layer.path),
          path,
        ) && !layout.writes(path),
    )
    if (inLayers.length)
      questions.notes.add(
        `${some(inLayers)} changed only in the sandbox's layer over the user's caches. For the real one, use allow_write.`,
      )
    return {
      attempt,
      granted,
      argv: runner.argv(launch),
      env: {
        ...(loads ? this.variables : {}),
        ...opened.caches.env,
        ...connection?.env,
        TMPDIR: tmp,
        TMP: tmp,
        TEMP: tmp,
      },
      ruleIds: await this.ruleIds(loads),
      supervisors: [
        ...(writable.some(path => under(places.roots, path)) || writesWorkspace ? [workspace.supervisor] : []),
        ...supervisors,
      ],
      ...(hosts && { hosts }),
      ...(hosts && opened.keeper && { network: opened.network }),
      async tidy() {
        connection?.close()
        for (const grant of prepared) grant.tidy()
        if (!hosts?.used) await adopt()
        // A command that looks at another folder may link a package from it.
        if (view.paths.size > surroundings.view.paths.size) workspace.outdate()
        if (cell.users === 1) for (const path of layout.mounts.keys()) temp.removeMountPoint(tempEntry(path))
        void opened.network.publish()
      },
    }
  }

  private limit(): Attempt['limit'] {
    const { session } = this.request.agent
    if (this.ctx.planMode.isActive(session)) return 'plan'
    return this.ctx.permissionPresets.get(session) === 'read-only' ? 'read-only' : undefined
  }

  /** Real paths, by the path as the model gave it. */
  private granted(kind: 'read' | 'write'): Map<string, string> {
    return new Map([...(this.clearance?.[kind] ?? [])].filter(([given]) => this.request.grants[kind]?.includes(given)))
  }

  /** Whether the command gets the project's secrets, those that are `masked`, those that are `open` to it, and those that git sees. */
  private async projectSecrets(
    workspace: Workspace,
    surroundings: Surroundings,
    unmasked: readonly string[],
  ): Promise<{ loads: boolean; masked: string[]; open: string[]; tracked: string[] }> {
    const { places, commands } = this
    const configs = workspace.supervisor.guard.gitFolders().map(folder => join(folder, 'config'))
    // A remote that was added a moment ago must be in the copy.
    await places.settings.readGit(configs)
    const all = await workspace.secretFiles(places, surroundings)
    const isPlain = !runsAProgram(commands)
    const forGit = isPlain && commands.some(gitCall)
    const outside = all.filter(({ path }) => under(places.secrets, path) && !under(places.roots, path))
    const files = all.filter(
      ({ path, status, isEnv }) => !under(unmasked, path) && (status !== 'committed' || (isEnv && !forGit)),
    )
    const gitConfigs = configs.filter(path => places.settings.copies.has(path) && !under(unmasked, path))
    // The user has seen a plain command that deletes them.
    const deletes = isPlain && this.clearance?.destroys === true
    const loads = await this.mayLoad({
      files: deletes ? [] : files,
      gitConfigs,
      variables: Object.keys(this.variables),
    })
    const masked = loads || deletes ? [] : files.map(({ path }) => path)
    if (masked.length > MAX_MASKS && !isPlain)
      this.questions.notes.add(
        `Only the oldest ${MAX_MASKS} of the workspace's ${masked.length} key files were masked.`,
      )
    const open = loads ? [...gitConfigs, ...all.filter(file => !outside.includes(file)).map(({ path }) => path)] : []
    const tracked = all.filter(({ status }) => status !== 'ignored').map(({ path }) => path)
    return { loads, open, tracked, masked: masked.slice(0, MAX_MASKS) }
  }

  private async mayLoad(secrets: Secrets): Promise<boolean> {
    if (this.fullAccess) return true
    if (!secrets.files.length && !secrets.gitConfigs.length && !secrets.variables.length) return false
    const { command, cwd } = this.request
    const atStake = secretsAtStake(secrets, this.commands, command, cwd)
    // One that asked for particular secrets has had its question.
    const loads = await mayLoadSecrets(this.ctx, this.questions, this.granted('read').size ? [] : atStake)
    if (!loads && atStake.length) this.questions.notes.add(withheldNote(atStake))
    return loads
  }

  /** A folder that may be written can be read too, and keeps its own secrets and guarded files. */
  private async openGrants(
    workspace: Workspace,
    view: View,
    written: ReadonlyMap<string, string>,
    free: readonly string[],
  ): Promise<{ prepared: WriteGrant[]; supervisors: NonNullable<Setup['supervisors']> }> {
    const needed = [...written].filter(([, path]) => !under(free, path))
    const folders = needed
      .map(([, path]) => path)
      .filter(path => statOf(path)?.isDirectory() && !under(this.places.roots, path))
    const guarded: string[] = []
    for (const folder of folders) {
      const found = await workspace.visibility.scanGranted(view, folder)
      if (!found)
        throw new ToolError(
          'SANDBOX_BAD_GRANT',
          `There is too much in ${folder} to scan for secrets. Ask for a smaller folder.`,
        )
      guarded.push(...found.matches)
    }
    const prepared = needed.flatMap(([given, path]) => prepareGrant(given, path, this.commands) ?? [])
    for (const { note } of prepared) if (note) this.questions.notes.add(note)
    const outside = prepared.map(({ path }) => path).filter(path => !under(this.places.roots, path))
    if (!outside.length) return { prepared, supervisors: [] }
    const supervisor = workspace.superviseGranted(outside, guarded)
    await supervisor.prepare(true)
    return { prepared, supervisors: [supervisor] }
  }

  /** The stored rules that give the command what it has. */
  private async ruleIds(loadsSecrets: boolean): Promise<string[]> {
    const tests = [...(this.clearance?.relies ?? []), ...(loadsSecrets ? [givesSecrets] : [])]
    if (this.fullAccess || !tests.length) return []
    const { rules } = await heldRules(this.ctx, this.request.agent)
    const ids: string[] = []
    for (const { id, rule } of rules) for (const gives of tests) if (await gives(rule)) ids.push(id)
    return ids
  }
}
