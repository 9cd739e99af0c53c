/** The `ask_user_question` tool. A front end that has someone to ask mounts it. */
import type { Context } from '@deepseek-ai/cordis'
import { translatable } from '../../base/phrase.ts'
import type {} from '../tools/service.ts'
import { AskInput } from './inputs.ts'
import type { Answer, Question } from './service.ts'

export const name = 'tool-ask-user'
export const inject = ['tools', 'userQuestions']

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
    execute: async ({ questions }, { agent, callId, signal }) => {
      const answers = await ctx.userQuestions.ask({ agent, callId, questions, signal })
      return questions
        .map(question =>
          describe(
            question,
            answers.find(({ id }) => id === question.id),
          ),
        )
        .join('\n\n')
    },
  })
}

function describe({ question }: Question, answer: Answer | undefined): string {
  return `${question}\nAnswer: ${[...(answer?.selected ?? []), answer?.text].filter(Boolean).join('; ') || '(skipped)'}`
}
