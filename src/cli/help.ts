/** The text of `reins --help`. */

export const HELP = `Usage: reins [options] "task"
       reins COMMAND …

Runs one task in the current folder. Piped input is added to the task.
A task that starts with a slash runs that command; "reins /help" lists them.
The answer goes to stdout and progress to stderr. Exits 0 only if the turn completed.

Options:
  --continue              Continue this folder's latest session
  --resume ID             Continue the session with this id
  --worktree              Work in a new git worktree of this repository
  --model PROVIDER/MODEL  Use this model from now on in the session
  --effort EFFORT         Use this reasoning effort from now on in the session
  --permission PRESET     read-only, workspace-write or danger-full-access
  --preset NAME           Use this agent preset: standard, minimal, full, explore or your own
  --json                  Print the session's events as JSON lines
  --profile NAME          Start another profile than headless: acp, sdk or your own
  --bundle NAME           Add a bundle, such as ssh, to the profile; may be repeated
  --patch FILE            Apply a configuration patch; may be repeated
  --dump-config           Print the composed configuration and exit
  --dump-default-config   The same, without your own layers
  --version, --help

Commands:
  login [PROVIDER], logout PROVIDER   Save or remove an API key; login takes --base-url, --model,
                                      --region, --project and --aws-profile
  models [PROVIDER]                   List models; --default PROVIDER/MODEL [--effort E] picks one
  sessions …                          list, show, search, fork, archive, unarchive, export, import, verify
  worktrees …                         list, apply, remove
  permissions …                       list, allow [--network] COMMAND…, revoke ID
                                      allow --host HOST, --registries or --secrets
  mcp [--json]                        Start the MCP servers declared here, and list their state
  trust …                             Show what this folder declares; accept, list, revoke
`
