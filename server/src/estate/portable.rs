//! Documents and jobs as an estate shows them.

use millrace_model::Pipeline;
use millrace_protocol::estate::JobSpec;

use crate::error::Result;
use crate::store::Tx;
use crate::{Hub, connections};

/// With its connections by name, and its secrets left out.
pub async fn shown(tx: &Tx, hub: &Hub, stored: &Pipeline) -> Result<Pipeline> {
    let document = hub.system.without_credentials(&named(tx, hub, stored).await?);
    Ok(Pipeline { name: stored.name.clone(), ..document })
}

/// With its connections by name.
pub async fn named(tx: &Tx, hub: &Hub, stored: &Pipeline) -> Result<Pipeline> {
    let mut document = stored.clone();
    connections::name_all(tx, &mut document, hub.system.catalog()).await?;
    Ok(document)
}

/// Whether a value is a secret depends on what reads it, so it takes the version that the job is on.
pub fn shown_job(hub: &Hub, job: &JobSpec, version: &Pipeline) -> JobSpec {
    if job.parameters.is_empty() && job.description.is_empty() {
        return job.clone();
    }
    let mut carrier = Pipeline { description: job.description.clone(), ..logic(version) };
    carrier.parameters.extend(job.parameters.clone());
    let Pipeline { description, mut parameters, .. } = hub.system.without_credentials(&carrier);
    parameters.retain(|name, _| job.parameters.contains_key(name));
    JobSpec { description, parameters, ..job.clone() }
}

/// All that tells one version from another: not its name, its layout or its tests, nor those of its boxes.
pub fn logic(document: &Pipeline) -> Pipeline {
    let mut logic = Pipeline { name: String::new(), layout: Default::default(), tests: Vec::new(), ..document.clone() };
    for used in logic.stages.iter_mut().filter_map(|stage| stage.fragment.as_mut()) {
        (used.source, used.document) = (None, self::logic(&used.document));
    }
    logic
}
