/** The provider of `ctx.permissionPresets` and `ctx.allowRules`. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type {} from '../../agent/commands/service.ts'
import type {} from '../../agent/events.ts'
import type {} from '../../agent/prompt/service.ts'
import { ReinsError } from '../../base/errors.ts'
import { phrase, translatable } from '../../base/phrase.ts'
import type { Session } from '../../session/session.ts'
import { lineage } from '../../session/lineage.ts'
import { PERMISSIONS, storedRules, without } from '../rules/store.ts'
import {
  PERMISSION_PRESETS,
  type PermissionPreset,
  type PermissionPresets,
  type PermissionSettings,
} from './service.ts'

export const name = 'permission-presets'
export const inject = ['app', 'sessions', 'storageDomain', 'systemPrompt', 'commands']

const IDS = PERMISSION_PRESETS.map(({ id }) => id)
const FULL = 'danger-full-access'
export const Config = z.prefault(
  z.strictObject({
    default: z._default(z.enum(IDS), 'workspace-write'),
    askBeforeEdits: z._default(z.boolean(), false),
  }),
  {},
)

const TOLD: Record<PermissionPreset, string> = {
  'read-only': "Read-only. Every change needs the user's approval, and so do the network and secrets.",
  'workspace-write':
    'Work freely in the workspace and $TMPDIR, which is kept for 30 days. The user is asked when a command first connects to a host. Writing elsewhere and secrets need approval.',
  'danger-full-access': 'Full access: no sandbox and no approvals.',
}

export function apply(ctx: Context, config: PermissionSettings): void {
  const { app, sessions } = ctx
  const domain = ctx.storageDomain.open(PERMISSIONS)
  let settings = config
  // A log is only a claim to full access: it may have been imported, copied or forked. The home records where the user gave it.
  const vouched = new WeakSet<Session>()

  const own = (session: Session): PermissionPreset => {
    const mode = session.last('sandbox/mode')?.data.mode
    if (session.header.origin === 'subagent') return mode ?? FULL
    if (mode === undefined) return settings.default
    return mode === FULL && !vouched.has(session) ? narrowest([settings.default, 'workspace-write']) : mode
  }
  const get = (session: Session): PermissionPreset => {
    const line = lineage(session, sessions)
    return line.at(-1)?.header.origin === 'subagent' ? 'read-only' : narrowest(line.map(own))
  }
  const checkClaim = async (session: Session): Promise<void> => {
    if (
      session.last('sandbox/mode')?.data.mode === FULL &&
      (await domain.read()).tables.fullAccess[session.id] === true
    )
      vouched.add(session)
  }
  const record = async (session: Session, preset: PermissionPreset): Promise<void> => {
    if (session.header.origin !== 'subagent' && (preset === FULL) !== vouched.has(session)) {
      await domain.update(({ global, tables }) => ({
        global,
        tables: {
          ...tables,
          fullAccess:
            preset === FULL ? { ...tables.fullAccess, [session.id]: true } : without(tables.fullAccess, session.id),
        },
      }))
      vouched[preset === FULL ? 'add' : 'delete'](session)
    }
    log(session, preset)
  }
  const presets: PermissionPresets = {
    get default() {
      return settings.default
    },
    get askBeforeEdits() {
      return settings.askBeforeEdits
    },
    configure(chosen) {
      settings = { ...config, ...chosen }
      ctx.emit('permissions/configured')
    },
    get,
    async ofStored(session) {
      if (session.header.origin === 'subagent') return session.last('sandbox/mode')?.data.mode
      await checkClaim(session)
      return get(session)
    },
    set: ({ session }, preset) => sessions.write(session, () => record(session, preset)),
  }
  ctx.provide('permissionPresets', presets)
  ctx.provide('allowRules', storedRules(domain))

  ctx.on('agent/setup', ({ agent }) => checkClaim(agent.session))
  ctx.on('agent/pre-step', ({ agent: { session }, step }, next) => {
    if (step > 1) return next()
    return checkClaim(session).then(async () => {
      const mode = session.last('sandbox/mode')?.data.mode
      if (mode === undefined || mode !== own(session)) await record(session, get(session))
      return next()
    })
  })
  ctx.on('headless/flags', (agent, { permission }) =>
    permission === undefined ? undefined : presets.set(agent, parsePreset(permission)),
  )
  ctx.systemPrompt.context({
    name: 'permissions',
    order: 10,
    text: ({ session }) =>
      app.trusted() ? TOLD[get(session)] : 'This workspace is not trusted: you can only read and answer.',
  })
  ctx.commands.register({
    name: 'permissions',
    description: translatable('Show or change what this session may do without asking'),
    hint: `[${IDS.join('|')}]`,
    async run({ agent, args }) {
      if (args.trim()) await presets.set(agent, parsePreset(args.trim()))
      return phrase('Permissions: {0}.', get(agent.session))
    },
  })
}

function narrowest(presets: readonly PermissionPreset[]): PermissionPreset {
  return IDS.find(id => presets.includes(id)) ?? 'read-only'
}

function parsePreset(text: string): PermissionPreset {
  const preset = IDS.find(id => id === text)
  if (!preset)
    throw new ReinsError('USAGE', `There is no permission preset named "${text}". Use one of: ${IDS.join(', ')}.`)
  return preset
}

function log(session: Session, preset: PermissionPreset): void {
  const policy = preset === FULL ? 'never' : 'ask'
  if (session.last('permission/preset')?.data.preset !== preset) session.append('permission/preset', { preset })
  if (session.last('sandbox/mode')?.data.mode !== preset) session.append('sandbox/mode', { mode: preset })
  if (session.last('approval/policy')?.data.policy !== policy) session.append('approval/policy', { policy })
}
