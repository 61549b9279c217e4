//! The two ways in which a cell becomes a field.

use jiff::tz::TimeZone;
use millrace_record::{Type, Value};
use millrace_stage::Choice;
use millrace_stages_database::ColumnType;
use mysql_async::consts::ColumnType::*;

use super::catalog::Declared;
use super::json;
use crate::table::{Column, Decoder, Table, TableName};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Values {
    #[choice(label = "As the Query origin")]
    Typed,
    #[choice(label = "As Data Collector's origin")]
    DataCollector,
}

impl Values {
    pub fn table<'a>(
        self,
        name: TableName,
        columns: impl Iterator<Item = &'a Declared>,
        key: &[String],
        zone: &TimeZone,
    ) -> Table {
        let columns: Vec<_> = columns.map(|declared| self.column(declared, zone)).collect();
        let place = |name: &String| columns.iter().position(|column| column.name == *name);
        Table { name, key: key.iter().map(place).collect::<Option<_>>().unwrap_or_default(), columns }
    }

    fn column(self, declared: &Declared, zone: &TimeZone) -> Column {
        let storage = declared.storage();
        let column_type =
            ColumnType::mysql(if storage == MYSQL_TYPE_GEOMETRY { "geometry" } else { &declared.type_name });
        let is_typed_decimal = self == Self::Typed && column_type.field == Type::Decimal;
        Column {
            name: declared.name.as_str().into(),
            type_name: declared.type_name.as_str().into(),
            is_ordinal: integer_bits(declared).is_some(),
            digits: is_typed_decimal.then(|| declared.size()),
            decoder: match self {
                Self::Typed => typed(column_type, storage == MYSQL_TYPE_BIT, zone.clone()),
                Self::DataCollector => as_data_collector(declared.clone(), column_type),
            },
        }
    }
}

fn typed(column_type: ColumnType, is_bits: bool, zone: TimeZone) -> Decoder {
    Box::new(move |bytes| match bytes {
        None => Some((Value::Null(column_type.field), 0)),
        Some(bytes) if column_type.field == Type::ByteArray => Some((Value::ByteArray(bytes.to_vec()), 0)),
        Some(bytes) if is_bits => column_type.decode(&number_of(bytes).to_string(), &zone),
        Some(bytes) => column_type.decode(str::from_utf8(bytes).ok()?, &zone),
    })
}

fn as_data_collector(declared: Declared, column_type: ColumnType) -> Decoder {
    let field = match declared.base() {
        "tinyint" | "smallint" | "mediumint" | "int" | "year" | "enum" => Type::Integer,
        "bigint" | "set" => Type::Long,
        "decimal" | "float" | "double" | "date" | "time" | "datetime" | "timestamp" => column_type.field,
        base if base.ends_with("blob") => Type::ByteArray,
        _ => Type::String,
    };
    Box::new(move |bytes| {
        Some((bytes.map_or(Some(Value::Null(field)), |bytes| bent(bytes, field, &declared, column_type))?, 0))
    })
}

fn bent(bytes: &[u8], field: Type, declared: &Declared, column_type: ColumnType) -> Option<Value> {
    let text = || String::from_utf8_lossy(bytes);
    let place = |label: &str| declared.labels.iter().position(|known| known == label);
    if let Some(bits) = integer_bits(declared) {
        let wrapped = (text().parse::<i128>().ok()? << (128 - bits)) >> (128 - bits);
        return Some(if field == Type::Long { Value::Long(wrapped as i64) } else { Value::Integer(wrapped as i32) });
    }
    Some(match (declared.base(), field) {
        ("year", _) => Value::Integer(text().parse::<i32>().ok()?.max(1900)),
        ("enum", _) => Value::Integer(place(&text()).map_or(0, |at| at as i32 + 1)),
        ("set", _) => Value::Long(text().split(',').filter_map(place).fold(0, |bits, at| bits | (1 << at))),
        ("json", _) => json::compact(&text()).into(),
        // As Java writes a set of bits.
        ("bit", _) => {
            let places = (0..64).filter(|at| (number_of(bytes) >> at) & 1 == 1).map(|at: u32| at.to_string());
            format!("{{{}}}", places.collect::<Vec<_>>().join(", ")).into()
        }
        (_, Type::ByteArray) => Value::ByteArray(bytes.to_vec()),
        (_, Type::String) => text().as_ref().into(),
        _ => column_type.decode(&text(), &TimeZone::UTC)?.0,
    })
}

fn integer_bits(declared: &Declared) -> Option<u32> {
    match declared.storage() {
        MYSQL_TYPE_TINY => Some(8),
        MYSQL_TYPE_SHORT => Some(16),
        MYSQL_TYPE_INT24 => Some(24),
        MYSQL_TYPE_LONG => Some(32),
        MYSQL_TYPE_LONGLONG => Some(64),
        _ => None,
    }
}

fn number_of(bits: &[u8]) -> u64 {
    bits.iter().fold(0, |number, byte| (number << 8) | u64::from(*byte))
}
