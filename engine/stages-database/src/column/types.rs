//! Which field each database's types make. They are those that Data Collector gives with the usual JDBC drivers.

use millrace_record::Type;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ColumnType {
    pub field: Type,
    /// Its number in `java.sql.Types`.
    pub jdbc: i32,
    pub(crate) notation: Notation,
}

/// What the field's type does not tell of a column's text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    Plain,
    /// A moment, with its offset.
    Offset,
    /// A moment in UTC, with no offset.
    Utc,
    /// SQLite has no types for times, so one is text with or without an offset, or epoch milliseconds.
    AnyTime,
    /// A date that is only a year.
    Year,
    Json,
    Array,
    /// Each of SQLite's values has its own type: text follows an apostrophe, and bytes and numbers are as ever.
    Tagged,
}

impl ColumnType {
    const fn plain(field: Type, jdbc: i32) -> Self {
        Self { field, jdbc, notation: Notation::Plain }
    }

    const fn with(self, notation: Notation) -> Self {
        Self { notation, ..self }
    }

    /// By the type's OID. One that Data Collector has no field for, such as a UUID, JSON or an array, is read as text.
    pub fn postgres(oid: u32) -> Self {
        match oid {
            16 => Self::plain(Type::Boolean, -7),
            17 => Self::plain(Type::ByteArray, -2),
            20 | 26 => Self::plain(Type::Long, -5),
            21 => Self::plain(Type::Short, 5),
            23 => Self::plain(Type::Integer, 4),
            700 => Self::plain(Type::Float, 7),
            701 => Self::plain(Type::Double, 8),
            1700 => Self::plain(Type::Decimal, 2),
            1082 => Self::plain(Type::Date, 91),
            1083 => Self::plain(Type::Time, 92),
            1114 => Self::plain(Type::DateTime, 93),
            1184 => Self::plain(Type::DateTime, 93).with(Notation::Offset),
            18 | 1042 => Self::plain(Type::String, 1),
            19 | 25 | 1043 => Self::plain(Type::String, 12),
            114 | 3802 => Self::plain(Type::String, 1111).with(Notation::Json),
            _ => Self::plain(Type::String, 1111),
        }
    }

    pub(crate) fn postgres_array() -> Self {
        Self::plain(Type::String, 1111).with(Notation::Array)
    }

    /// By the type as it is declared, such as `bigint(20) unsigned`. The text of a TIMESTAMP is taken to be in UTC, and
    /// that of a BIT to be a decimal number.
    pub fn mysql(declared: &str) -> Self {
        let declared = declared.to_lowercase();
        let is_unsigned = declared.contains("unsigned");
        match declared.split(['(', ' ']).next().unwrap_or_default() {
            "tinyint" | "bit" if declared.contains("(1)") => Self::plain(Type::Boolean, -7),
            "boolean" => Self::plain(Type::Boolean, -7),
            "bit" => Self::plain(Type::Long, -7),
            "tinyint" => Self::plain(Type::Short, -6),
            "smallint" => Self::plain(if is_unsigned { Type::Integer } else { Type::Short }, 5),
            "mediumint" => Self::plain(Type::Integer, 4),
            "int" | "integer" => Self::plain(if is_unsigned { Type::Long } else { Type::Integer }, 4),
            "bigint" => Self::plain(if is_unsigned { Type::Decimal } else { Type::Long }, -5),
            "float" => Self::plain(Type::Float, 7),
            "double" => Self::plain(Type::Double, 8),
            "decimal" => Self::plain(Type::Decimal, 3),
            "date" => Self::plain(Type::Date, 91),
            "year" => Self::plain(Type::Date, 91).with(Notation::Year),
            "time" => Self::plain(Type::Time, 92),
            "datetime" => Self::plain(Type::DateTime, 93),
            "timestamp" => Self::plain(Type::DateTime, 93).with(Notation::Utc),
            "binary" | "geometry" | "point" | "linestring" | "polygon" | "vector" => Self::plain(Type::ByteArray, -2),
            "varbinary" | "tinyblob" => Self::plain(Type::ByteArray, -3),
            "blob" | "mediumblob" | "longblob" => Self::plain(Type::ByteArray, -4),
            "char" | "enum" | "set" => Self::plain(Type::String, 1),
            // MariaDB's JSON is a LONGTEXT.
            "json" | "longtext" => Self::plain(Type::String, -1).with(Notation::Json),
            "text" | "mediumtext" => Self::plain(Type::String, -1),
            _ => Self::plain(Type::String, 12),
        }
    }

    /// By the type as it is declared, which may be anything or nothing. Every integer has 64 bits.
    pub(crate) fn sqlite(declared: &str) -> Self {
        let declared = declared.to_lowercase();
        let has = |parts: &[&str]| parts.iter().any(|part| declared.contains(part));
        let time = |field, jdbc| Self::plain(field, jdbc).with(Notation::AnyTime);
        match () {
            () if has(&["bool"]) => Self::plain(Type::Boolean, 16),
            () if has(&["datetime", "timestamp"]) => time(Type::DateTime, 93),
            () if has(&["date"]) => time(Type::Date, 91),
            () if has(&["time"]) => time(Type::Time, 92),
            () if has(&["decimal", "numeric"]) => Self::plain(Type::Decimal, 3),
            () if has(&["json"]) => Self::plain(Type::String, 12).with(Notation::Json),
            () if has(&["int"]) => Self::plain(Type::Long, -5),
            () if has(&["char", "clob", "text"]) => Self::plain(Type::String, 12),
            () if has(&["blob"]) => Self::plain(Type::ByteArray, 2004),
            () if has(&["real", "floa", "doub"]) => Self::plain(Type::Double, 8),
            () => Self::plain(Type::String, 1111).with(Notation::Tagged),
        }
    }

    /// For text that is of no column.
    pub(crate) fn of_field(field: Type) -> Self {
        Self::plain(field, 1111)
    }
}
