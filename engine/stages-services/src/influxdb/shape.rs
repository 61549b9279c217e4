//! Which of a record's fields make which parts of a point.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use millrace_record::expression::Expression;
use millrace_record::{CompactString, FieldPath, Record, RecordError, Step, Value};
use millrace_stage::{Choice, Form};

use super::line::Point;
use crate::text;

const COLLECTD_TAGS: [&str; 5] = ["host", "instance", "plugin_instance", "type", "type_instance"];
const COLLECTD_OTHERS: [&str; 3] = ["plugin", "time", "time_hires"];
const SECOND: i128 = 1_000_000_000;

#[derive(Form)]
pub struct Shape {
    /// A record of collectd's gives a measurement for each of its values, named as InfluxDB's own collectd input does.
    #[setting(tab = "Points", default = "custom")]
    layout: Layout,
    /// Its name, which a record can decide.
    #[setting(required, example = "climate", when(layout = "custom"))]
    measurement: Option<Expression>,
    /// The fields that tell one series from another.
    #[setting(example = "/room")]
    tags: Vec<FieldPath>,
    /// The fields that were measured.
    #[setting(required, example = "/celsius", when(layout = "custom"))]
    values: Vec<FieldPath>,
    /// The field with the point's time: a date, or a whole number since 1970. Blank takes the time of writing.
    #[setting(example = "/at", when(layout = "custom"))]
    time: Option<FieldPath>,
    /// What a time that is a number counts.
    #[setting(default = "milliseconds", when(layout = "custom"))]
    time_unit: Unit,
    /// InfluxDB fixes a value's type with its first point. Turn this on if one can be both 20 and 20.5.
    whole_numbers_as_floats: bool,
    /// Writes as Data Collector does: passes over a record that has none of the values, prints dates in tags as Java
    /// does, and stretches the fraction of a second in collectd's `time_hires`.
    #[setting(advanced)]
    lenient: bool,
}

#[derive(Debug, Clone, Copy, Choice)]
enum Layout {
    #[choice(label = "The fields named here")]
    Custom,
    #[choice(label = "collectd")]
    Collectd,
}

#[derive(Debug, Clone, Copy, Choice)]
enum Unit {
    Nanoseconds,
    Microseconds,
    Milliseconds,
    Seconds,
    Minutes,
    Hours,
    Days,
}

type Tags<'a> = BTreeMap<&'a str, CompactString>;

impl Shape {
    /// The record's lines, which may be none. `now` is in nanoseconds.
    pub fn lines(&self, record: &Record, now: i64, zone: &TimeZone) -> Result<String, RecordError> {
        let (mut lines, java_zone) = (String::new(), Some(zone).filter(|_| self.lenient));
        match self.layout {
            Layout::Custom => self.custom(record, now, java_zone, &mut lines)?,
            Layout::Collectd => self.collectd(record, java_zone, &mut lines)?,
        }
        Ok(lines)
    }

    fn custom(
        &self,
        record: &Record,
        now: i64,
        zone: Option<&TimeZone>,
        lines: &mut String,
    ) -> Result<(), RecordError> {
        let lacking = |message: String| RecordError::new("INFLUX_07", message);
        let measurement = self.measurement.as_ref().map(|name| name.evaluate_text(record)).transpose();
        let measurement = measurement.map_err(|error| lacking(format!("The measurement's name fails: {error}")))?;
        let measurement = measurement.filter(|name| !name.is_empty());
        let measurement = &measurement.ok_or_else(|| lacking("The measurement's name is blank.".to_owned()))?;
        let nanoseconds = match &self.time {
            Some(path) => {
                self.time_in(record.get(path).ok_or_else(|| lacking(format!("There is no time {path}.")))?)?
            }
            None => now,
        };
        let values = &named(record, &self.values);
        if values.is_empty() {
            return if self.lenient { Ok(()) } else { Err(valueless()) };
        }
        let tags = &tags_of(named(record, &self.tags), zone)?;
        Point { measurement, tags, values, nanoseconds }.write(self.whole_numbers_as_floats, lines)
    }

