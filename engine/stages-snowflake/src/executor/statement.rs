//! A statement with places for a record's values, each of which is written as its place demands.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use millrace_model::Scope;
use millrace_model::expression::Template;
use millrace_record::expression::{self, Expression};
use millrace_record::format::json_text;
use millrace_record::{Record, Value, java};
use millrace_stage::form::{Kind as InputKind, Setting};
use millrace_stage::{Context, Json, SettingError};

use crate::client::{Kind, hex, sql};

/// The words after which comes the name of something, and never a value.
const BEFORE_NAMES: &[&str] = &[
    "CALL",
    "CLONE",
    "DATABASE",
    "EXISTS",
    "FROM",
    "INTO",
    "JOIN",
    "PIPE",
    "SCHEMA",
    "STAGE",
    "STREAM",
    "TABLE",
    "TASK",
    "TRUNCATE",
    "UPDATE",
    "USING",
    "VIEW",
    "WAREHOUSE",
];

pub struct Statement {
    /// What is before each place, and the expression that fills it.
    places: Vec<(String, Place, Expression)>,
    end: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Place {
    /// The expression is all that there is.
    Whole,
    Value,
    Name,
    StagePath,
    InText,
    InQuotedName,
    InComment,
    /// No way of writing a value is safe there.
    Unquotable,
}

impl Statement {
    /// Whether a record gives all of its SQL.
    pub fn is_from_record(&self) -> bool {
        self.places.iter().any(|(_, place, _)| *place == Place::Whole)
    }

    /// The error says why this record cannot fill it.
    pub fn render(&self, record: &Record, zone: &TimeZone) -> Result<String, String> {
        let mut sql = String::new();
        for (before, place, expression) in &self.places {
            let text = || expression.evaluate_text(record).map(String::from).map_err(|error| error.to_string());
            let plain = |others: &str| {
                let is_plain = |letter: char| letter.is_ascii_alphanumeric() || others.contains(letter);
                let text = text()?;
                let is_safe = !text.is_empty() && text.chars().all(is_plain);
                // Two of these would start a comment, or a path that leads elsewhere.
                let joined = before.chars().next_back().into_iter().chain(text.chars()).collect::<String>();
                match is_safe
                    && ["--", "//", ".."].iter().all(|pair| !joined.contains(pair))
                    && !text.ends_with(['-', '/'])
                {
                    true => Ok(text),
                    false => Err(format!("`{text}` cannot be part of a name. Put quotes round that in the statement.")),
                }
            };
            sql += before;
            sql += &match place {
                Place::Whole => text()?,
                Place::Value => literal(&expression.evaluate(record).map_err(|error| error.to_string())?, zone)?,
                Place::Name => plain("_.")?,
                Place::StagePath => plain("_./=-")?,
                Place::InText => sql::escaped_text(&text()?),
                Place::InQuotedName => text()?.replace('"', "\"\""),
                Place::InComment | Place::Unquotable => String::new(),
            };
        }
        Ok(sql + &self.end)
    }
}

impl Setting for Statement {
    fn kind() -> InputKind {
        InputKind::Expression { scope: Scope::Record }
    }

