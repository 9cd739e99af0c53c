/** `/feedback`: a note in the session's log, which the model never sees. */
import type { Context } from '@deepseek-ai/cordis'
import type {} from '../../agent/commands/service.ts'
import { ReinsError } from '../../base/errors.ts'
import { phrase, sentences, translatable, type Phrase } from '../../base/phrase.ts'
import type { TelemetrySharing } from '../telemetry/service.ts'

export const name = 'command-feedback'
export const inject = ['commands']

const WHERE: Record<TelemetrySharing, Phrase> = {
  'disabled': phrase('It is sent nowhere.'),
  'feedback-only': phrase('It goes to your telemetry endpoint, together with the session so far.'),
  'full': phrase('It goes to your telemetry endpoint, like the rest of the session.'),
}

export function apply(ctx: Context): void {
  ctx.commands.register({
    name: 'feedback',
    description: translatable('Note in the log how this session went'),
    hint: translatable('<text>'),
    run({ agent, args }) {
      if (!args) throw new ReinsError('USAGE', 'Say what to note, for example: /feedback it edited the wrong file')
      agent.session.append('feedback/record', { text: args })
      return sentences(
        phrase("Your feedback is in this session's log."),
        WHERE[ctx.get('sessionTelemetry')?.sharing ?? 'disabled'],
      )
    },
  })
}
