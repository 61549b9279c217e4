//! Processors that need nothing but the record.

mod expression_evaluator;
mod field_masker;
mod field_remover;
mod field_type_converter;
mod stream_selector;

use std::borrow::Cow;

pub use expression_evaluator::ExpressionEvaluator;
pub use field_masker::FieldMasker;
pub use field_remover::FieldRemover;
pub use field_type_converter::FieldTypeConverter;
use millrace_record::{FieldPath, PathPattern, Record, RecordError};
use millrace_stage::SettingError;
pub use stream_selector::StreamSelector;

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
