# A task lists no sessions, so it does not pay for starting these.
- { id: session-projection-cache, disabled: true }
- { id: session-feed, disabled: true }
