//! Trying a connection by itself. Each takes a launch of [`ConnectionValues::as_document`], and blocks.

use millrace_model::connection::ConnectionValues;
use millrace_model::{Issue, Pipeline, Verdict, codes, validate_connection};
use millrace_protocol::{Contents, MAX_CONTENTS, Reached};
use millrace_stage::{ConnectionEntry, Context, SettingError, Settings};
use tokio_util::sync::CancellationToken;

use crate::plan::{Placement, issue_of, shared_context};
use crate::{Launch, Runtime};

const PREVIEW: &str = "Preview of a connection";

impl Runtime {
    pub fn test_connection(&self, launch: &Launch, stop: &CancellationToken) -> Result<Reached, Verdict> {
        self.try_connection(launch, stop, |entry, settings, context| (entry.test)(settings, context))
            .map(|system| Reached { system })
    }

    pub fn connection_contents(&self, launch: &Launch, stop: &CancellationToken) -> Result<Contents, Verdict> {
        let list =
            |entry: &ConnectionEntry, settings: &_, context: &_| (entry.contents)(settings, MAX_CONTENTS + 1, context);
        let mut items = self.try_connection(launch, stop, list)?;
        let has_more = items.len() > MAX_CONTENTS;
        items.truncate(MAX_CONTENTS);
        Ok(Contents { items, has_more })
    }

    /// A pipeline of one origin, which reads one of the connection's contents.
    pub fn connection_reader(&self, values: &ConnectionValues, item: &[String]) -> Result<Pipeline, Verdict> {
        let entry = self.connection_entry(values)?;
        if let Some(engine) = self.registry.set_engine() {
            return Ok(Pipeline { name: PREVIEW.to_owned(), ..engine.reader(values, item) });
        }
        let mut origin = (entry.reader)(item);
        // Where no origin can read the system, the reader is one that only names the item.
        if self.registry.get(&origin.stage_type).is_none_or(|entry| entry.connection.is_some()) {
            origin.settings.extend(values.settings.clone());
        }
        Ok(Pipeline { stages: vec![origin], ..Pipeline::new(PREVIEW) })
    }

    fn try_connection<T>(
        &self,
        launch: &Launch,
        stop: &CancellationToken,
        trial: impl FnOnce(&ConnectionEntry, &Settings, &Context) -> Result<T, SettingError>,
    ) -> Result<T, Verdict> {
        let values = ConnectionValues::from_document(launch.pipeline.clone());
        let (entry, placement) =
            (self.connection_entry(&values)?, Placement { stop: stop.clone(), ..Placement::default() });
        let context = shared_context(launch, &launch.pipeline, placement);
        context.and_then(|(context, _)| trial(entry, &values.settings, &context)).map_err(|error| only(issue_of(error)))
    }

    /// Refuses values that are not valid.
    fn connection_entry(&self, values: &ConnectionValues) -> Result<&ConnectionEntry, Verdict> {
        let lacking =
            || only(Issue::new(codes::BAD_VALUE, "This engine lacks that type of connection. Choose another."));
        let entry = self.registry.connection(&values.connection_type).ok_or_else(lacking)?;
        let verdict = validate_connection(values, self.registry.catalog());
        if verdict.is_valid() { Ok(entry) } else { Err(verdict) }
    }
}

fn only(issue: Issue) -> Verdict {
    Verdict { issues: vec![issue.in_stage(ConnectionValues::STAGE)], ..Verdict::default() }
}
