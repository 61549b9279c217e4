//! PLACEHOLDER

use sea_orm_migration::SchemaManager;

use crate::store::migrations::table::NewTable;

pub fn tables<'a>(_manager: &'a SchemaManager<'a>) -> Vec<NewTable<'a>> {
    vec![]
}
