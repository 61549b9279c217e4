//! Redis Lookup: its settings, and their StreamSets mapping.

use std::collections::HashMap;

use millrace_connect::Waiter;
use millrace_record::FieldPath;
use millrace_record::expression::Expression;
use millrace_stage::ends::{End, Given, PlaceKind};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Connected, ConnectionEntry, Context, Example, Form, Json, Logic, Role, SettingError, StageType, json,
};

use super::DataType;
use super::cache::{Cache, CacheForm};
use super::connection::Redis;
use super::finder::Finder;
use super::session::Session;

/// Looks keys up in Redis, and puts their values in fields.
///
/// A string gives text, a list or a set a list of texts, and a hash a map of them; what is not UTF-8 stays bytes. A key
/// that is not there changes nothing, and one that holds another type makes an error record. A batch's keys are
/// fetched together, each once.
#[derive(Form)]
pub struct RedisLookup {
    #[setting(flatten, tab = "Redis")]
    redis: Connected<Redis>,
    /// What to look up, and where to put it.
    #[setting(tab = "Lookup", required, default = json!([{}]))]
    lookups: Vec<Lookup>,
    /// Lets a key use what the lookups above it found. Otherwise every key sees the record as it came.
    #[setting(label = "Chain lookups", default = true)]
    chained: bool,
    #[setting(flatten)]
    cache: CacheForm,
}

#[derive(Form)]
pub(super) struct Lookup {
    /// An expression that gives the key.
    #[setting(example = "customer:${record:value('/customer_id')}")]
    pub key: Expression,
    /// The path of the field to set.
    #[setting(example = "/customer")]
    pub field: FieldPath,
    /// What the key holds.
    #[setting(default = "string")]
    pub data_type: DataType,
}

impl StageType for RedisLookup {
    const ABOUT: About = About {
        stage_type: "redis_lookup",
        label: "Redis Lookup",
        role: Role::Processor,
        library: super::LIBRARY,
        icon: icondata_lu::LuKeySquare,
        streamsets: &["com_streamsets_pipeline_stage_processor_kv_redis_RedisLookupDProcessor"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Add a price, where the key price:pen holds 1.50",
        settings: "
url: redis://cache.example.com
lookups:
  - key: price:${record:value('/item')}
    field: /price
cache: true",
        input: r#"
{"item": "pen"}
{"item": "ink"}"#,
        outputs: &[r#"
{"item": "pen", "price": "1.50"}
{"item": "ink"}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Redis>())
    }

    fn translate(from: &mut Translation) {
        Redis::translate(from);
        let is_chained = from.get_text("conf.mode", "BATCH") == "RECORD";
        from.set("chained", is_chained);
        // In batch mode, Data Collector makes one lookup for each output field: that of its last row.
        let field_of = |row: &Json| row["outputFieldPath"].as_str().unwrap_or_default().to_owned();
        let rows = from.get("conf.lookups").and_then(Json::as_array).into_iter().flatten();
        let last_rows: HashMap<_, _> = rows.map(|row| (field_of(row), row.clone())).collect();
        from.table("lookups", "conf.lookups", |row| {
            let is_like = |last: &Json| ["keyExpr", "dataType"].iter().all(|&name| row.get(name) == last.get(name));
            if is_chained || last_rows.get(&row.get_text("outputFieldPath", "")).is_none_or(is_like) {
                row.text("key", "keyExpr", "");
                row.text("field", "outputFieldPath", "");
                row.same_choice("data_type", "dataType", "STRING");
            }
        });
        from.under(&["conf.cache."], CacheForm::translate);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        Ok(Logic::StatefulProcessor(Box::new(Finder {
            session: Session::new(self.redis.0.login("REDIS_LOOKUP_01")?, Waiter::until_halt(context)),
            checker: Waiter::until_stop(context),
            cache: Cache::new(self.cache),
            per_round: if self.chained { 1 } else { self.lookups.len() },
            lookups: self.lookups,
        })))
    }

    fn ends(given: &Given) -> Vec<End> {
        given.rows("lookups").iter().map(|row| Redis::place(given, PlaceKind::Keys, &row.text("key")).read()).collect()
    }
}
