//! Processors that need nothing but the record.

mod base64;
mod deduplicator;
mod expression_evaluator;
mod field_flattener;
mod field_hasher;
mod field_mapper;
mod field_masker;
mod field_merger;
mod field_order;
mod field_pivoter;
mod field_remover;
mod field_renamer;
mod field_replacer;
mod field_splitter;
mod field_type_converter;
mod field_zip;
mod moves;
mod static_lookup;
mod stream_selector;
mod value_replacer;

use std::borrow::Cow;

pub use base64::{Base64Decoder, Base64Encoder};
pub use deduplicator::Deduplicator;
pub use expression_evaluator::ExpressionEvaluator;
pub use field_flattener::FieldFlattener;
pub use field_hasher::FieldHasher;
pub use field_mapper::FieldMapper;
pub use field_masker::FieldMasker;
pub use field_merger::FieldMerger;
pub use field_order::FieldOrder;
pub use field_pivoter::FieldPivoter;
pub use field_remover::FieldRemover;
pub use field_renamer::FieldRenamer;
pub use field_replacer::FieldReplacer;
pub use field_splitter::FieldSplitter;
pub use field_type_converter::FieldTypeConverter;
pub use field_zip::FieldZip;
use millrace_record::{FieldPath, PathPattern, Record, RecordError};
use millrace_stage::{Choice, SettingError};
pub use static_lookup::StaticLookup;
pub use stream_selector::StreamSelector;
pub use value_replacer::ValueReplacer;

/// What a stage does with a record that lacks what it is to work on.
#[derive(Clone, Copy, PartialEq, Choice)]
enum OnFault {
    #[choice(label = "Make the record an error")]
    ToError,
    #[choice(label = "Go on")]
    Continue,
}

/// The most bytes that a stage may make out of one record.
const GROWTH_LIMIT: usize = 256 << 20;

fn too_large(doing: &str) -> RecordError {
    let message = format!("{doing} this record would take more than {} MB. Remove fields first.", GROWTH_LIMIT >> 20);
    RecordError::new("RECORD_TOO_LARGE", message)
}

/// The fields that a pattern picks. A plain path is picked even if the record lacks it.
fn matching<'p>(pattern: &'p PathPattern, record: &Record) -> Result<Cow<'p, [FieldPath]>, RecordError> {
    let failed = |error| RecordError::new("CTRCMN_0100", format!("The filter in a field path failed: {error}"));
    pattern.matches(record).map_err(failed)
}

/// Compiles each row of a table, and places a fault in its row.
fn compile_rows<Row, Compiled>(
    table: &str,
    rows: Vec<Row>,
    compile: impl Fn(Row) -> Result<Compiled, SettingError>,
) -> Result<Vec<Compiled>, SettingError> {
    let placed = |(at, row)| compile(row).map_err(|error| error.within(&format!("{table}[{at}]")));
    rows.into_iter().enumerate().map(placed).collect()
}
