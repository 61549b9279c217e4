//! What a log tells that is no row's change. Each event has a batch to itself, so that what it sets off comes after the
//! records before it.

use millrace_record::{Map, Value};
use millrace_stage::{Context, Output};

use crate::table::{Table, TableName};

pub const SNAPSHOT_FINISHED: &str = "snapshot-finished";
pub const TRUNCATE: &str = "truncate";
pub const SCHEMA_CHANGE: &str = "schema-change";
pub const ALL: &[&str] = &[SNAPSHOT_FINISHED, TRUNCATE, SCHEMA_CHANGE];

pub fn snapshot_finished(records: u64, context: &Context, output: &mut Output) {
    context.log.info("The snapshot is finished. Changes are read from here on.");
    let fields = Map::from_iter([("record-count", Value::Long(records.cast_signed()))]);
    output.emit_event(context.event(SNAPSHOT_FINISHED, 1, fields));
}

pub fn truncate(name: &TableName, context: &Context, output: &mut Output) {
    if !context.wants_events {
        context.log.warn(format_args!("{name} was truncated, which makes no records. Turn events on to act on that."));
    }
    output.emit_event(context.event(TRUNCATE, 1, about(name)));
}

pub fn schema_change(table: &Table, context: &Context, output: &mut Output) {
    context.log.info(format_args!("The columns of {} have changed.", table.name));
    let columns = table.columns.iter().map(|column| (column.name.clone(), column.type_name.clone().into()));
    let mut fields = about(&table.name);
    fields.insert("columns", Value::ListMap(Map::of_distinct(columns, 0)));
    output.emit_event(context.event(SCHEMA_CHANGE, 1, fields));
}

fn about(name: &TableName) -> Map {
    Map::from_iter([("schema", Value::from(name.schema.as_str())), ("table", name.table.as_str().into())])
}
