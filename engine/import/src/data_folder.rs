//! A Data Collector's data folder: `pipelines/ID/pipeline.json` with its rules and drawing beside it, and what its
//! runs left in `runInfo/ID/0`.

use millrace_model::Parameters;
use millrace_stage::Registry;
use millrace_stage::streamsets::as_text;
use serde_json::{Value, json};

use crate::{Collection, Found, OpenError, open_one};

const PIPELINE: &str = "pipeline.json";
const RULES: &str = "rules.json";
const DRAWING: &str = "uiinfo.json";
const BESIDE: [&str; 4] = [RULES, DRAWING, "info.json", "acl.json"];

/// A save moves the file to `-old`, and its successor by way of `-new`. After a crash, the first that is there counts.
const SAVED_AS: [&str; 3] = ["-new", "", "-old"];
/// The states in which the offset may have moved on since the folder was copied.
const LIVE: [&str; 6] = ["STARTING", "RUNNING", "RETRY", "FINISHING", "STOPPING", "CONNECTING"];

#[derive(Debug, Default)]
pub struct LastRun {
    /// Data Collector's `offset.json`, unless that is absent or holds no offset.
    pub offset: Option<Result<Value, OpenError>>,
    /// Those that it was started with, in place of the pipeline's defaults.
    pub parameters: Parameters,
    pub is_live: bool,
}

pub fn holds(path: &str) -> bool {
    split(path).1 == PIPELINE
}

/// Whether the file only belongs to a pipeline, or to its runs.
pub fn is_companion(path: &str, files: &Collection) -> bool {
    let (folder, name) = split(path);
    let is_of_run = format!("/{path}").rsplit_once("/runInfo/").is_some_and(|(_, rest)| rest.matches('/').count() > 1);
    is_of_run || (BESIDE.contains(&name) && files.has(&format!("{folder}{PIPELINE}")))
}

/// The pipeline, and then each of its companions that is damaged.
pub fn open(path: &str, file: &[u8], files: &Collection, registry: &Registry) -> Vec<Found> {
    let (folder, mut damaged) = (split(path).0, Vec::new());
    let mut read = |path: String| files.json(&path)?.map_err(|error| damaged.push(Found::new(&path, Err(error)))).ok();
    let (rules, drawing) = (read(format!("{folder}{RULES}")), read(format!("{folder}{DRAWING}")));
    let last_run = run_folder(folder).map_or_else(LastRun::default, |run| {
        let saved = |name: &str| SAVED_AS.iter().map(|end| format!("{run}{name}{end}")).find(|path| files.has(path));
        let offset = saved("offset.json").and_then(|path| files.json(&path));
        LastRun::of(offset, &saved("pipelineState.json").and_then(&mut read).unwrap_or_default())
    });
    let opened = open_one(file, registry, |config| join(config, rules, drawing.unwrap_or_default()));
    [Found { last_run, ..Found::new(path, opened) }].into_iter().chain(damaged).collect()
}

impl LastRun {
    fn of(offset: Option<Result<Value, OpenError>>, state: &Value) -> Self {
        let is_unset = |file: &Value| match &file["offsets"] {
            Value::Object(offsets) => offsets.values().all(Value::is_null),
            other => file.is_object() && other.is_null() && file["offset"].is_null(),
        };
        let given = state["attributes"]["RUNTIME_PARAMETERS"].as_object().into_iter().flatten();
        Self {
            offset: offset.filter(|read| !read.as_ref().is_ok_and(is_unset)),
            parameters: given.filter_map(|(name, value)| Some((name.clone(), as_text(value)?))).collect(),
            is_live: state["status"].as_str().is_some_and(|status| LIVE.contains(&status)),
        }
    }
}

/// Makes of a bare configuration what an export would hold.
fn join(config: &mut Value, rules: Option<Value>, drawing: Value) {
    let Some(config) = config.as_object_mut().filter(|config| config.contains_key("configuration")) else { return };
    config.extend(rules.map(|rules| ("pipelineRules".to_owned(), rules)));
    let stages = config.get_mut("stages").and_then(Value::as_array_mut).into_iter().flatten();
    for stage in stages.filter(|stage| stage.is_object()) {
        let drawn = stage["instanceName"].as_str().and_then(|name| drawing[name].as_object());
        drawn.into_iter().for_each(|drawn| stage["uiInfo"] = json!(drawn));
    }
}

/// `data/runInfo/ID/0/` for `data/pipelines/ID/`.
fn run_folder(folder: &str) -> Option<String> {
    let (store, id) = split(folder.strip_suffix('/')?);
    let (root, name) = split(store.strip_suffix('/')?);
    (name == "pipelines").then(|| format!("{root}runInfo/{id}/0/"))
}

/// The folder, with its last slash, and the name.
fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}
