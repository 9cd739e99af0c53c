/** The task list, and work that goes on in the background. */
import type { VNode } from 'preact'
import { TaskList } from '../cards/bodies.tsx'
import { tell } from '../host.ts'
import { t } from '../l10n.ts'
import { usePanel } from '../model.ts'
import { IconButton } from '../ui/controls.tsx'
import { Fold } from '../ui/fold.tsx'

export function TodoStrip(): VNode | null {
  const todos = usePanel('todos') ?? []
  const open = todos.filter(({ status }) => status !== 'completed')
  const next = open.find(({ status }) => status === 'in_progress') ?? open[0]
  if (!next) return null
  return (
    <Fold
      name="todos"
      class="strip"
      icon="checklist"
      title={
        <>
          {t('Tasks')} {todos.length - open.length}/{todos.length} <span class="detail">{next.content}</span>
        </>
      }
    >
      <TaskList tasks={todos.map(({ content, status }) => ({ text: content, status }))} />
    </Fold>
  )
}

export function JobsStrip(): VNode {
  return (
    <>
      {usePanel('jobs')?.map(({ id, label }) => (
        <Fold
          key={id}
          class="strip"
          icon="server-process"
          title={
            <>
              {t('In the background')} <span class="detail">{label}</span>
            </>
          }
          aside={
            <>
              <span class="grow" />
              <IconButton
                icon="trash"
                label={t('End this job')}
                onClick={() => {
                  tell('stopJob', { id })
                }}
              />
            </>
          }
        />
      ))}
    </>
  )
}
