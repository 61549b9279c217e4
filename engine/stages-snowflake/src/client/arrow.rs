//! Rewrites a result in Arrow as the text that a result in JSON has, so that there is one way to read values.

use std::io::{Cursor, Read};

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type,
};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, DataType, Field, Schema};
use millrace_record::BigDecimal;

use super::values::hex;
use super::{Column, Error, Kind, Row};

pub fn rows(stream: &[u8], columns: &[Column]) -> Result<Vec<Row>, Error> {
    let (mut rows, garbled) = (Vec::new(), || Error::garbled("Arrow"));
    if stream.is_empty() {
        return Ok(rows);
    }
    for batch in open(stream).map_err(|_| garbled())? {
        let batch = batch.map_err(|_| garbled())?;
        for at in 0..batch.num_rows() {
            let cells = batch.columns().iter().zip(columns).map(|(array, column)| match is_null(array, at) {
                true => Ok(None),
                false => cell(array, at, column).map(Some).ok_or_else(garbled),
            });
            rows.push(cells.collect::<Result<_, _>>()?);
        }
    }
    Ok(rows)
}

/// fakesnow writes a null timestamp as a struct of nulls, which its own schema forbids. So the schema is loosened.
fn open(mut stream: &[u8]) -> Result<StreamReader<impl Read>, ArrowError> {
    let schema = StreamReader::try_new(&mut stream, None)?.schema();
    let loosened = schema.fields().iter().map(|field| match field.data_type() {
        DataType::Struct(parts) => {
            let parts: Vec<_> =
                parts.iter().map(|part| Field::new(part.name(), part.data_type().clone(), true)).collect();
            Field::new_struct(field.name(), parts, true)
        }
        other => Field::new(field.name(), other.clone(), true),
    });
    let start = StreamWriter::try_new(Vec::new(), &Schema::new(loosened.collect::<Vec<_>>()))?.get_ref().clone();
    StreamReader::try_new(Cursor::new(start).chain(stream), None)
}

fn is_null(array: &dyn Array, at: usize) -> bool {
    array.is_null(at) || array.as_struct_opt().is_some_and(|parts| parts.columns().iter().any(|part| part.is_null(at)))
}

fn cell(array: &dyn Array, at: usize, column: &Column) -> Option<String> {
    let scaled = |number: i128, scale: i64| BigDecimal::new(number.into(), scale).to_plain_string();
    Some(match array.data_type() {
        DataType::Utf8 => array.as_string::<i32>().value(at).to_owned(),
        DataType::LargeUtf8 => array.as_string::<i64>().value(at).to_owned(),
        DataType::Binary => hex(array.as_binary::<i32>().value(at)),
        DataType::Boolean => array.as_boolean().value(at).to_string(),
        DataType::Float32 => array.as_primitive::<Float32Type>().value(at).to_string(),
        DataType::Float64 => array.as_primitive::<Float64Type>().value(at).to_string(),
        DataType::Date32 => array.as_primitive::<Date32Type>().value(at).to_string(),
        DataType::Struct(_) => {
            let part = |name| whole(array.as_struct().column_by_name(name)?, at);
            let seconds = match part("fraction") {
                Some(nanos) => scaled(part("epoch")? * 1_000_000_000 + nanos, 9),
                None => scaled(part("epoch")?, column.scale),
            };
            part("timezone")
                .filter(|_| column.kind == Kind::TimestampTz)
                .map_or(seconds.clone(), |zone| format!("{seconds} {zone}"))
        }
        // Numbers, times and short timestamps are whole numbers that leave out the decimal point.
        _ => scaled(whole(array, at)?, column.scale),
    })
}

fn whole(array: &dyn Array, at: usize) -> Option<i128> {
    Some(match array.data_type() {
        DataType::Int8 => array.as_primitive::<Int8Type>().value(at).into(),
        DataType::Int16 => array.as_primitive::<Int16Type>().value(at).into(),
        DataType::Int32 => array.as_primitive::<Int32Type>().value(at).into(),
        DataType::Int64 => array.as_primitive::<Int64Type>().value(at).into(),
        DataType::Decimal128(..) => array.as_primitive::<Decimal128Type>().value(at),
        _ => return None,
    })
}
