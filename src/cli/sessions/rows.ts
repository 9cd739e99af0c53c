/** Which rows `reins sessions` starts. Starting the agent's rows would take longer than most subcommands do. */
import type { ComposedRow } from '../../boot/rows.ts'

function isAboutLogs(rowName: string): boolean {
  return /^reins\/(?:session|storage|cli\/(?:sessions|history)|history(?!\/title\/))\//.test(rowName)
}

export function rowsForSessions(rows: readonly ComposedRow[], [subcommand]: readonly string[]): readonly ComposedRow[] {
  // An import asks which models there are, and a user's own plugin or wiring may need any service.
  const needsAll =
    subcommand === 'import' ||
    rows.some(({ row }) => !row.disabled && (Boolean(row.inject) || !row.name?.startsWith('reins/')))
  return needsAll ? rows : rows.filter(({ row }) => isAboutLogs(row.name ?? ''))
}
