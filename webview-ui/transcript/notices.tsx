/** The quiet items: reasoning, added context, retries, compaction and slash commands. */
import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { splitAddresses } from '../../src/view/card-text.ts'
import { action } from '../host.ts'
import { formatTokens, t, worded } from '../l10n.ts'
import { Markdown } from '../markdown/markdown.tsx'
import type { ItemProps } from '../model.ts'
import { Button, Notice } from '../ui/controls.tsx'
import { Fold } from '../ui/fold.tsx'
import { linkedSentence } from '../ui/links.tsx'

const GLIMPSE_CHARS = 200

export function ReasoningItem({ item: { text, live, cutOff }, last }: ItemProps<'reasoning'>): VNode {
  const thinking = live && last
  const title = cutOff ? t('Reasoning, cut off') : t('Reasoning')
  const glimpse = thinking && text.slice(-GLIMPSE_CHARS).trimEnd().split('\n').at(-1)
  return (
    <Fold
      class="quiet"
      icon={thinking ? 'loading' : 'lightbulb'}
      title={thinking ? t('Thinking…') : title}
      aside={
        glimpse && (
          <span class="glimpse dim" aria-hidden="true">
            <span>{glimpse}</span>
          </span>
        )
      }
    >
      <Markdown text={text} live={live} />
    </Fold>
  )
}

export function ContextItem({ item: { from, summary, text } }: ItemProps<'context'>): VNode {
  const known: Record<string, string> = {
    'agent-instructions': t('Project instructions'),
    'coordinator': t('A message from the parent session'),
    'continue': t('Continued'),
    'goal': t('A round for the goal'),
    'subagent-report': t('A subagent reported'),
  }
  const sentence = known[from] ?? (summary ? worded(summary) : t('A note from {0} to the model', from))
  // The title is a button, which may not hold a link.
  const [title = '', ...fromAddress] = splitAddresses(sentence)
  const aside = fromAddress.length > 0 && <span class="cut with-address">{linkedSentence(fromAddress.join(''))}</span>
  return (
    <Fold class="quiet" icon={aside ? 'globe' : 'info'} title={title} aside={aside}>
      <pre class="output" tabIndex={0}>
        {text}
      </pre>
    </Fold>
  )
}

export function RetryItem({ item: { retry, maxRetries, until, waiting, shown } }: ItemProps<'retry'>): VNode {
  const [, setNow] = useState(0)
  useEffect(() => {
    const timer = waiting
      ? setInterval(() => {
          setNow(Date.now())
        }, 500)
      : undefined
    return () => {
      clearInterval(timer)
    }
  }, [waiting])
  const retried = retry === 1 ? t('Retried once') : t('Retried {0} times', retry)
  if (!waiting)
    return (
      <Fold class="quiet" icon="sync" title={retry ? retried : t('The request failed')}>
        <p>{worded(shown)}</p>
      </Fold>
    )
  const seconds = Math.max(0, Math.ceil((until - Date.now()) / 1000))
  return (
    <Notice
      tone="warning"
      icon="sync"
      actions={
        <Button small onClick={action('stop')}>
          {t('Cancel')}
        </Button>
      }
    >
      <strong>
        {maxRetries
          ? t('Retry {0} of {1} in {2} s.', retry, maxRetries, seconds)
          : t('Retry {0} in {1} s.', retry, seconds)}
      </strong>{' '}
      {worded(shown)}
    </Notice>
  )
}

export function CompactionItem({ item: { status, tokens, text } }: ItemProps<'compaction'>): VNode {
  if (status === 'running') return <Fold class="quiet" icon="loading" title={t('Compacting the conversation…')} />
  if (status === 'failed')
    return (
      <Notice tone="warning">
        <strong>{t('The conversation was not compacted. Use /compact to try again.')}</strong> {worded(text)}
      </Notice>
    )
  return (
    <Fold class="quiet ruled" icon="fold" title={t('Compacted {0} tokens into a summary', formatTokens(tokens))}>
      <p>{t('The model now sees this summary in place of older messages. They all stay here.')}</p>
      <Markdown text={text} />
    </Fold>
  )
}

export function CommandItem({ item: { line, status, text, shown = text } }: ItemProps<'command'>): VNode {
  return (
    <>
      <Fold icon={status === 'running' ? 'loading' : 'symbol-event'} title={<code>{line}</code>} />
      {text &&
        (status === 'error' ? (
          <Notice tone="error">{worded(shown)}</Notice>
        ) : (
          <p class="verbatim said-back">{linkedSentence(worded(shown))}</p>
        ))}
    </>
  )
}
