//! The Redis destination: its settings, and their StreamSets mapping.

use millrace_connect::Waiter;
use millrace_record::FieldPath;
use millrace_record::expression::Expression;
use millrace_stage::ends::{ANY, End, Given, PlaceKind};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Choice, Connected, ConnectionEntry, Context, Example, Form, Logic, Role, SettingError, StageType, json,
};
use millrace_stages_basic::formats::WriteFormat;

use super::DataType;
use super::connection::Redis;
use super::session::Session;
use super::writer::{Plan, Writer};

/// Stores fields under keys in Redis, or publishes records to its channels.
///
/// A string is replaced, and a list, a set or a hash is added to. A record whose attribute `sdc.operation.type` is 2
/// deletes its keys instead. One whose key holds another type becomes an error record.
///
/// After a crash, the records since the last checkpoint are written again, which repeats list items and messages.
#[derive(Form)]
pub struct RedisDestination {
    #[setting(flatten, tab = "Redis")]
    redis: Connected<Redis>,
    /// What to do with each record.
    #[setting(tab = "Write", default = "store")]
    mode: Mode,
    /// What each record stores.
    #[setting(required, default = json!([{}]), when(mode = "store"))]
    keys: Vec<Mapping>,
    /// Stores as Data Collector does: passes over a row whose key or value is absent, takes only text for a string,
    /// and prints dates as Java does.
    #[setting(label = "Store as Data Collector does", advanced, when(mode = "store"))]
    as_data_collector: bool,
    /// Each record goes to all of these, which it can decide.
    #[setting(required, example = "orders", when(mode = "publish"))]
    channels: Vec<Expression>,
    #[setting(flatten, when(mode = "publish"))]
    format: WriteFormat,
}

#[derive(Debug, Clone, Copy, Choice)]
enum Mode {
    #[choice(label = "Store under keys")]
    Store,
    #[choice(label = "Publish to channels")]
    Publish,
}

#[derive(Form)]
pub(super) struct Mapping {
    /// Text that goes before the key.
    #[setting(example = "customer:")]
    pub prefix: String,
    /// The field that holds the key.
    #[setting(example = "/id")]
    pub key: FieldPath,
    /// The field that holds the value: a list for a list or a set, and a map for a hash.
    #[setting(example = "/name")]
    pub value: FieldPath,
    /// What the key holds.
    #[setting(default = "string")]
    pub data_type: DataType,
    /// Puts each item first in the list, and not last.
    #[setting(when(data_type = "list"))]
    pub at_head: bool,
    /// How long after its last write the key expires. With 0, no expiry is set.
    #[setting(label = "Time to live (seconds)", default = 0)]
    pub ttl_seconds: u32,
}

impl StageType for RedisDestination {
    const ABOUT: About = About {
        stage_type: "redis",
        label: "Redis",
        role: Role::Destination,
        library: super::LIBRARY,
        icon: icondata_lu::LuLayers,
        streamsets: &["com_streamsets_pipeline_stage_destination_redis_RedisDTarget"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Keep each customer as a hash for a day",
        settings: "
url: redis://cache.example.com
keys:
  - {prefix: 'customer:', key: /id, value: /, data_type: hash, ttl_seconds: 86400}",
        input: r#"{"id": 7, "tier": "gold"}"#,
        outputs: &[r#"{"customer:7": {"id": "7", "tier": "gold"}}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Redis>())
    }

    fn translate(from: &mut Translation) {
        Redis::translate(from);
        if from.get_number("conf.maxRetries", 0) != Some(0) {
            from.harmless("Retries of the Redis destination's own, beside the pipeline's", "conf.maxRetries");
        }
        if from.choice("mode", "conf.mode", "BATCH", &[("BATCH", "store"), ("PUBLISH", "publish")]) == "PUBLISH" {
            from.list("channels", "conf.channel");
            return WriteFormat::translate(from, &["conf.", "conf.dataFormatConfig."]);
        }
        from.set("as_data_collector", true);
        from.table("keys", "conf.redisFieldMapping", |row| {
            row.text("key", "keyExpr", "/");
            row.text("value", "valExpr", "/");
            if row.same_choice("data_type", "dataType", "STRING") == "LIST" {
                row.set("at_head", true);
            }
            if row.get_number("ttl", -1).is_none_or(|seconds| seconds > 0) {
                row.number("ttl_seconds", "ttl", 0);
            }
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let session = Session::new(self.redis.0.login("REDIS_01")?, Waiter::until_halt(context));
        let plan = match self.mode {
            Mode::Store => {
                let java_zone = self.as_data_collector.then(|| context.environment.time_zone.clone());
                Plan::Store { mappings: self.keys, java_zone }
            }
            Mode::Publish => Plan::Publish { channels: self.channels, maker: self.format.maker(context)? },
        };
        Ok(Logic::Destination(Box::new(Writer { plan, session, checker: Waiter::until_stop(context) })))
    }

    fn ends(given: &Given) -> Vec<End> {
        let keys = given.rows("keys").into_iter().map(|row| (PlaceKind::Keys, row.text("prefix") + ANY));
        let channels = given.texts("channels").into_iter().map(|channel| (PlaceKind::Topic, channel));
        keys.chain(channels).map(|(kind, name)| Redis::place(given, kind, &name).written()).collect()
    }
}
