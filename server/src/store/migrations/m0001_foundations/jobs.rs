//! The job runner's tables.

use sea_orm_migration::SchemaManager;

use crate::store::migrations::table::Kind::{Key, Line, Number, Text};
use crate::store::migrations::table::NewTable;

pub fn tables<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![
        NewTable::owned(manager, "jobs")
            .columns(Line, &["name"])
            .columns(Text, &["folded_name", "labels", "libraries", "parameters"])
            .columns(Key, &["pipeline_id", "phase"])
            .columns(Number, &["status_since", "run_count", "generation", "epoch", "revision", "created_at"])
            .optional(Key, &["version_id", "draft_of", "run_id", "engine_id", "home_engine_id"])
            .optional(Text, &["problem", "last_engine"])
            .refers("version_id", "pipeline_versions")
            .unique(&["draft_of"])
            .index(&["organization_id", "created_at"])
            .index(&["pipeline_id"])
            .index(&["engine_id"])
            .index(&["phase"]),
        NewTable::owned(manager, "job_runs")
            .columns(Key, &["job_id", "started_by"])
            .columns(Number, &["number", "started_at"])
            .columns(Text, &["version", "parameters", "stages", "counts"])
            .optional(Text, &["engine", "outcome"])
            .optional(Number, &["ended_at"])
            .refers("job_id", "jobs")
            .unique(&["job_id", "number"]),
        NewTable::owned(manager, "job_run_documents").columns(Text, &["body"]).refers("id", "job_runs"),
        NewTable::owned(manager, "job_checkpoints")
            .columns(Number, &["generation", "epoch", "sequence"])
            .columns(Text, &["body"])
            .refers("id", "jobs"),
    ]
}
