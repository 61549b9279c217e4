//! The table of data SLAs.

use sea_orm_migration::SchemaManager;

use crate::store::migrations::table::Kind::{Key, Line, Number, Text};
use crate::store::migrations::table::NewTable;

pub fn tables<'a>(manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![
        NewTable::owned(manager, "slas")
            .columns(Key, &["topology_id"])
            .columns(Line, &["label"])
            .columns(Text, &["definition", "gauges"])
            .columns(Number, &["revision"])
            .optional(Number, &["next_at"])
            .often_rewritten()
            .index(&["topology_id"]),
    ]
}
