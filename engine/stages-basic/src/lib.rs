//! The stages that need no heavy dependency.

mod dev;
mod files;
pub mod formats;
mod processors;
mod trash;

use millrace_stage::Entry;

/// In the order in which the stage library lists them.
pub fn stages() -> Vec<Entry> {
    vec![
        Entry::of::<files::Directory>(),
        Entry::of::<dev::DevRawData>(),
        Entry::of::<dev::DevDataGenerator>(),
        Entry::of::<processors::ExpressionEvaluator>(),
        Entry::of::<processors::StreamSelector>(),
        Entry::of::<processors::FieldTypeConverter>(),
        Entry::of::<processors::FieldMasker>(),
        Entry::of::<processors::FieldRemover>(),
        Entry::of::<files::LocalFs>(),
        Entry::of::<trash::Trash>(),
    ]
}