    fn collectd(&self, record: &Record, zone: Option<&TimeZone>, lines: &mut String) -> Result<(), RecordError> {
        let fields = record.value.as_map().ok_or_else(|| RecordError::new("INFLUX_02", "The record is not a map."))?;
        let plugin = fields.get("plugin").and_then(|name| text::of_scalar(name, zone));
        let plugin = plugin.ok_or_else(|| RecordError::new("INFLUX_03", "The record has no /plugin."))?;
        let whole = |name| fields.get(name).and_then(|value| value.as_whole().or(value.as_millis())).map(i128::from);
        // A high-resolution time counts in parts of 2^30 to the second.
        let fraction = |parts: i128| if self.lenient { (parts << 30) / SECOND } else { (parts * SECOND) >> 30 };
        let precise = whole("time_hires").map(|time| (time >> 30) * SECOND + fraction(time & ((1 << 30) - 1)));
        let time = precise.or_else(|| Some(whole("time")? * 1_000_000));
        let time = time.ok_or_else(|| RecordError::new("INFLUX_04", "The record has no /time or /time_hires."))?;
        let nanoseconds = storable(time)?;

        let present = || fields.iter().map(|(name, value)| (name.as_str(), value)).filter(|(_, it)| !it.is_null());
        let own = present().filter(|(name, _)| COLLECTD_TAGS.contains(name));
        let own = own.map(|(name, value)| (name.strip_prefix("plugin_").unwrap_or(name), value));
        let tags = &tags_of(own.chain(named(record, &self.tags)), zone)?;
        let is_tag = |name: &str| {
            let is_chosen = |tag: &FieldPath| matches!(tag.steps().first(), Some(Step::Key(key)) if key == name);
            COLLECTD_TAGS.contains(&name) || self.tags.iter().any(is_chosen)
        };
        for (name, value) in present().filter(|(name, _)| !is_tag(name) && !COLLECTD_OTHERS.contains(name)) {
            let (measurement, values) = (&format!("{plugin}_{name}"), &[("value", value)]);
            Point { measurement, tags, values, nanoseconds }.write(self.whole_numbers_as_floats, lines)?;
        }
        if lines.is_empty() { Err(valueless()) } else { Ok(()) }
    }

    fn time_in(&self, value: &Value) -> Result<i64, RecordError> {
        let unit = match self.time_unit {
            Unit::Nanoseconds => 1,
            Unit::Microseconds => 1_000,
            Unit::Milliseconds => 1_000_000,
            Unit::Seconds => SECOND,
            Unit::Minutes => 60 * SECOND,
            Unit::Hours => 3_600 * SECOND,
            Unit::Days => 86_400 * SECOND,
        };
        storable(match (value, value.as_millis(), value.as_whole()) {
            (Value::ZonedDateTime(zoned), ..) => zoned.timestamp().as_nanosecond(),
            (_, Some(millis), _) => i128::from(millis) * 1_000_000,
            (.., Some(count)) => i128::from(count) * unit,
            _ => {
                let message = format!("The time is {}, and must be a date or a whole number.", text::kind_of(value));
                return Err(RecordError::new("INFLUX_09", message));
            }
        })
    }
}

/// The fields that are there and not null, with a map's entries in its place.
fn named<'a>(record: &'a Record, paths: &'a [FieldPath]) -> Vec<(&'a str, &'a Value)> {
    let mut found = Vec::new();
    for (path, value) in paths.iter().filter_map(|path| Some((path, record.get(path)?))) {
        match value.as_map() {
            Some(map) => found.extend(map.iter().map(|(name, value)| (name.as_str(), value))),
            None => found.push((path.name().unwrap_or_default(), value)),
        }
    }
    found.retain(|(_, value)| !value.is_null());
    found
}

/// InfluxDB has no blank tags.
fn tags_of<'a>(
    fields: impl IntoIterator<Item = (&'a str, &'a Value)>,
    java_zone: Option<&TimeZone>,
) -> Result<Tags<'a>, RecordError> {
    let tag = |(name, value): (&'a str, &Value)| match text::of_scalar(value, java_zone) {
        Some(text) => Ok((name, text)),
        None => Err(RecordError::new("INFLUX_08", format!("The tag {name} is {}.", text::kind_of(value)))),
    };
    fields.into_iter().filter(|(_, value)| value.as_str() != Some("")).map(tag).collect()
}

fn storable(nanoseconds: i128) -> Result<i64, RecordError> {
    let message = "The time is outside the years 1677 to 2262, which InfluxDB can store. Check its unit.";
    i64::try_from(nanoseconds).map_err(|_| RecordError::new("INFLUX_09", message))
}

fn valueless() -> RecordError {
    RecordError::new("INFLUX_06", "The record has none of the values.")
}
