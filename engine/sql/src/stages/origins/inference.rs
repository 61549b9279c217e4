//! The type of a column of raw data, from its values.

use jiff::civil::{Date, DateTime};

use crate::dialect::Type;

/// The narrowest that holds them all. With no value, it is text.
pub fn infer<'a>(values: impl Iterator<Item = &'a str>) -> Type {
    let wider = |one, other| match (one, other) {
        _ if one == other => one,
        (Type::Integer | Type::Long, Type::Integer | Type::Long) => Type::Long,
        (Type::Integer | Type::Long | Type::Double, Type::Integer | Type::Long | Type::Double) => Type::Double,
        (Type::Date | Type::Timestamp, Type::Date | Type::Timestamp) => Type::Timestamp,
        _ => Type::Text,
    };
    values.map(type_of).reduce(wider).unwrap_or(Type::Text)
}

fn type_of(value: &str) -> Type {
    let has_date = value.get(..10).is_some_and(|date| date.parse::<Date>().is_ok() && date.as_bytes()[4] == b'-');
    let is_fraction = value.contains(['.', 'e', 'E']) && value.parse().is_ok_and(f64::is_finite);
    match value {
        _ if value.parse::<i32>().is_ok() => Type::Integer,
        _ if value.parse::<i64>().is_ok() => Type::Long,
        _ if is_fraction => Type::Double,
        _ if value.eq_ignore_ascii_case("true") || value.eq_ignore_ascii_case("false") => Type::Boolean,
        _ if has_date && value.len() == 10 => Type::Date,
        // One with an offset stays text, since a cast would lose that.
        _ if has_date && !value[10..].contains(['+', '-', '[']) && value.parse::<DateTime>().is_ok() => Type::Timestamp,
        _ => Type::Text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_gets_the_narrowest_type_of_all_its_values() {
        for (values, expected) in [
            ("00725|-3", Type::Integer),
            ("1|3000000000", Type::Long),
            ("1|2.5|1e3", Type::Double),
            ("123456789012345678901234", Type::Text),
            ("TRUE|false", Type::Boolean),
            ("2026-02-28|2026-03-01 12:00:00.0", Type::Timestamp),
            ("2026-02-30", Type::Text),
            ("2026-03-01T12:00:00+02:00", Type::Text),
            ("1|true", Type::Text),
            ("NaN", Type::Text),
        ] {
            assert_eq!(infer(values.split('|')), expected, "{values}");
        }
    }
}
