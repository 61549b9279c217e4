//! The pipeline store's tables.

use sea_orm_migration::SchemaManager;

use crate::store::migrations::table::Kind::{Flag, Key, Line, Number, Text};
use crate::store::migrations::table::NewTable;

pub fn tables<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![
        NewTable::owned(manager, "pipelines")
            .columns(Line, &["name"])
            .columns(Text, &["folded_name", "description"])
            .columns(Key, &["engine_type", "updated_by"])
            .columns(Number, &["stage_count", "revision", "version_count", "updated_at"])
            .columns(Flag, &["has_draft"])
            .optional(Key, &["published_id", "authoring_engine_id"])
            .index(&["organization_id", "updated_at"]),
        NewTable::owned(manager, "pipeline_versions")
            .columns(Key, &["pipeline_id", "published_by"])
            .columns(Number, &["ordinal", "published_at"])
            .columns(Text, &["message"])
            .refers("pipeline_id", "pipelines")
            .unique(&["pipeline_id", "ordinal"]),
        NewTable::owned(manager, "pipeline_documents").columns(Text, &["body"]),
    ]
}
