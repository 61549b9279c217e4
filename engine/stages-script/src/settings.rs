//! The settings that the languages have in common.

use millrace_model::expression::contains_expression;
use millrace_model::scalar_text;
use millrace_model::secrets::is_secret_name;
use millrace_stage::form::{Kind, Setting};
use millrace_stage::streamsets::{Translation, as_text};
use millrace_stage::{Choice, Context, Form, Json, Secret, SettingError, json};

use crate::source::is_in_name;

/// What a script stage lists as its events, whose types are the script's to choose.
pub const EVENTS: &[&str] = &["any that the script creates"];

/// Data Collector has no limits, so an import gets ones that only a runaway script reaches.
const IMPORTED_SECONDS: u32 = 3600;
const IMPORTED_MEGABYTES: u32 = 1024;

/// Text that is taken as it is written, since `${…}` means something else in each of these languages.
#[derive(Debug, Clone, Default)]
pub struct Code(pub String);

impl Setting for Code {
    fn kind() -> Kind {
        Kind::LongText
    }

    fn read(value: &Json, _: &Kind, _: &Context) -> Result<Self, SettingError> {
        let text = scalar_text(value).ok_or_else(|| SettingError::new("", "A script must be text."))?;
        Ok(Self(text.replace("\r\n", "\n")))
    }

    fn blank() -> Option<Self> {
        Some(Self::default())
    }

    fn is_blank(&self) -> bool {
        self.0.trim().is_empty()
    }
}

/// How an evaluator runs its script.
#[derive(Form)]
pub struct Evaluation {
    /// Runs once, before the first record. What it puts in `sdc.state` is there for the other scripts.
    #[setting(address)]
    pub init_script: Code,
    /// Runs once, when the run ends, except by a force stop. It can send events.
    #[setting(address)]
    pub destroy_script: Code,
    /// What `sdc.records` holds each time that the script runs.
    #[setting(default = "batch")]
    pub mode: Mode,
    /// If the script fails, every record of the batch is an error record. Otherwise the run fails.
    #[setting(label = "Reject the batch if the script fails", when(mode = "batch"), advanced)]
    pub rejects_batch: bool,
    /// The run fails if a batch, or the init script, takes longer. 0 is no limit.
    #[setting(label = "Time limit (seconds)", default = 60)]
    pub time_limit_seconds: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Choice)]
pub enum Mode {
    #[choice(label = "A batch")]
    Batch,
    #[choice(label = "One record, which is an error record if the script fails")]
    Record,
}

/// How an origin runs its script.
#[derive(Form)]
pub struct Production {
    /// What the script sees as `sdc.batchSize`.
    #[setting(default = 1000, min = 1)]
    pub batch_size: u32,
    /// What the script sees as `sdc.numThreads`. It starts its threads itself.
    #[setting(default = 1, min = 1, advanced)]
    pub threads: u32,
    /// `batch.process` returns once the batch is safely stored, so that the script can then acknowledge it at the
    /// source. Turn this off to read ahead, if the offset is all that the script needs.
    #[setting(label = "Wait until each batch is stored", default = true, advanced)]
    pub waits_for_commit: bool,
    /// The run fails if the script goes longer without processing a batch, which may be empty. 0 is no limit.
    #[setting(label = "Time limit (seconds)", default = 0)]
    pub time_limit_seconds: u32,
}

/// What any script is given.
#[derive(Form)]
pub struct Provisions {
    /// The most memory that the script's data may take.
    #[setting(label = "Memory limit (MB)", default = 512, min = 64, max = 1_048_576)]
    pub memory_limit_mb: u32,
    /// What the script logs and prints may quote records, so it stays in the engine's own log unless this is on.
    #[setting(label = "Send the script's log to the hub", advanced)]
    pub log_to_hub: bool,
    /// The script finds these in `sdc.userParams`.
    #[setting(tab = "Parameters", address)]
    pub parameters: Vec<Parameter>,
    /// These are in `sdc.userParams` too. After a change to a script or a plain parameter, they must be entered again.
    pub secret_parameters: Vec<SecretParameter>,
}

#[derive(Form)]
pub struct Parameter {
    /// What the script calls it.
    #[setting(required, example = "region")]
    pub name: String,
    /// Text, or an expression that is evaluated at the start.
    pub value: String,
}

