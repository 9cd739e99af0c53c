/** Where each key of a view's state comes from. A service that is not mounted leaves its part out. */
import { basename } from 'node:path'
import type {} from '../../context/skills/service.ts'
import { usageOf } from '../../context/usage/service.ts'
import type {} from '../../history/feed/service.ts'
import type {} from '../../llm/selection/service.ts'
import type {} from '../../orchestration/jobs/service.ts'
import type { PermissionPreset } from '../../policy/permissions/service.ts'
import type {} from '../../policy/plan/service.ts'
import type {} from '../../policy/sandbox/service.ts'
import type { ReadOnly } from '../../view/state.ts'
import { saidIn } from '../../view/transcript/prompts.ts'
import { currentSelection, linesLabel } from '../mentions/chips.ts'
import { archive } from './archive.ts'
import { children, commitments } from './delegation.ts'
import type { Source, ViewContext } from './feed.ts'

const RECENT_SESSIONS = 6

const session: Source = {
  followsLog: true,
  watch: (view, changed) => [view.ctx.on('agent/status', changed), view.ctx.on('asks/changed', changed)],
  read: view => {
    const { session, agent } = view
    if (session) view.display.nameAfter(session)
    const queue = (['next-step', 'next-turn'] as const).flatMap(target =>
      (session?.position.inbox[target] ?? [])
        .filter(({ source }) => source.kind === 'user')
        .map(message => ({
          ...saidIn(message.content),
          id: message.id,
          steering: target === 'next-step',
          paused: !view.stored.writer && (agent?.inbox.isPaused(message) ?? true),
        })),
    )
    return {
      queue,
      cwd: view.cwd ?? null,
      running: agent?.status === 'running' || Boolean(view.stored.writer && session?.position.turnOpen),
      waiting: view.asks.isFrom(view.sessionId),
      readOnly: readOnly(view),
      asks: view.asks.of(view.sessionId),
      todos: session?.last('todo/write')?.data.todos ?? [],
    }
  },
}

function readOnly({ stored: { failure, damage, writer }, session }: ViewContext): ReadOnly | null {
  if (failure) return { why: 'unreadable', detail: failure }
  if (damage) return { why: 'damaged', detail: damage.shown ?? damage.message }
  if (writer) return { why: 'locked', detail: writer.description }
  return session?.header.origin === 'subagent' ? { why: 'subagent', detail: session.header.parentSession ?? '' } : null
}

const workspace: Source = {
  watch: ({ host }, changed) => [host.editor?.watch(changed)],
  read: ({ ctx, cwd }) => ({ workspace: { hasFolder: cwd !== undefined, trusted: ctx.app.trusted() } }),
}

const sandbox: Source = {
  read: async ({ ctx }) => {
    const status = await ctx.get('sandboxPolicy')?.status()
    return { noSandbox: status?.available === false ? status.advice : null }
  },
}

const skills: Source = {
  followsOutside: true,
  read: async ({ ctx, cwd }) => {
    const broken = (await ctx.get('skills')?.broken(cwd)) ?? []
    return { brokenSkills: broken.map(({ reason }) => reason) }
  },
}

const model: Source = {
  followsOutside: true,
  watch: (view, changed) => [
    view.ctx.on('models/changed', changed),
    view.ctx.on('credentials/changed', changed),
    view.ctx.on('session/entries', (session, entries) => {
      if (session === view.session && entries.some(({ type }) => type === 'reins/model')) changed()
    }),
  ],
  read: async ({ ctx, session }) => {
    const { label, usable, selection, effort, efforts } = await ctx.agentDefaultModel.status(session)
    return {
      model: {
        label,
        usable,
        scripted: selection.provider === 'replay',
        effort: effort ?? null,
        hasEfforts: efforts.length > 0,
      },
    }
  },
}

const modes: Source = {
  followsLog: true,
  watch: ({ ctx }, changed) => [ctx.on('permissions/configured', changed)],
  read: async view => {
    const { ctx, session, conversation } = view
    const permissions = (await presetOf(view)) ?? null
    const planMode = ctx.get('planMode')
    if (!planMode) return { permissions, plan: null }
    return { permissions, plan: session ? planMode.isActive(session) : conversation.startsInPlan }
  },
}

async function presetOf({ ctx, session, agent }: ViewContext): Promise<PermissionPreset | undefined> {
  const presets = ctx.get('permissionPresets')
  if (agent) return presets?.get(agent.session)
  return session ? presets?.ofStored(session) : presets?.default
}

const usage: Source = {
  followsLog: true,
  read: async ({ ctx, session }) => {
    const fill = session?.last('request/header') && (await ctx.get('tokenMeter')?.measureNext(session))
    return { usage: session && fill ? { ...fill, total: usageOf(session).total } : null }
  },
}

const jobs: Source = {
  watch: ({ ctx }, changed) => [ctx.on('jobs/changed', changed)],
  read: ({ ctx, agent }) => {
    const all = (agent && ctx.get('jobs')?.list(agent)) ?? []
    return { jobs: all.filter(({ state }) => state === 'running').map(({ id, label }) => ({ id, label })) }
  },
}

const changes: Source = {
  followsOutside: true,
  watch: (view, changed) => [
    view.ctx.on('review/changed', changed),
    view.ctx.on('agent/status', changed),
    // A rewind of what was kept changes nothing that is pending, and is logged before it is made.
    view.ctx.on('review/changing', (cause, next) => (cause.kind === 'rewind' ? next().finally(changed) : next())),
    view.ctx.on('session/entries', (session, [first]) => {
      if (first?.type === 'reins/files-changed' && session === view.session) changed()
    }),
  ],
  read: async ({ ctx, session }) => {
    const review = ctx.get('review')
    if (!review || !session) return { changes: [], pendingCalls: [] }
    await review.ready
    const authors = review.pending({ sessionId: session.id }).flatMap(file => file.authors)
    return {
      changes: await review.changedFiles(session),
      pendingCalls: [
        ...new Set(authors.filter(({ sessionId }) => sessionId === session.id).map(({ callId }) => callId)),
      ],
    }
  },
}

const recent: Source = {
  // The feed polls storage while anyone listens, so only a New Session view that is on screen does.
  watch: ({ ctx, sessionId, display }, changed) =>
    sessionId === undefined && display.visible ? [ctx.get('sessionFeed')?.subscribe(changed)] : [],
  read: async ({ ctx, sessionId, cwd }) => {
    const sessions =
      sessionId === undefined ? await ctx.get('sessionFeed')?.recent({ cwd, limit: RECENT_SESSIONS }) : undefined
    return { recent: sessions?.map(({ id, title, updatedAt, status }) => ({ id, title, updatedAt, status })) ?? [] }
  },
}

const selection: Source = {
  watch: ({ host }, changed) => [host.editor?.watch(changed)],
  async read(view) {
    const selected = await currentSelection(view)
    if (!selected) return { selection: null }
    const { path, column, endColumn } = selected
    const lines = linesLabel(selected)
    return { selection: { label: `${basename(path)}:${lines}`, key: `${path}:${lines}:${column}:${endColumn}` } }
  },
}

export const SOURCES: readonly Source[] = [
  session,
  workspace,
  archive,
  sandbox,
  skills,
  model,
  modes,
  usage,
  jobs,
  children,
  commitments,
  changes,
  recent,
  selection,
]
