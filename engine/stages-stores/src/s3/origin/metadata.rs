//! An object's metadata, under the names that Data Collector gives it.

use jiff::fmt::rfc2822;
use millrace_record::java::date_text;
use millrace_record::{Attributes, Map, Value};
use millrace_stage::Context;
use reqwest::header::HeaderMap;

use crate::reading::Stamp;
use crate::s3::client::Reply;

const USERS: &str = "x-amz-meta-";
const CONTENT_HEADERS: [&str; 4] = ["Cache-Control", "Content-Disposition", "Content-Encoding", "Content-Type"];

pub fn of(object: &Stamp, head: &Reply) -> Map {
    let text = |name: &'static str| (name, head.header(name).map_or(Value::NULL, Value::from));
    let mut all: Map = CONTENT_HEADERS.into_iter().chain(["Content-MD5", "Expires"]).map(text).collect();
    all.insert("Content-Range", Value::Long(object.size.cast_signed()));
    all.insert("ETag", object.tag.as_str().into());
    all.insert("Last-Modified", Value::DateTime(object.modified / 1000 * 1000));
    for (name, value) in &head.headers {
        if let Some(name) = name.as_str().strip_prefix(USERS) {
            all.insert(name, String::from_utf8_lossy(value.as_bytes()).as_ref().into());
        }
    }
    all
}

pub fn attributes(object: &Stamp, metadata: &Map, context: &Context) -> Attributes {
    let text = |value: &Value| match value {
        Value::DateTime(millis) => date_text(*millis, &context.environment.time_zone),
        Value::Long(number) => number.to_string().into(),
        other => other.as_str().unwrap_or_default().into(),
    };
    let mut all: Attributes = metadata.iter().map(|(name, value)| (name.as_str(), text(value))).collect();
    all.insert("Content-Length", object.size.to_string().into());
    all.insert("Name", object.name.as_str().into());
    all
}

pub fn file_info(bucket: &str, object: &Stamp, mut metadata: Map) -> Map {
    metadata.insert("bucket", bucket.into());
    metadata.insert("objectKey", object.name.as_str().into());
    metadata.insert("filename", object.name.as_str().into());
    metadata.insert("size", Value::Long(object.size.cast_signed()));
    metadata
}

/// The tag cannot tell an object from the same content put there again, which has not been read.
pub fn has_time_of(object: &Stamp, head: &Reply) -> bool {
    let time = head.header("last-modified").and_then(|text| rfc2822::parse(text).ok());
    time.is_none_or(|time| time.timestamp().as_second() == object.modified.div_euclid(1000))
}

/// What a copy that is made in parts has to be told.
pub fn for_copy(head: &Reply) -> HeaderMap {
    let is_kept =
        |name: &str| name.starts_with(USERS) || CONTENT_HEADERS.iter().any(|it| it.eq_ignore_ascii_case(name));
    let kept = head.headers.iter().filter(|(name, _)| is_kept(name.as_str()));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}
