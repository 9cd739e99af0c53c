/** Cards for the task list, questions and plans. */
import type { VNode } from 'preact'
import { t } from '../l10n.ts'
import { Markdown } from '../markdown/markdown.tsx'
import { Icon } from '../ui/controls.tsx'
import { Card, field, textField, type CardProps } from './frame.tsx'

export function TodoList({ todos }: { todos: readonly unknown[] }): VNode {
  const marks: Record<string, [icon: string, label: string]> = {
    completed: ['pass-filled', t('Done')],
    in_progress: ['circle-large-filled', t('In progress')],
  }
  return (
    <ul class="todos">
      {todos.map(todo => {
        const status = textField(todo, 'status')
        const [icon, label] = Object.hasOwn(marks, status)
          ? (marks[status] as [string, string])
          : ['circle-large', t('To do')]
        return (
          <li data-status={status}>
            <Icon name={icon} label={label} />
            <span>{textField(todo, 'content')}</span>
          </li>
        )
      })}
    </ul>
  )
}

export function TodoCard({ item }: CardProps): VNode {
  const listed = field(item.args, 'todos')
  const todos: unknown[] = Array.isArray(listed) ? listed : []
  const done = todos.filter(todo => field(todo, 'status') === 'completed').length
  return (
    <Card
      item={item}
      icon="checklist"
      title={
        <>
          {t('Tasks')} <span class="detail">{todos.length > 0 && t('{0} of {1} done', done, todos.length)}</span>
        </>
      }
    >
      <TodoList todos={todos} />
    </Card>
  )
}

export function QuestionCard({ item }: CardProps): VNode {
  const answered = item.status === 'done'
  return (
    <Card item={item} icon="question" still title={answered ? t('Asked you') : t('Asking you')} open>
      {answered && <p class="verbatim">{item.text}</p>}
    </Card>
  )
}

/** The result tells the model of the user in the third person. */
function verdictOn(result: string): string {
  return result
    .replace(/^The user approved the plan\..*/, () => t('You approved the plan.'))
    .replace(/^The user sent the plan back\..*/, () => t('You sent the plan back.'))
    .replace(/^They said: (.*)/m, (_line, said: string) => t('You said: {0}', said))
    .replace(/^They edited it, .*/m, () => t('Your version:'))
}

export function PlanCard({ item }: CardProps): VNode {
  return (
    <Card item={item} icon="tasklist" still title={t('Proposed a plan')}>
      <Markdown text={textField(item.args, 'plan')} />
      {item.status === 'done' && <p class="verbatim dim">{verdictOn(item.text)}</p>}
    </Card>
  )
}
