//! Folds the connection settings that several stages repeat into shared connections.

use std::collections::HashMap;

use millrace_model::connection::ConnectionValues;
use millrace_model::{
    Catalog, Field, Issue, Kind, Pipeline, PipelineKind, Settings, Stage, Verdict, validate_connection,
};
use serde_json::json;

use super::convert::Converted;
use super::naming::Names;

const MAX_ADDRESS_CHARS: usize = 60;

pub struct Shared {
    pub name: String,
    pub values: ConnectionValues,
    /// The documents that use it, by index, each once.
    pub users: Vec<usize>,
}

/// A stage, or a pipeline itself, that could choose a connection and has settings of its own instead.
struct Holder<'a> {
    /// As an [`Issue`] names it.
    stage: Option<String>,
    /// What an issue's field has before the name of a setting.
    within: String,
    choice: &'a str,
    connection_type: &'a str,
    fields: &'a [Field],
    settings: &'a mut Settings,
}

/// For each holder, a text that is equal only where address, login and secrets all are. It is never written.
pub fn logins(mut original: Pipeline, catalog: &Catalog) -> Vec<String> {
    holders(&mut original, catalog).iter().map(|holder| json!(holder.values()).to_string()).collect()
}

/// The shared connections, in the order of their first use. `names` are those that are taken.
pub fn fold(all: &mut [Converted], catalog: &Catalog, names: &mut Names) -> Vec<Shared> {
    let (mut groups, mut by_login) = (Vec::<Vec<(usize, Holder)>>::new(), HashMap::new());
    for (user, Converted { document, logins, verdict, .. }) in all.iter_mut().enumerate() {
        for (holder, login) in holders(document, catalog).into_iter().zip(logins.iter()) {
            if holder.address().is_some() && !holder.is_at_fault(verdict) {
                let at = *by_login.entry(login).or_insert(groups.len());
                groups.resize_with(groups.len().max(at + 1), Vec::new);
                groups[at].push((user, holder));
            }
        }
    }
    groups.into_iter().filter(|group| group.len() > 1).filter_map(|group| share(group, catalog, names)).collect()
}

fn share(group: Vec<(usize, Holder)>, catalog: &Catalog, names: &mut Names) -> Option<Shared> {
    let first = &group.first()?.1;
    // One that reads a parameter is refused here, and rightly: its jobs may each give another value.
    let values = Some(first.values()).filter(|values| validate_connection(values, catalog).is_valid())?;
    let name = names.claim(&format!("{} {}", catalog.connection(first.connection_type)?.label, first.address()?));
    let mut users = Vec::new();
    for (user, holder) in group {
        holder.choose(&name);
        users.push(user);
    }
    users.dedup();
    Some(Shared { name, values, users })
}

impl<'a> Holder<'a> {
    fn of(settings: &'a mut Settings, form: &'a [Field], catalog: &'a Catalog) -> Option<Self> {
        let (choice, connection_type) = form.iter().find_map(|field| match &field.kind {
            Kind::Connection { connection_type } if field.is_active(form, settings) => Some((field, connection_type)),
            _ => None,
        })?;
        let (fields, is_unchosen) = (&catalog.connection(connection_type)?.fields, choice.value_in(settings)? == "");
        let (stage, within, choice) = (None, String::new(), choice.name.as_str());
        is_unchosen.then_some(Self { stage, within, choice, connection_type, fields, settings })
    }

    /// Where the choice is named `PREFIXconnection`, the settings have that prefix.
    fn own_name(&self, field: &Field) -> String {
        format!("{}{}", self.choice.trim_end_matches("connection"), field.name)
    }

    fn values(&self) -> ConnectionValues {
        let own = |field: &Field| Some((field.name.clone(), self.settings.get(&self.own_name(field))?.clone()));
        let settings = self.fields.iter().filter_map(own).collect();
        ConnectionValues { connection_type: self.connection_type.to_owned(), settings }
    }

    /// What to know it by: the first setting that says where it leads, without a scheme, a login or options.
    fn address(&self) -> Option<String> {
        let value = |field: &Field| self.settings.get(&self.own_name(field));
        let mut given = self.fields.iter().filter(|field| field.address).filter_map(value);
        let text = given.find_map(|value| value.as_str().or(value[0].as_str()).filter(|text| !text.is_empty()))?;
        let place = text.rsplit("://").next()?.rsplit('@').next()?.split(['?', ';', '\n']).next()?;
        Some(place.trim_end_matches('/').chars().take(MAX_ADDRESS_CHARS).collect())
    }

    /// Settings that need mending stay where the report says that they are.
    fn is_at_fault(&self, verdict: &Verdict) -> bool {
        let is_own = |issue: &&Issue| issue.stage == self.stage;
        let is_ours = |place: &str| {
            let setting = place.strip_prefix(&self.within).and_then(|rest| rest.split(['.', '[']).next());
            self.fields.iter().any(|field| setting == Some(&self.own_name(field)))
        };
        verdict.unsupported.iter().any(|issue| is_own(&issue))
            || verdict.issues.iter().filter(is_own).filter_map(|issue| issue.field.as_deref()).any(is_ours)
    }

    fn choose(self, name: &str) {
        for field in self.fields {
            self.settings.shift_remove(&self.own_name(field));
        }
        self.settings.shift_insert(0, self.choice.to_owned(), name.into());
    }
}

fn holders<'a>(document: &'a mut Pipeline, catalog: &'a Catalog) -> Vec<Holder<'a>> {
    let own = catalog.of(document.engine);
    let of_stage = |stage: &'a mut Stage| {
        let form = &own.stage(&stage.stage_type).filter(|_| stage.foreign.is_none())?.fields;
        Some(Holder { stage: Some(stage.id.clone()), ..Holder::of(&mut stage.settings, form, catalog)? })
    };
    // A fragment runs with its pipeline's settings.
    let settings = Some(&mut document.settings).filter(|_| document.kind == PipelineKind::Pipeline);
    let mut all = Vec::from_iter(settings.and_then(|settings| Holder::of(settings, &own.pipeline_settings, catalog)));
    for stage in &mut document.stages {
        if stage.fragment.is_none() {
            all.extend(of_stage(stage));
            continue;
        }
        let inner = stage.fragment.iter_mut().flat_map(|used| &mut used.document.stages).filter_map(of_stage);
        all.extend(inner.map(|holder| {
            let within = format!("fragment.{}.", holder.stage.as_deref().unwrap_or_default());
            Holder { stage: Some(stage.id.clone()), within, ..holder }
        }));
    }
    all
}
