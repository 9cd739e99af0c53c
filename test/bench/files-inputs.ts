/** What the files benchmark works on. */
import { writeFiles } from '../support/scratch.ts'

export const HOST_SAMPLES = 'files-bench.json'

export const sourceLines = (count: number) =>
  Array.from(
    { length: count },
    (_, at) => `export function step${at}(value: number): number { return value + ${at} }\n`,
  ).join('')

/** 100,000 small files in 100 folders. */
export function writeRepository(dir: string) {
  for (let folder = 0; folder < 100; folder++) {
    writeFiles(
      dir,
      Object.fromEntries(
        Array.from({ length: 1000 }, (_, at) => [
          `d${folder}/f${at}.ts`,
          `export const value${folder * 1000 + at} = 1\n`,
        ]),
      ),
    )
  }
}
