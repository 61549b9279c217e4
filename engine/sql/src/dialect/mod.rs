//! How each back end spells things.

mod functions;
pub mod lexer;
mod types;

pub use self::functions::parse_path;
pub use self::types::{Column, Kind, Type, TypeForm};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Spark,
    Snowflake,
    Postgres,
}

/// Words that at least one of the back ends does not take for a name.
const RESERVED: &str = "all analyse analyze and any array as asc between both by case cast check collate column \
    constraint create cross current current_date current_time current_timestamp current_user default delete desc \
    distinct do drop else end except exists false fetch following for foreign from full grant group having ilike in \
    inner insert intersect into is join lateral leading left like limit minus natural not null of offset on only or \
    order outer primary qualify references regexp right rlike row rows sample select session_user set some start table \
    tablesample then to trailing true union unique update user using values view when where window with";

impl Dialect {
    pub fn label(self) -> &'static str {
        match self {
            Self::Spark => "Spark",
            Self::Snowflake => "Snowflake",
            Self::Postgres => "PostgreSQL",
        }
    }

    /// A stored name, in quotes.
    pub fn name(self, name: &str) -> String {
        let quote = if self == Self::Spark { "`" } else { "\"" };
        format!("{quote}{}{quote}", name.replace(quote, &quote.repeat(2)))
    }

    pub fn names<'a>(self, names: impl IntoIterator<Item = &'a String>) -> String {
        names.into_iter().map(|name| self.name(name)).collect::<Vec<_>>().join(", ")
    }

    /// Text, in quotes.
    pub fn text(self, text: &str) -> String {
        format!("'{}'", self.escaped(text, '\'', self != Self::Postgres))
    }

    /// What stands between two of `quote`. To Sail, as to older Sparks, a doubled one ends the text and starts another.
    pub fn escaped(self, text: &str, quote: char, has_escapes: bool) -> String {
        let text = if has_escapes { text.replace('\\', "\\\\") } else { text.to_owned() };
        let guard = if has_escapes && self == Self::Spark { '\\' } else { quote };
        text.replace(quote, &format!("{guard}{quote}"))
    }

    /// The name to store for one that a user has written. A plain word is folded as it would be in SQL, so that SQL
    /// finds it. Any other name, and one in quotes, stays as it is.
    pub fn stored_name(self, written: &str) -> String {
        match (unquoted(written), self) {
            (Some(name), _) => name,
            (None, Self::Snowflake) if is_word(written) => written.to_uppercase(),
            (None, Self::Postgres) if is_word(written) => written.to_lowercase(),
            (None, _) => written.to_owned(),
        }
    }

    /// A stored name as a person would type it in SQL.
    pub fn spelling(self, name: &str) -> String {
        let is_reserved = RESERVED.split(' ').any(|word| word.eq_ignore_ascii_case(name));
        if is_word(name) && !is_reserved && self.stored_name(name) == name { name.to_owned() } else { self.name(name) }
    }

    pub fn are_same(self, one: &str, other: &str) -> bool {
        one == other || self == Self::Spark && one.eq_ignore_ascii_case(other)
    }
}

pub fn is_word(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

pub fn unquoted(written: &str) -> Option<String> {
    let inside = |quote: &str| Some(written.strip_prefix(quote)?.strip_suffix(quote)?.replace(&quote.repeat(2), quote));
    inside("\"").or_else(|| inside("`")).filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::Dialect::{Postgres, Snowflake, Spark};

    #[test]
    fn plain_names_are_folded_and_others_kept() {
        let stored = |written| [Spark, Snowflake, Postgres].map(|dialect| dialect.stored_name(written));
        assert_eq!(stored("netTotal"), ["netTotal", "NETTOTAL", "nettotal"]);
        assert_eq!(stored("\"netTotal\""), ["netTotal"; 3]);
        assert_eq!(stored("net Total"), ["net Total"; 3]);
    }

    #[test]
    fn a_name_is_spelt_with_quotes_only_if_sql_needs_them() {
        let spelt = ["TOTAL", "total", "ORDER", "A\"B"].map(|name| Snowflake.spelling(name));
        assert_eq!(spelt, ["TOTAL", "\"total\"", "\"ORDER\"", "\"A\"\"B\""]);
    }
}
