/** Finds the Reins home. */
import { homedir } from 'node:os'
import { join, resolve, sep } from 'node:path'

/** An explicit path, else `$REINS_HOME`, else `~/.reins`. */
export function resolveHome(env: Readonly<Record<string, string | undefined>>, explicit?: string): string {
  const chosen = [explicit, env.REINS_HOME].find(path => path?.trim()) ?? join('~', '.reins')
  return resolve(chosen.replace(/^~(?=$|[/\\])/, () => homedir()))
}

export function profileDir({ home, profile }: { readonly home: string; readonly profile: string }): string {
  return join(home, 'profiles', profile)
}

/** A message with the home written as `~/.reins` or `$REINS_HOME`, which is shorter and safe to paste. */
export function abbreviateHome(text: string, home: string): string {
  return text.replaceAll(home + sep, () => (home === resolveHome({}) ? join('~', '.reins') : '$REINS_HOME') + sep)
}
