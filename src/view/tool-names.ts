/** The parts of the name that a model knows another program's tool by. One of a VS Code extension has no server. */
export function foreignTool(name: string): { readonly server: string | undefined; readonly tool: string } | undefined {
  const [, server, tool] = /^(?:mcp__(.+?)|vscode)__(.+)$/.exec(name) ?? []
  return tool === undefined ? undefined : { server, tool }
}
