/** The `todo_write` tool. The list is an event, and the last one wins. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import type {} from '../../agent/tools/service.ts'
import { translatable } from '../../base/phrase.ts'

export const name = 'tool-todo'
export const inject = ['tools']

const TodoInput = z.object({
  todos: z.array(
    z.object({ content: z.string().check(z.minLength(1)), status: z.enum(['pending', 'in_progress', 'completed']) }),
  ),
})

export function apply(ctx: Context): void {
  ctx.tools.register({
    name: 'todo_write',
    description:
      'Replace the task list that the user sees. Use it for work of three or more steps, and update it as you go.',
    input: TodoInput,
    presentCall: ({ todos }) => ({
      title: translatable('Tasks'),
      kind: 'think',
      detail: todos.find(todo => todo.status === 'in_progress')?.content,
      body: { type: 'list', items: todos.map(({ content, status }) => ({ text: content, status })) },
    }),
    execute: ({ todos }, { agent }) => {
      agent.session.append('todo/write', { todos })
      return `${todos.filter(todo => todo.status === 'completed').length} of ${todos.length} done.`
    },
  })
}
