/** The card for a tool that has none of its own. */
import type { VNode } from 'preact'
import { foreignTool } from '../../src/view/tool-names.ts'
import { t } from '../l10n.ts'
import { Highlighted } from '../markdown/code.tsx'
import { Card, field, resultOf, type CardProps } from './frame.tsx'

/** Reins's own tools that need no card of their own, each with the argument that says most. */
const OWN_TOOLS = new Map<string, [icon: string, title: string, argument?: string]>([
  ['skill', ['book', t('Skill'), 'name']],
  ['terminal_open', ['terminal', t('Open a terminal'), 'command']],
  ['terminal_send', ['terminal', t('Type in the terminal'), 'text']],
  ['terminal_read', ['terminal', t('Read the terminal')]],
  ['terminal_close', ['terminal', t('Close the terminal')]],
  ['job_list', ['server-process', t('List jobs')]],
  ['job_output', ['server-process', t('Check a job'), 'job_id']],
  ['job_kill', ['server-process', t('End a job'), 'job_id']],
  ['create_goal', ['target', t('Set a goal'), 'objective']],
  ['get_goal', ['target', t('Check the goal')]],
  ['update_goal', ['target', t('Update the goal'), 'action']],
  ['schedule_create', ['bell', t('Set a reminder'), 'prompt']],
  ['schedule_list', ['bell', t('List reminders')]],
  ['schedule_delete', ['bell', t('Cancel a reminder')]],
  ['list_agents', ['hubot', t('List subagents')]],
  ['send_message', ['hubot', t('Message a subagent'), 'message']],
  ['interrupt_agent', ['hubot', t('Interrupt a subagent')]],
  ['report', ['hubot', t('Report to the parent'), 'output']],
  ['submit_result', ['hubot', t('Hand in the result')]],
  ['session_search', ['history', t('Search sessions'), 'query']],
  ['session_event_search', ['history', t("Search a session's log"), 'query']],
  ['session_event_read', ['history', t("Read a session's log")]],
])

export function GenericCard({ item }: CardProps): VNode {
  const { name, args } = item
  const values: unknown[] = typeof args === 'object' ? Object.values(args ?? {}) : [args]
  const { server, tool = name } = foreignTool(name) ?? {}
  const own = OWN_TOOLS.get(name)
  const [icon, title, argument = ''] = own ?? (server ? ['mcp', `${server}: ${tool}`] : ['tools', tool])
  const gist = (own ? [field(args, argument)] : values).find(value => typeof value === 'string')
  return (
    <Card
      item={item}
      icon={icon}
      title={
        <>
          {title} <span class="detail">{gist?.slice(0, 200)}</span>
        </>
      }
    >
      {values.length > 0 && (
        <pre class="output" tabIndex={0}>
          <Highlighted code={typeof args === 'string' ? args : JSON.stringify(args, null, 2)} language="json" />
        </pre>
      )}
      {resultOf(item)}
    </Card>
  )
}
