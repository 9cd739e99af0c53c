- insert:
    - id: protect-paths
      name: ./policy.ts
      config: { folders: [migrations] }
