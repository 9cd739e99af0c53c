/** What the page shares with the core, since it may import only this folder. */
export { addUsage, cacheHitRate, NO_USAGE, promptTokens, type UsageTotals } from '../context/usage/service.ts'
export { escapedForPattern, spelledOut } from '../base/text.ts'
export type { Body, Card, ListItem } from '../base/card.ts'
export { once } from '../base/lazy.ts'
export { loggedWording, type Wording } from '../base/phrase.ts'
export { PERMISSION_PRESETS } from '../policy/permissions/service.ts'
