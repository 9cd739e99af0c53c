/** Model settings, kept in `<home>/models.yaml`. */
import { join } from 'node:path'
import { jsonEqual } from '../../base/json.ts'
import type { ModelSettings, ModelSettingsData } from './service.ts'
import { UserFile } from './user-file.ts'

export function modelSettingsIn(home: string): ModelSettings {
  const file = new UserFile<ModelSettingsData>(join(home, 'models.yaml'), async data =>
    jsonEqual(data, {}) ? {} : (await import('./schema.ts')).checkSettings(data),
  )
  let last: ModelSettingsData = {}
  const read = async (): Promise<ModelSettingsData> => {
    last = await file.read()
    return last
  }
  return {
    path: file.path,
    get last() {
      return last
    },
    read,
    setDefault: selection => file.set(['default'], selection),
    async setProvider(provider, values) {
      for (const [key, value] of Object.entries(values))
        await file.set(['providers', provider, key], value || undefined)
      if (!(await read()).providers?.[provider]) await file.set(['providers', provider], {})
    },
  }
}
