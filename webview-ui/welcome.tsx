/** The New Session view: how to start, and the recent sessions. */
import type { VNode } from 'preact'
import { action, tell } from './host.ts'
import { formatAge, t } from './l10n.ts'
import { usePanel } from './model.ts'
import { Button, Icon } from './ui/controls.tsx'

const STATUS_ICONS = { idle: 'comment', running: 'loading', waiting: 'bell-dot', failed: 'error' }

export function Welcome(): VNode {
  const recent = usePanel('recent')
  const model = usePanel('model')
  return (
    <div class="welcome">
      <svg viewBox="0 0 24 24" aria-hidden="true">
        <circle cx="5.5" cy="6.5" r="3" />
        <circle cx="18.5" cy="6.5" r="3" />
        <path d="M8.5 6.5h7M5.5 9.5C5.5 16 9 17 12 18.5s3 2.5 3 2.5M18.5 9.5C18.5 16 15 17 12 18.5S9 21 9 21" />
      </svg>
      <h1>{t('What shall we work on?')}</h1>
      <p class="dim">{t('Reins reads your code, edits it and runs commands. You keep or undo each change.')}</p>
      {model?.usable === false ? (
        <div class="actions">
          <Button primary onClick={action('setApiKey')}>
            {t('Set API key')}
          </Button>
          <Button onClick={action('playDemo')}>{t('Play the scripted demo')}</Button>
        </div>
      ) : (
        <ul class="tips dim">
          <li>
            <kbd>@</kbd>
            {t('Add context')}
          </li>
          <li>
            <kbd>/</kbd>
            {t('Commands and skills')}
          </li>
          <li>
            <kbd>↑</kbd>
            {t('Earlier prompts')}
          </li>
        </ul>
      )}
      {Boolean(recent?.length) && (
        <section class="recent" aria-label={t('Recent sessions')}>
          <header>
            <h2>{t('Recent sessions')}</h2>
            <button class="link" onClick={action('searchSessions')}>
              {t('Search')}
            </button>
          </header>
          {recent?.map(({ id, title, updatedAt, status }) => (
            <button
              key={id}
              class="line"
              onClick={() => {
                tell('openSession', { sessionId: id })
              }}
            >
              <Icon name={STATUS_ICONS[status]} />
              <span class="cut grow">{title}</span>
              <span class="dim">{formatAge(updatedAt)}</span>
            </button>
          ))}
        </section>
      )}
    </div>
  )
}
