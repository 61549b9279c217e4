//! The two ways in which a column's text becomes a field.

use jiff::tz::TimeZone;
use millrace_record::{BigDecimal, Type, Value};
use millrace_stage::Choice;
use millrace_stages_database::ColumnType;

use super::pgoutput::TypeId;
use crate::table::{Column, Decoder};

const UUID: u32 = 2950;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Values {
    #[choice(label = "As the Query origin")]
    Typed,
    #[choice(label = "As wal2json")]
    Json,
}

pub fn column(name: &str, type_name: &str, (oid, modifier): TypeId, values: Values, zone: &TimeZone) -> Column {
    let (column_type, zone) = (ColumnType::postgres(oid), zone.clone());
    let decoder: Decoder = match values {
        Values::Typed => Box::new(move |bytes| match bytes {
            Some(bytes) => column_type.decode(str::from_utf8(bytes).ok()?, &zone),
            None => Some((Value::Null(column_type.field), 0)),
        }),
        Values::Json => Box::new(move |bytes| match bytes {
            Some(bytes) => Some((as_in_json(column_type.field, str::from_utf8(bytes).ok()?)?, 0)),
            None => Some((Value::Null(Type::String), 0)),
        }),
    };
    // The modifier is four more than the precision and, in its low 11 bits, the scale.
    let packed = (modifier - 4).max(0);
    let has_digits = values == Values::Typed && column_type.field == Type::Decimal;
    Column {
        name: name.into(),
        type_name: type_name.into(),
        is_ordinal: oid == UUID || matches!(column_type.field, Type::Short | Type::Integer | Type::Long),
        digits: has_digits.then_some((packed >> 16, ((packed & 0x7ff) ^ 1024) - 1024)),
        decoder,
    }
}

/// What Data Collector makes of wal2json's output, in which a number's type depends on how it is written.
fn as_in_json(field: Type, text: &str) -> Option<Value> {
    Some(match field {
        Type::Boolean => Value::Boolean(text == "t"),
        Type::ByteArray => text.trim_start_matches("\\x").into(),
        Type::Short | Type::Integer | Type::Long | Type::Float | Type::Double | Type::Decimal => match text {
            "NaN" | "Infinity" | "-Infinity" => Value::Null(Type::String),
            _ if text.contains(['.', 'e']) => Value::Double(text.parse().ok()?),
            _ => match text.parse::<i64>() {
                Ok(number) => i32::try_from(number).map_or(Value::Long(number), Value::Integer),
                Err(_) => text.parse::<BigDecimal>().ok()?.into(),
            },
        },
        _ => text.into(),
    })
}
