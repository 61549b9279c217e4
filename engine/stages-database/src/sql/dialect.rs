//! How each database quotes.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Postgres,
    /// MariaDB too.
    MySql,
    Sqlite,
}

impl Dialect {
    pub(crate) fn of_scheme(scheme: &str) -> Option<Self> {
        match scheme.to_lowercase().as_str() {
            "postgresql" | "postgres" => Some(Self::Postgres),
            "mysql" | "mariadb" => Some(Self::MySql),
            "sqlite" => Some(Self::Sqlite),
            _ => None,
        }
    }

    /// A quoted name. In SQLite, one in double quotes that names nothing would pass for text.
    pub fn name(self, name: &str) -> String {
        let quote = if self == Self::Postgres { '"' } else { '`' };
        format!("{quote}{}{quote}", name.replace(quote, &format!("{quote}{quote}")))
    }

    /// Quoted text.
    pub fn text(self, text: &str) -> String {
        let mut sql = String::with_capacity(text.len() + 2);
        self.push_text(text, &mut sql);
        sql
    }

    pub(crate) fn push_text(self, text: &str, sql: &mut String) {
        sql.push('\'');
        push_escaped(text, '\'', self == Self::MySql, sql);
        sql.push('\'');
    }

    /// Bytes, from their hexadecimal digits.
    pub(crate) fn bytes(self, digits: &str) -> String {
        match self {
            Self::Postgres => self.text(&format!("\\x{digits}")),
            Self::MySql | Self::Sqlite => format!("X{}", self.text(digits)),
        }
    }

    pub(crate) fn begin_reading(self) -> &'static str {
        match self {
            Self::Postgres | Self::MySql => "START TRANSACTION READ ONLY",
            Self::Sqlite => "BEGIN",
        }
    }

    pub(crate) fn begin_writing(self) -> &'static str {
        match self {
            // So that a deferred constraint fails the record, and not the commit.
            Self::Postgres => "BEGIN; SET CONSTRAINTS ALL IMMEDIATE",
            Self::MySql => "START TRANSACTION",
            Self::Sqlite => "BEGIN IMMEDIATE",
        }
    }
}

/// Writes what stands between two of `quote`.
pub(super) fn push_escaped(text: &str, quote: char, has_escapes: bool, sql: &mut String) {
    let is_doubled = |letter| letter == quote || has_escapes && letter == '\\';
    for piece in text.split_inclusive(is_doubled) {
        sql.push_str(piece);
        sql.extend(piece.chars().next_back().filter(|last| is_doubled(*last)));
    }
}

/// Such as `-1.5` or `2e-3`.
pub fn is_numeral(text: &str) -> bool {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let mantissa = mantissa.strip_prefix('-').unwrap_or(mantissa);
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
    [whole, fraction, exponent.strip_prefix(['-', '+']).unwrap_or(exponent)].into_iter().all(is_digits)
}

/// A numeral as SQL. After a minus of the query's own, its sign would start a comment.
pub fn number(numeral: &str) -> String {
    if numeral.starts_with('-') { format!("({numeral})") } else { numeral.to_owned() }
}
