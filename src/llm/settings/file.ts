/** Model settings, kept in `<home>/models.yaml`. */
import { join } from 'node:path'
import { jsonEqual } from '../../base/json.ts'
import type { ModelSettings, ModelSettingsData } from './service.ts'
import { UserFile } from './user-file.ts'

export function modelSettingsIn(home: string): ModelSettings {
  const file = new UserFile<ModelSettingsData>(join(home, 'models.yaml'), async data =>
    jsonEqual(data, {}) ? {} : (await import('./schema.ts')).checkSettings(data),
  )
  return {
    path: file.path,
    read: () => file.read(),
    setDefault: selection => file.set(['default'], selection),
    setBaseUrl: (provider, baseUrl) => file.set(['providers', provider, 'baseUrl'], baseUrl),
  }
}
