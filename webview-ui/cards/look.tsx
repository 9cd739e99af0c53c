/** Cards for the tools that read and search. */
import type { ComponentChildren, VNode } from 'preact'
import { t } from '../l10n.ts'
import { FileLink, linked } from '../ui/links.tsx'
import { DiffCards } from './edit.tsx'
import { Card, resultOf, textField, type CardProps } from './frame.tsx'

const HIT = /^((?:[A-Za-z]:)?[^:\n]+):(\d+):(.*)$/
/** The tools put their own remarks in brackets. */
const REMARK = /^\[|^No (?:matches|files)/

export function ReadCard({ item }: CardProps): VNode {
  const path = textField(item.args, 'file_path')
  const line = Number(textField(item.args, 'offset')) || undefined
  const place = line && Number.isInteger(line) && line > 0 ? { path, line } : { path }
  return (
    <Card
      item={item}
      icon={item.name === 'read_image' ? 'file-media' : 'file'}
      title={t('Read')}
      aside={
        path && (
          <span class="cut">
            <FileLink place={place} />
            {line && <span class="dim">:{line}</span>}
          </span>
        )
      }
    >
      {resultOf(item, item.text)}
    </Card>
  )
}

function Found({
  item,
  title,
  count,
  children,
}: CardProps & { title: string; count: number; children: ComponentChildren }): VNode {
  const found = item.status === 'done' && (count === 1 ? t('1 result') : t('{0} results', count))
  return (
    <Card
      item={item}
      icon="search"
      title={
        <>
          {title} <code class="detail">{textField(item.args, 'pattern')}</code>
        </>
      }
      aside={<span class="dim fixed">{found}</span>}
    >
      {resultOf(item, children)}
    </Card>
  )
}

export function GrepCard({ item }: CardProps): VNode {
  const lines = item.text.split('\n').map(line => HIT.exec(line) ?? line)
  return (
    <Found item={item} title={t('Search')} count={lines.filter(line => typeof line !== 'string').length}>
      {lines.map(line => {
        if (typeof line === 'string') return `${line}\n`
        const [, path = '', number, text] = line
        return (
          <>
            <FileLink place={{ path, line: Number(number) }}>
              {path}:{number}
            </FileLink>
            {`  ${text?.trim()}\n`}
          </>
        )
      })}
    </Found>
  )
}

export function GlobCard({ item }: CardProps): VNode {
  const lines = item.text.split('\n').filter(Boolean)
  return (
    <Found item={item} title={t('Find files')} count={lines.filter(line => !REMARK.test(line)).length}>
      {lines.map(path => (
        <>
          {REMARK.test(path) ? path : <FileLink place={{ path }} />}
          {'\n'}
        </>
      ))}
    </Found>
  )
}

export function LspCard({ item }: CardProps): VNode {
  const operation = textField(item.args, 'operation')
    .replace(/[A-Z]/g, letter => ` ${letter.toLowerCase()}`)
    .replaceAll('_', ' ')
  const subject = ['symbol', 'query', 'file_path'].map(key => textField(item.args, key)).find(Boolean)
  return (
    <>
      <Card
        item={item}
        icon="symbol-method"
        title={
          <>
            {t('Language server')}{' '}
            <span class="detail">
              {operation} {subject && <code>{subject}</code>}
            </span>
          </>
        }
      >
        {resultOf(item, linked(item.text))}
      </Card>
      <DiffCards item={item} />
    </>
  )
}
