//! The Elasticsearch origin: its settings, and their StreamSets mapping.

mod offset;
mod query;
mod reader;
mod scroll;

use std::sync::Arc;
use std::time::Duration;

use millrace_record::format::{Charset, JsonLayout, ReadLayout, ReadOptions};
use millrace_stage::ends::{ANY, End, Given, Place};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Connected, ConnectionEntry, Context, Example, Form, Json, Logic, Role, SettingError, Settings, StageType,
    Upload,
};

use self::offset::Offset;
use self::query::{Increment, Query, QueryText};
use self::reader::SearchReader;
use self::scroll::Index;
use crate::connection::{Cluster, Parameter};

/// Reads the documents that a query finds in Elasticsearch or OpenSearch, once or as they are added.
///
/// A record is a hit, with `_index`, `_id`, `_score` and the document in `_source`. To read only what is new, name a
/// field that grows, such as a time. Documents that share a value of it are never passed over, even if they arrive
/// later, and a look-back also catches those that arrive behind the offset.
#[derive(Form)]
pub struct SearchOrigin {
    #[setting(flatten, tab = "Elasticsearch")]
    cluster: Connected<Cluster>,
    /// Names or patterns, with commas between. If this is blank, it is all of them.
    #[setting(tab = "Query", example = "orders-*")]
    index: String,
    /// The body of a search, in JSON. `${OFFSET}` may be the lower bound of a range on the offset field.
    #[setting(default = "{\"query\": {\"match_all\": {}}}", required)]
    query: QueryText,
    /// Goes on reading what is new. Otherwise the run finishes with the last document.
    incremental: bool,
    /// A date, a number or a keyword. Documents that lack it are not read.
    #[setting(default = "@timestamp", required, when(incremental = true))]
    offset_field: String,
    /// Its value at which a first run begins. If this is blank, that is the beginning.
    #[setting(example = "now-1d/d", when(incremental = true))]
    initial_offset: String,
    /// How far behind the greatest value a document may arrive and still be read: in milliseconds for a date, and as it
    /// is for a whole number.
    #[setting(label = "Look-back", default = 0, when(incremental = true))]
    look_back: u32,
    /// How long to wait before looking for new documents.
    #[setting(label = "Query interval (seconds)", default = 10, min = 1, when(incremental = true))]
    interval_seconds: u32,
    /// The most documents that are fetched at a time.
    #[setting(default = 1000, min = 1, max = 10_000, advanced)]
    batch_size: usize,
    /// How long the cluster keeps a search open while the pipeline works through a batch.
    #[setting(default = "5m", required, advanced)]
    scroll_timeout: String,
    /// In characters. A longer hit is an error record.
    #[setting(default = 16_000_000, min = 1, advanced)]
    max_record_length: usize,
    /// Reads each fraction as a DOUBLE, as Data Collector does, even if that changes it.
    #[setting(advanced)]
    lenient: bool,
    /// For each search, such as `routing` or `preference`.
    #[setting(advanced)]
    parameters: Vec<Parameter>,
}

impl StageType for SearchOrigin {
    const ABOUT: About = About {
        stage_type: "elasticsearch_origin",
        label: "Elasticsearch Reader",
        role: Role::Origin,
        library: crate::LIBRARY,
        icon: icondata_lu::LuSearch,
        streamsets: &["com_streamsets_pipeline_stage_origin_elasticsearch_ElasticsearchDSource"],
    };

    const EVENTS: &'static [&'static str] = &[reader::NO_MORE_DATA];

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Read the orders from the second on, and later ones as they come",
        settings: "
url: https://search.example.com:9200
index: orders
incremental: true
offset_field: id
initial_offset: 2",
        input: r#"
{"id": 1, "item": "pen"}
{"id": 2, "item": "ink"}"#,
        outputs: &[r#"{"_index": "orders", "_id": "2", "_score": 1.0, "_source": {"id": 2, "item": "ink"}}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Cluster>())
    }

    fn accept_offset(_: &Settings, upload: Upload) -> Result<Json, String> {
        Offset::of_upload(upload).map(|offset| offset.to_json())
    }

    fn translate(from: &mut Translation) {
        from.under(&["conf.connection.", "conf."], |from| {
            Cluster::translate(from);
            Parameter::translate(from);
            from.text("index", "index", "");
            from.text("query", "query", "{\"query\": {\"match_all\": {}}}");
            if from.flag("incremental", "isIncrementalMode", false) {
                from.text("offset_field", "offsetField", "timestamp");
                from.text("initial_offset", "initialOffset", "now-1d/d");
                from.number("interval_seconds", "queryInterval", 3600);
            }
            from.number("batch_size", "maxBatchSize", 1000);
            from.text("scroll_timeout", "cursorTimeout", "1m");
            from.set("lenient", true);
            if !matches!(from.get_text("mapping", "").trim(), "" | "_doc") {
                from.harmless("A mapping type, which Elasticsearch has not had since version 7", "mapping");
            }
            if from.get_number("numSlices", 1) != Some(1) {
                from.harmless("Reading Elasticsearch in several slices at once", "numSlices");
            }
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let increment = self.incremental.then(|| Increment {
            field: self.offset_field,
            initial: self.initial_offset,
            look_back: self.look_back.into(),
            interval: Duration::from_secs(self.interval_seconds.into()),
        });
        let query = Query::new(self.query, increment, self.batch_size)?;
        let index = Index::new(self.cluster.0.client()?, &self.index, self.scroll_timeout, self.parameters)?;
        let (max_record_length, lenient) = (self.max_record_length, self.lenient);
        let layout = ReadLayout::Json(JsonLayout::Sequence);
        let options = Arc::new(ReadOptions { layout, charset: Charset::Utf8, max_record_length, lenient });
        Ok(Logic::Origin(Box::new(SearchReader::new(index, query, options, context))))
    }

    fn ends(given: &Given) -> Vec<End> {
        let (left_out, mut names): (Vec<_>, Vec<_>) =
            given.listed("index").into_iter().partition(|name| name.starts_with('-'));
        names.extend(names.is_empty().then(|| ANY.to_owned()));
        let except: Vec<_> = left_out.iter().map(|name| vec![name[1..].into()]).collect();
        names.iter().map(|name| Place { except: except.clone(), ..Cluster::index(given, name) }.read()).collect()
    }
}
