//! An offset that a user gives a job.

use std::collections::BTreeMap;

use crate::Json;

pub enum Upload<'a> {
    /// In the shape of [`crate::Origin::offset`], if the user is right.
    Own(&'a Json),
    /// The origin's own keys and values, from Data Collector's `offset.json`.
    StreamSets(BTreeMap<&'a str, &'a str>),
}

impl<'a> Upload<'a> {
    /// Where Data Collector keeps the one offset of an origin that has a single thread, and of any file of version 1.
    pub const POLL_KEY: &'static str = "$com.streamsets.datacollector.pollsource.offset$";

    pub fn read(json: &'a Json) -> Result<Self, String> {
        let Some(object) = json.as_object().filter(|object| !object.is_empty()) else {
            let advice = "To start from the beginning, reset the origin.";
            return Err(format!("An offset is a JSON object that is not empty. {advice}"));
        };
        let is_theirs =
            object.contains_key("offsets") || object.contains_key("version") && object.contains_key("offset");
        if !is_theirs {
            return Ok(Self::Own(json));
        }
        let entries: Vec<(&str, &Json)> = match (json["version"].as_u64(), &json["offsets"]) {
            (Some(0 | 1), _) => vec![(Self::POLL_KEY, &json["offset"])],
            (Some(2), Json::Object(offsets)) => offsets.iter().map(|(key, value)| (key.as_str(), value)).collect(),
            (Some(2), _) => return Err("In version 2 of StreamSets' format, `offsets` is an object.".to_owned()),
            _ => return Err("A StreamSets offset must have the `version` 1 or 2.".to_owned()),
        };
        let text = |(key, value): (&'a str, &'a Json)| match value.as_str() {
            Some(value) => Ok((key, value)),
            None => Err(format!("The offset of `{key}` must be text, as StreamSets writes it.")),
        };
        let given = entries.into_iter().filter(|(_, value)| !value.is_null());
        given.map(text).collect::<Result<_, _>>().map(Self::StreamSets)
    }

    /// For an origin that cannot carry on from Data Collector's offset.
    pub fn own(self) -> Result<&'a Json, String> {
        match self {
            Self::Own(offset) => Ok(offset),
            Self::StreamSets(_) => Err("It cannot take a StreamSets offset. Give one that Millrace showed.".to_owned()),
        }
    }
}
