//! Geo IP: its settings, and their StreamSets mapping.

mod database;
mod fact;
mod locator;

use millrace_record::FieldPath;
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Context, Example, Form, Json, Logic, Role, SettingError, StageType, json};

use self::fact::Fact;
use self::locator::Locator;

/// Adds what MaxMind's databases know of an IP address, such as its city.
///
/// An address is IPv4 or IPv6 text, or an IPv4 address as a whole number. Nothing is sent anywhere: the databases are
/// files on the engine, which are read at each start. What a database does not say of a known address is null.
#[derive(Form)]
pub struct GeoIp {
    /// The .mmdb files: the names of external libraries, or paths. What each holds is read from it.
    #[setting(tab = "Geo IP", required, example = "GeoLite2-City.mmdb")]
    databases: Vec<String>,
    /// What to look up, and where to put it.
    #[setting(required, default = json!([{}]))]
    lookups: Vec<Lookup>,
    /// What to do when an address is not in the database, as a private one is not.
    #[setting(default = "error")]
    if_unknown: IfUnknown,
    /// Counts an address as unknown unless every one of the databases has it, as Data Collector does.
    #[setting(label = "Must be in all databases", advanced)]
    must_be_in_all: bool,
}

#[derive(Form)]
struct Lookup {
    /// The field that holds the address.
    #[setting(example = "/client_ip")]
    address: FieldPath,
    /// What to find out.
    #[setting(default = "country_name")]
    fact: Fact,
    /// The path of the field to set.
    #[setting(example = "/country")]
    field: FieldPath,
}

#[derive(Debug, Clone, Copy, Choice)]
enum IfUnknown {
    #[choice(label = "Send to error")]
    Error,
    #[choice(label = "Set the field to null")]
    Nulls,
    #[choice(label = "Leave the field alone")]
    Ignore,
}

impl StageType for GeoIp {
    const ABOUT: About = About {
        stage_type: "geo_ip",
        label: "Geo IP",
        role: Role::Processor,
        library: "geoip",
        icon: icondata_lu::LuEarth,
        streamsets: &["com_streamsets_pipeline_stage_processor_geolocation_GeolocationDProcessor"],
    };

    const EXTERNAL: &'static str = "MaxMind databases, as .mmdb files.";

    const EXAMPLES: &'static [Example] = &[Example {
        title: "Add the city and the country, with a database that knows the first address",
        settings: "
databases: [GeoLite2-City.mmdb]
lookups:
  - {address: /ip, fact: city_name, field: /city}
  - {address: /ip, fact: country_iso_code, field: /country}
if_unknown: nulls",
        input: r#"
{"ip": "203.0.113.9"}
{"ip": "10.0.0.1"}"#,
        outputs: &[r#"
{"ip": "203.0.113.9", "city": "Lisbon", "country": "PT"}
{"ip": "10.0.0.1", "city": null, "country": null}"#],
    }];

    fn translate(from: &mut Translation) {
        let rows = from.get("dbConfigs").and_then(Json::as_array).into_iter().flatten();
        let files = rows.filter_map(|row| row.get("geoIP2DBFile")).chain(from.get("geoIP2DBFile"));
        let files: Vec<_> = files.filter(|file| file.as_str().is_some_and(|name| !name.is_empty())).cloned().collect();
        from.set("must_be_in_all", files.len() > 1);
        from.set("databases", files);
        from.table("lookups", "fieldTypeConverterConfigs", |row| {
            row.text("address", "inputFieldName", "");
            row.same_choice("fact", "targetType", "COUNTRY_NAME");
            row.text("field", "outputFieldName", "");
        });
        let actions = [("TO_ERROR", "error"), ("REPLACE_WITH_NULLS", "nulls"), ("IGNORE", "ignore")];
        let usual = if from.version() < 3 { "REPLACE_WITH_NULLS" } else { "TO_ERROR" };
        from.choice("if_unknown", "missingAddressAction", usual, &actions);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        // Only a stateful processor is checked, and may read its files after it has been built.
        Ok(Logic::StatefulProcessor(Box::new(Locator::new(self, context))))
    }
}
