//! Finding the results in a page, and the way to the next one.

use millrace_record::expression::Expression;
use millrace_record::{FieldPath, Record, RecordError, Value};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Form, SettingError};
use reqwest::header::{HeaderMap, LINK};
use serde::{Deserialize, Serialize};

use super::address;
use super::caller::Answer;
use super::request::{Request, Requests};
use crate::template::Scene;

#[derive(Form)]
pub struct Paging {
    /// How the next page is found. By number or offset, write `${startAt}` in the path or the body; a page without
    /// results is then the last.
    #[setting(tab = "Paging", default = "none")]
    pub paging: Mode,
    /// The first page number or offset.
    #[setting(default = 0, when(paging = ["page_number", "offset"]))]
    start_at: i64,
    /// The field that holds the link. A page on which it is absent or blank is the last.
    #[setting(required, example = "/next", when(paging = "link_field"))]
    link_field: Option<FieldPath>,
    /// Goes before a link that does not start with it, as `?cursor=` does before a cursor.
    #[setting(when(paging = "link_field"))]
    link_prefix: String,
    /// Holds for the last page. With it, any other page must have a link.
    #[setting(example = "${!record:value('/has_more')}", when(paging = "link_field"))]
    stop_condition: Option<Expression>,
    /// The list of results in a page. If this is blank, each record that is read from the page is a result.
    #[setting(example = "/results", when(paging = ["link_header", "link_field", "page_number", "offset"]))]
    pub results_field: Option<FieldPath>,
    /// Keeps the page's other fields round the results.
    #[setting(when(paging = ["link_header", "link_field", "page_number", "offset"]))]
    pub keep_all_fields: bool,
    /// The wait between two pages.
    #[setting(label = "Wait between pages (ms)", default = 0, when(paging = ["link_header", "link_field", "page_number", "offset"]))]
    pub page_wait_millis: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum Mode {
    None,
    #[choice(label = "By the Link header")]
    LinkHeader,
    #[choice(label = "By a link in a field")]
    LinkField,
    #[choice(label = "By page number")]
    PageNumber,
    #[choice(label = "By offset")]
    Offset,
}

/// Which page to ask for. The default is the first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cursor {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_at: Option<i64>,
    /// Without the prefix, which may hold a key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
}

impl Paging {
    pub fn is_on(&self) -> bool {
        self.paging != Mode::None
    }

    pub fn check(&self, requests: &Requests) -> Result<(), SettingError> {
        if matches!(self.paging, Mode::PageNumber | Mode::Offset) && !requests.uses_start_at() {
            return Err(SettingError::new(
                "path",
                "Write ${startAt} here or in the body, or each page will be the first.",
            ));
        }
        Ok(())
    }

    pub fn request(
        &self,
        requests: &Requests,
        record: Option<&Record>,
        cursor: &Cursor,
    ) -> Result<Request, RecordError> {
        let number = self.is_on().then(|| cursor.start_at.unwrap_or(self.start_at));
        let mut request = requests.make(Scene { record, number })?;
        if let Some(link) = cursor.link.as_ref().filter(|_| matches!(self.paging, Mode::LinkHeader | Mode::LinkField)) {
            let prefix = if link.starts_with(&self.link_prefix) { "" } else { &self.link_prefix };
            let url = request.home.join(&format!("{prefix}{link}")).ok();
            request.url = url.filter(|url| address::parse(url.as_str()).is_ok()).ok_or_else(bad_link)?;
        }
        Ok(request)
    }

