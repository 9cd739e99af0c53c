/** Confines commands: it holds each session's keeper and each workspace's lookout. */
import { basename } from 'node:path/posix'
import type { Context } from '@deepseek-ai/cordis'
import pLimit from 'p-limit'
import type {} from '../../agent/events.ts'
import type { Agent } from '../../agent/service.ts'
import { translatable } from '../../base/phrase.ts'
import { newId, noticeMessage } from '../../session/messages.ts'
import { judgedPaths } from '../judged-paths.ts'
import type {} from '../permissions/service.ts'
import { placesOf, type Places } from '../places.ts'
import type {} from '../plan/service.ts'
import { isRepositoryConfig } from '../repository.ts'
import { arrange } from './arrange.ts'
import { explain } from './explain.ts'
import { openingFor } from './git.ts'
import { wrapperEnv } from './git-wrapper.ts'
import { HelperShell } from './helper-shell.ts'
import { startKeeper, type Keeper } from './keeper.ts'
import { tempEntry, under, type Runner } from './layout.ts'
import { Lookout, type Landmark } from './lookout.ts'
import { namedPaths } from './named-paths.ts'
import { probe } from './probe.ts'
import { isManifest } from './references.ts'
import { reviewSetAside } from './review.ts'
import type { Confinement, Grants, SandboxPolicy, SandboxStatus } from './service.ts'
import { Surroundings } from './surroundings.ts'
import { SURVEY_FUNCTIONS } from './survey.ts'
import { lookThrough, mountable } from './write-grants.ts'

/** What one agent's commands share. `turn` is that of its last command. `copies` are the files that stand in for settings, by their text. */
interface Cell {
  readonly keeper: Keeper
  readonly copies: Map<string, string>
  lookout?: Lookout
  turn?: number
}

export class Sandbox implements SandboxPolicy {
  private readonly ctx: Context
  private readonly runner: Promise<Runner | string>
  private readonly cells = new Map<Agent, Cell>()
  /** By workspace, so that one session does not set aside what the user approved in another. */
  private readonly lookouts = new Map<string, Lookout>()
  private readonly inTurn = pLimit(1)

  constructor(ctx: Context) {
    this.ctx = ctx
    this.runner = probe(ctx.subprocess)
    ctx.effect(
      () => () =>
        Promise.all([this.inTurn(() => undefined), ...[...this.cells.keys()].map(agent => this.leave(agent))]),
    )
    ctx.on('agent/disposed', ({ agent }) => void this.leave(agent))
    ctx.on('agent/turn-stopping', async ({ agent, signal }) => {
      const lookout = this.cells.get(agent)?.lookout
      if (!lookout?.shell.alive) return
      await lookout.catchUp()
      const notes = await reviewSetAside(ctx, agent, lookout, { name: 'sandbox', signal })
      if (notes.length) agent.steer(noticeMessage('sandbox', translatable('Files were set aside'), notes.join('\n')))
    })
    // A tool's change has been through the access policy, even if a job is running meanwhile.
    ctx.on('fs/change', async ({ agent }, { path }, next) => {
      const real = await ctx.fs.realPath(path)
      const guarded = await (await placesOf(agent.session, ctx.app, ctx.fs)).isGuarded(real)
      if (isManifest(basename(real))) this.cells.get(agent)?.lookout?.outdate()
      const ends = guarded ? [...this.lookouts.values()].map(lookout => lookout.expect([real])) : []
      return next().finally(() => Promise.allSettled(ends.map(end => end())))
    })
  }

  async status(): Promise<SandboxStatus> {
    const runner = await this.runner
    return typeof runner === 'string' ? { available: false, advice: runner } : { available: true, runner: runner.name }
  }

  tempFolder(agent: Agent): string | undefined {
    return this.cells.get(agent)?.keeper.temp
  }

  async seenByCommands(agent: Agent, path: string): Promise<string> {
    const { app, fs } = this.ctx
    const entry = tempEntry(path)
    if (entry === undefined || (await fs.stat(entry))) return path
    const runner = await this.runner
    if (typeof runner === 'string' || runner.name !== 'bubblewrap') return path
    const [{ keeper }] = await this.enter(agent, runner, await placesOf(agent.session, app, fs))
    return `${keeper.temp}/${basename(entry)}${path.slice(entry.length)}`
  }

