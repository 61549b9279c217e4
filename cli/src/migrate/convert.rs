//! One pipeline: without its secrets, judged, and with its offset.

use std::path::Path;

use anyhow::Result;
use millrace_import::{Companion, LastRun};
use millrace_model::{Catalog, Issue, Pipeline, PipelineKind, Portable, Verdict, codes, connection, validate};
use millrace_protocol::WantedConnection;
use millrace_runtime::{Registry, Runtime};
use serde_json::Value;

use super::{limits, secrets, sharing};
use crate::local::Surroundings;

const WAS_LIVE: &str = "It was running when its folder was read, so its offset may be behind. Stop it in Data \
                        Collector and migrate again, or some records will be read twice.";
const NOTIFIES: &str = "Its jobs send e-mail or call webhooks. Look under `notifications` before you start one.";
const PARAMETERS_LOST: &str = "The values that its last run was given are lost. Look them up in Data Collector, and \
                               make them the defaults.";

pub struct Converter {
    pub runtime: Runtime,
    pub surroundings: Surroundings,
}

pub struct Converted {
    pub source: String,
    /// It holds no secret.
    pub document: Pipeline,
    pub labels: Vec<String>,
    /// As if its secrets and connections were there.
    pub verdict: Verdict,
    /// See [`sharing::logins`].
    pub logins: Vec<String>,
    pub credentials: Vec<String>,
    pub connections_needed: Vec<WantedConnection>,
    /// If Data Collector had saved an offset: the body of a checkpoint at it, or why there is none.
    pub checkpoint: Option<Result<Value, String>>,
    /// The offset may belong to other parameters than the document's, or be behind.
    pub is_last_run_lost: bool,
    pub remarks: Vec<String>,
}

impl Converter {
    pub fn registry(&self) -> &Registry {
        self.runtime.registry()
    }

    pub fn convert(&self, source: &str, portable: Portable, last_run: LastRun) -> Result<Converted> {
        let (Portable { pipeline: mut original, mut labels, .. }, catalog) = (portable, self.registry().catalog());
        let mut remarks: Vec<_> = last_run.damaged.iter().map(|file| loss(*file).to_owned()).collect();
        remarks.extend(adopt_parameters(&mut original, &last_run));
        remarks.extend(limits::fit(&mut original, &mut labels));
        remarks.extend(last_run.is_live.then(|| WAS_LIVE.to_owned()));
        remarks.extend((!original.notifications.is_empty()).then(|| NOTIFIES.to_owned()));

        let document = secrets::leave_out(&original, catalog)?;
        let checkpoint = last_run.offset.map(|offset| {
            let offset = offset.map_err(|error| format!("Its `offset.json` does not open: {error}."))?;
            millrace_runtime::checkpoint_from(self.registry(), &document, &offset)
        });
        let (mut verdict, is_last_run_lost) = (self.judge(&document)?, last_run.damaged.contains(&Companion::State));
        if is_last_run_lost && !document.parameters.is_empty() {
            verdict.issues.push(Issue::new(codes::BAD_VALUE, PARAMETERS_LOST).at_field("parameters"));
        }
        Ok(Converted {
            source: source.to_owned(),
            verdict,
            is_last_run_lost,
            logins: sharing::logins(original, catalog),
            credentials: secrets::credentials(&document),
            connections_needed: named_connections(&document, catalog),
            document,
            labels,
            checkpoint,
            remarks,
        })
    }

    /// What `millrace check` would find, were nothing left out. A fragment is not built, since its parameters may well
    /// be blank until a pipeline uses it.
    pub fn judge(&self, document: &Pipeline) -> Result<Verdict> {
        let launch = self.surroundings.launch(secrets::with_stand_ins(document)?, Path::new("migrated"))?;
        let mut verdict = match document.kind {
            PipelineKind::Pipeline => self.runtime.validate(&launch),
            PipelineKind::Fragment => validate(&launch.pipeline, self.registry().catalog()),
        };
        let left_out = millrace_model::secrets::left_out(document);
        for findings in [&mut verdict.issues, &mut verdict.unsupported] {
            *findings = findings.drain(..).map(|issue| document.file_issue(issue)).collect();
        }
        verdict.issues.retain(|issue| {
            let is_of_stand_in = left_out.iter().any(|it| (&it.stage, &it.field) == (&issue.stage, &issue.field));
            issue.code != codes::UNMATCHED_CONNECTION && !is_of_stand_in
        });
        Ok(verdict)
    }
}

fn loss(file: Companion) -> &'static str {
    match file {
        Companion::Rules => "Its `rules.json` is damaged, so it has none of its rules and raises no alert.",
        Companion::Drawing => "Its `uiinfo.json` is damaged, so its stages may have older names and places.",
        Companion::State => {
            "Its `pipelineState.json` is damaged, so it is not known which parameters its last run had, nor whether \
             that has stopped."
        }
    }
}

/// An offset belongs to the folder or the table that the last run was given. The remark says what changed.
fn adopt_parameters(pipeline: &mut Pipeline, last_run: &LastRun) -> Option<String> {
    let mut changed = Vec::new();
    for (name, default) in &mut pipeline.parameters {
        if let Some(given) = last_run.parameters.get(name).filter(|given| *given != default) {
            default.clone_from(given);
            changed.push(format!("`{name}`"));
        }
    }
    let remark = || format!("These parameters now default to the values of its last run: {}.", changed.join(", "));
    (!changed.is_empty()).then(remark)
}

/// Those of Control Hub, whose values no export holds.
pub fn named_connections(document: &Pipeline, catalog: &Catalog) -> Vec<WantedConnection> {
    let mut named = Vec::new();
    for choice in connection::choices(document, catalog) {
        let wanted = WantedConnection { name: choice.value, connection_type: choice.connection_type };
        if !named.contains(&wanted) {
            named.push(wanted);
        }
    }
    named
}