    /// The link to the next page in a record that was read from this one. Ask before the results are taken out.
    pub fn link_in(&self, record: &Record) -> Result<Option<String>, RecordError> {
        let Some(field) = &self.link_field else { return Ok(None) };
        let link = record
            .get(field)
            .and_then(|link| link.as_str().map(str::to_owned).or(link.as_whole().map(|it| it.to_string())));
        let link = link.filter(|link| !link.is_empty());
        let Some(condition) = &self.stop_condition else { return Ok(link) };
        match condition.evaluate_bool(record) {
            Ok(true) => Ok(None),
            Ok(false) if link.is_some() => Ok(link),
            Ok(false) => {
                Err(RecordError::new("HTTP_66", format!("A page that is not the last has no link in {field}.")))
            }
            Err(error) => Err(RecordError::new("HTTP_06", format!("The stop condition failed: {error}."))),
        }
    }

    /// Takes the results out of a record, and leaves their list empty. None if it has no such field.
    pub fn take_results(&self, record: &mut Record) -> Result<Option<Vec<Value>>, RecordError> {
        let Some(field) = &self.results_field else { return Ok(None) };
        match record.get_mut(field) {
            None => Ok(None),
            Some(Value::List(results)) => Ok(Some(std::mem::take(results))),
            Some(Value::Null(_)) => Ok(Some(Vec::new())),
            Some(other) => Err(RecordError::new(
                "HTTP_08",
                format!("The results field {field} is a {}, not a list.", other.value_type()),
            )),
        }
    }

    /// The page after one that had so many results and, in a field, this link.
    pub fn next(
        &self,
        cursor: &Cursor,
        answer: &Answer,
        results: usize,
        link: Option<String>,
    ) -> Result<Option<Cursor>, RecordError> {
        let after = |step| {
            let start_at = Some(cursor.start_at.unwrap_or(self.start_at).saturating_add(step));
            Ok((results > 0).then_some(Cursor { start_at, link: None }))
        };
        let link = match self.paging {
            Mode::None => None,
            Mode::PageNumber => return after(1),
            Mode::Offset => return after(results as i64),
            Mode::LinkHeader => next_link(&answer.headers),
            Mode::LinkField => link,
        };
        let link = match link {
            Some(link) if self.link_prefix.is_empty() => Some(answer.url.join(&link).map_err(|_| bad_link())?.into()),
            link => link,
        };
        // A page that links to itself has nothing more for now.
        Ok(link
            .filter(|link| Some(link) != cursor.link.as_ref())
            .map(|link| Cursor { start_at: None, link: Some(link) }))
    }

    /// Call it under `conf.`.
    pub fn translate(from: &mut Translation) {
        from.under(&["conf.pagination."], |from| {
            let modes = [
                ("NONE", "none"),
                ("LINK_HEADER", "link_header"),
                ("LINK_FIELD", "link_field"),
                ("BY_PAGE", "page_number"),
                ("BY_OFFSET", "offset"),
            ];
            from.choice("paging", "mode", "NONE", &modes);
            from.number("start_at", "startAt", 0);
            from.text("link_field", "nextPageFieldPath", "");
            from.text("link_prefix", "nextPageURLPrefix", "");
            from.text("stop_condition", "stopCondition", "");
            from.text("results_field", "resultFieldPath", "");
            from.flag("keep_all_fields", "keepAllFields", false);
            from.number("page_wait_millis", "pagination.rateLimit", 2000);
        });
    }
}

fn bad_link() -> RecordError {
    RecordError::new("HTTP_66", "The link to the next page is not an HTTP URL.")
}

/// The target of `<URL>; rel="next"`, among the links of any of the `Link` headers.
fn next_link(headers: &HeaderMap) -> Option<String> {
    let is_next = |parameter: &str| {
        parameter.split_once('=').is_some_and(|(name, relations)| {
            let mut relations = relations.split(['"', ' ', ',']);
            name.trim().eq_ignore_ascii_case("rel") && relations.any(|it| it.eq_ignore_ascii_case("next"))
        })
    };
    let values = headers.get_all(LINK).iter().filter_map(|value| value.to_str().ok());
    let mut links = values.flat_map(|value| value.split('<')).filter_map(|link| link.split_once('>'));
    links.find(|(_, parameters)| parameters.split(';').any(is_next)).map(|(url, _)| url.to_owned())
}
