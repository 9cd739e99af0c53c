/** Checks a call's arguments against its tool, and words the failure so that the model can mend the call. */
import { describeIssues, messageOf } from '../../base/errors.ts'
import type { ToolSchema } from '../../session/events.ts'
import { isRecord } from '../../base/json.ts'
import { ToolError, type ToolDefinition } from './service.ts'

export async function checkArguments(tool: ToolDefinition, schema: () => ToolSchema, args: unknown): Promise<unknown> {
  const refuse = (problem: string): never => {
    throw new ToolError(
      'INVALID_ARGS',
      `Invalid arguments for ${tool.name}: ${problem}. Call it again with arguments that fit ${JSON.stringify(schema().parameters)}`,
    )
  }
  if (!isRecord(args)) return refuse(typeof args === 'string' ? jsonProblem(args) : 'they must be a JSON object')
  if (tool.input) {
    const result = await tool.input['~standard'].validate(args)
    return result.issues ? refuse(describeIssues(result.issues)) : result.value
  }
  const { Validator } = await import('@cfworker/json-schema')
  const { errors } = new Validator(schema().parameters).validate(args)
  return errors.length
    ? refuse(errors.map(({ instanceLocation, error }) => `${instanceLocation}: ${error}`).join(' '))
    : args
}

function jsonProblem(text: string): string {
  try {
    JSON.parse(text)
    return 'they must be a JSON object, not a string'
  } catch (error) {
    return `they are not valid JSON (${messageOf(error)})`
  }
}
