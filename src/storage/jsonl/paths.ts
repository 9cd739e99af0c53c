/** Where a session's log lies under a root. The spelling is part of the format. */
import { join } from 'node:path'
import type { SessionHeader } from '../../session/header.ts'

export const LOG_FILES = { zstd: 'session.jsonl.zstd', none: 'session.jsonl' } as const
export type Compression = keyof typeof LOG_FILES

function escape(text: string): string {
  return text.replace(/[^A-Za-z0-9._-]/g, unit => `~${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`)
}

export function encodeId(id: string): string {
  return id === '.' || id === '..' ? id.replaceAll('.', '~002E') : escape(id)
}

export function decodeId(folder: string): string {
  return folder.replace(/~([0-9A-F]{4})/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)))
}

export function projectFolder(cwd: string | undefined): string {
  if (cwd === undefined) return '_no-cwd'
  return `--${(escape(cwd.replace(/[/\\:]+/g, '-')).replace(/^-+/, '') || 'root').slice(0, 251)}--`
}

/** Whether an entry of a root may hold sessions. A root that is a disk of its own has a `lost+found`. */
export function isProject(name: string): boolean {
  return !name.startsWith('.') && name !== 'lost+found'
}

export function logPath(root: string, header: SessionHeader, compression: Compression): string {
  return join(root, projectFolder(header.cwd), encodeId(header.id), LOG_FILES[compression])
}
