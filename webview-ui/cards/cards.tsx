/** Picks the card for a tool. To add one, write a component of `CardProps` and name it here. */
import type { VNode } from 'preact'
import { CommandCard } from './command.tsx'
import { DelegationCard } from './delegation.tsx'
import { EditCard } from './edit.tsx'
import type { CardProps } from './frame.tsx'
import { GenericCard } from './generic.tsx'
import { GlobCard, GrepCard, LspCard, ReadCard } from './look.tsx'
import { PlanCard, QuestionCard, TodoCard } from './planning.tsx'
import { FetchCard, WebSearchCard } from './web.tsx'

const CARDS = new Map<string, (props: CardProps) => VNode>(
  Object.entries({
    read: ReadCard,
    read_image: ReadCard,
    grep: GrepCard,
    glob: GlobCard,
    lsp: LspCard,
    web_fetch: FetchCard,
    web_search: WebSearchCard,
    edit: EditCard,
    write: EditCard,
    bash: CommandCard,
    pwsh: CommandCard,
    subagent: DelegationCard,
    subagent_fork: DelegationCard,
    workflow: DelegationCard,
    ralph: DelegationCard,
    run_code: DelegationCard,
    todo_write: TodoCard,
    ask_user_question: QuestionCard,
    exit_plan_mode: PlanCard,
  }),
)

export function ToolCard({ item }: CardProps): VNode {
  const Card = (typeof item.args === 'object' && CARDS.get(item.name)) || GenericCard
  return <Card item={item} />
}
