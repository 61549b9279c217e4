//! What jobs read and write, with their parameters' values, their connections and their fragments resolved.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use millrace_model::connection::{choices, fill, referenced_ids};
use millrace_model::{End, Flow, Parameters, Pipeline, Place, PlaceKind};
use millrace_protocol::Job;
use ring::digest::{SHA256, digest};

use super::places;
use crate::connections::{self, Outline};
use crate::error::{Error, Result};
use crate::jobs::Plan;
use crate::store::Tx;
use crate::{Hub, SystemEngine};

/// A stage's use of a place.
#[derive(Debug, Clone)]
pub struct JobEnd {
    pub(super) job: String,
    /// Its id once fragments are expanded, which is also that of its counts.
    pub stage: String,
    pub flow: Flow,
    pub kind: PlaceKind,
    /// As in `public.orders`.
    pub name: String,
    /// As in `PostgreSQL · db:5432 · sales`. A connection's values are not for all its users, so its name stands in.
    pub location: String,
    pub(super) place: Place,
    /// Stays the same for as long as the job uses the place in this way.
    pub(super) key: String,
}

/// Of a document that has its parameters' values in place, for no job in particular. It checks no permission.
pub async fn ends_in(tx: &Tx, hub: &Hub, document: &Pipeline) -> Result<Vec<JobEnd>> {
    let connections = connections::outlines(tx, connections_of([document])).await?;
    Ok(described("", document.expanded(hub.system.catalog()), &connections, &*hub.system))
}

/// In the order of the jobs and their stages.
pub(super) async fn survey<'a>(tx: &Tx, hub: &Hub, jobs: impl IntoIterator<Item = &'a Job>) -> Result<Vec<JobEnd>> {
    let jobs: Vec<_> = jobs.into_iter().filter(|job| !job.is_draft_run()).collect();
    let mut documents = HashMap::new();
    for job in &jobs {
        if let Entry::Vacant(version) = documents.entry(job.version.id.clone()) {
            version.insert(Plan::of_version(tx, &job.pipeline.id, Some(&job.version.id)).await?.document);
        }
    }
    let used: BTreeSet<_> = documents.values().flat_map(referenced_ids).map(str::to_owned).collect();
    let (connections, system) = (connections::outlines(tx, used).await?, hub.system.clone());
    let jobs: Vec<_> =
        jobs.iter().map(|job| (job.id.clone(), job.version.id.clone(), job.parameters.clone())).collect();
    let work = move || {
        let of_job = |(id, version, values): (String, String, Parameters)| {
            let mut document = documents[&version].expanded(system.catalog());
            document.parameters.extend(values);
            described(&id, document, &connections, &*system)
        };
        jobs.into_iter().flat_map(of_job).collect()
    };
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)
}

fn connections_of<'a>(documents: impl IntoIterator<Item = &'a Pipeline>) -> BTreeSet<String> {
    documents.into_iter().flat_map(referenced_ids).map(str::to_owned).collect()
}

fn described(
    job: &str,
    mut document: Pipeline,
    connections: &HashMap<String, Outline>,
    system: &dyn SystemEngine,
) -> Vec<JobEnd> {
    let mut names = HashMap::new();
    for choice in choices(&document, system.catalog()) {
        if let Some((id, connection)) = choice.id().and_then(|id| connections.get_key_value(id)) {
            fill(&mut document, system.catalog(), id, &connection.values);
            names.insert(choice.stage, connection.name.as_str());
        }
    }
    let describe = |(stage, end): (String, End)| {
        // A set-based pipeline's own connection is where its tables are.
        let of_pipeline = names.get(&None).filter(|_| end.place.kind == PlaceKind::Table);
        let connection = names.get(&Some(stage.clone())).or(of_pipeline).copied();
        JobEnd::new(job, stage, end, connection)
    };
    system.ends(&document).into_iter().map(describe).collect()
}

impl JobEnd {
    pub(super) fn new(job: &str, stage: String, End { flow, place }: End, connection: Option<&str>) -> Self {
        let (name, location) = places::words_for(&place, connection);
        let identity = serde_json::json!([job, flow, place]).to_string();
        let key = URL_SAFE_NO_PAD.encode(&digest(&SHA256, identity.as_bytes()).as_ref()[..12]);
        Self { job: job.to_owned(), stage, flow, kind: place.kind, name, location, place, key }
    }
}
