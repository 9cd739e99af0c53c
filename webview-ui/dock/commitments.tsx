/** What will go on without another prompt, the goal and reminders, and where the work lands. */
import type { VNode } from 'preact'
import { runCommand } from '../composer/draft.ts'
import { action } from '../host.ts'
import { formatTime, t } from '../l10n.ts'
import { usePanel } from '../model.ts'
import { Button, IconButton } from '../ui/controls.tsx'
import { Fold } from '../ui/fold.tsx'

export function GoalStrip(): VNode | null {
  const state = usePanel('goal')
  const running = usePanel('running')
  const children = usePanel('children')
  if (!state || state.goal.phase === 'complete') return null
  const {
    goal: { objective, phase, blockedReason, maxGoalRounds },
    roundsStarted,
  } = state
  const active = phase === 'active' && state.armed && (running || children?.length)
  const halted = phase === 'blocked' ? t('blocked') : t('paused')
  const aside = (
    <>
      <span class="grow" />
      <span class="dim fixed">{active ? t('round {0}', roundsStarted) : halted}</span>
      {active ? (
        <IconButton icon="debug-pause" label={t('Pause the goal')} onClick={runCommand('/goal pause')} />
      ) : (
        <IconButton icon="play" label={t('Resume the goal')} onClick={runCommand('/goal resume')} />
      )}
      <IconButton icon="close" label={t('Clear the goal')} onClick={runCommand('/goal clear')} />
    </>
  )
  const rounds = t('{0} of at most {1} rounds.', roundsStarted, maxGoalRounds)
  return (
    <Fold
      name="goal"
      class="strip"
      icon="target"
      title={
        <>
          {t('Goal')} <span class="detail">{objective}</span>
        </>
      }
      aside={aside}
      open={phase === 'blocked'}
    >
      <p class="verbatim">{objective}</p>
      <p class="dim">
        {blockedReason?.code === 'round-limit'
          ? t('It used all its {0} rounds.', maxGoalRounds)
          : (blockedReason?.message ?? rounds)}
      </p>
    </Fold>
  )
}

export function RemindersStrip(): VNode {
  return (
    <>
      {usePanel('reminders')?.map(({ id, prompt, scheduledAt }) => (
        <Fold
          key={id}
          class="strip"
          icon="bell"
          title={
            <>
              {formatTime(scheduledAt)} <span class="detail">{prompt}</span>
            </>
          }
          aside={
            <>
              <span class="grow" />
              <IconButton
                icon="close"
                label={t('Cancel this reminder')}
                onClick={runCommand(`/schedule cancel ${id}`)}
              />
            </>
          }
        />
      ))}
    </>
  )
}

export function WorktreeStrip(): VNode | null {
  const name = usePanel('worktree')
  if (!name) return null
  const aside = (
    <>
      <span class="grow" />
      <span class="actions">
        <Button small onClick={action('applyWorktree')}>
          {t('Apply')}
        </Button>
        <Button small onClick={action('removeWorktree')}>
          {t('Remove')}
        </Button>
      </span>
    </>
  )
  return (
    <Fold
      class="strip"
      icon="git-branch"
      title={
        <>
          {t('Worktree')} <span class="detail">{name}</span>
        </>
      }
      aside={aside}
    />
  )
}
