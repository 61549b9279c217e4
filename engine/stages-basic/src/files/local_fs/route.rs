//! Picks the folder for a record.

use std::path::{Component, Path};

use jiff::tz::TimeZone;
use millrace_model::Scope;
use millrace_record::expression::{self, Expression};
use millrace_record::{CompactString, Record, RecordError, Value};
use millrace_stage::Context;

const BAD_FOLDER: &str = "HADOOPFS_20";
const FOLDER_ATTRIBUTE: &str = "targetDirectory";
const MAX_NAME_BYTES: usize = 255;
const MAX_PATH_BYTES: usize = 2048;

pub struct Router {
    /// Without one, each record names its folder in a header attribute.
    pub folder: Option<FolderTemplate>,
    pub late_folder: Option<FolderTemplate>,
    pub time_basis: Option<Expression>,
    pub late_after_millis: Option<i64>,
    pub zone: TimeZone,
}

pub struct Route {
    pub folder: CompactString,
    /// The time that picked the folder, if its period will end.
    pub time: Option<i64>,
}

impl Router {
    pub fn depends_on_record(&self) -> bool {
        let Some(FolderTemplate { whole: template, .. }) = &self.folder else { return true };
        template.depends_on_record() || (template.depends_on_time() && self.time_basis.is_some())
    }

    /// Whether all the records that are written at one moment go to one folder.
    pub fn is_uniform(&self) -> bool {
        !self.depends_on_record() && self.folder.as_ref().is_some_and(|folder| !folder.whole.varies())
    }

    /// The part of the folder's path that no record decides.
    pub fn fixed_folder(&self, now: i64) -> Option<CompactString> {
        let start = self.folder.as_ref()?.fixed_start.as_ref()?;
        start.text_in(expression::Context::start().at(now, &self.zone)).ok()
    }

    /// A folder that holds every one that a record can lead to, unless that could be any.
    pub fn root(&self) -> Option<CompactString> {
        let start = self.folder.as_ref()?.constant_start.as_ref()?.text_in(expression::Context::start()).ok()?;
        start.rsplit_once('/').map(|(root, _)| root.into()).filter(|root: &CompactString| !root.is_empty())
    }

    pub fn route(&self, record: &Record, now: i64) -> Result<Route, RecordError> {
        let Some(template) = &self.folder else { return Ok(Route { folder: folder_in_header(record)?, time: None }) };
        if !template.whole.depends_on_time() {
            return Ok(Route { folder: template.evaluate(record, now, &self.zone)?, time: None });
        }
        let time = self.time_basis.as_ref().map_or(Ok(now), |basis| time_of(record, basis))?;
        let folder = template.evaluate(record, time, &self.zone)?;
        match &self.late_folder {
            _ if !self.has_ended(&folder, record, time, now) => Ok(Route { folder, time: Some(time) }),
            Some(late) => Ok(Route { folder: late.evaluate(record, now, &self.zone)?, time: None }),
            None => {
                let remedy = "Raise Late after, or give a late directory.";
                Err(RecordError::new("HADOOPFS_12", format!("The record is too late for {folder}. {remedy}")))
            }
        }
    }

    /// Whether the period of the folder that this record and time led to is over, so that no more can go there.
    pub fn has_ended(&self, folder: &str, record: &Record, time: i64, now: i64) -> bool {
        let grace = if self.time_basis.is_some() { self.late_after_millis } else { Some(0) };
        let Some(earliest) = grace.map(|grace| now - grace).filter(|&earliest| time < earliest) else { return false };
        let current = self.folder.as_ref().and_then(|template| template.evaluate(record, earliest, &self.zone).ok());
        current.is_some_and(|current| current != folder)
    }
}

fn time_of(record: &Record, basis: &Expression) -> Result<i64, RecordError> {
    let unusable = |cause: String| RecordError::new(BAD_FOLDER, format!("The time basis gives no date: {cause}."));
    match basis.evaluate(record).map_err(|error| unusable(error.to_string()))? {
        Value::DateTime(millis) => Ok(millis),
        Value::ZonedDateTime(zoned) => Ok(zoned.timestamp().as_millisecond()),
        Value::Null(_) => Err(unusable("it is null".to_owned())),
        other => Err(unusable(format!("it is a {}. Convert the field to DATETIME first", other.value_type()))),
    }
}

pub struct FolderTemplate {
    whole: Expression,
    /// The template up to its first use of the record.
    fixed_start: Option<Expression>,
    /// And up to its first use of the record or the time.
    constant_start: Option<Expression>,
}

impl FolderTemplate {
    pub fn new(whole: Expression, context: &Context) -> Self {
        let text = whole.text();
        let ends = [text.len()].into_iter().chain(text.rmatch_indices("${").map(|(at, _)| at));
        let compile = |end| Expression::compile(&text[..end], &context.environment, Scope::PathTemplate).ok();
        let starts = || ends.clone().filter_map(compile).filter(|start| !start.depends_on_record());
        let (fixed_start, constant_start) = (starts().next(), starts().find(|start| !start.depends_on_time()));
        Self { whole, fixed_start, constant_start }
    }

    fn evaluate(&self, record: &Record, time: i64, zone: &TimeZone) -> Result<CompactString, RecordError> {
        let context = expression::Context::record(record).at(time, zone);
        let text = |template: &Expression| {
            let failed = |error| RecordError::new(BAD_FOLDER, format!("The directory cannot be worked out: {error}."));
            template.text_in(context).map_err(failed)
        };
        let folder = text(&self.whole)?;
        if !self.whole.depends_on_record() {
            return Ok(folder);
        }
        let start = self.fixed_start.as_ref().map(text).transpose()?.unwrap_or_default();
        checked(folder, escapes(&start))
    }
}

/// It may be absolute, since the pipeline gives no other part of the path.
fn folder_in_header(record: &Record) -> Result<CompactString, RecordError> {
    let folder = record.header.attribute(FOLDER_ATTRIBUTE).filter(|folder| !folder.is_empty()).ok_or_else(|| {
        let message = format!("The record has no {FOLDER_ATTRIBUTE} attribute. Set one with an Expression Evaluator.");
        RecordError::new("HADOOPFS_51", message)
    })?;
    checked(folder.as_ref().into(), Path::new(&*folder).has_root().into())
}

fn checked(folder: CompactString, allowed_escapes: usize) -> Result<CompactString, RecordError> {
    let refuse = |problem| Err(RecordError::new(BAD_FOLDER, format!("The record's folder `{folder}` {problem}.")));
    if escapes(&folder) > allowed_escapes {
        return refuse("is outside the directory. A value may not add `..` or a leading `/`");
    }
    let is_too_long = folder.len() > MAX_PATH_BYTES || folder.split('/').any(|name| name.len() > MAX_NAME_BYTES);
    if is_too_long || folder.contains('\0') {
        return refuse("is too long for a path, or holds a NUL character");
    }
    Ok(folder)
}

/// How many of a path's parts lead somewhere other than down.
fn escapes(path: &str) -> usize {
    Path::new(path).components().filter(|part| !matches!(part, Component::Normal(_) | Component::CurDir)).count()
}
