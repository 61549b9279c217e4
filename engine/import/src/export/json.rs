//! Forgiving reads of an export, where anything may be absent, null or of another release's type.

use millrace_model::Settings;
use millrace_stage::streamsets::{as_text, is_blank};
use serde_json::Value;

pub fn text(value: &Value) -> String {
    as_text(value).unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The items of a list that are text and not empty.
pub fn texts(value: &Value) -> Vec<String> {
    items(value).iter().map(text).filter(|text| !text.is_empty()).collect()
}

/// The `configuration` of a pipeline, a stage or a service. Of two settings with one name, the last wins.
pub fn configuration(owner: &Value) -> Settings {
    let entry = |entry: &Value| Some((entry["name"].as_str()?.to_owned(), entry["value"].clone()));
    items(&owner["configuration"]).iter().filter_map(entry).collect()
}

/// Copies of those of the named members that are present.
pub fn pick(owner: &Value, names: &[&str]) -> Settings {
    let present = names.iter().filter(|name| !is_blank(&owner[**name]));
    present.map(|&name| (name.to_owned(), owner[name].clone())).collect()
}
