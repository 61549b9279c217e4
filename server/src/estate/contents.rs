//! An estate, arranged for applying: its things in order, and the versions that they need of one another.

use std::collections::BTreeMap;

use millrace_model::{Pipeline, PipelineKind};
use millrace_protocol::estate::{
    Estate, EstateEntry, EstateKey, EstateKind, JobSpec, MAX_APPLIED, PipelineSpec, ScheduleSpec, SuppliedSecrets,
};

use super::holdings::Holdings;
use super::portable::logic;
use crate::error::{Error, Result};
use crate::store::Tx;

pub enum Thing<'a> {
    Pipeline(&'a EstateEntry<PipelineSpec>),
    /// A fragment that a box holds, and that neither the estate nor the hub has.
    Implied(Box<PipelineSpec>),
    /// Or a template.
    Job(&'a EstateEntry<JobSpec>),
    Schedule(&'a ScheduleSpec),
}

pub struct Contents<'a> {
    pub things: BTreeMap<EstateKey, Thing<'a>>,
    /// What boxes, jobs and templates need of a fragment or a pipeline, besides the document that it is given.
    pub earlier: BTreeMap<EstateKey, Vec<&'a Pipeline>>,
    /// For each fragment that boxes hold, whether all of those are in drafts.
    drafted: BTreeMap<EstateKey, bool>,
}

static NO_SECRETS: SuppliedSecrets = SuppliedSecrets(BTreeMap::new());

impl<'a> Contents<'a> {
    pub async fn of(tx: &Tx, estate: &'a Estate, held: &Holdings) -> Result<Self> {
        let mut contents = Self { things: things_in(estate)?, earlier: BTreeMap::new(), drafted: BTreeMap::new() };
        let mut hosts: Vec<_> = estate.pipelines.iter().map(|entry| (entry.key(), &entry.spec.document)).collect();
        for EstateEntry { spec, .. } in estate.jobs.iter().chain(&estate.templates) {
            if let Some(version) = spec.version.as_ref().and_then(|name| estate.versions.get(name)) {
                contents.need(spec.pipeline_key(), version);
                hosts.push((spec.pipeline_key(), version));
            }
        }
        for (host, document) in hosts {
            let is_draft = matches!(contents.things.get(&host), Some(Thing::Pipeline(entry)) if entry.spec.draft);
            for stage in &document.stages {
                let Some(copy) = stage.fragment.as_ref().map(|used| &used.document) else { continue };
                let key = EstateKey::new(EstateKind::Fragment, &copy.name, 1);
                let is_known = contents.things.contains_key(&key) || held.ids.contains_key(&key);
                if !is_known && !holds_already(tx, held, &host, &stage.id).await? {
                    let mut document = Pipeline { kind: PipelineKind::Fragment, ..copy.clone() };
                    document.arrange_if_needed();
                    let spec = PipelineSpec { document, labels: Vec::new(), draft: false };
                    contents.things.insert(key.clone(), Thing::Implied(Box::new(spec)));
                }
                *contents.drafted.entry(key.clone()).or_insert(true) &= is_draft;
                contents.need(key, copy);
            }
        }
        Ok(contents)
    }

    /// The entries of the key's kind and name.
    pub fn namesakes(&self, key: &EstateKey) -> Vec<(&EstateKey, &Thing<'a>)> {
        self.things.range(key.namesakes()).collect()
    }

    /// Those that are supplied for a pipeline or a fragment, which also serve its earlier versions.
    pub fn secrets(&self, key: &EstateKey) -> &SuppliedSecrets {
        if let Some(Thing::Pipeline(entry)) = self.things.get(key) { &entry.secrets } else { &NO_SECRETS }
    }

    pub fn is_for_drafts_alone(&self, key: &EstateKey) -> bool {
        self.drafted.get(&EstateKey { namesake: 1, ..key.clone() }) == Some(&true)
    }

    fn need(&mut self, key: EstateKey, version: &'a Pipeline) {
        let is_given = |(_, thing): &(_, &Thing)| matches!(thing, Thing::Pipeline(entry) if !entry.spec.draft && logic(&entry.spec.document) == logic(version));
        if key.kind == EstateKind::Fragment && self.namesakes(&key).iter().any(is_given) {
            return;
        }
        let needed = self.earlier.entry(key).or_default();
        needed.extend((!needed.contains(&version)).then_some(version));
    }
}

fn things_in(estate: &Estate) -> Result<BTreeMap<EstateKey, Thing<'_>>> {
    let count = estate.pipelines.len() + estate.jobs.len() + estate.templates.len() + estate.schedules.len();
    if count > MAX_APPLIED {
        return Err(Error::too_large(format!("These are {count} things, and an apply takes {MAX_APPLIED}.")));
    }
    let all = (estate.pipelines.iter().map(|entry| (entry.key(), Thing::Pipeline(entry))))
        .chain(estate.jobs.iter().map(|entry| (entry.key(EstateKind::Job), Thing::Job(entry))))
        .chain(estate.templates.iter().map(|entry| (entry.key(EstateKind::Template), Thing::Job(entry))))
        .chain(estate.schedules.iter().map(|entry| (entry.key(), Thing::Schedule(&entry.spec))));
    let mut things = BTreeMap::new();
    for (key, thing) in all {
        if things.insert(key.clone(), thing).is_some() {
            return Err(Error::bad_request(format!("The {key} is given twice.")).at("estate"));
        }
    }
    Ok(things)
}

/// A pipeline may be shared with someone while the fragment in its box is not.
async fn holds_already(tx: &Tx, held: &Holdings, host: &EstateKey, box_id: &str) -> Result<bool> {
    let Some(host) = held.pipeline(host) else { return Ok(false) };
    let document = host.document(tx).await?;
    let is_unseen = |id: Option<&String>| id.is_none_or(|id| !held.keys.contains_key(id));
    Ok(document.fragment(box_id).is_some_and(|used| is_unseen(used.source.as_ref().map(|source| &source.id))))
}
