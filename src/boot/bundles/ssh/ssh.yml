# Files and commands on another machine. The sandbox confines only this one, so there every command needs approval.
- { id: disk, disabled: true }
- { id: subprocess, disabled: true }
- { id: sandbox, disabled: true }
- { id: tracker, disabled: true }
- insert:
    - id: ssh
      name: reins/integrations/ssh/plugin
      config:
        host: !env REINS_SSH_HOST
        folder: !env REINS_SSH_FOLDER
