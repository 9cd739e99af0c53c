/** ACP's session modes: the permission presets, and plan mode. */
import type { SessionModeState } from '@agentclientprotocol/sdk'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../agent/service.ts'
import { PERMISSION_PRESETS } from '../../policy/permissions/service.ts'
import type {} from '../../policy/plan/service.ts'
import { ReinsError } from '../../base/errors.ts'
import type { Session } from '../../session/session.ts'

const PLAN = 'plan'
const MODES = [
  ...PERMISSION_PRESETS.map(({ id, label, description }) => ({ id, name: label, description })),
  { id: PLAN, name: 'Plan', description: 'Writes nothing until you approve its plan.' },
]

export function modesOf({ planMode, permissionPresets }: Context, session: Session): SessionModeState {
  return { availableModes: MODES, currentModeId: planMode.isActive(session) ? PLAN : permissionPresets.get(session) }
}

export async function setMode({ planMode, permissionPresets }: Context, agent: Agent, modeId: string): Promise<void> {
  const preset = PERMISSION_PRESETS.find(({ id }) => id === modeId)
  if (!preset && modeId !== PLAN)
    throw new ReinsError(
      'USAGE',
      `There is no mode "${modeId}". Choose one of: ${MODES.map(({ id }) => id).join(', ')}.`,
    )
  if (preset) await permissionPresets.set(agent, preset.id)
  await planMode.set(agent, !preset)
}
