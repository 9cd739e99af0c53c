/** The `ask_user_question` tool. A front end that has someone to ask mounts it. */
import type { Context } from '@deepseek-ai/cordis'
import * as z from 'zod/mini'
import { translatable } from '../../base/phrase.ts'
import type {} from '../tools/service.ts'
import type { Answer, Question } from './service.ts'

export const name = 'tool-ask-user'
export const inject = ['tools', 'userQuestions']

const AskInput = z.lazy(() =>
  z.object({
    questions: z
      .array(
        z.object({
          id: z.optional(z.string()),
          question: z.string().check(z.minLength(1)),
          header: z.optional(z.string()),
          options: z.optional(z.array(z.object({ label: z.string(), description: z.optional(z.string()) }))),
          multi_select: z.optional(z.boolean()),
        }),
      )
      .check(z.minLength(1)),
  }),
)

export function apply(ctx: Context): void {
  ctx.tools.register({
    name: 'ask_user_question',
    description:
      'Ask the user and wait for the answer. Only for what you cannot find out or reasonably decide. Put the option you recommend first; they can always type their own.',
    input: AskInput,
    presentCall: ({ questions }) => ({
      title: translatable('Asking you'),
      kind: 'ask',
      detail: questions.map(({ question }) => question).join(' '),
      body: { type: 'text', format: 'prose' },
    }),
    presentResult: ({ isError }) => (isError ? undefined : { title: translatable('Asked you') }),
    execute: async (args, { agent, callId, signal }) => {
      const questions = withIds(args.questions)
      const answers = await ctx.userQuestions.ask({ agent, callId, questions, signal })
      return questions.map(question => describe(question, answers)).join('\n\n')
    },
  })
}

/** Answers are matched by id, so questions are numbered unless each has one of its own. */
function withIds(questions: z.output<typeof AskInput>['questions']): Question[] {
  const ids = new Set(questions.map(({ id }) => id).filter(Boolean))
  const isDistinct = ids.size === questions.length
  return questions.map((question, at) => ({ ...question, id: isDistinct ? String(question.id) : String(at + 1) }))
}

function describe({ id, question }: Question, answers: readonly Answer[]): string {
  const answer = answers.find(other => other.id === id)
  const said = [...(answer?.selected ?? []), answer?.text].filter(Boolean).join('; ')
  return `${question}\nAnswer: ${said || '(skipped)'}`
}
