//! Reading what Spark answers.

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, RecordBatch};
use arrow_ipc::reader::StreamReader;
use arrow_schema::DataType as ArrowType;
use tonic::{Code, Status};

use super::proto::{DataType, ExecuteResponse, Fields, TypeKind};
use crate::backend::Row;
use crate::dialect::{Column, Dialect};
use crate::fault::{Cause, Fault, Result};

/// All the columns of a result, or only one. They must be text or 64-bit numbers.
pub fn rows(answers: Vec<ExecuteResponse>, only: Option<usize>) -> Result<Vec<Row>> {
    let garbled = || Fault::at("", "Spark has answered with rows that cannot be read.");
    let cell = |array: &dyn Array, at: usize| match array.data_type() {
        _ if array.is_null(at) => Ok(None),
        ArrowType::Null => Ok(None),
        ArrowType::Utf8 => Ok(Some(array.as_string::<i32>().value(at).to_owned())),
        ArrowType::LargeUtf8 => Ok(Some(array.as_string::<i64>().value(at).to_owned())),
        ArrowType::Utf8View => Ok(Some(array.as_string_view().value(at).to_owned())),
        ArrowType::Int64 => Ok(Some(array.as_primitive::<Int64Type>().value(at).to_string())),
        _ => Err(garbled()),
    };
    let mut rows = Vec::new();
    for stream in answers.into_iter().filter_map(|answer| answer.batch) {
        let batches = StreamReader::try_new(stream.data.as_slice(), only.map(|at| vec![at]));
        let batches: Vec<RecordBatch> = batches.and_then(Iterator::collect).map_err(|_| garbled())?;
        for (batch, at) in batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |at| (batch, at))) {
            rows.push(batch.columns().iter().map(|array| cell(array, at)).collect::<Result<_>>()?);
        }
    }
    Ok(rows)
}

pub fn columns(Fields { fields }: &Fields) -> Vec<Column> {
    fields
        .iter()
        .map(|field| Column { name: field.name.clone(), sql_type: type_name(field.data_type.as_ref()) })
        .collect()
}

fn type_name(data_type: Option<&DataType>) -> String {
    let Some(kind) = data_type.and_then(|it| it.kind.as_ref()) else { return "OTHER".to_owned() };
    let name = match kind {
        TypeKind::Null(()) => "VOID",
        TypeKind::Binary(()) => "BINARY",
        TypeKind::Boolean(()) => "BOOLEAN",
        TypeKind::Byte(()) => "TINYINT",
        TypeKind::Short(()) => "SMALLINT",
        TypeKind::Integer(()) => "INT",
        TypeKind::Long(()) => "BIGINT",
        TypeKind::Float(()) => "FLOAT",
        TypeKind::Double(()) => "DOUBLE",
        TypeKind::String(()) | TypeKind::Char(()) | TypeKind::VarChar(()) => "STRING",
        TypeKind::Date(()) => "DATE",
        TypeKind::Timestamp(()) => "TIMESTAMP",
        TypeKind::TimestampNtz(()) => "TIMESTAMP_NTZ",
        TypeKind::Variant(()) => "VARIANT",
        TypeKind::Decimal(decimal) => return format!("DECIMAL({},{})", decimal.precision, decimal.scale),
        TypeKind::Array(array) => return format!("ARRAY<{}>", type_name(array.first.as_ref())),
        TypeKind::Map(map) => {
            return format!("MAP<{}, {}>", type_name(map.key.as_ref()), type_name(map.value.as_ref()));
        }
        TypeKind::Struct(fields) => {
            let field = |it: Column| format!("{}: {}", Dialect::Spark.spelling(&it.name), it.sql_type);
            return format!("STRUCT<{}>", columns(fields).into_iter().map(field).collect::<Vec<_>>().join(", "));
        }
    };
    name.to_owned()
}

pub fn fault(status: Status) -> Fault {
    let whole = status.message();
    // After the message come the plan or the query, which can be long.
    let ends = [";\n", "\n==", "\n\tat ", "; line "];
    let message = ends.iter().fold(whole, |text, end| text.split(end).next().unwrap_or(text));
    let state = whole.split_once("SQLSTATE: ").and_then(|(_, rest)| rest.get(..5));
    let refusal = Fault::refusal("Spark", state, &unknown_column(message).unwrap_or_else(|| message.to_owned()));
    match status.code() {
        Code::Unauthenticated | Code::PermissionDenied => refusal.caused_by(Cause::Definition).or_at("token"),
        _ if let Some(source) = std::error::Error::source(&status) => unreachable(source),
        Code::Unavailable | Code::Cancelled => Fault::outage(format!("Spark cannot be reached: {message}.")),
        _ if whole.contains("[TABLE_OR_VIEW_NOT_FOUND]") => refusal.caused_by(Cause::MissingTable),
        _ if whole.starts_with("Input Pattern") => Fault::at(
            "schema",
            "Spark cannot find out the columns of CSV whose path has [, {, * or ? in it, if values may span lines. \
             Give the columns, or turn that off.",
        ),
        _ if whole.contains("[PATH_NOT_FOUND]") => refusal.caused_by(Cause::NoFiles),
        _ if whole.contains("[UNABLE_TO_INFER_SCHEMA]") => {
            Fault::at("", "The folder has no file with rows, to find the columns from.").caused_by(Cause::NoFiles)
        }
        _ => refusal,
    }
}

/// Sail names one by a dump of its own types.
fn unknown_column(message: &str) -> Option<String> {
    let (dump, _) = message.strip_prefix("attribute ObjectName([")?.split_once("]) is missing from the schema")?;
    let parts: Vec<_> =
        dump.split("Identifier(\"").skip(1).filter_map(|part| Some(part.rsplit_once("\")")?.0)).collect();
    Some(format!("There is no column `{}`", parts.join(".")))
}

pub fn unreachable(error: &dyn std::error::Error) -> Fault {
    let cause = std::iter::successors(Some(error), |error| error.source()).last().map(ToString::to_string);
    let message =
        format!("Spark cannot be reached: {}. Check its URL, and whether it has TLS.", cause.unwrap_or_default());
    Fault { field: "url".to_owned(), ..Fault::outage(message) }
}
