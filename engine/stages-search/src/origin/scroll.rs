//! One search, page by page, over the documents as they were when it began.

use std::collections::VecDeque;

use millrace_stage::{Json, SettingError, json};
use reqwest::Method;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::query::FieldKind;
use crate::client::{Client, Failure, Request, encoded, parse};
use crate::connection::Parameter;

const SCROLL: &str = "_search/scroll";

/// What is searched.
pub struct Index {
    pub client: Client,
    pub name: String,
    timeout: String,
    parameters: Vec<(String, String)>,
}

/// Dropping it frees the search at the cluster.
pub struct Scroll {
    client: Client,
    id: Option<String>,
    /// What is left of the last page.
    pub hits: VecDeque<Box<RawValue>>,
    pub is_over: bool,
}

#[derive(Deserialize)]
struct Page {
    #[serde(rename = "_scroll_id")]
    id: Option<String>,
    timed_out: bool,
    #[serde(rename = "_shards")]
    shards: Shards,
    hits: Hits,
}

#[derive(Deserialize)]
struct Shards {
    total: u64,
    successful: u64,
}

#[derive(Deserialize)]
struct Hits {
    hits: VecDeque<Box<RawValue>>,
}

impl Index {
    pub fn new(client: Client, name: &str, timeout: String, parameters: Vec<Parameter>) -> Result<Self, SettingError> {
        let name = match name.replace(' ', "").as_str() {
            "" => "_all".to_owned(),
            "." | ".." => return Err(SettingError::new("index", "No index has that name.")),
            name => name.to_owned(),
        };
        let unit = timeout.trim_start_matches(|letter: char| letter.is_ascii_digit());
        if unit == timeout || !["ms", "s", "m", "h", "d"].contains(&unit) {
            return Err(SettingError::new("scroll_timeout", "Write it as 90s, 5m or 1h."));
        }
        Ok(Self { client, name, timeout, parameters: Parameter::pairs(parameters) })
    }

    /// `None` if no index has the field yet.
    pub async fn kind_of(&self, field: &str) -> Result<Option<FieldKind>, Failure> {
        let request = Request::get(format!("{}/_field_caps?fields={}", encoded(&self.name), encoded(field)));
        let answer: Json = parse(&self.client.send(&request).await?)?;
        Ok(answer["fields"][field].as_object().map(|types| {
            if types.contains_key("date") || types.contains_key("date_nanos") {
                FieldKind::Date
            } else {
                FieldKind::Other
            }
        }))
    }

    /// Fails as a search would, and opens none.
    pub async fn try_search(&self, mut body: Json) -> Result<(), Failure> {
        (body["size"], body["terminate_after"]) = (1.into(), 1.into());
        let request = Request::post(format!("{}/_search", encoded(&self.name)), body.to_string());
        parse::<Page>(&self.client.ask_any_node(&Request { query: &self.parameters, ..request }).await?).map(drop)
    }

    pub async fn search(&self, body: &Json) -> Result<Scroll, Failure> {
        let path =
            format!("{}/_search?allow_partial_search_results=false&scroll={}", encoded(&self.name), self.timeout);
        let request = Request { query: &self.parameters, ..Request::post(path, body.to_string()) };
        let mut scroll = Scroll { client: self.client.clone(), id: None, hits: VecDeque::new(), is_over: false };
        scroll.take(&self.client.send(&request).await?).map(|()| scroll)
    }

    /// It is not asked twice, since an answer that was lost would be a page passed over.
    pub async fn turn_page(&self, scroll: &mut Scroll) -> Result<(), Failure> {
        let body = json!({"scroll": self.timeout, "scroll_id": scroll.id});
        scroll.take(&self.client.send_once(&Request::post(SCROLL, body.to_string())).await?)
    }
}

impl Scroll {
    fn take(&mut self, answer: &[u8]) -> Result<(), Failure> {
        let Page { id, timed_out, shards, hits } = parse(answer)?;
        self.id = id.or(self.id.take());
        if timed_out || shards.successful < shards.total {
            return Err(Failure::Unreachable("some of its shards did not answer".to_owned()));
        }
        (self.is_over, self.hits) = (hits.hits.is_empty(), hits.hits);
        Ok(())
    }
}

impl Drop for Scroll {
    fn drop(&mut self) {
        let Some(id) = self.id.take() else { return };
        let (client, body) = (self.client.clone(), json!({"scroll_id": [id]}).to_string());
        // If this fails, the search ends at its timeout.
        millrace_connect::reactor().spawn(async move {
            client.send_once(&Request { method: Method::DELETE, ..Request::post(SCROLL, body) }).await.map(drop)
        });
    }
}
