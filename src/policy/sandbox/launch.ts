/** Prepares one command: what it sees and may write, which secrets it gets, and who watches it. */
import { delimiter, join, resolve } from 'node:path'
import { namedPaths } from '../command-line.ts'
import { HOME_STARTUP, some, under } from '../paths.ts'
import { heldRules } from '../rules/held.ts'
import { arrange } from './arrange.ts'
import type { Caches } from './caches.ts'
import type { Cell } from './cell.ts'
import type { Setup } from './confinement.ts'
import { consentFor, givesSecrets, secretAccess, type Consent } from './consent.ts'
import { Hosts } from './hosts.ts'
import { tempEntry, type Layout, type Runner } from './layout.ts'
import type { Situation } from './situation.ts'
import type { TempFolder } from './temp.ts'
import type { Workspace } from './workspace.ts'
import { openForWriting } from './write-grants.ts'

export interface Confines {
  readonly runner: Runner
  readonly workspace: Workspace
  readonly cell: Cell
  readonly temp: TempFolder
  /** Names the turn of the session that the user is talking to. */
  readonly turn: string
}

export async function prepareUnconfined(situation: Situation): Promise<Setup> {
  const consent = await consentFor(situation)
  return {
    env: { ...consent.env, ...withOwnPrograms(situation) },
    ruleIds: await rulesReliedOn(situation, consent),
    tidy: async () => undefined,
  }
}

export async function prepareConfined(
  situation: Situation,
  { runner, workspace, cell, temp, turn }: Confines,
): Promise<Setup> {
  const { ctx, policy, request, questions, reads, limit } = situation
  const { command, cwd, grants } = request
  temp.touch()
  const [{ keeper, network, caches }, surroundings] = await Promise.all([
    cell.enter(turn, policy, workspace.store),
    workspace.prepare(turn, policy),
  ])

  const named = [cwd, ...namedPaths(command, cwd, policy.home)]
  const outputs = situation.commands.flatMap(each => each.outputs)
  // A file in /tmp that the command writes is its own, even if the machine has one of that name.
  const onMachine = named.filter(path => temp.locate(path) === path && !outputs.includes(tempEntry(path) ?? ''))
  const asked = (grants.read ?? [])
    .filter(given => !reads.has(given))
    .map(given => ctx.fs.resolve(given, request.agent.session.header.cwd))
  const view = await workspace.visibility.extend(surroundings.view, asked, onMachine)
  if (situation.fullAccess) view.paths.add('/')

  const writing = await openForWriting(situation, workspace, view)
  const secrets = await secretAccess(situation, workspace, surroundings, [...view.secrets])
  const layout = arrange({
    view,
    caches,
    temp: temp.path,
    replacesTmp: keeper !== undefined,
    writable: writing.paths,
    repositories: policy.roots.some(root => under(writing.paths, root)) ? surroundings.repositories : [],
    shown: [...policy.roots, ...policy.shared, ...secrets.shown],
    readOnly: HOME_STARTUP.map(name => join(policy.home, name)).filter(path => !under(writing.guarded, path)),
    secrets: [...secrets.masked, ...surroundings.sockets],
    copies: secrets.copies,
    mask: workspace.mask(),
  })
  noteLayeredOutputs(situation, layout, caches, temp)

  const hosts = situation.fullAccess || grants.network ? undefined : new Hosts(ctx, policy, questions)
  const connection = hosts && (await network.open(hosts.gate, ctx.app.env, turn))
  // With a secret or the network at hand, a new key may be a copy of a real one.
  const mayCopyAKey = secrets.given || reads.size > 0 || !hosts
  const adoptKeys = await policy.ownKeys.expect(mayCopyAKey ? [] : named.filter(path => under(policy.roots, path)))
  const launch = { layout, cwd, home: policy.home, temp: temp.path, network: !hosts, keeperPid: keeper?.pid }
  const tmp = keeper ? '/tmp' : temp.path
  return {
    hosts,
    argv: runner.argv(launch),
    env: {
      ...secrets.env,
      ...withOwnPrograms(situation),
      ...caches.env,
      ...connection?.env,
      TMPDIR: tmp,
      TMP: tmp,
      TEMP: tmp,
    },
    attempt: { ...launch, policy, limit, command, asked, made: writing.made },
    granted: writing.guarded,
    supervisors: writing.supervisors,
    network: hosts && keeper && network,
    ruleIds: await rulesReliedOn(situation, secrets),
    async tidy() {
      const shownNow = [...view.paths].filter(path => !surroundings.view.paths.has(path))
      connection?.close()
      writing.tidy()
      if (!hosts?.used) await adoptKeys()
      // A command that looks at another folder may link a package from it.
      if (shownNow.length) workspace.outdate()
      if (cell.users === 1) for (const path of shownNow) temp.removeMountPoint(tempEntry(path))
      void network.publish()
    },
  }
}

/** Many models reach for ripgrep first. The user's own comes before the one that Reins brings. */
function withOwnPrograms({ ctx: { app } }: Situation): Record<string, string> {
  return app.env.PATH ? { PATH: [app.env.PATH, ...app.programDirs].join(delimiter) } : {}
}

/** A write into a cache's layer succeeds, but the user will not find it. */
function noteLayeredOutputs(
  { questions, commands }: Situation,
  layout: Layout,
  caches: Caches,
  temp: TempFolder,
): void {
  const outputs = commands.flatMap(({ program, args, outputs, cwd }) =>
    program === 'mv' || program === 'cp' ? [...outputs, resolve(cwd, args.at(-1) ?? '')] : outputs,
  )
  const layered = outputs.filter(path => {
    const mount = layout.mountOf(path)
    const isLayer = mount?.rights === 'write' && mount.source !== undefined && mount.source !== temp.path
    return isLayer || under([...caches.links.keys()], path)
  })
  if (layered.length)
    questions.notes.add(
      `${some(layered)} changed only in the sandbox's layer over the user's caches, which is kept for 30 days. For the real one, use allow_write.`,
    )
}

/** The ids of the stored rules that give the command what it has. */
async function rulesReliedOn({ ctx, request, clearance, fullAccess }: Situation, consent: Consent): Promise<string[]> {
  const tests = [...(clearance?.relies ?? []), ...(consent.given ? [givesSecrets] : [])]
  if (fullAccess || !tests.length) return []
  const { rules } = await heldRules(ctx, request.agent)
  const ids: string[] = []
  for (const { id, rule } of rules) for (const gives of tests) if (await gives(rule)) ids.push(id)
  return ids
}