#[derive(Form)]
pub struct SecretParameter {
    /// What the script calls it.
    #[setting(required, example = "API_KEY")]
    pub name: String,
    /// It is blanked out wherever the script's log or an error quotes it.
    pub value: Secret,
}

/// For the languages in whose scripts Data Collector evaluates expressions.
#[derive(Form)]
pub struct Expansion {
    /// Replaces each `${…}` in the scripts at the start, as Data Collector does. The values become code, so parameters
    /// are the safer way.
    #[setting(label = "Evaluate expressions in the scripts", advanced, address)]
    pub expands_expressions: bool,
}

impl Evaluation {
    pub fn translate(from: &mut Translation) {
        if let Some(script) = from.get("script").and_then(as_text) {
            let renamed = || script.replace("out.write", "output.write").replace("err.write", "error.write");
            // Groovy came after the renaming.
            let has_old_names = from.version() == 1 && !from.stage_name().contains("groovy");
            from.set("script", if has_old_names { renamed() } else { script.clone() });
        }
        from.text("init_script", "initScript", "");
        from.text("destroy_script", "destroyScript", "");
        from.same_choice("mode", "processingMode", "BATCH");
        from.flag("rejects_batch", "scriptErrorAsRecordError", false);
        from.set("time_limit_seconds", IMPORTED_SECONDS);
        Provisions::translate(from, "userParams");
    }
}

impl Production {
    pub fn translate(from: &mut Translation) {
        from.text("script", "script", "");
        from.under(&["scriptConf."], |from| {
            from.number("batch_size", "batchSize", 1000);
            from.number("threads", "numThreads", 1);
            Provisions::translate(from, "params");
        });
    }
}

impl Provisions {
    fn translate(from: &mut Translation, parameters: &str) {
        if from.get_text("scriptRecordType", "NATIVE_OBJECTS") != "NATIVE_OBJECTS" {
            from.unsupported("Scripts that take records as Data Collector's Java objects", "scriptRecordType");
        }
        from.set("memory_limit_mb", IMPORTED_MEGABYTES);
        let mut pairs = pairs_of(from, parameters);
        // A script gets a pipeline's secret only if the stage names it.
        for name in scripts_of(from).iter().flat_map(|script| pipeline_parameters_in(script)) {
            if is_secret_name(name) && pairs.iter().all(|(known, _)| known != name) {
                pairs.push((name.to_owned(), format!("${{{name}}}")));
            }
        }
        set_parameters(from, pairs);
    }
}

impl Expansion {
    pub fn translate(from: &mut Translation) {
        from.set("expands_expressions", scripts_of(from).iter().any(|script| contains_expression(script)));
    }
}

pub fn scripts_of(from: &Translation) -> [String; 3] {
    ["initScript", "script", "destroyScript"].map(|name| from.get_text(name, ""))
}

/// The names that directly follow a call of `pipelineParameters()`.
fn pipeline_parameters_in(script: &str) -> impl Iterator<Item = &str> {
    script.split("pipelineParameters()").skip(1).filter_map(|rest| {
        let rest = rest.strip_prefix(".get(").or_else(|| rest.strip_prefix(['[', '.']))?;
        rest.trim_start_matches([' ', '\'', '"']).split(|letter| !is_in_name(letter)).next()
    })
}

/// The keys and values of one of Data Collector's maps.
pub fn pairs_of(from: &Translation, name: &str) -> Vec<(String, String)> {
    let text = |value: &Json| as_text(value).unwrap_or_default();
    let pairs: Vec<_> = match from.get(name) {
        Some(Json::Array(rows)) => rows.iter().map(|row| (text(&row["key"]), text(&row["value"]))).collect(),
        Some(Json::Object(map)) => map.iter().map(|(key, value)| (key.clone(), text(value))).collect(),
        _ => Vec::new(),
    };
    pairs.into_iter().filter(|(key, _)| !key.is_empty()).collect()
}

/// Sorts them into `parameters` and `secret_parameters`.
pub fn set_parameters(from: &mut Translation, pairs: Vec<(String, String)>) {
    let is_secret = |(name, value): &(String, String)| {
        (is_secret_name(name) || value.contains("credential:get")) && !value.contains("record:")
    };
    let (secret, plain): (Vec<_>, Vec<_>) = pairs.into_iter().partition(is_secret);
    for (table, rows) in [("parameters", plain), ("secret_parameters", secret)] {
        from.set(table, rows.into_iter().map(|(name, value)| json!({"name": name, "value": value})).collect::<Json>());
    }
}