    /// An expression that does not read the record is the author's own, and goes in as it is.
    fn read(value: &Json, kind: &InputKind, context: &Context) -> Result<Self, SettingError> {
        let whole = Expression::read(value, kind, context)?;
        let (mut places, mut sql, mut start, mut rest) = (Vec::new(), String::new(), 0, whole.text());
        while let Some(opening) = rest.find("${") {
            sql += &rest[..opening];
            rest = &rest[opening..];
            let mut ends = rest.match_indices('}').map(|(at, _)| at + 1);
            let end = ends.find(|end| Template::parse(&rest[..*end]).is_ok()).unwrap_or(rest.len());
            let expression = Expression::read(&rest[..end].into(), kind, context)?;
            rest = &rest[end..];
            if !expression.depends_on_record() && !expression.varies() {
                sql +=
                    &expression.text_in(expression::Context::start()).map_err(|error| SettingError::new("", error))?;
                continue;
            }
            let place = place_between(&sql, rest);
            if place == Place::Unquotable {
                let message = "After a backslash, or between $$ and $$, a record's value could be taken as code.";
                return Err(SettingError::new(
                    "",
                    format!("{message} Pass it as an argument, or SET a variable first."),
                ));
            }
            places.push((sql[start..].to_owned(), place, expression));
            // It stands for the value, while later places are judged.
            sql.push('0');
            start = sql.len();
        }
        Ok(Self { places, end: format!("{}{rest}", &sql[start..]) })
    }
}

fn place_between(before: &str, after: &str) -> Place {
    if before.trim().is_empty() && after.trim().trim_end_matches(';').is_empty() {
        return Place::Whole;
    }
    if let Some(place) = enclosure(before) {
        return place;
    }
    let is_of_name = |letter: char| letter.is_alphanumeric() || "_$.".contains(letter);
    let last_word = before.split_whitespace().next_back().unwrap_or_default().to_uppercase();
    if before
        .rsplit(|letter: char| letter.is_whitespace() || "(,".contains(letter))
        .next()
        .is_some_and(|token| token.contains('@'))
    {
        Place::StagePath
    } else if before.ends_with(is_of_name)
        || (after.starts_with(is_of_name) && !after.starts_with("${"))
        || (BEFORE_NAMES.contains(&last_word.as_str()) && !before.to_uppercase().trim_end().ends_with("DISTINCT FROM"))
    {
        Place::Name
    } else {
        Place::Value
    }
}

/// The quotes or the comment that are still open at the end of this SQL.
fn enclosure(sql: &str) -> Option<Place> {
    const PAIRS: [(&str, &str, Place); 6] = [
        ("'", "'", Place::InText),
        ("\"", "\"", Place::InQuotedName),
        ("$$", "$$", Place::Unquotable),
        ("--", "\n", Place::InComment),
        ("//", "\n", Place::InComment),
        ("/*", "*/", Place::InComment),
    ];
    let (mut rest, mut open) = (sql, None);
    while let Some(letter) = rest.chars().next() {
        let mut length = letter.len_utf8();
        match open {
            // A backslash just before the place would undo the escaping of the value's first character.
            Some((_, Place::InText)) if rest == "\\" => return Some(Place::Unquotable),
            Some((_, Place::InText)) if letter == '\\' => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            Some((closer, _)) if rest.starts_with(closer) => (length, open) = (str::len(closer), None),
            Some(_) => {}
            None => {
                if let Some((opener, closer, place)) = PAIRS.into_iter().find(|(opener, ..)| rest.starts_with(opener)) {
                    (length, open) = (opener.len(), Some((closer, place)));
                }
            }
        }
        rest = &rest[length..];
    }
    open.map(|(_, place)| place)
}

fn literal(value: &Value, zone: &TimeZone) -> Result<String, String> {
    let moment = |moment: &jiff::ZonedDateTime, kind: Kind, sql_type| {
        format!("'{}'::{sql_type}", moment.strftime(kind.time_format().unwrap_or_default()))
    };
    Ok(match value {
        Value::Null(_) => "NULL".to_owned(),
        Value::Boolean(flag) => flag.to_string(),
        Value::ByteArray(bytes) => format!("X'{}'", hex(bytes)),
        Value::ZonedDateTime(zoned) => moment(zoned, Kind::TimestampTz, "TIMESTAMP_TZ"),
        Value::Date(millis) | Value::Time(millis) | Value::DateTime(millis) => {
            let instant = Timestamp::from_millisecond(*millis).map_err(|error| error.to_string())?;
            moment(&instant.to_zoned_datetime(zone.clone()), Kind::TimestampNtz, "TIMESTAMP_NTZ")
        }
        _ if value.value_type().is_container() => {
            format!("PARSE_JSON({})", sql::quoted_text(&json_text(value).map_err(|error| error.message)?))
        }
        _ => match java::value_text(value, zone) {
            text if !value.value_type().is_number() => sql::quoted_text(&text),
            text if !text.ends_with(|letter: char| letter.is_ascii_digit()) => format!("'{text}'::FLOAT"),
            // After a minus sign, another would start a comment.
            text if text.starts_with('-') => format!("({text})"),
            text => text.into(),
        },
    })
}