  async confine(agent: Agent, command: string, cwd: string, grants: Grants): Promise<Confinement | undefined> {
    const { ctx } = this
    const { app, fs } = ctx
    const { session } = agent
    const preset = ctx.permissionPresets.get(session)
    const planning = ctx.planMode.isActive(session)
    const full = preset === 'danger-full-access'
    const runner = await this.runner
    if (typeof runner === 'string' || (!planning && (full || grants.unconfined))) return undefined

    const places = await placesOf(session, app, fs)
    const [cell, lookout] = await this.enter(agent, runner, places)
    const { keeper } = cell
    const granted = (kind: 'read' | 'write'): [string, string][] =>
      [...(judgedPaths.get(agent)?.[kind] ?? [])].filter(([given]) => grants[kind]?.includes(given))
    const absolute = (given: string): string => fs.resolve(given, session.header.cwd)
    const [write, secrets] = [planning ? [] : granted('write'), new Map(granted('read'))]
    const limit = planning ? 'plan' : preset === 'read-only' ? 'read-only' : undefined
    const unguarded = (
      await Promise.all(write.map(async ([, path]) => ((await places.isGuarded(path)) ? [path] : [])))
    ).flat()
    const free = limit ? [] : places.roots
    const extra = await mountable(write, free, lookout.shell, fs)

    const known = await lookout.current(cell.turn !== session.position.turn)
    cell.turn = session.position.turn
    const asked = (grants.read ?? []).filter(given => !secrets.has(given)).map(absolute)
    const named = [cwd, ...namedPaths(command, cwd, places.home)]
    const view = await lookout.surroundings.extend(
      asked,
      named,
      [...write, ...secrets].map(([given]) => absolute(given)),
    )
    const more = await lookout.follow([
      ...view.sightings,
      ...(await lookThrough(
        extra.filter(path => !under(places.roots, path)),
        lookout.shell,
      )),
    ])
    const seen = [...known, ...more]
    for (const { role, path, real } of seen)
      if (role === 'secret' && path !== real && !places.links.leadTo(real)) await places.links.add(path)
    // A remote that was added a moment ago must be in the copy.
    await places.settings.readGit(seen.map(({ path }) => path).filter(isRepositoryConfig))
    const copies = await this.copySettings(cell, places)
    const settings = [...copies.keys()].map((path): Landmark => ({ path, real: path, role: 'secret', kind: 'file' }))
    const landmarks = [...seen, ...settings].filter(({ role }) => !full || role !== 'secret')
    const layout = await arrange(
      {
        cwd,
        places,
        landmarks,
        unguarded,
        copies,
        temp: keeper.temp,
        network: full || grants.network === true,
        links: view.links,
        repositories: await Promise.all(lookout.repositories.map(repository => openingFor(repository, fs))),
        visible: [keeper.bin, ...view.visible, ...(full ? ['/'] : [])],
        writable: [...free, ...extra],
        unmasked: [...secrets.values(), ...(await places.ownKeys.list())],
      },
      fs,
    )

    // With a secret or the network at hand, a new key may be a copy of a real one.
    const made = await places.ownKeys.expect(
      secrets.size || layout.network ? [] : named.filter(path => under(free, path)),
    )
    // A command that looks at another folder may link a package from it.
    const reachesOut = view.visible.some(path => !lookout.surroundings.view.visible.includes(path))
    const inProject = layout.masked
      .filter(({ path, folder }) => !folder && under(lookout.project, path))
      .map(({ path }) => path)
    const ownNpmrc =
      full || (secrets.size > 0 && under([...secrets.values()], await fs.realPath(`${places.home}/.npmrc`)))
    const ends = unguarded.length ? [lookout.expect(unguarded)] : []
    const stop = layout.writable.length ? lookout.watch() : undefined
    return {
      argv: runner.argv(layout, keeper.pid),
      env: {
        ...keeper.env,
        ...(ownNpmrc ? {} : { npm_config_userconfig: `${keeper.temp}/.npmrc` }),
        ...wrapperEnv(keeper.bin, inProject, app.env.PATH),
      },
      explain: output => explain({ layout, places, limit, command, asked }, output),
      release: () => {
        stop?.()
        if (reachesOut && stop) lookout.outdate()
        void Promise.allSettled(ends.map(end => end()))
      },
      review: async call => {
        await Promise.all([made(), lookout.afterCommand()])
        return reviewSetAside(ctx, agent, lookout, call)
      },
    }
  }

  /** Gives where the copy of each file of settings is. */
  private async copySettings({ keeper, copies }: Cell, places: Places): Promise<Map<string, string>> {
    const made = new Map<string, string>()
    for (const path of places.settings.copies.keys()) {
      const text = places.copyOf(path)
      if (text === undefined) continue
      const copy = copies.get(text) ?? `${keeper.bin}/settings-${newId()}`
      if (!copies.has(text)) await this.ctx.fs.writeBytes(copy, Buffer.from(text, 'latin1'))
      copies.set(text, copy)
      made.set(path, copy)
    }
    return made
  }

  /** One at a time, so that agents that start together share a lookout. A helper that has died is replaced. */
  private enter(agent: Agent, runner: Runner, places: Places): Promise<[Cell, Lookout]> {
    const { app, fs, subprocess } = this.ctx
    return this.inTurn(async (): Promise<[Cell, Lookout]> => {
      const key = places.roots.join('\0')
      let cell = this.cells.get(agent)
      if (!cell?.keeper.shell.alive)
        this.cells.set(
          agent,
          (cell = { keeper: await startKeeper(subprocess, runner, places.home), copies: new Map() }),
        )
      let lookout = this.lookouts.get(key)
      if (!lookout?.shell.alive) {
        const shell = await HelperShell.start(subprocess)
        this.lookouts.set(
          key,
          (lookout = new Lookout(
            shell,
            places,
            await places.outerRepositories(),
            new Surroundings(shell, places, fs, app.env),
            fs,
          )),
        )
        await lookout.shell.run(SURVEY_FUNCTIONS)
      }
      cell.lookout = lookout
      return [cell, lookout]
    })
  }

  private leave(agent: Agent): Promise<unknown> {
    return this.inTurn(async () => {
      await this.cells.get(agent)?.keeper.shell.close()
      this.cells.delete(agent)
      for (const [key, lookout] of this.lookouts) {
        if ([...this.cells.values()].some(cell => cell.lookout === lookout)) continue
        this.lookouts.delete(key)
        await lookout.catchUp().catch((error: unknown) => {
          this.ctx.logger.warn(error)
        })
        for (const { path, aside } of lookout.pending)
          this.ctx.logger.warn(
            '%s appeared while a command ran, and was not approved. It is now at %s.',
            path,
            aside ?? path,
          )
        await lookout.shell.close()
      }
    })
  }
}
