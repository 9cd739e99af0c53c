/** The approval or the questions that the agent is waiting on, one at a time. They never take focus, so a key meant for the composer cannot answer them. */
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Params } from '../../src/view/requests.ts'
import { spelledOut } from '../../src/view/shared.ts'
import type { ApprovalAsk } from '../../src/view/state.ts'
import { focusComposer } from '../composer/draft.ts'
import { tell } from '../host.ts'
import { t, worded } from '../l10n.ts'
import { Highlighted } from '../markdown/code.tsx'
import { usePanel } from '../model.ts'
import { Button, Counts, Icon, IconButton } from '../ui/controls.tsx'
import { DiffLines } from '../ui/diff.tsx'
import { relativePath, withRelativePaths } from '../ui/paths.ts'
import { TextBox } from '../ui/text-box.tsx'
import { Questions } from './questions.tsx'

export function AskStrip(): VNode | null {
  const [ask, ...others] = usePanel('asks') ?? []
  if (!ask) return null
  const title = worded(ask.kind === 'approval' ? ask.title : (ask.questions[0]?.header ?? t('Question')))
  return (
    <section key={ask.id} class="ask" aria-label={title}>
      <header>
        <Icon name={ask.kind === 'approval' ? 'shield' : 'question'} />
        <strong class="grow">{title}</strong>
        {others.length > 0 && <span class="dim fixed">{t('{0} more waiting', others.length)}</span>}
      </header>
      {ask.subagent !== undefined && (
        <p class="dim">
          <span class="badge">{t('Subagent')}</span> {ask.subagent}
        </p>
      )}
      {ask.kind === 'approval' ? <Approval {...ask} /> : <Questions {...ask} />}
    </section>
  )
}

function Approval(ask: ApprovalAsk & { id: string }): VNode {
  const { id, asks, justification, command, diffs, detail, rules, lasting } = ask
  const [scope, setScope] = useState<Params<'approve'>['scope']>(lasting ? 'workspace' : 'once')
  const [feedback, setFeedback] = useState('')
  const cwd = usePanel('cwd')
  // The strip above already has it.
  const sandboxAdvice = worded(usePanel('noSandbox') ?? '')
  const rule = rules.map(worded).join(', ')
  const decide = (allow: boolean): void => {
    tell('approve', { id, allow, scope, feedback })
    focusComposer()
  }
  return (
    <>
      <div class="content" tabIndex={0}>
        {asks.map(sentence => (
          <p>{withRelativePaths(worded(sentence).replace(sandboxAdvice, ''), cwd)}</p>
        ))}
        {command && (
          <pre class="exact">
            <Highlighted code={spelledOut(command.text)} language="bash" />
          </pre>
        )}
        {command?.workdir && command.workdir !== cwd && (
          <p class="dim">{t('In {0}', relativePath(command.workdir, cwd))}</p>
        )}
        {justification && <p class="dim">{t('The agent says: {0}', justification)}</p>}
        {diffs.map(diff => {
          const open = (): void => {
            tell('openAskedDiff', { id, path: diff.path })
          }
          return (
            <div class="boxed">
              <div class="head">
                <span class="cut">{relativePath(diff.path, cwd)}</span>
                <Counts {...diff} />
                <span class="grow" />
                <IconButton icon="diff" label={t('Open the diff')} onClick={open} />
              </div>
              <DiffLines diff={diff} onMore={open} />
            </div>
          )
        })}
        {detail && (
          <pre class="exact">
            <Highlighted code={spelledOut(detail)} language={detail.startsWith('{') ? 'json' : ''} />
          </pre>
        )}
      </div>
      {rule && scope !== 'once' && !lasting && <p class="dim">{t('Reins will not ask again about: {0}', rule)}</p>}
      <div class="actions">
        <Button
          primary
          onClick={() => {
            decide(true)
          }}
        >
          {t('Allow')}
        </Button>
        {rule && (
          <select
            aria-label={t('For how long')}
            value={scope}
            onChange={({ currentTarget }) => {
              setScope(currentTarget.value as typeof scope)
            }}
          >
            {!lasting && <option value="once">{t('Once')}</option>}
            <option value="session">{t('For this session')}</option>
            <option value="workspace">{t('For this workspace')}</option>
          </select>
        )}
        <span class="refusal">
          <Button
            onClick={() => {
              decide(false)
            }}
          >
            {t('Deny')}
          </Button>
          <TextBox
            label={t('Reason for refusing')}
            placeholder={t('Reason (optional)')}
            value={feedback}
            onChange={setFeedback}
            onEnter={() => {
              decide(false)
            }}
          />
        </span>
      </div>
    </>
  )
}
