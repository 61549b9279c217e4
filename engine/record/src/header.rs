//! What a record carries beside its fields. Records read from one place share nearly all of it.

use std::borrow::Cow;
use std::sync::Arc;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::Attributes;

/// What all the records of one file, partition or query have in common.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Source {
    /// A record's id is this, `::` and its position.
    pub name: String,
    /// The id of the stage that made the records.
    pub creator: String,
    pub attributes: Attributes,
    /// An attribute, such as `offset`, under which each record shows its own position.
    pub position_attribute: Option<&'static str>,
    /// In a replay, the ids of the destinations that have these records already.
    pub written_to: Vec<String>,
}

/// Why a record was set aside, for the `record:error…` functions.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ErrorDetails {
    pub code: String,
    pub message: String,
    pub stage: String,
    pub stage_label: String,
    pub engine_id: String,
    pub pipeline: String,
    pub job_id: Option<String>,
    pub job_name: Option<String>,
    /// Milliseconds since the epoch.
    pub time: i64,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Header {
    source: Option<Arc<Source>>,
    position: u64,
    own: Option<Box<Own>>,
}

/// What only this record has. Most records have none of it.
#[derive(Debug, Clone, Default, PartialEq)]
struct Own {
    /// Laid over the source's attributes; `None` hides one.
    attributes: crate::Map<Option<CompactString>>,
    error: Option<ErrorDetails>,
    stage_path: CompactString,
}

impl Header {
    /// Allocates nothing.
    #[inline]
    pub fn new(source: Arc<Source>, position: u64) -> Self {
        Header { source: Some(source), position, own: None }
    }

    pub fn source(&self) -> Option<&Source> {
        self.source.as_deref()
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    /// Says where the record came from, as in `trips.csv::120`.
    pub fn source_id(&self) -> String {
        format!("{}::{}", self.source().map_or("", |source| &source.name), self.position)
    }

    pub fn attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        if let Some(own) = self.own.as_ref().and_then(|own| own.attributes.get(name)) {
            return own.as_deref().map(Cow::Borrowed);
        }
        let source = self.source()?;
        if source.position_attribute == Some(name) {
            return Some(self.position.to_string().into());
        }
        source.attributes.get(name).map(|value| value.as_str().into())
    }

    pub fn set_attribute(&mut self, name: &str, value: impl Into<CompactString>) {
        self.own.get_or_insert_default().attributes.insert(name, Some(value.into()));
    }

    pub fn remove_attribute(&mut self, name: &str) {
        self.own.get_or_insert_default().attributes.insert(name, None);
    }

    /// A copy of all the attributes, the source's first.
    pub fn attributes(&self) -> Attributes {
        let shared = self
            .source()
            .into_iter()
            .flat_map(|source| source.attributes.keys().map(CompactString::as_str).chain(source.position_attribute));
        let own = self.own.iter().flat_map(|own| own.attributes.keys().map(CompactString::as_str));
        shared.chain(own).filter_map(|name| Some((name, self.attribute(name)?.into()))).collect()
    }

    /// The stages that have passed the record on, joined by `:`. It is only kept in a pipeline that asks for it.
    pub fn stage_path(&self) -> &str {
        self.own.as_ref().map_or("", |own| &own.stage_path)
    }

    pub fn pass_through(&mut self, stage: &str) {
        let path = &mut self.own.get_or_insert_default().stage_path;
        path.extend([if path.is_empty() { "" } else { ":" }, stage]);
    }

    pub fn error(&self) -> Option<&ErrorDetails> {
        self.own.as_ref()?.error.as_ref()
    }

    pub fn set_error(&mut self, error: ErrorDetails) {
        self.own.get_or_insert_default().error = Some(error);
    }

    /// The bytes held by this record alone.
    pub(crate) fn own_size(&self) -> usize {
        self.own.as_ref().map_or(0, |own| {
            let attributes =
                own.attributes.iter().map(|(name, value)| name.len() + value.as_deref().map_or(0, str::len));
            size_of::<Own>() + attributes.sum::<usize>()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_changes_its_attributes_without_touching_its_siblings() {
        let source = Arc::new(Source {
            name: "a.csv".into(),
            attributes: [("file", "a.csv".into()), ("mtime", "1".into())].into_iter().collect(),
            position_attribute: Some("offset"),
            ..Source::default()
        });
        let (mut first, second) = (Header::new(source.clone(), 0), Header::new(source, 12));
        first.set_attribute("file", "b.csv");
        first.set_attribute("new", "x");
        first.remove_attribute("mtime");

        let listed = |header: &Header| header.attributes().iter().map(|(k, v)| format!("{k}={v}")).collect::<Vec<_>>();
        assert_eq!(listed(&first), ["file=b.csv", "offset=0", "new=x"]);
        assert_eq!(listed(&second), ["file=a.csv", "mtime=1", "offset=12"]);
        assert_eq!(second.source_id(), "a.csv::12");
    }
}
