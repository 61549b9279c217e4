//! The InfluxDB destination: its settings, and their StreamSets mapping.

mod client;
mod connection;
mod line;
mod shape;
mod writer;

use millrace_model::expression::contains_expression;
use millrace_stage::ends::{Address, End, Given, Place, PlaceKind};
use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Choice, Connected, ConnectionEntry, Context, Example, Form, Logic, Role, SettingError, StageType,
};

use self::connection::{Api, Influx};
use self::shape::Shape;
use self::writer::Writer;

/// Writes records to InfluxDB as points.
///
/// A tag or a value is named after its field, and a map gives one for each of its entries. Those that are absent or
/// null are left out. A record that InfluxDB refuses, as for a value of another type than before, becomes an error
/// record, and the others are written.
///
/// After a crash, the records since the last checkpoint are written again, which changes nothing if they have a time.
#[derive(Form)]
pub struct InfluxDestination {
    #[setting(flatten, tab = "InfluxDB")]
    influx: Connected<Influx>,
    #[setting(flatten)]
    target: Target,
    #[setting(flatten)]
    shape: Shape,
}

#[derive(Form)]
struct Target {
    /// With the 2.x API, the bucket.
    #[setting(tab = "Database", required, example = "sensors")]
    database: String,
    /// Creates it at the start, if it is missing. Only the 1.x API can.
    #[setting(label = "Create the database")]
    create_database: bool,
    /// Blank for the database's default. Only the 1.x API has these.
    retention_policy: String,
    /// How many nodes of an InfluxDB Enterprise cluster must have a point before it counts as written.
    #[setting(default = "all", advanced)]
    consistency: Consistency,
}

#[derive(Debug, Clone, Copy, Choice)]
enum Consistency {
    All,
    Quorum,
    One,
    Any,
}

impl StageType for InfluxDestination {
    const ABOUT: About = About {
        stage_type: "influxdb",
        label: "InfluxDB",
        role: Role::Destination,
        library: "influxdb",
        icon: icondata_lu::LuChartLine,
        streamsets: &["com_streamsets_pipeline_stage_destination_influxdb_InfluxDTarget"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "A room's temperature",
        settings: "
url: http://influx.example.com:8086
database: sensors
measurement: climate
tags: [/room]
values: [/celsius]
time: /at",
        input: r#"{"room": "hall 2", "celsius": 20.5, "at": 1767225600000}"#,
        outputs: &[r#"{"time": "2026-01-01T00:00:00Z", "celsius": 20.5, "room": "hall 2"}"#],
    }];

    fn connection() -> Option<ConnectionEntry> {
        Some(ConnectionEntry::of::<Influx>())
    }

    fn translate(from: &mut Translation) {
        from.under(&["conf.fieldMapping.", "conf."], |from| {
            from.text("url", "url", "");
            from.text("user", "username", "");
            from.text("password", "password", "");
            from.text("database", "dbName", "");
            from.flag("create_database", "autoCreate", false);
            from.text("retention_policy", "retentionPolicy", "");
            from.same_choice("consistency", "consistencyLevel", "ALL");
            from.list("tags", "tagFields");
            from.set("whole_numbers_as_floats", true);
            from.set("lenient", true);
            if from.same_choice("layout", "recordConverterType", "CUSTOM") == "COLLECTD" {
                return;
            }
            match from.get_text("measurementField", "") {
                path if path.is_empty() => {}
                path if contains_expression(&path) => {
                    from.unsupported("A parameter in the measurement field of InfluxDB", "measurementField");
                }
                path => {
                    let quoted = path.replace('\\', "\\\\").replace('\'', "\\'");
                    from.set("measurement", format!("${{record:value('{quoted}')}}"));
                }
            }
            from.list("values", "valueFields");
            from.text("time", "timeField", "");
            from.same_choice("time_unit", "timeUnit", "MILLISECONDS");
        });
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let Self { influx: Connected(influx), target, shape } = self;
        influx.address()?;
        if influx.api == Api::V2 && target.create_database {
            return Err(SettingError::new("create_database", "With the 2.x API, create the bucket in InfluxDB."));
        }
        if influx.api == Api::V2 && !target.retention_policy.is_empty() {
            return Err(SettingError::new("retention_policy", "With the 2.x API, a bucket has its own retention."));
        }
        Ok(Logic::Destination(Box::new(Writer::new(influx, target, shape, context))))
    }

    fn ends(given: &Given) -> Vec<End> {
        let server = Address::of(&given.text("url"), (80, 443)).server;
        vec![Place::new(PlaceKind::Table, "InfluxDB", [server]).named(given.text("database")).written()]
    }
}
