//! Picks the bucket and the partition for a record.

use jiff::tz::TimeZone;
use millrace_record::expression::{self, Expression};
use millrace_record::java::time_zone;
use millrace_record::{Record, RecordError, Value};
use millrace_stage::{Context, SettingError};
use serde::{Deserialize, Serialize};

use crate::s3::location::{self, Location};

pub const BAD_PARTITION: &str = "S3_03";

pub struct Router {
    /// Or else each record has its own.
    pub fixed_bucket: Option<String>,
    pub folder: String,
    bucket: Expression,
    partition: Option<Expression>,
    time_basis: Option<Expression>,
    zone: TimeZone,
}

/// What a record decides of its object's place. The settings decide the rest when the object is uploaded, so that
/// mending a wrong one also mends the objects that wait.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Route {
    pub bucket: Option<String>,
    /// Empty, or ending in a slash.
    pub partition: String,
}

impl Router {
    pub fn new(
        bucket: Expression,
        folder: &str,
        partition: Option<Expression>,
        time_basis: Option<Expression>,
        zone: &str,
        context: &Context,
    ) -> Result<Self, SettingError> {
        let (fixed_bucket, folder) = if bucket.depends_on_record() || bucket.depends_on_time() {
            (None, location::prefix("folder", folder)?)
        } else {
            let name = bucket.text_in(expression::Context::start()).map_err(|it| SettingError::new("bucket", it))?;
            let Location { bucket, prefix } = Location::new(("bucket", &name), ("folder", folder))?;
            (Some(bucket), prefix)
        };
        location::check_new_key(&format!("{folder}part")).map_err(|fault| SettingError::new("folder", fault))?;
        let zone = match zone {
            "" => context.environment.time_zone.clone(),
            id => time_zone(id).map_err(|error| SettingError::new("time_zone", error))?,
        };
        Ok(Self { fixed_bucket, folder, bucket, partition, time_basis, zone })
    }

    pub fn route(&self, record: &Record, now: i64) -> Result<Route, RecordError> {
        let time = self.time_basis.as_ref().map_or(Ok(now), |basis| time_of(record, basis))?;
        let text = |template: &Expression, code, what| {
            let failed = |error| RecordError::new(code, format!("The {what} cannot be worked out: {error}."));
            template.text_in(expression::Context::record(record).at(time, &self.zone)).map_err(failed)
        };
        let mut route = Route { bucket: None, partition: String::new() };
        if self.fixed_bucket.is_none() {
            let name = text(&self.bucket, "S3_01", "bucket")?;
            location::check_bucket(&name).map_err(|fault| RecordError::new("S3_01", fault))?;
            route.bucket = Some(name.into());
        }
        if let Some(template) = &self.partition {
            // A null leaves an empty part, which not every store takes.
            let path = text(template, BAD_PARTITION, "partition")?;
            route.partition = path.split('/').filter(|part| !part.is_empty()).flat_map(|part| [part, "/"]).collect();
        }
        Ok(route)
    }
}

fn time_of(record: &Record, basis: &Expression) -> Result<i64, RecordError> {
    let unusable = |cause: String| RecordError::new("S3_04", format!("The time basis gives no date: {cause}."));
    match basis.evaluate(record).map_err(|error| unusable(error.to_string()))? {
        Value::Date(millis) | Value::DateTime(millis) => Ok(millis),
        Value::ZonedDateTime(zoned) => Ok(zoned.timestamp().as_millisecond()),
        Value::Null(_) => Err(unusable("it is null".to_owned())),
        other => Err(unusable(format!("it is a {}. Convert the field to DATETIME first", other.value_type()))),
    }
}
