//! The pipeline store's tables.

use sea_orm_migration::SchemaManager;

use crate::store::migrations::table::Kind::{Flag, Key, Line, Number, Text};
use crate::store::migrations::table::NewTable;

pub fn tables<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![
        NewTable::owned(manager, "pipelines")
            .columns(Line, &["name"])
            .columns(Text, &["folded_name", "description", "numbering"])
            .columns(Key, &["stamp", "kind", "engine_type", "updated_by"])
            .columns(Number, &["stage_count", "revision", "version_count", "updated_at"])
            .columns(Flag, &["has_draft", "is_sample", "in_trash"])
            .optional(Key, &["published_id", "authoring_engine_id"])
            .optional(Text, &["based_on"])
            .index(&["organization_id", "updated_at"])
            .index(&["name"]),
        NewTable::owned(manager, "pipeline_versions")
            .columns(Key, &["pipeline_id", "published_by"])
            .columns(Number, &["ordinal", "published_at"])
            .columns(Text, &["number", "message", "tags", "validation"])
            .optional(Text, &["based_on"])
            .refers("pipeline_id", "pipelines")
            .unique(&["pipeline_id", "ordinal"]),
        NewTable::owned(manager, "pipeline_documents").columns(Text, &["body"]),
        NewTable::new(manager, "pipeline_labels")
            .columns(Key, &["pipeline_id", "organization_id"])
            .columns(Line, &["label"])
            .primary_key(&["pipeline_id", "label"])
            .refers("pipeline_id", "pipelines")
            .index(&["organization_id", "label"]),
        NewTable::new(manager, "fragment_uses")
            .columns(Key, &["document_id", "version_id", "pipeline_id", "organization_id"])
            .primary_key(&["document_id", "version_id"])
            .index(&["version_id"]),
        NewTable::new(manager, "connection_uses")
            .columns(Key, &["document_id", "connection_id", "pipeline_id", "organization_id"])
            .primary_key(&["document_id", "connection_id"])
            .index(&["connection_id"]),
        NewTable::owned(manager, "pipeline_trash")
            .columns(Key, &["pipeline_id", "kind", "deleted_by"])
            .columns(Line, &["name"])
            .columns(Text, &["folded_name"])
            .columns(Flag, &["is_draft"])
            .columns(Number, &["deleted_at"])
            .optional(Text, &["version"])
            .refers("pipeline_id", "pipelines")
            .index(&["pipeline_id"])
            .index(&["deleted_at"]),
    ]
}
