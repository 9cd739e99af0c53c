export * from '../session/lineage.ts'
