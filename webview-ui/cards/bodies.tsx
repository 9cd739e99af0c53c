/** What a card opens to: an argument, the output, or a list. */
import type { VNode } from 'preact'
import { isTaskList } from '../../src/view/card-text.ts'
import type { Body, ListItem } from '../../src/view/shared.ts'
import { t } from '../l10n.ts'
import { Highlighted } from '../markdown/code.tsx'
import { Markdown } from '../markdown/markdown.tsx'
import { Icon } from '../ui/controls.tsx'
import { FileLink, linked, WebLink } from '../ui/links.tsx'
import { Attached } from '../ui/said.tsx'
import { inputText, MoreOutput, type CallProps, type CardProps } from './frame.tsx'

export function Input({ item, card }: CardProps): VNode {
  const text = inputText(item, card)
  const language = card.input?.language
  if (language === 'markdown') return <Markdown text={text} />
  if (!language) return <p class="verbatim">{text}</p>
  return (
    <pre class="output" tabIndex={0}>
      <Highlighted code={text} language={language} />
    </pre>
  )
}

export function Output({ item, card }: CardProps): VNode {
  return (
    <>
      {item.text && <OutputText item={item} card={card} />}
      <Attached images={item.images ?? []} attachments={[]} />
      <MoreOutput item={item} />
    </>
  )
}

function OutputText({ item: { text }, card: { body, kind } }: CardProps): VNode {
  const format = body?.type === 'text' ? body.format : 'code'
  if (format === 'markdown') return <Markdown text={text} />
  if (format === 'prose') return <p class="verbatim">{text}</p>
  // What looks like a path in a file or a page was not written about this project.
  return (
    <pre class="output" tabIndex={0}>
      {kind === 'read' || kind === 'fetch' ? text : linked(text)}
    </pre>
  )
}

export function List({ item, list }: CallProps & { list: Body<'list'> }): VNode {
  const { items, total = items.length } = list
  if (isTaskList(list)) return <TaskList tasks={items} />
  return (
    <>
      <ul class="output hits" tabIndex={0}>
        {items.map(entry => (
          <Hit {...entry} />
        ))}
      </ul>
      <MoreOutput item={item} more={total > items.length} />
    </>
  )
}

function Hit({ path, line, url, text, detail }: ListItem): VNode {
  if (url)
    return (
      <li class="page">
        <WebLink url={url}>{text || url}</WebLink> <span class="dim">{URL.canParse(url) && new URL(url).host}</span>
        <p>{detail}</p>
      </li>
    )
  return (
    <li>
      {path && <FileLink location={line ? { path, line } : { path }}>{line ? `${path}:${line}` : path}</FileLink>}
      {path && text ? `  ${text}` : text}
      {detail && <span class="dim">{`  ${detail}`}</span>}
    </li>
  )
}

export function TaskList({ tasks }: { tasks: readonly ListItem[] }): VNode {
  const marks = {
    completed: <Icon name="pass-filled" label={t('Done')} />,
    in_progress: <Icon name="circle-large-filled" label={t('In progress')} />,
    pending: <Icon name="circle-large" label={t('To do')} />,
  }
  return (
    <ul class="todos">
      {tasks.map(({ status = 'pending', text }) => (
        <li data-status={status}>
          {marks[status]}
          <span>{text}</span>
        </li>
      ))}
    </ul>
  )
}
