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
const OFFSET: &str = "offset.json";
const STATE: &str = "pipelineState.json";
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
    /// The files that are there but do not open, so that what they held is lost.
    pub damaged: Vec<Companion>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Companion {
    Rules,
    Drawing,
    /// It has the last run's parameters, and whether that has ended.
    State,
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

/// Whether the file is the offset of a pipeline that the folder lacks.
pub fn is_stray_offset(path: &str, files: &Collection) -> bool {
    let (run, name) = split(path);
    let pipeline = || {
        let (runs, id) = split(run.strip_suffix("/0/")?);
        let (root, name) = split(runs.strip_suffix('/')?);
        (name == "runInfo").then(|| format!("{root}pipelines/{id}/{PIPELINE}"))
    };
    name.starts_with(OFFSET)
        && pipeline().is_some_and(|pipeline| !files.has(&pipeline))
        && offset(run, files).is_some_and(|(saved, _)| saved == path)
}

/// The pipeline, and then each of its companions that is damaged or of no use.
pub fn open(path: &str, file: &[u8], files: &Collection, registry: &Registry) -> Vec<Found> {
    let (folder, mut skipped, mut damaged) = (split(path).0, Vec::new(), Vec::new());
    let mut read = |companion, path: String| {
        let error = match files.json(&path)? {
            Ok(json) if json.is_object() => return Some(json),
            Ok(_) => OpenError::Json("an object was expected".to_owned()),
            Err(error) => error,
        };
        skipped.push(Found::new(&path, Err(error)));
        damaged.push(companion);
        None
    };
    let rules = read(Companion::Rules, format!("{folder}{RULES}"));
    let drawing = read(Companion::Drawing, format!("{folder}{DRAWING}")).unwrap_or_default();
    let run = run_folder(folder);
    let state = run.as_ref().and_then(|run| read(Companion::State, saved(run, STATE, files)?)).unwrap_or_default();
    let (offset_path, offset) = run.and_then(|run| offset(&run, files)).unzip();

    let opened = open_one(file, registry, |config| join(config, rules, drawing));
    let stray = offset_path.filter(|_| opened.is_err()).map(|path| Found::new(&path, Err(OpenError::StrayOffset)));
    let given = state["attributes"]["RUNTIME_PARAMETERS"].as_object().into_iter().flatten();
    let last_run = LastRun {
        offset,
        parameters: given.filter_map(|(name, value)| Some((name.clone(), as_text(value)?))).collect(),
        is_live: state["status"].as_str().is_some_and(|status| LIVE.contains(&status)),
        damaged,
    };
    [Found { last_run, ..Found::new(path, opened) }].into_iter().chain(skipped).chain(stray).collect()
}

fn saved(run: &str, name: &str, files: &Collection) -> Option<String> {
    SAVED_AS.iter().map(|end| format!("{run}{name}{end}")).find(|path| files.has(path))
}

/// After its path. `None` if the file is absent or holds no offset.
fn offset(run: &str, files: &Collection) -> Option<(String, Result<Value, OpenError>)> {
    let is_unset = |file: &Value| match &file["offsets"] {
        Value::Object(offsets) => offsets.values().all(Value::is_null),
        other => file.is_object() && other.is_null() && file["offset"].is_null(),
    };
    let path = saved(run, OFFSET, files)?;
    let read = files.json(&path).filter(|read| !read.as_ref().is_ok_and(is_unset))?;
    Some((path, read))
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
