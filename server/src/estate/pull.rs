//! Reading the estate. The result holds nothing that another hub with the same things would give otherwise.

use std::collections::HashMap;

use millrace_model::Pipeline;
use millrace_protocol::estate::{Estate, EstateEntry, EstateKey, EstateKind, JobSpec, PipelineSpec, PulledEstate};

use super::holdings::{HeldJob, Holdings};
use super::portable::{logic, shown, shown_job};
use crate::error::Result;
use crate::pipelines::kept;
use crate::store::Tx;
use crate::{Hub, keys};

const DIGEST_CHARS: usize = 10;

struct Pulling<'a> {
    tx: &'a Tx,
    hub: &'a Hub,
    held: &'a Holdings,
    estate: Estate,
    /// By a version's id: its document, and what the estate calls it if it differs from the current one.
    versions: HashMap<String, (Pipeline, Option<String>)>,
}

pub async fn pull(tx: &Tx, hub: &Hub) -> Result<PulledEstate> {
    let held = Holdings::load(tx).await?;
    let mut pulling = Pulling { tx, hub, held: &held, estate: Estate::default(), versions: HashMap::new() };
    let mut remarks = held.remarks.clone();
    for (key, id) in &held.ids {
        pulling.add(key, id).await?;
        if held.pipelines.get(id).is_some_and(|pipeline| pipeline.current.is_some() && pipeline.drafted_by.is_some()) {
            remarks.push(format!("The {key} has a draft, which is left out. Publish it to have it pulled."));
        }
    }
    Ok(PulledEstate { estate: pulling.estate, remarks })
}

impl Pulling<'_> {
    async fn add(&mut self, key: &EstateKey, id: &str) -> Result<()> {
        let held = self.held;
        match key.kind {
            EstateKind::Fragment | EstateKind::Pipeline => {
                let pipeline = &held.pipelines[id];
                let document = self.portable(&pipeline.document(self.tx).await?).await?;
                let spec =
                    PipelineSpec { document, labels: pipeline.labels.clone(), draft: pipeline.current.is_none() };
                self.estate.pipelines.push(EstateEntry::new(spec, key.namesake));
            }
            EstateKind::Template | EstateKind::Job => {
                let entry = EstateEntry::new(self.job(&held.jobs[id]).await?, key.namesake);
                if key.kind == EstateKind::Job { &mut self.estate.jobs } else { &mut self.estate.templates }
                    .push(entry);
            }
            EstateKind::Schedule => {
                self.estate.schedules.push(EstateEntry::new(held.schedule_spec(&held.schedules[id]), key.namesake));
            }
        }
        Ok(())
    }

    /// Each box keeps the logic of its copy, under the name that its fragment has now.
    async fn portable(&self, stored: &Pipeline) -> Result<Pipeline> {
        let mut document = shown(self.tx, self.hub, stored).await?;
        for used in document.stages.iter_mut().filter_map(|stage| stage.fragment.as_mut()) {
            let fragment = used.source.take().and_then(|source| self.held.keys.get(&source.id));
            let name = fragment.map_or(&used.document.name, |key| &key.name).clone();
            used.document = Pipeline { name, ..logic(&used.document) };
        }
        Ok(document)
    }

    async fn job(&mut self, job: &HeldJob) -> Result<JobSpec> {
        if !self.versions.contains_key(&job.version.id) {
            let document = kept::version_document(self.tx, &job.version.id).await?;
            let name = self.add_if_earlier(job, &document).await?;
            self.versions.insert(job.version.id.clone(), (document, name));
        }
        let (document, version) = &self.versions[&job.version.id];
        Ok(JobSpec { version: version.clone(), ..shown_job(self.hub, &job.spec, document) })
    }

    /// Each hub numbers its versions for itself, so an earlier one goes by a digest of its content.
    async fn add_if_earlier(&mut self, job: &HeldJob, stored: &Pipeline) -> Result<Option<String>> {
        let pipeline = &self.held.pipelines[&job.pipeline];
        if pipeline.current.as_ref() == Some(&job.version.id) {
            return Ok(None);
        }
        let earlier = self.portable(stored).await?;
        if logic(&earlier) == logic(&shown(self.tx, self.hub, &pipeline.document(self.tx).await?).await?) {
            return Ok(None);
        }
        let earlier =
            Pipeline { name: pipeline.name.clone(), layout: Default::default(), tests: Vec::new(), ..earlier };
        let digest = keys::hash(&self.tx.encode(&earlier)?)[..DIGEST_CHARS].to_owned();
        self.estate.versions.insert(digest.clone(), earlier);
        Ok(Some(digest))
    }
}
