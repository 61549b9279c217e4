//! Local and hub-controlled pipelines, in the shapes that the Home page and the designer read. All of it blocks.

use std::collections::BTreeSet;
use std::sync::Arc;

use millrace_model::{Pipeline, PipelineKind};
use millrace_protocol::{HomeKind, HomePipeline, ListQuery, Page, PipelineDetail, PipelineSummary, Version};

use super::folder::Folder;
use super::runs;
use crate::Engine;
use crate::api::Refusal;
use crate::supervisor::HeldRun;

/// Before a job's id, it makes that of the pipeline which the job runs here. No file's id starts so.
const CONTROLLED: &str = "~job-";
const DEFAULT_PAGE: u32 = 50;
const MAX_PAGE: u32 = 500;

pub fn controlled_id(job: &str) -> String {
    format!("{CONTROLLED}{job}")
}

pub fn controlled_job(id: &str) -> Option<&str> {
    id.strip_prefix(CONTROLLED)
}

/// The hub's runs that have not ended.
pub fn all_controlled(engine: &Engine) -> impl Iterator<Item = Arc<HeldRun>> {
    engine.runs.all().into_iter().filter(|run| !run.has_ended())
}

/// None if the id is not of that kind.
pub fn controlled(engine: &Engine, id: &str) -> Result<Option<Arc<HeldRun>>, Refusal> {
    let held =
        |job| engine.runs.get(job).filter(|run| !run.has_ended()).ok_or_else(|| Refusal::not_found("running job"));
    controlled_job(id).map(held).transpose()
}

/// By name.
pub fn list(engine: &Engine, query: &ListQuery) -> Result<Page<HomePipeline>, Refusal> {
    let mut ids: BTreeSet<_> = engine.home.folder.survey()?.into_keys().collect();
    ids.extend(
        engine.home.runs.going_ids().into_iter().chain(all_controlled(engine).map(|run| controlled_id(&run.job))),
    );
    let sought = query.search.as_deref().unwrap_or_default().to_lowercase();
    // One may go between being listed and being read.
    let mut all: Vec<_> = ids.iter().filter_map(|id| entry(engine, id).ok()).collect();
    all.retain(|entry| entry.name.to_lowercase().contains(&sought));
    all.sort_by_cached_key(|entry| entry.name.to_lowercase());
    let (total, limit) = (all.len() as u64, query.limit.unwrap_or(DEFAULT_PAGE).min(MAX_PAGE));
    Ok(Page { items: all.into_iter().skip(query.offset.unwrap_or(0) as usize).take(limit as usize).collect(), total })
}

pub fn entry(engine: &Engine, id: &str) -> Result<HomePipeline, Refusal> {
    let titled = |document: &Pipeline, kind, updated_at| HomePipeline {
        id: id.to_owned(),
        name: document.name.clone(),
        description: document.description.clone(),
        kind,
        job: None,
        updated_at,
        fault: None,
    };
    if let Some(run) = controlled(engine, id)? {
        let kind = HomeKind::Controlled { job: run.job_name.clone(), version: run.version.clone() };
        return Ok(HomePipeline { job: runs::job(engine, id)?, ..titled(&run.document, kind, run.started_at) });
    }
    let filed = match engine.home.folder.read(id) {
        Ok(filed) => filed,
        Err(missing) => {
            let (document, job) = (engine.home.runs.going().remove(id).ok_or(missing)?, runs::job(engine, id)?);
            let fault =
                Some(format!("Its file, {}.yaml, has gone. It runs on until it is stopped.", Folder::name_of(id)));
            let since = job.as_ref().map_or(0, |job| job.status_since);
            return Ok(HomePipeline { job, fault, ..titled(&document, HomeKind::Local, since) });
        }
    };
    let (history, job) = (engine.home.history(id).map_err(Refusal::from), runs::job(engine, id));
    let kind = history.as_ref().ok().and_then(Option::as_ref).map_or(HomeKind::Local, |history| {
        let is_changed = engine.home.has_changed(&filed, history);
        HomeKind::Published { version: history.base.number.clone(), is_changed }
    });
    let damage = history.as_ref().err().or(job.as_ref().err()).map(|refusal| refusal.message().to_owned());
    let fault = filed.document.clone().err().or(filed.tests_fault).or(damage);
    let document = filed.document.unwrap_or_else(|_| Arc::new(Pipeline::new(Folder::name_of(id))));
    Ok(HomePipeline { job: job.ok().flatten(), fault, ..titled(&document, kind, filed.updated_at) })
}

/// A local pipeline is always a draft, and a hub-controlled one never, which makes it read-only.
pub fn detail(engine: &Engine, id: &str) -> Result<PipelineDetail, Refusal> {
    let described = |document: Pipeline, has_draft, base: Option<Version>, revision, updated_at| PipelineDetail {
        summary: PipelineSummary {
            id: id.to_owned(),
            kind: PipelineKind::Pipeline,
            name: document.name.clone(),
            description: document.description.clone(),
            engine_type: document.engine,
            stage_count: document.stages.len() as u32,
            labels: Vec::new(),
            is_sample: false,
            published: base.clone(),
            has_draft,
            authoring_engine: None,
            updated_at,
            updated_by: "Someone else".to_owned(),
        },
        revision,
        document,
        based_on: base,
        next_number: String::new(),
    };
    if let Some(run) = controlled(engine, id)? {
        return Ok(described(run.document.clone(), false, None, 0, run.started_at));
    }
    let filed = engine.home.folder.read(id)?;
    let (document, base) = (Arc::unwrap_or_clone(filed.readable()?), engine.home.history(id)?.map(|it| it.base));
    Ok(described(document, true, base, filed.revision, filed.updated_at))
}
