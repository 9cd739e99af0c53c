/** Cards for the tools that read and search the web. */
import type { VNode } from 'preact'
import { t } from '../l10n.ts'
import { Card, field, MoreOutput, resultOf, textField, type CardProps } from './frame.tsx'
import { pageText, searchParts } from './web-result.ts'

export function FetchCard({ item }: CardProps): VNode {
  const url = textField(item.args, 'url')
  const address = url.replace(/^https?:\/\//i, '')
  const shown = { ...item, text: pageText(item.text, url) }
  return (
    <Card
      item={shown}
      class="web"
      icon="globe"
      title={t('Fetch')}
      aside={
        <span class="cut">
          {address === url ? (
            url
          ) : (
            <a href={url} title={url}>
              {address}
            </a>
          )}
        </span>
      }
    >
      {resultOf(shown, shown.text)}
    </Card>
  )
}

export function WebSearchCard({ item }: CardProps): VNode {
  const queries = [field(item.args, 'queries')].flat().filter(query => typeof query === 'string')
  const done = item.status === 'done'
  const parts = done ? searchParts(item.text) : []
  const count = parts.filter(part => typeof part !== 'string').length
  const aside = done && <span class="dim fixed">{count === 1 ? t('1 result') : t('{0} results', count)}</span>
  return (
    <Card
      item={item}
      class="web"
      icon="globe"
      title={
        <>
          {t('Search the web')} <span class="detail">{queries.join(' · ')}</span>
        </>
      }
      aside={aside}
    >
      {done && (
        <>
          <div class="output hits" tabIndex={0}>
            {parts.map(part => {
              if (typeof part === 'string')
                return part.startsWith('## ') ? <strong>{part.slice(3)}</strong> : <p class="dim">{part}</p>
              return (
                <p>
                  <a href={part.url} title={part.url}>
                    {part.title}
                  </a>{' '}
                  <span class="dim">{URL.canParse(part.url) && new URL(part.url).host}</span>
                  <br />
                  {part.snippet}
                </p>
              )
            })}
          </div>
          <MoreOutput item={item} />
        </>
      )}
    </Card>
  )
}
