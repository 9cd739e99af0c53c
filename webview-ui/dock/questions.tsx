/** Questions with options, free text, and perhaps a plan to edit. */
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { QuestionsAsk } from '../../src/view/state.ts'
import { focusComposer } from '../composer/draft.ts'
import { tell } from '../host.ts'
import { t, worded } from '../l10n.ts'
import { Markdown } from '../markdown/markdown.tsx'
import { Button } from '../ui/controls.tsx'
import { TextBox } from '../ui/text-box.tsx'

type Question = QuestionsAsk['questions'][number]
interface Given {
  readonly selected: string[]
  readonly text: string
}

export function Questions({ id, questions, revised }: QuestionsAsk & { id: string }): VNode {
  const [given, setGiven] = useState<Given[]>(() => questions.map(() => ({ selected: [], text: '' })))
  const submit = (answers: readonly Given[]): void => {
    tell('answer', {
      id,
      answers: answers.map(({ text, ...rest }, at) => ({
        ...rest,
        id: questions[at]?.id ?? '',
        text: text.trim() || undefined,
      })),
    })
    focusComposer()
  }
  const answered = given.some(({ selected, text }) => selected.length || text.trim())
  const done = (): void => {
    if (answered) submit(given)
  }
  return (
    <>
      <div class="content" tabIndex={0}>
        {questions.map((question, at) => (
          <Asked
            question={question}
            detail={<Detail id={id} question={question} revised={revised} />}
            group={`${id} ${at}`}
            given={given[at] as Given}
            onChange={next => {
              setGiven(given.with(at, next))
            }}
            onEnter={done}
          />
        ))}
      </div>
      <div class="actions">
        <Button primary disabled={!answered} onClick={done}>
          {t('Submit')}
        </Button>
        <Button
          onClick={() => {
            submit(given.map(() => ({ selected: [], text: '' })))
          }}
        >
          {t('Skip')}
        </Button>
      </div>
    </>
  )
}

function Detail({
  id,
  question,
  revised,
}: {
  id: string
  question: Question
  revised: string | undefined
}): VNode | null {
  const { detail, editable } = question
  if (detail === undefined) return null
  const edited = editable ? revised : undefined
  const link = (method: 'editPlan' | 'resetPlan', label: string): VNode => (
    <button
      class="link"
      onClick={() => {
        tell(method, { id })
      }}
    >
      {label}
    </button>
  )
  return (
    <div class="plan">
      <div tabIndex={0}>
        <Markdown text={edited ?? detail} />
      </div>
      {editable && (
        <footer>
          {link('editPlan', t('Edit the plan'))}
          {edited !== undefined && (
            <>
              <span class="dim grow">{t('With your edits')}</span>
              {link('resetPlan', t('Use the agent’s version'))}
            </>
          )}
        </footer>
      )}
    </div>
  )
}

function Asked({
  question,
  detail,
  group,
  given,
  onChange,
  onEnter,
}: {
  question: Question
  detail: VNode
  group: string
  given: Given
  onChange: (given: Given) => void
  onEnter: () => void
}): VNode {
  const { options = [], multi_select: many } = question
  // The model's own questions and options are shown as it wrote them.
  const say = (text: string): string => (question.shown ? worded(text) : text)
  const choose = (label: string, on: boolean): void => {
    onChange({
      ...given,
      selected: many
        ? options.map(option => option.label).filter(other => (other === label ? on : given.selected.includes(other)))
        : [label],
    })
  }
  return (
    <fieldset>
      <legend>{question.shown ? worded(question.shown) : question.question}</legend>
      {detail}
      {options.map(({ label, description }) => (
        <label class="option">
          <input
            type={many ? 'checkbox' : 'radio'}
            name={group}
            checked={given.selected.includes(label)}
            onChange={({ currentTarget }) => {
              choose(label, currentTarget.checked)
            }}
            onKeyDown={({ key }) => {
              if (key === 'Enter') onEnter()
            }}
          />
          <span>
            {say(label)} {description && <span class="dim">{say(description)}</span>}
          </span>
        </label>
      ))}
      <TextBox
        label={t('Your answer')}
        placeholder={options.length ? t('Or answer in your own words') : t('Your answer')}
        value={given.text}
        onChange={text => {
          onChange({ ...given, text })
        }}
        onEnter={onEnter}
      />
    </fieldset>
  )
}
