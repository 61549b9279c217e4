//! Dev Random Record.

use millrace_stage::streamsets::Translation;
use millrace_stage::{
    About, Context, Example, Form, Json, Logic, Role, SettingError, Settings, StageType, Upload, json,
};

use super::DevDataGenerator;

/// Makes records of random whole numbers, three in ten of them null.
///
/// It is a short way to set up a Dev Data Generator, which has many more kinds of value.
#[derive(Form)]
pub struct DevRandomRecord {
    /// The names of the fields, separated by commas.
    #[setting(tab = "Data", required, default = "a,b,c")]
    fields: String,
    /// With the same seed, each run gives the same values. Blank gives new ones.
    #[setting(advanced, example = "42")]
    seed: Option<u64>,
    /// How long to wait after each 500 records.
    #[setting(label = "Delay (ms)", default = 1000)]
    delay_ms: u32,
    /// The run finishes after this many records. 0 is no limit.
    #[setting(default = 0)]
    record_limit: u64,
}

impl StageType for DevRandomRecord {
    const ABOUT: About = About {
        stage_type: "dev_random_record",
        label: "Dev Random Record",
        role: Role::Origin,
        library: "dev",
        icon: icondata_lu::LuShuffle,
        streamsets: &["com_streamsets_pipeline_stage_devtest_RandomSource"],
    };

    const EXAMPLES: &'static [Example] = &[Example {
        title: "The same two records each time",
        settings: "
fields: a,b
seed: 1
record_limit: 2",
        input: "",
        outputs: &[r#"
{"a": 1653498787, "b": 878593123}
{"a": null, "b": 2075578849}"#],
    }];

    fn accept_offset(_: &Settings, upload: Upload) -> Result<Json, String> {
        super::accept_offset(upload)
    }

    fn translate(from: &mut Translation) {
        from.text("fields", "fields", "a,b,c");
        from.number("delay_ms", "delay", 1000);
        from.number("record_limit", "maxRecordsToGenerate", 0);
    }

    fn build(self, context: &Context) -> Result<Logic, SettingError> {
        let names = self.fields.split(',').filter(|name| !name.is_empty());
        let fields: Vec<_> = names.map(|name| json!({"name": name, "type": "integer", "null_percent": 30})).collect();
        let settings = [
            ("fields", json!(fields)),
            ("root", json!("map")),
            ("seed", json!(self.seed)),
            ("batch_size", json!(500)),
            ("delay_ms", json!(self.delay_ms)),
            ("record_limit", json!(self.record_limit)),
        ];
        let given = settings.into_iter().filter(|(_, value)| !value.is_null());
        DevDataGenerator::from_settings(&given.map(|(name, value)| (name.to_owned(), value)).collect(), context)?
            .build(context)
    }
}
