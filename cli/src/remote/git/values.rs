//! What differs in one environment. The file holds no secret, only the names of the variables that do.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};
use millrace_model::secrets::LEFT_OUT;
use millrace_model::{Parameters, closest, connection};
use millrace_protocol::estate::{
    Estate, EstateEntry, EstateKey, EstateKind, JobSpec, SuppliedSecrets, parameter_values,
};
use millrace_server::SystemEngine;
use serde::Deserialize;

use super::files::keys_of;
use super::reading::Source;
use crate::built_in::BuiltIn;

/// Things go by name.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Values {
    /// What the hub calls a connection of the folder's.
    connections: BTreeMap<String, String>,
    /// The same for an engine label, in every job and template.
    labels: BTreeMap<String, String>,
    pipelines: BTreeMap<String, PipelineValues>,
    fragments: BTreeMap<String, PipelineValues>,
    jobs: BTreeMap<String, JobValues>,
    templates: BTreeMap<String, JobValues>,
    schedules: BTreeMap<String, ScheduleValues>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PipelineValues {
    secrets: Secrets,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct JobValues {
    /// Beside those of its file, or in their place.
    #[serde(deserialize_with = "parameter_values")]
    parameters: Parameters,
    labels: Option<Vec<String>>,
    instance_count: Option<u32>,
    secrets: Secrets,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ScheduleValues {
    cron: Option<String>,
    time_zone: Option<String>,
    paused: Option<bool>,
}

type Secrets = BTreeMap<String, Secret>;

/// Untagged, so that the error does not quote a secret that was typed in its place.
#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a secret is not written here; name its variable, as `{env: NAME}`")]
enum Secret {
    Variable { env: String },
}

/// Goes through the values, and notes each fault with its place in their file.
pub struct Giving {
    source: Source,
    faults: Vec<String>,
    /// For a place in a thing, the place within that thing's values from which it was filled.
    origins: BTreeMap<(EstateKey, String), String>,
}

/// A name that the estate lacks is probably misspelt, so it is refused.
pub fn give(path: &Path, estate: &mut Estate) -> Result<Giving> {
    let source = Source::read(path)?;
    let values = source.parse::<Option<Values>>()?.unwrap_or_default();
    let mut giving = Giving { source, faults: Vec::new(), origins: BTreeMap::new() };
    giving.connections(&values.connections, estate);
    giving.labels(&values.labels, estate);

    let keys = keys_of(estate);
    giving.check_names(EstateKind::Pipeline, values.pipelines.keys(), &keys);
    giving.check_names(EstateKind::Fragment, values.fragments.keys(), &keys);
    giving.check_names(EstateKind::Job, values.jobs.keys(), &keys);
    giving.check_names(EstateKind::Template, values.templates.keys(), &keys);
    giving.check_names(EstateKind::Schedule, values.schedules.keys(), &keys);
    for entry in &mut estate.pipelines {
        let key = entry.key();
        let all = if key.kind == EstateKind::Fragment { &values.fragments } else { &values.pipelines };
        entry.secrets = all.get(&key.name).map(|own| giving.secrets(&key, &own.secrets)).unwrap_or_default();
    }
    estate.jobs.iter_mut().for_each(|entry| giving.job(EstateKind::Job, &values.jobs, entry));
    estate.templates.iter_mut().for_each(|entry| giving.job(EstateKind::Template, &values.templates, entry));
    for entry in &mut estate.schedules {
        let (key, spec) = (entry.key(), &mut entry.spec);
        let Some(ScheduleValues { cron, time_zone, paused }) = values.schedules.get(spec.name.trim()) else { continue };
        giving.note(&key, [("cron", cron.is_some()), ("time_zone", time_zone.is_some())]);
        cron.iter().for_each(|cron| spec.cron.clone_from(cron));
        time_zone.iter().for_each(|zone| spec.time_zone.clone_from(zone));
        spec.paused = paused.unwrap_or(spec.paused);
    }
    ensure!(giving.faults.is_empty(), "the values cannot be used\n{}", giving.faults.join("\n"));
    Ok(giving)
}

impl Giving {
    /// As `path:line:column: message`, if what is at this place of the thing came from the values.
    pub fn fault(&self, key: &EstateKey, place: &str, message: &str) -> Option<String> {
        let origin = self.origins.get(&(key.clone(), place.to_owned()));
        let origin = origin.or_else(|| self.origins.get(&(key.clone(), place.split('[').next()?.to_owned())))?;
        Some(self.source.fault(&format!("{}s.{}.{origin}", key.kind.noun(), key.name), message))
    }

    /// Takes places that are named alike in a thing and in its values, and whether each is given.
    fn note<P: ToString>(&mut self, key: &EstateKey, places: impl IntoIterator<Item = (P, bool)>) {
        let given = places.into_iter().filter(|(_, is_given)| *is_given).map(|(place, _)| place.to_string());
        self.origins.extend(given.map(|place| ((key.clone(), place.clone()), place)));
    }

    fn connections(&mut self, names: &BTreeMap<String, String>, estate: &mut Estate) {
        let (system, mut used) = (BuiltIn::new(), BTreeSet::new());
        let own = estate.pipelines.iter_mut().map(|entry| &mut entry.spec.document);
        for document in own.chain(estate.versions.values_mut()) {
            connection::replace(document, system.catalog(), |choice| {
                used.insert(choice.value.clone());
                names.get(&choice.value).cloned()
            });
        }
        self.check_known("connections", "no file uses the connection", names.keys(), &used);
    }

    fn labels(&mut self, names: &BTreeMap<String, String>, estate: &mut Estate) {
        let mut used = BTreeSet::new();
        for label in estate.jobs.iter_mut().chain(&mut estate.templates).flat_map(|entry| &mut entry.spec.labels) {
            used.insert(label.clone());
            names.get(label).into_iter().for_each(|own| label.clone_from(own));
        }
        self.check_known("labels", "no job or template has the label", names.keys(), &used);
    }

    fn job(&mut self, kind: EstateKind, all: &BTreeMap<String, JobValues>, entry: &mut EstateEntry<JobSpec>) {
        let (key, spec) = (entry.key(kind), &mut entry.spec);
        let Some(JobValues { parameters, labels, instance_count, secrets }) = all.get(&key.name) else { return };
        let gives_all = spec.parameters.is_empty() && !parameters.is_empty();
        self.note(
            &key,
            [("parameters", gives_all), ("labels", labels.is_some()), ("instance_count", instance_count.is_some())],
        );
        self.note(&key, parameters.keys().map(|name| (format!("parameters.{name}"), true)));
        spec.parameters.extend(parameters.clone());
        labels.iter().for_each(|labels| spec.labels.clone_from(labels));
        spec.instance_count = instance_count.or(spec.instance_count);
        // A job may have a secret of its own in one environment alone.
        for name in secrets.keys().filter_map(|place| place.strip_prefix("parameters.")).filter(|it| !it.contains('#'))
        {
            if !spec.parameters.contains_key(name) {
                spec.parameters.insert(name.to_owned(), LEFT_OUT.to_owned());
                self.origins.insert((key.clone(), format!("parameters.{name}")), format!("secrets.parameters.{name}"));
            }
        }
        entry.secrets = self.secrets(&key, secrets);
    }

    fn secrets(&mut self, key: &EstateKey, secrets: &Secrets) -> SuppliedSecrets {
        self.note(key, secrets.keys().map(|place| (format!("secrets.{place}"), true)));
        let mut supplied = SuppliedSecrets::default();
        for (place, Secret::Variable { env }) in secrets {
            // A CI system gives a secret that it lacks as blank text.
            match std::env::var(env).ok().filter(|value| !value.is_empty()) {
                Some(value) => drop(supplied.0.insert(place.clone(), value)),
                None => {
                    let place = format!("{}s.{}.secrets.{place}.env", key.kind.noun(), key.name);
                    self.faults.push(self.source.fault(&place, &format!("the variable {env} is not set, or is blank")));
                }
            }
        }
        supplied
    }

    fn check_names<'a>(&mut self, kind: EstateKind, names: impl Iterator<Item = &'a String>, keys: &[EstateKey]) {
        let known = keys.iter().filter(|key| key.kind == kind).map(|key| key.name.clone()).collect();
        self.check_known(&format!("{}s", kind.noun()), &format!("the folder has no {}", kind.noun()), names, &known);
    }

    fn check_known<'a>(
        &mut self,
        section: &str,
        complaint: &str,
        names: impl Iterator<Item = &'a String>,
        known: &BTreeSet<String>,
    ) {
        for name in names.filter(|name| !known.contains(*name)) {
            let meant = closest(name, known.iter().map(String::as_str));
            let hint = meant.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default();
            self.faults.push(self.source.fault(&format!("{section}.{name}"), &format!("{complaint} `{name}`{hint}")));
        }
    }
}
