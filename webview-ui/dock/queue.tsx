/** Messages that wait for the running turn. */
import { useComputed, useSignalEffect } from '@preact/signals'
import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Queued } from '../../src/view/state.ts'
import { draft, focusComposer, putBack, setDraft } from '../composer/draft.ts'
import { attempt, tell } from '../host.ts'
import { t } from '../l10n.ts'
import { state, usePanel } from '../model.ts'
import { Button, Icon, IconButton } from '../ui/controls.tsx'
import { autoFocus, TextBox } from '../ui/text-box.tsx'

/** An unsaved edit is part of the draft, so that it outlives a reload. */
function noteEdit(id: string, text: string | undefined): void {
  const edits = Object.entries(draft.value.queuedEdits ?? {}).filter(([other]) => other !== id)
  if (text !== undefined) edits.push([id, text])
  setDraft({ ...draft.value, queuedEdits: edits.length ? Object.fromEntries(edits) : undefined })
}

/** A message may be sent while it is being edited. What was typed then goes to the box. */
function rescueEdits(): void {
  const { queue } = state.value
  for (const [id, text] of Object.entries(draft.value.queuedEdits ?? {})) {
    if (!queue || queue.some(queued => queued.id === id)) continue
    noteEdit(id, undefined)
    putBack({ text, chips: [] })
    focusComposer()
  }
}

export function QueueStrip(): VNode | null {
  const queue = usePanel('queue')
  useSignalEffect(rescueEdits)
  if (!queue?.length) return null
  return (
    <ul class="strip queue" aria-label={t('Queued')}>
      {queue.map(queued => (
        <QueuedLine key={queued.id} {...queued} />
      ))}
      {queue.some(({ paused }) => paused) && (
        <li class="head">
          <span class="dim cut grow">{t('Paused messages wait for you.')}</span>
          <Button
            small
            onClick={() => {
              tell('releaseQueue', {})
            }}
          >
            {t('Resume the queue')}
          </Button>
        </li>
      )}
    </ul>
  )
}

function QueuedLine({ id, text, steering, paused, attachments, images }: Queued): VNode {
  const [opened, setOpened] = useState(false)
  const running = usePanel('running')
  const edited = useComputed(() => draft.value.queuedEdits?.[id]).value ?? (opened ? text : undefined)
  const close = (): void => {
    setOpened(false)
    noteEdit(id, undefined)
    focusComposer()
  }
  if (edited !== undefined) {
    const save = (): void => {
      if (edited.trim())
        void attempt('editQueued', { id, text: edited }).then(saved => {
          if (!saved) putBack({ text: edited, chips: [] })
        })
      close()
    }
    return (
      <li class="head">
        <TextBox
          label={t('Queued text')}
          value={edited}
          onChange={value => {
            noteEdit(id, value)
          }}
          onEnter={save}
          onEscape={close}
          boxRef={autoFocus}
        />
        <IconButton icon="check" label={t('Save')} onClick={save} />
      </li>
    )
  }
  const icon = steering ? 'debug-step-into' : 'watch'
  const label = steering ? t('Steering') : t('Queued')
  const extras = attachments.length + images.length
  return (
    <li class="head">
      <Icon name={paused ? 'debug-pause' : icon} />
      <span class="dim fixed">{paused ? t('Paused') : label}</span>
      <span class="cut grow" title={text}>
        {text}
      </span>
      {extras > 0 && <span class="dim fixed">+{extras}</span>}
      {running ? (
        (paused || !steering) && (
          <IconButton
            icon="debug-step-into"
            label={t('Steer with this now')}
            onClick={() => {
              tell('steerQueued', { id })
            }}
          />
        )
      ) : (
        <IconButton
          icon="play"
          label={t('Run now')}
          onClick={() => {
            tell('runQueued', { id })
          }}
        />
      )}
      <IconButton
        icon="edit"
        label={t('Edit')}
        onClick={() => {
          setOpened(true)
        }}
      />
      <IconButton
        icon="close"
        label={t('Remove')}
        onClick={() => {
          tell('removeQueued', { id })
        }}
      />
    </li>
  )
}
