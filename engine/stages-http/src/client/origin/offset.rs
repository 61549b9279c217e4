//! Where the HTTP Client origin carries on.

use millrace_stage::{Json, Upload};
use serde::{Deserialize, Serialize};

use crate::client::address;
use crate::client::paging::Cursor;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Offset {
    pub page: Cursor,
    /// Only while a response that was read whole has been passed on in part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<Within>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Within {
    pub given: usize,
    /// Of the body. If that has changed, the count says nothing about it.
    pub digest: String,
}

impl Offset {
    pub fn read(json: &Json) -> Result<Self, String> {
        Self::deserialize(json).map_err(|_| {
            r#"An HTTP Client's offset is like {"page": {"start_at": 3}} or {"page": {"link": "URL"}}."#.to_owned()
        })
    }

    pub fn of_upload(upload: Upload) -> Result<Self, String> {
        let offsets = match upload {
            Upload::Own(json) => return Self::read(json),
            Upload::StreamSets(offsets) => offsets,
        };
        // It reads `url::URL::params::HASH::time::MILLIS::startAt::NUMBER`. The paging mode picks the part that counts.
        let page = offsets.get(Upload::POLL_KEY).and_then(|text| {
            let (url, rest) = text.strip_prefix("url::")?.rsplit_once("::params::")?;
            let start_at = rest.rsplit_once("::startAt::")?.1.parse().ok()?;
            Some(Cursor { start_at: Some(start_at), link: address::parse(url).ok().map(String::from) })
        });
        page.map(|page| Self { page, within: None }).ok_or_else(|| "This is not an HTTP Client's offset.".to_owned())
    }
}
