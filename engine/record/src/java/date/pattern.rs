//! Turns a date pattern into a list of items.

use std::iter::Peekable;
use std::str::Chars;

use crate::java::Error;

const MAX_OPTIONAL_DEPTH: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// `SimpleDateFormat`
    Simple,
    /// `DateTimeFormatter`
    Zoned,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Field {
    Era,
    Year,
    WeekYear,
    Month,
    WeekOfYear,
    WeekOfMonth,
    DayOfYear,
    Day,
    WeekdayInMonth,
    /// Monday is 1.
    Weekday,
    Afternoon,
    /// 0 to 23
    Hour,
    /// 1 to 24
    HourFromOne,
    /// 0 to 11
    HalfDayHour,
    /// 1 to 12
    ClockHour,
    Minute,
    Second,
    Millisecond,
    Nanosecond,
}

impl Field {
    pub(super) const COUNT: usize = Field::Nanosecond as usize + 1;

    /// The field's values with their full names. A short name is the first three letters.
    pub(super) fn names(self) -> impl Iterator<Item = (i64, &'static str)> {
        const MONTHS: &str = "January February March April May June July August September October November December";
        let (first, names) = match self {
            Field::Era => (0, "BC AD"),
            Field::Afternoon => (0, "AM PM"),
            Field::Weekday => (1, "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"),
            _ => (1, MONTHS),
        };
        (first..).zip(names.split(' '))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Item {
    Literal(char),
    Number(Field, usize),
    /// A year in two digits. It is read into the hundred years from this one, or else from 80 years ago.
    ShortYear(Field, Option<i64>),
    Name {
        field: Field,
        full: bool,
    },
    /// The fraction of a second, in so many digits.
    Fraction(usize),
    Offset(OffsetStyle),
    /// `+0200`; it also reads what [`Item::ZoneName`] does.
    MailOffset,
    ZoneName {
        full: bool,
    },
    ZoneId,
    Optional(Vec<Item>),
}

impl Item {
    pub(super) fn is_numeric(&self) -> bool {
        matches!(self, Item::Number(..) | Item::ShortYear(..) | Item::Fraction(_))
    }

    pub(super) fn has_zone(&self) -> bool {
        match self {
            Item::Optional(items) => items.iter().any(Item::has_zone),
            _ => matches!(self, Item::Offset(_) | Item::MailOffset | Item::ZoneName { .. } | Item::ZoneId),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct OffsetStyle {
    pub prefix: &'static str,
    /// What stands for an offset of zero, if not its digits.
    pub zero: Option<&'static str>,
    pub separator: &'static str,
    pub minutes: Minutes,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Minutes {
    Never,
    UnlessZero,
    Always,
}

impl OffsetStyle {
    pub const MAIL: Self = OffsetStyle { prefix: "", zero: None, separator: "", minutes: Minutes::Always };
    pub const ISO: Self = OffsetStyle { zero: Some("Z"), separator: ":", ..Self::MAIL };
    pub const GMT: Self = OffsetStyle { prefix: "GMT", zero: Some("GMT"), ..Self::ISO };
}

pub(super) fn compile(pattern: &str, dialect: Dialect) -> Result<Vec<Item>, Error> {
    section(&mut pattern.chars().peekable(), dialect, 0)
        .map_err(|reason| Error(format!("`{pattern}` is not a date pattern. {reason}")))
}

fn section(characters: &mut Peekable<Chars>, dialect: Dialect, depth: usize) -> Result<Vec<Item>, String> {
    let mut items = Vec::new();
    let mut quoted = false;
    while let Some(c) = characters.next() {
        match c {
            '\'' if characters.next_if_eq(&'\'').is_some() => items.push(Item::Literal(c)),
            '\'' => quoted = !quoted,
            _ if quoted => items.push(Item::Literal(c)),
            '[' if dialect == Dialect::Zoned && depth == MAX_OPTIONAL_DEPTH => {
                return Err(format!("Nest optional parts at most {MAX_OPTIONAL_DEPTH} deep"));
            }
            '[' if dialect == Dialect::Zoned => items.push(Item::Optional(section(characters, dialect, depth + 1)?)),
            ']' if depth > 0 => break,
            _ if c.is_ascii_alphabetic() => {
                let count = 1 + std::iter::from_fn(|| characters.next_if_eq(&c)).count();
                items.push(letter(c, count, dialect).ok_or_else(|| {
                    let run = c.to_string().repeat(count);
                    format!("`{run}` stands for nothing. To have it as text, quote it: `'{run}'`")
                })?);
            }
            _ => items.push(Item::Literal(c)),
        }
    }
    if quoted { Err("Close its ' quote".to_owned()) } else { Ok(items) }
}

fn letter(letter: char, count: usize, dialect: Dialect) -> Option<Item> {
    let zoned = dialect == Dialect::Zoned;
    let number = |field| Item::Number(field, count);
    let name = |field| Item::Name { field, full: count > 3 };
    let year = |field| if count == 2 { Item::ShortYear(field, zoned.then_some(2000)) } else { number(field) };
    Some(match letter {
        'G' => name(Field::Era),
        'y' => year(Field::Year),
        'u' if zoned => year(Field::Year),
        'Y' => year(Field::WeekYear),
        'M' | 'L' if count > 2 => name(Field::Month),
        'M' | 'L' => number(Field::Month),
        'w' => number(Field::WeekOfYear),
        'W' => number(Field::WeekOfMonth),
        'D' => number(Field::DayOfYear),
        'd' => number(Field::Day),
        'F' => number(Field::WeekdayInMonth),
        'E' => name(Field::Weekday),
        'u' => number(Field::Weekday),
        'a' => name(Field::Afternoon),
        'H' => number(Field::Hour),
        'k' => number(Field::HourFromOne),
        'K' => number(Field::HalfDayHour),
        'h' => number(Field::ClockHour),
        'm' => number(Field::Minute),
        's' => number(Field::Second),
        'S' if !zoned => number(Field::Millisecond),
        'S' if count <= 9 => Item::Fraction(count),
        'n' if zoned => number(Field::Nanosecond),
        'z' => Item::ZoneName { full: count > 3 },
        'V' if zoned && count == 2 => Item::ZoneId,
        'Z' | 'O' if zoned && count == 4 => Item::Offset(OffsetStyle::GMT),
        'Z' if zoned && count == 5 => Item::Offset(OffsetStyle::ISO),
        'Z' => Item::MailOffset,
        'X' | 'x' if (zoned && count <= 5) || (letter == 'X' && count <= 3) => Item::Offset(OffsetStyle {
            prefix: "",
            zero: (letter == 'X').then_some("Z"),
            separator: if matches!(count, 3 | 5) { ":" } else { "" },
            minutes: match count {
                1 if zoned => Minutes::UnlessZero,
                1 => Minutes::Never,
                _ => Minutes::Always,
            },
        }),
        _ => return None,
    })
}
