//! The expressions that the back ends write differently.

use super::{Column, Dialect, Kind, Type, TypeForm};

/// One step into a JSON value.
#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    Key(String),
    Index(u32),
}

impl Dialect {
    pub fn cast(self, sql: &str, sql_type: &str) -> String {
        format!("CAST({sql} AS {sql_type})")
    }

    pub fn as_text(self, sql: &str) -> String {
        self.cast(sql, Type::Text.sql(self))
    }

    /// The value that a column of this type would hold for the text.
    pub fn literal(self, text: &str, column: &Column) -> String {
        match (column.kind(), text) {
            (Kind::Text, _) => self.text(text),
            (Kind::Whole, "true" | "false") => u8::from(text == "true").to_string(),
            _ => self.cast(&self.text(text), &column.sql_type),
        }
    }

    /// A column, with the type of another.
    pub fn fitted(self, from: &Column, to: &Column) -> String {
        let name = self.name(&from.name);
        if from.sql_type == to.sql_type { name } else { self.cast(&name, &to.sql_type) }
    }

    /// Null where a cast would fail.
    pub fn cast_or_null(self, sql: &str, to: &TypeForm) -> String {
        let (text, sql_type) = (self.as_text(sql), to.sql(self));
        let fits = |bits| {
            format!(
                r"CASE WHEN {text} ~ '^\s*[-+]?\d+\s*$' THEN ABS(CAST({text} AS NUMERIC)) < 2::NUMERIC ^ {bits} END"
            )
        };
        let is_readable = match (self, to.r#type) {
            (Self::Spark, _) => return format!("TRY_CAST({sql} AS {sql_type})"),
            (Self::Snowflake, _) => return format!("TRY_CAST({text} AS {sql_type})"),
            (_, Type::Text | Type::Binary) => return self.cast(sql, &sql_type),
            (_, Type::Boolean) => format!(r"{text} ~* '^\s*(t|true|f|false|y|yes|n|no|0|1)\s*$'"),
            (_, Type::Integer) => fits(31),
            (_, Type::Long) => fits(63),
            (_, Type::Decimal | Type::Double) => format!(r"{text} ~* '^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d\d?)?\s*$'"),
            (_, Type::Date | Type::Timestamp) => format!("pg_input_is_valid({text}, '{sql_type}')"),
        };
        format!("CASE WHEN {is_readable} THEN {} END", self.cast(&text, &sql_type))
    }

    /// Between text and a date or a time, by a pattern in the back end's own notation.
    pub fn formatted(self, sql: &str, to: Type, pattern: &str, is_lenient: bool) -> String {
        let (attempt, pattern) = (if is_lenient && self != Self::Postgres { "TRY_" } else { "" }, self.text(pattern));
        match to {
            Type::Text if self == Self::Spark => format!("DATE_FORMAT({sql}, {pattern})"),
            Type::Text => format!("TO_CHAR({sql}, {pattern})"),
            _ => self.cast(&format!("{attempt}TO_TIMESTAMP({sql}, {pattern})"), to.sql(self)),
        }
    }

    /// Numbers that rise in the order in which rows are read.
    pub fn arrival(self) -> &'static str {
        match self {
            Self::Spark => "MONOTONICALLY_INCREASING_ID()",
            Self::Snowflake => "SEQ8()",
            Self::Postgres => "ROW_NUMBER() OVER ()",
        }
    }

    pub fn median(self, sql: &str) -> String {
        match self {
            Self::Postgres => format!("PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY {sql})"),
            Self::Spark => format!("MEDIAN({})", self.cast(sql, "DOUBLE")),
            Self::Snowflake => format!("MEDIAN({sql})"),
        }
    }

    pub fn mode(self, sql: &str) -> String {
        if self == Self::Postgres { format!("MODE() WITHIN GROUP (ORDER BY {sql})") } else { format!("MODE({sql})") }
    }

    /// What a JSON column has at a path, as text.
    pub fn json_text(self, column: &Column, path: &[Step]) -> String {
        let name = self.name(&column.name);
        let json = if column.kind() == Kind::Nested { format!("TO_JSON({name})") } else { name.clone() };
        let steps = path.iter().map(|step| match (step, self) {
            (Step::Key(key), Self::Spark) => format!("['{key}']"),
            (Step::Key(key), Self::Snowflake) => format!(".\"{key}\""),
            (Step::Key(key), Self::Postgres) => self.text(key),
            (Step::Index(index), Self::Postgres) => format!("'{index}'"),
            (Step::Index(index), _) => format!("[{index}]"),
        });
        let steps: Vec<_> = steps.collect();
        match self {
            Self::Spark => format!("GET_JSON_OBJECT({json}, {})", self.text(&format!("${}", steps.concat()))),
            Self::Snowflake => {
                format!("JSON_EXTRACT_PATH_TEXT({json}, {})", self.text(steps.concat().trim_start_matches('.')))
            }
            Self::Postgres => format!("JSON_EXTRACT_PATH_TEXT(CAST({name} AS JSON), {})", steps.join(", ")),
        }
    }
}

/// Reads `customer.phones[0]`. None if it is no such path, or has a key that some back end cannot quote.
pub fn parse_path(path: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    for part in path.strip_prefix("$.").unwrap_or(path).split('.') {
        let mut pieces = part.split('[');
        match pieces.next()? {
            "" if steps.is_empty() && !part.is_empty() => {}
            key if key.is_empty() || key.contains(['\'', '"', '\\', ']', '?', '*']) => return None,
            key => steps.push(Step::Key(key.to_owned())),
        }
        for piece in pieces {
            steps.push(Step::Index(piece.strip_suffix(']')?.parse().ok()?));
        }
    }
    Some(steps)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_has_keys_and_indexes() {
        let key = |name: &str| Step::Key(name.to_owned());
        assert_eq!(parse_path("$.a b.c[1][2]"), Some(vec![key("a b"), key("c"), Step::Index(1), Step::Index(2)]));
        assert_eq!(parse_path("[0].a"), Some(vec![Step::Index(0), key("a")]));
        for bad in ["", "a..b", "a[x]", "a[1", "it's"] {
            assert_eq!(parse_path(bad), None, "{bad}");
        }
    }
}
