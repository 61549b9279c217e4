//! What the hub has that the acting user may read, and the key by which an estate knows each thing.

use std::collections::{BTreeMap, HashMap};

use millrace_protocol::estate::{EstateKey, EstateKind, JobSpec, ScheduleSpec};
use millrace_protocol::{
    Job, JobQuery, Named, Page, Schedule, ScheduleQuery, ScheduleStatus, Template, TemplateQuery, Timing,
};

use crate::error::Result;
use crate::pipelines::kept::{self, Kept};
use crate::store::Tx;
use crate::{jobs, schedules, templates};

#[derive(Default)]
pub struct Holdings {
    pub ids: BTreeMap<EstateKey, String>,
    /// By id, as is all that follows.
    pub keys: HashMap<String, EstateKey>,
    pub pipelines: HashMap<String, Kept>,
    /// With the templates.
    pub jobs: HashMap<String, HeldJob>,
    pub schedules: HashMap<String, Schedule>,
    /// The jobs that follow a template. They are no part of an estate, but a schedule may start one.
    pub attached: Vec<Named>,
    /// What else is no part of it, and why.
    pub remarks: Vec<String>,
}

/// A job or a template.
pub struct HeldJob {
    /// With references in place of secrets, and no `version`.
    pub spec: JobSpec,
    pub pipeline: String,
    pub version: Named,
}

impl Holdings {
    pub async fn load(tx: &Tx) -> Result<Self> {
        let mut held = Self::default();
        for pipeline in kept::all(tx).await? {
            held.enter(pipeline.kind.into(), &pipeline.name, &pipeline.id);
            held.pipelines.insert(pipeline.id.clone(), pipeline);
        }
        let ids = jobs::matching(tx, &JobQuery::default()).await?.into_iter().map(|job| job.id).collect();
        for job in oldest_first(jobs::get_many(tx, ids).await?, |job| &job.id) {
            held.enter_job(job);
        }
        for template in oldest_first(all_templates(tx).await?, |template| &template.id) {
            held.enter_template(template);
        }
        for schedule in oldest_first(all_schedules(tx).await?, |schedule| &schedule.id) {
            held.enter(EstateKind::Schedule, &schedule.name, &schedule.id);
            held.schedules.insert(schedule.id.clone(), schedule);
        }
        Ok(held)
    }

    /// The ids of the things of the key's kind and name, the oldest first.
    pub fn namesakes(&self, key: &EstateKey) -> Vec<&String> {
        self.ids.range(key.namesakes()).map(|(_, id)| id).collect()
    }

    pub fn pipeline(&self, key: &EstateKey) -> Option<&Kept> {
        self.pipelines.get(self.ids.get(key)?)
    }

    pub fn schedule_spec(&self, schedule: &Schedule) -> ScheduleSpec {
        let Schedule { name, action, target, timing, missed, status, .. } = schedule.clone();
        let Timing { cron, dialect, time_zone, from, until } = timing;
        let namesake = self.keys.get(&target.id).map(|key| key.namesake).filter(|number| *number > 1);
        let (target, paused) = (target.name, status == ScheduleStatus::Paused);
        ScheduleSpec { name, action, target, namesake, cron, dialect, time_zone, from, until, missed, paused }
    }

    fn enter(&mut self, kind: EstateKind, name: &str, id: &str) {
        let mut key = EstateKey::new(kind, name, 1);
        key.namesake += self.ids.range(key.namesakes()).next_back().map_or(0, |(last, _)| last.namesake);
        self.ids.insert(key.clone(), id.to_owned());
        self.keys.insert(id.to_owned(), key);
    }

    fn enter_job(&mut self, Job { id, name, pipeline, version, parameters, settings, template, .. }: Job) {
        if template.is_some() {
            return self.attached.push(Named { id, name });
        }
        let spec = JobSpec { name, parameters, ..JobSpec::default() }.with_settings(settings);
        self.enter_user_of_pipeline(EstateKind::Job, id, HeldJob { spec, pipeline: pipeline.id, version });
    }

    fn enter_template(&mut self, template: Template) {
        let Template { id, name, pipeline, version, parameters, static_parameters, settings, .. } = template;
        let spec =
            JobSpec { name, parameters, static_parameters, archived: template.is_archived, ..JobSpec::default() };
        let held = HeldJob { spec: spec.with_settings(settings), pipeline: pipeline.id, version };
        self.enter_user_of_pipeline(EstateKind::Template, id, held);
    }

    fn enter_user_of_pipeline(&mut self, kind: EstateKind, id: String, mut held: HeldJob) {
        let Some(EstateKey { name, namesake, .. }) = self.keys.get(&held.pipeline).cloned() else {
            let key = EstateKey::new(kind, &held.spec.name, 1);
            return self.remarks.push(format!("The {key} is left out, as its pipeline is not shared with you."));
        };
        (held.spec.pipeline, held.spec.namesake) = (name, (namesake > 1).then_some(namesake));
        self.enter(kind, &held.spec.name, &id);
        self.jobs.insert(id, held);
    }
}

fn oldest_first<T>(mut things: Vec<T>, id: fn(&T) -> &String) -> Vec<T> {
    things.sort_by(|one, other| id(one).cmp(id(other)));
    things
}

async fn all_templates(tx: &Tx) -> Result<Vec<Template>> {
    every_page(|offset, limit| async move {
        templates::list(tx, &TemplateQuery { offset, limit, ..Default::default() }).await
    })
    .await
}

async fn all_schedules(tx: &Tx) -> Result<Vec<Schedule>> {
    every_page(|offset, limit| async move {
        schedules::list(tx, &ScheduleQuery { offset, limit, ..Default::default() }).await
    })
    .await
}

/// `page` takes an offset and a limit.
pub async fn every_page<T, F>(page: impl Fn(Option<u32>, Option<u32>) -> F) -> Result<Vec<T>>
where
    F: Future<Output = Result<Page<T>>>,
{
    let mut all = Vec::new();
    loop {
        let Page { items, total } = page(Some(all.len() as u32), Some(u32::MAX)).await?;
        let is_last = items.is_empty() || (all.len() + items.len()) as u64 >= total;
        all.extend(items);
        if is_last {
            return Ok(all);
        }
    }
}
