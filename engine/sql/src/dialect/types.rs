//! The types of columns: those that a back end tells, and those that a form offers.

use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Form};

use super::Dialect;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    /// As a cast takes it.
    pub sql_type: String,
}

/// What the back ends' types have in common.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Boolean,
    Whole,
    Decimal,
    Float,
    Text,
    Binary,
    Date,
    Timestamp,
    /// A structure, a list or a JSON value.
    Nested,
    Other,
}

impl Column {
    pub fn kind(&self) -> Kind {
        match self.sql_type.split(['(', '<', ' ']).next().unwrap_or_default() {
            "BOOLEAN" => Kind::Boolean,
            "TINYINT" | "SMALLINT" | "INT" | "INTEGER" | "BIGINT" => Kind::Whole,
            "NUMBER" if self.sql_type.ends_with(",0)") => Kind::Whole,
            "NUMBER" | "NUMERIC" | "DECIMAL" => Kind::Decimal,
            "FLOAT" | "DOUBLE" | "REAL" => Kind::Float,
            "STRING" | "TEXT" | "VARCHAR" | "BPCHAR" => Kind::Text,
            "BINARY" | "BYTEA" => Kind::Binary,
            "DATE" => Kind::Date,
            "STRUCT" | "ARRAY" | "MAP" | "VARIANT" | "OBJECT" | "JSON" | "JSONB" => Kind::Nested,
            name if name.starts_with("TIMESTAMP") => Kind::Timestamp,
            _ => Kind::Other,
        }
    }
}

impl Kind {
    pub fn is_number(self) -> bool {
        matches!(self, Self::Whole | Self::Decimal | Self::Float)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Type {
    Text,
    Boolean,
    #[choice(label = "Integer (32 bits)")]
    Integer,
    #[choice(label = "Long (64 bits)")]
    Long,
    Decimal,
    Double,
    Date,
    Timestamp,
    Binary,
}

#[derive(Form)]
pub struct TypeForm {
    /// What the values become.
    #[setting(default = "text")]
    pub r#type: Type,
    /// All the digits.
    #[setting(default = 38, min = 1, max = 38, when(r#type = "decimal"))]
    precision: u32,
    /// The digits after the point.
    #[setting(default = 2, max = 37, when(r#type = "decimal"))]
    scale: u32,
}

impl Type {
    pub fn sql(self, dialect: Dialect) -> &'static str {
        match (self, dialect) {
            (Self::Text, Dialect::Spark) => "STRING",
            (Self::Text, Dialect::Snowflake) => "VARCHAR",
            (Self::Text, Dialect::Postgres) => "TEXT",
            (Self::Boolean, _) => "BOOLEAN",
            (Self::Integer, _) => "INTEGER",
            (Self::Long, _) => "BIGINT",
            (Self::Decimal, _) => "DECIMAL",
            (Self::Double, Dialect::Postgres) => "DOUBLE PRECISION",
            (Self::Double, _) => "DOUBLE",
            (Self::Date, _) => "DATE",
            (Self::Timestamp, Dialect::Snowflake) => "TIMESTAMP_NTZ",
            (Self::Timestamp, _) => "TIMESTAMP",
            (Self::Binary, Dialect::Postgres) => "BYTEA",
            (Self::Binary, _) => "BINARY",
        }
    }
}

impl TypeForm {
    pub fn sql(&self, dialect: Dialect) -> String {
        match self.r#type {
            Type::Decimal => format!("DECIMAL({}, {})", self.precision, self.scale),
            other => other.sql(dialect).to_owned(),
        }
    }

    pub fn translate(from: &mut Translation, name: &str) {
        let wider = [("STRING", "text"), ("BYTE", "integer"), ("SHORT", "integer"), ("FLOAT", "double")];
        let constant = from.choice("type", name, "STRING", &wider);
        if wider.iter().all(|(theirs, _)| *theirs != constant) {
            from.set("type", constant.to_lowercase());
        }
        if constant == "DECIMAL" {
            from.number("precision", "precision", 10);
            from.number("scale", "scale", 0);
        }
    }
}
